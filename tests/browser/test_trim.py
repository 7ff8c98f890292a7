import shlex

from playwright.sync_api import expect

import tokenizer_lib as tl
from tokenizer_lib import settings

BASE = "sample-multilingual-unigram"


def test_the_suggested_size_is_one_press_away_and_the_command_repeats_the_download(visit, cli, tmp_path, monkeypatch):
    visitor = visit()
    visitor.tab("Adapt", "Trim")
    verdict, details = visitor["trim-verdict"], visitor["trim-details"]
    visitor.enter("trim-base", "sample-code-bpe")
    expect(visitor.run("trim")).to_contain_text("Set “Vocabulary size” to fewer than that")
    visitor.fill("trim-size", 600)
    expect(visitor.run("trim")).to_have_text("")
    expect(verdict).to_contain_text("With 600 of its")
    expect(details.locator("svg[role=img]")).to_be_visible()

    suggested = details.get_by_role("button", name="Trim to")
    size = int(suggested.get_attribute("data-value"))
    visitor.finish("trim", suggested.click)
    expect(visitor.value("trim-size")).to_have_value(str(size))
    (tmp_path / "page").mkdir()
    folder = visitor.download_folder(verdict.get_by_role("link", name="Download"), tmp_path / "page")
    assert tl.load(folder).vocab_size == size

    with_model, command = (shlex.split(code) for code in details.locator(".tw-code code").all_text_contents())
    assert set(with_model) - set(command) == {"--model"}
    (tmp_path / "trained_tokenizers").symlink_to(settings.current().shipped_folder)
    monkeypatch.chdir(tmp_path)
    assert cli(*command[1:]).code == 0
    for file in folder.iterdir():
        assert (tmp_path / command[-1] / file.name).read_bytes() == file.read_bytes()


def test_whole_scripts_need_no_corpus_and_a_typed_name_stays_text(visit):
    visitor = visit(width=390)
    visitor.tab("Adapt", "Trim")
    visitor.enter("trim-base", BASE)
    visitor.fill("trim-size", 0)
    visitor["trim-sources"].get_by_label("What a corpus needs").uncheck()
    visitor["trim-sources"].get_by_label("Whole scripts").check()
    expect(visitor["trim-corpus"]).to_be_hidden()
    visitor.fill("trim-scripts", "<b>")
    expect(visitor.run("trim")).to_contain_text("no entries in a script called <B>")
    visitor.fill("trim-scripts", "cyrillic, latin")
    expect(visitor.run("trim")).to_have_text("")
    expect(visitor["trim-verdict"]).to_contain_text("It is made for text in Cyrillic and Latin script.")
    assert visitor.page.evaluate("document.documentElement.scrollWidth") <= 390
