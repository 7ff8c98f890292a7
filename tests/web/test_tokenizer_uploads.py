import zipfile

import pytest

import tokenizer_lib as tl
from tests.support.loops import awaited
from tests.support.real_tokenizers import fill_tiktoken_cache, shared_case
from tests.support.small import small
from tokenizer_lib.hub.names import parse_hub_id
from tokenizer_lib.web.server.fetcher import Fetcher
from tokenizer_lib.web.state.tokenizer_uploads import convert_in_place, take_upload


def upload(tmp_path, files, *, zipped=False, most_bytes=10**7):
    """The tokenizers by name, as the shelf would open them."""
    arrived = tmp_path / "upload"
    arrived.mkdir()
    if zipped:
        with zipfile.ZipFile(arrived / "all.zip", "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content)
    else:
        for name, content in files.items():
            (arrived / name).write_bytes(content)
    taken = take_upload(sorted(arrived.iterdir()), tmp_path / "taken", most_bytes)
    assert all((folder / "tokenizer.json").is_file() for folder, *_ in taken)
    return {name: tl.load(folder) for folder, name, _ in taken}


def json_of(kind):
    return small(kind).library.to_str().encode()


@pytest.mark.parametrize("zipped", [False, True])
def test_a_model_with_its_vocab_opens_under_the_models_name(tmp_path, zipped):
    files = {"notes.model": small("sentencepiece-bpe").sentencepiece_model, "notes.vocab": b"<unk>\t0\n"}
    assert {name: one.kind for name, one in upload(tmp_path, files, zipped=zipped).items()} == {
        "notes": "sentencepiece-bpe"
    }


@pytest.mark.parametrize("zipped", [False, True])
def test_several_tokenizers_each_keep_their_own_name(tmp_path, zipped):
    files = {"a.json": json_of("wordpiece"), "b.model": small("sentencepiece-bpe").sentencepiece_model}
    found = upload(tmp_path, files | {"tokenizer.json": json_of("bpe")}, zipped=zipped)
    assert {name: one.kind for name, one in found.items()} == {
        "a": "wordpiece",
        "b": "sentencepiece-bpe",
        "all" if zipped else "bpe-600": "bpe",
    }


def test_the_files_of_a_folder_keep_all_its_chat_templates(tmp_path):
    files = {file.name: file.read_bytes() for file in shared_case("two-chat-templates").rglob("*.*")}
    (opened,) = upload(tmp_path, files).values()
    templates = opened.config["chat_template"]
    assert [template["name"] for template in templates] == ["default", "tool_use"]


def test_a_folder_called_tokenizer_is_named_after_its_zip(tmp_path):
    assert list(upload(tmp_path, {"tokenizer/tokenizer.json": json_of("bpe")}, zipped=True)) == ["all"]


def test_the_zip_of_a_tiktoken_export_opens_with_its_ids(tmp_path):
    folder = tl.export_tokenizer(small("bpe"), "tiktoken", tmp_path / "out", texts=["a"]).path
    files = {file.name: file.read_bytes() for file in folder.iterdir()}
    text = "the café<|endoftext|>"
    assert upload(tmp_path, files, zipped=True)["all"].encode(text) == small("bpe").encode(text)


def test_what_is_baked_into_an_uploaded_file_is_still_seen(tmp_path):
    padded = tl.load(small("wordpiece").library).library
    padded.enable_padding(length=8)
    assert upload(tmp_path, {"padded.json": padded.to_str().encode()})["padded"].provenance.baked_lengths == (
        "padding",
    )


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"model.gguf": b"GGUF\3\0\0\0"}, {}, "model.gguf as a tokenizer. It is a GGUF file that is cut off"),
        ({"a.csv": b"a,b", "b.csv": b"a,b"}, {}, "no tokenizer in a.csv and b.csv"),
        ({"tokenizer.json": b" " * 2000}, {"zipped": True, "most_bytes": 1000}, "unpacks to more than"),
        ({"cut.zip": b"PK\3\4"}, {}, "cut off, damaged"),
    ],
)
def test_an_upload_that_holds_no_tokenizer_is_refused_without_a_path(tmp_path, files, options, message):
    with pytest.raises(tl.WorkbenchError, match=message) as caught:
        upload(tmp_path, files, **options)
    assert str(tmp_path) not in str(caught.value)


@pytest.mark.slow
def test_the_page_fetches_an_encoding_of_openais_into_a_folder_that_opens_quickly(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(fill_tiktoken_cache(tmp_path / "tiktoken")))
    fetcher = Fetcher(10**9)
    fetched = awaited(fetcher.fetch(parse_hub_id("gpt-4"), None, None))
    fetcher.close()
    assert fetched.quick_folder is None
    assert convert_in_place(fetched.folder, "gpt-4") == fetched.quick_folder
    assert (fetched.quick_folder / "tokenizer.json").is_file()
    assert tl.load(fetched.quick_folder).encode("Hello world") == [9906, 1917]
