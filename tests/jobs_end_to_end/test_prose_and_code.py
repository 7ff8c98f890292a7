"""Prose and code in JSON Lines: pick a kind and a size from the curve, export to tiktoken, and repeat the run."""

import json
import shlex

import pytest
from playwright.sync_api import expect

import tokenizer_lib as tl
from tests.support.needs import GPT2, pretrained

PROBE = "def greet(name):\n    return f'Hello, {name}!'  # naïve 🦩"


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    pretrained(GPT2)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    texts = [*tl.sample_corpus("manual"), *tl.sample_corpus("code", sample_size=30)]
    path = tmp_path / "mixed.jsonl"
    path.write_text("\n".join(json.dumps({"id": number, "content": text}) for number, text in enumerate(texts)))
    return path


def ids_from(snippet):
    """Runs the few lines that the export came with."""
    made = {}
    exec(snippet, made)
    (encoding,) = (value for value in made.values() if type(value).__name__ == "Encoding")
    return encoding.encode(PROBE)


def test_from_the_command_line(cli, corpus, tmp_path):
    assert "bpe" in cli("sweep", corpus.name, "--kinds", "bpe,unigram").out
    size = cli("train", corpus.name, "--out", "first", "--json").json["curve"]["suggested_size"]
    run = cli("train", corpus.name, "--vocab-size", size, "--out", "chosen", "--json").json

    exported = cli("export", "chosen", "--to", "tiktoken", "--out", "ranks", "--json").json
    assert ids_from(exported["snippet"]) == tl.load("chosen").encode(PROBE)

    before = (tmp_path / "chosen" / "tokenizer.json").read_bytes()
    assert cli(*shlex.split(run["command"])[1:], "--overwrite").code == 0
    assert (tmp_path / "chosen" / "tokenizer.json").read_bytes() == before


def test_in_the_browser(visit, cli, corpus, tmp_path):
    visitor = visit()
    visitor.upload_corpus("train-corpus", corpus)
    expect(visitor["train-corpus-preview"]).to_contain_text("content")
    for kind in ("Unigram", "Byte-level BPE"):
        visitor.choose("train-kind", kind)
        visitor.run("train")
    visitor.take_size(4000)
    expect(visitor["train-size"].locator("input")).to_have_value("4000")
    command = visitor["train-details"].locator("code").inner_text()
    (downloads := tmp_path / "downloads").mkdir()
    folder = visitor.download_folder(visitor["train-verdict"].get_by_role("link"), downloads)

    visitor.page.get_by_role("button", name="Inspect or export").click()
    expect(visitor["inspect-tokenizer"].locator("input")).to_have_value("mixed-bpe-4000")
    visitor.tab("Inspect", "Export")
    visitor.choose("export-format", "tiktoken ranks")
    expect(visitor.run("export")).to_have_text("")
    visitor.download_folder(visitor["export-result"].get_by_role("link", name="Download"), tmp_path)
    assert ids_from(visitor["export-result"].locator("code").first.inner_text()) == tl.load(folder).encode(PROBE)

    assert cli(*shlex.split(command)[1:]).code == 0
    for file in folder.iterdir():
        assert (tmp_path / "mixed-bpe-4000" / file.name).read_bytes() == file.read_bytes()
