import pytest
from huggingface_hub import constants

from tests.support.stand_in_hub import Repo
from tokenizer_lib.hub.model_download import fetch_companions
from tokenizer_lib.hub.names import HubId

USUAL = {"modules.json": b'[{"path": "2_Dense"}]', "2_Dense/model.safetensors": b"dense"}
OTHERS = {"LICENSE": b"terms", "chat_template.json": b"{}"}
UNWANTED = dict.fromkeys(["model.safetensors", "pytorch_model.bin", "vocab.txt", "onnx/model.onnx", "m.gguf"], b"old")


@pytest.fixture(autouse=True)
def client_cache(monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))


@pytest.mark.parametrize("subfolder", [None, "text"])
def test_a_repos_other_files_are_fetched_but_no_form_of_its_weights(hub, subfolder):
    place = HubId("me/model", subfolder=subfolder)
    hub.repos["me/model"] = Repo({place.path_of(name): one for name, one in (USUAL | OTHERS | UNWANTED).items()})
    files, stale = fetch_companions(place)
    assert ({name: path.read_bytes() for name, path in files.items()}, stale) == (USUAL | OTHERS, ["m.gguf", "onnx"])
    assert not any(request.path.endswith(("onnx", "gguf", ".bin")) for request in hub.requests)


def test_a_mirror_that_lists_no_files_gives_the_usual_ones(hub):
    hub.repos["me/model"] = Repo(USUAL | OTHERS | UNWANTED)
    hub.routes = [route for route in hub.routes if "tree" not in route[1]]
    files, stale = fetch_companions(HubId("me/model"))
    assert ({name: path.read_bytes() for name, path in files.items()}, stale) == (USUAL, None)
