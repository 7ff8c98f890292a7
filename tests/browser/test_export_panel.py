import contextlib
import re

from playwright.sync_api import expect

import tokenizer_lib as tl
from tests.support.exports import run_snippet
from tests.support.needs import ROOT
from tests.support.planted import KEY, planted
from tests.support.server import PageServer

SHIPPED = "sample-manual-bpe"


def test_a_format_is_explained_read_back_and_downloaded_with_lines_that_load_it(visit, tmp_path):
    visitor = visit()
    visitor.tab("Inspect", "Export")
    expect(visitor["export-refusals"]).to_contain_text("formats cannot hold it")
    visitor.choose("export-format", "vocab.txt (cannot hold it)")
    expect(visitor["export-refusals"].get_by_role("note")).to_contain_text("It holds only WordPiece")
    expect(visitor.run("export")).to_contain_text("It can be exported as transformers, json, tiktoken")

    visitor.choose("export-format", "tiktoken ranks")
    expect(visitor.run("export")).to_have_text("")
    result = visitor["export-result"]
    expect(result).to_contain_text("Read back by tiktoken: the same ids on")
    visitor.download_folder(result.get_by_role("link", name="Download"), tmp_path)
    with contextlib.chdir(tmp_path):
        ids = run_snippet(result.locator("code").first.inner_text())["ids"]
    assert ids == tl.load(ROOT / "trained_tokenizers" / SHIPPED).encode("Hello world")

    visitor.choose("export-format", "tokenizer.json alone")
    visitor.run("export")
    assert tl.load(visitor.download(result.get_by_role("link", name="Download"), tmp_path)).encode("Hello world") == ids


def test_the_table_of_runtimes_tells_what_is_known_from_what_is_measured(visit):
    visitor = visit()
    visitor.tab("Inspect", "Export")
    known = visitor["export-runtimes"]
    expect(known.get_by_role("row", name="sentencepiece")).to_contain_text("Known It holds only what SentencePiece")
    expect(known).not_to_contain_text("Measured")
    expect(visitor.run("verify")).to_have_text("")
    measured = visitor["verify-result"]
    expect(measured.get_by_role("row", name="tiktoken")).to_contain_text("Measured")
    expect(measured.get_by_role("row", name="tokenizers 1.0")).to_contain_text("not tried")
    expect(known).to_be_hidden()


def test_a_visitor_pushes_with_their_own_token_which_is_kept_nowhere(browser, visit, hub, tmp_path):
    # The host is logged in, and a visitor must not be able to borrow that.
    with PageServer(tmp_path, environment={"HF_TOKEN": hub.TOKEN}, hosted=1, live_seconds=30) as server:
        visitor = visit(server.url)
        visitor.tab("Inspect", "Export")
        visitor.unfold("Push to the Hub")
        expect(visitor.run("push")).to_contain_text("Type a name for the repo")
        visitor.fill("push-repo", "mine")
        expect(visitor.run("push")).to_contain_text("Pushing needs a Hub account")

        visitor.unfold("Hub token", within="foot")
        visitor["hub-token"].fill(hub.TOKEN)
        expect(visitor.run("push")).to_have_text("")
        result, repo = visitor["push-result"], hub.repos["tester/mine"]
        expect(result).to_contain_text("Pushed to tester/mine, which is private")

        def answer(label):
            visitor.finish("push", result.get_by_role("button", name=label).click)

        visitor.run("push")
        expect(result).to_contain_text("already has README.md")
        answer("Keep them")
        expect(result).to_have_text("Nothing was pushed.")
        visitor.run("push")
        visitor.fill("push-repo", "another")
        answer("Replace them")
        assert (repo.commits, repo.private) == (2, True)
        assert "tester/another" not in hub.repos, "the yes was for the repo that was asked about"

        (tmp_path / "keys.txt").write_text("\n".join(planted(KEY, places=5, among=100)))
        visitor.tab("Train")
        visitor.upload_corpus("train-corpus", tmp_path / "keys.txt")
        visitor.choose("train-rival", "sample-manual-bpe")
        expect(visitor.run("train")).to_have_text("")
        visitor["train-verdict"].get_by_role("button", name="Inspect or export").click()
        visitor.tab("Inspect", "Export")
        expect(visitor["inspect-tab"].locator("input").first).to_have_value(re.compile(r"keys-bpe-\d+"))
        visitor.run("push")
        expect(result).to_contain_text(KEY)
        assert "tester/another" not in hub.repos
        answer("Push it anyway")
        expect(result).to_contain_text("Pushed to tester/another")

        visitor.page.close()  # or it would log that the server has gone
        kept = [file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()]
        assert not any(hub.TOKEN.encode() in content for content in kept)


def test_another_tokenizers_download_leaves_when_the_choice_changes(visit):
    visitor = visit()
    visitor.tab("Inspect", "Export")
    expect(visitor.run("export")).to_have_text("")
    expect(visitor["export-result"]).to_contain_text(f"{SHIPPED} is ready")

    visitor.choose("inspect-tokenizer", "sample-code-bpe")
    expect(visitor["export-result"]).to_contain_text("Choose a format and press Export")
    visitor.reload()
    expect(visitor.value("inspect-tokenizer")).to_have_value("sample-code-bpe")
    expect(visitor["export-refusals"]).to_contain_text("formats cannot hold it")
    expect(visitor["export-result"].get_by_role("link")).to_have_count(0)
