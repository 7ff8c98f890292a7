"""What ``--model`` does with the other files of a model's folder, and with a model or a disk that fails it."""

import json
import subprocess
import sys

import pytest

import tokenizer_lib as tl
from tests.support.extension_bases import notes, small_base
from tests.support.needs import needs_torch, pretrained
from tests.support.tiny_models import random_model
from tokenizer_lib.files import json_bytes, write_files

TRIM = ("trim", "base", "notes.txt", "--vocab-size", 400, "--model", "--out", "small")
pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    needs_torch()
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("\n".join(notes()), encoding="utf-8")
    return tmp_path


def model_folder(folder, name="LlamaForCausalLM", files=None, **settings):
    random_model(name, 800, **settings).save_pretrained("base")
    small_base("bpe").save("base")
    write_files(folder / "base", files or {})


def modules(**configs):
    listed = json_bytes([{"path": ""}, *({"path": name} for name in configs)])
    return {"modules.json": listed} | {f"{name}/config.json": json_bytes(one) for name, one in configs.items()}


def test_every_other_file_comes_along_and_old_exports_are_named(cli, folder):
    kept = {"README.md": b"mine", "LICENSE": b"", "assets/logo.png": b"\x89PNG", "training_args.bin": b"pickled"}
    stale = {"onnx/model.onnx": b"", "onnx/config.json": b"{}", "tf_model.h5": b"", "checkpoint-5/optimizer.pt": b""}
    model_folder(folder, files=kept | stale | {".git/HEAD": b"main"})
    torch = needs_torch()
    torch.save({"weight": torch.ones(1, 16)}, "base/sparse_linear.pt")
    torch.save(torch.ones(800), "base/idf.pt")
    outcome = cli(*TRIM)
    assert "old vocabulary: checkpoint-5, idf.pt, onnx and tf_model.h5." in outcome.err
    assert "gives the original's outputs on 4 texts split as before" in outcome.out
    assert {name: (folder / "small" / name).read_bytes() for name in kept} == kept
    left = {path.name for path in (folder / "base").iterdir()} - {path.name for path in (folder / "small").iterdir()}
    assert left == {".git", "checkpoint-5", "idf.pt", "onnx", "tf_model.h5"}

    assert cli(*TRIM, "--overwrite").code == 0
    (folder / "small" / "assets" / "later.txt").write_text("mine too")
    assert "such as assets" in cli(*TRIM, "--overwrite").err


@pytest.mark.parametrize("file", ["chat_template.json", "chat_template.jinja"])
def test_a_llava_processor_keeps_its_template(cli, folder, file):
    from transformers import AutoProcessor

    template = "{% for m in messages %}{{ m.role }}{% endfor %}"
    processor = {"processor_class": "LlavaProcessor", "image_processor_type": "CLIPImageProcessor"}
    content = json_bytes({"chat_template": template}) if file.endswith("json") else template.encode()
    files = {file: content, "preprocessor_config.json": json_bytes(processor)}
    model_folder(folder, "LlavaForConditionalGeneration", files)
    outcome = cli("extend", "base", "--term", "zolpidem", "--model", "--train-steps", 0, "--out", "grown")
    assert "not checked: model.vision_tower" in outcome.err
    assert AutoProcessor.from_pretrained("grown").chat_template == template


def test_the_token_ids_of_sentence_transformers_modules_are_renumbered(cli, folder):
    base = small_base("bpe")
    yes, no = base.token_to_id("Ġfor"), base.token_to_id("Ġand")
    score, mask = {"true_token_id": yes, "false_token_id": no}, {"keep_only_token_ids": [no], "skiplist_words": ["."]}
    model_folder(folder, files=modules(score=score, mask=mask, splade={"embedding_dimension": 800}))
    assert cli(*TRIM[:3], "--vocab-size", 300, *TRIM[5:]).code == 0
    small = tl.load("small")
    read = {
        name: json.loads((folder / "small" / name / "config.json").read_text()) for name in ("score", "mask", "splade")
    }
    assert small.token_to_id("Ġfor") != yes
    assert read == {
        "score": {"true_token_id": small.token_to_id("Ġfor"), "false_token_id": small.token_to_id("Ġand")},
        "mask": {"keep_only_token_ids": [small.token_to_id("Ġand")], "skiplist_words": ["."]},
        "splade": {"embedding_dimension": 300},
    }


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"true_token_id": 799}, "In 1_Module/config.json, true_token_id is 799, an ordinary entry that the trim"),
        ({"vocab": ["a"] * 800}, "1_Module/config.json has a place for each token id"),
    ],
)
def test_a_module_that_cannot_follow_is_refused(cli, folder, config, message):
    model_folder(folder, files=modules(**{"1_Module": config}))
    outcome = cli(*TRIM)
    assert (outcome.code, message in outcome.err, (folder / "small").exists()) == (2, True, False)


def test_a_model_that_fails_the_proof_is_not_written(cli, folder):
    padding = small_base("bpe").token_to_id("Ġfor")
    model_folder(folder, "RobertaForMaskedLM", pad_token_id=padding, max_position_embeddings=1024)
    outcome = cli(*TRIM[:3], "--vocab-size", 300, *TRIM[5:])
    assert (outcome.code, "is not the same model" in outcome.err) == (2, True)
    assert {path.name for path in folder.iterdir()} == {"base", "notes.txt"}


def test_generation_settings_that_transformers_loads_but_will_not_save_are_kept(cli, folder):
    model_folder(folder, files={"generation_config.json": json_bytes({"temperature": 0.6, "eos_token_id": 0})})
    assert cli(*TRIM).code == 0
    saved = json.loads((folder / "small" / "generation_config.json").read_text())
    assert (saved["temperature"], saved["eos_token_id"]) == (0.6, 0)


def test_a_model_that_has_yet_to_follow_the_tokenizer_in_its_folder_follows_both_trims(cli, folder):
    model_folder(folder)
    assert cli("trim", "base", "notes.txt", "--vocab-size", 600, "--out", "base", "--overwrite").code == 0
    assert cli(*TRIM).code == 0
    from safetensors.torch import load_file

    before, after = (load_file(f"{name}/model.safetensors")["lm_head.weight"] for name in ("base", "small"))
    assert after.equal(before[[small_base("bpe").token_to_id(piece) for piece in tl.load("small").get_vocab()]])


def test_whisper_is_trimmed_with_its_times_and_is_not_extended(cli, folder):
    base = pretrained("openai/whisper-tiny")
    outcome = cli("extend", "openai/whisper-tiny", "--term", "doxorubicin", "--model", "--out", "grown")
    assert (outcome.code, "as a time" in outcome.err, (folder / "grown").exists()) == (2, True, False)
    outcome = cli("trim", "openai/whisper-tiny", "notes.txt", "--vocab-size", 8000, "--model", "--out", "small")
    assert "not checked: model.encoder" in outcome.err
    settings, small = json.loads((folder / "small" / "generation_config.json").read_text()), tl.load("small")
    assert small.id_to_token(settings["no_timestamps_token_id"] + 1) == base.id_to_token(50_364) == "<|0.00|>"
    assert small.id_to_token(settings["lang_to_id"]["<|de|>"]) == "<|de|>"
    assert (folder / "small" / "preprocessor_config.json").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on a file's size")
@pytest.mark.parametrize(("room", "message"), [(300_000, "Cannot write {}"), (2_000, "Cannot write a temporary file")])
def test_a_disk_that_runs_out_of_room_is_one_message(folder, room, message):
    """A limit on a file's size makes a write fail part of the way through, as a full disk does."""
    model_folder(folder, intermediate_size=2000)
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))"
    limited = f"{limit}; from tokenizer_lib.cli import main; main()"
    run = subprocess.run([sys.executable, "-Bc", limited, *map(str, TRIM)], capture_output=True, text=True, check=False)
    assert (run.returncode, "Traceback" in run.stderr) == (2, False)
    assert message.format(folder / "small") in " ".join(run.stderr.split())
    assert {path.name for path in folder.iterdir()} == {"base", "notes.txt"}
