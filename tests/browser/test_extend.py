import shlex

from playwright.sync_api import expect

import tokenizer_lib as tl
from tests.support.extension_bases import new_texts, notes
from tests.support.needs import GPT2, pretrained, shared_file

BASE = "sample-manual-bpe"


def downloaded(visitor, folder):
    folder.mkdir()
    return visitor.download_folder(visitor["extend-verdict"].get_by_role("link", name="Download"), folder)


def test_struck_tokens_leave_the_download_and_the_command_repeats_it(visit, cli, tmp_path, monkeypatch):
    (tmp_path / "notes.txt").write_text("\n".join(notes()), encoding="utf-8")
    visitor = visit()
    visitor.tab("Adapt")
    expect(visitor["extend-verdict"]).to_contain_text("press Extend")
    visitor.upload_corpus("extend-corpus", tmp_path / "notes.txt")
    visitor.enter("extend-base", BASE)
    visitor.fill("extend-number", 20)
    visitor.unfold("More options", "extend-form")
    visitor.choose("extend-merges-only", "off")
    expect(visitor.run("extend")).to_have_text("")
    expect(visitor["extend-verdict"]).to_contain_text(f"With 20 new tokens, {BASE} needs")
    expect(visitor["extend-verdict"]).to_contain_text("llama.cpp")
    expect(visitor["extend-details"].locator("svg[role=img]")).to_be_visible()

    details = visitor["extend-details"]
    details.get_by_role("button", name="Strike out the ticked tokens").click()
    expect(visitor["extend-status"]).to_contain_text("No token is ticked")
    for word in ("warfarin", "selegiline"):
        details.get_by_role("checkbox", name=f"Strike out ·{word}", exact=True).check()
    visitor.finish("extend", details.get_by_role("button", name="Strike out the ticked tokens").click)
    expect(details.locator(".tw-strike:checked")).to_have_count(0)
    visitor.finish("extend", details.get_by_role("button", name="·selegiline").click)
    folder = downloaded(visitor, tmp_path / "page")
    grown = tl.load(folder)
    assert " selegiline" in new_texts(grown)
    assert " warfarin" not in new_texts(grown)

    visitor.fill("extend-text", "a selegiline")
    expect(visitor["extend-splits"].locator(".tw-tokens").nth(1)).to_have_text("a selegiline")
    assert visitor.shown_ids("extend-splits", 1) == grown.encode("a selegiline", add_special_tokens=False)

    command = shlex.split(details.locator(".tw-code code").last.inner_text())
    monkeypatch.chdir(tmp_path)
    assert cli(*command[1:]).code == 0
    for file in folder.iterdir():
        assert (tmp_path / command[-1] / file.name).read_bytes() == file.read_bytes()

    visitor.reload()
    expect(details.get_by_role("button", name="·warfarin")).to_be_visible()
    visitor.tab("Train")
    name = f"{BASE}-extended-{len(grown)}"
    assert visitor.own_tokenizers() == [f"{name}-3", f"{name}-2", name]


def test_terms_and_another_tokenizer_are_accounted_for_and_stay_text(visit):
    visitor = visit(width=390)
    visitor.tab("Adapt")
    visitor.enter("extend-base", BASE)
    visitor.fill("extend-number", 0)
    expect(visitor.run("extend")).to_contain_text("0 new tokens and no terms")

    sources, verdict = visitor["extend-sources"], visitor["extend-verdict"]
    sources.get_by_label("A corpus").uncheck()
    expect(visitor.run("extend")).to_contain_text("Tick at least one box")
    sources.get_by_label("My terms").check()
    expect(visitor["extend-corpus"]).to_be_hidden()
    visitor.fill("extend-terms", "ibuprofen\n<img src=x onerror=alert(1)>\ntwo words")
    expect(visitor.run("extend")).to_have_text("")
    expect(verdict).to_contain_text("Of 3 terms, 1 became one token and 2 cannot be one token.")
    refusals = verdict.get_by_role("note").filter(has_text="cannot be one token")
    expect(refusals).to_have_count(1)
    expect(refusals).to_contain_text("'<img src=x onerror=alert(1)>' cannot be one token")
    assert "--sample" not in visitor.command("extend-details")

    sources.get_by_label("Another tokenizer").check()
    visitor.enter("extend-lender", "sample-multilingual-unigram")
    visitor.fill("extend-number", 30)
    expect(visitor.run("extend")).to_have_text("")
    expect(verdict).to_contain_text(f"entries of sample-multilingual-unigram, {BASE} already has")
    assert "--merges-only" in visitor.command("extend-details")

    sources.get_by_label("Special tokens").check()
    expect(visitor.run("extend")).to_contain_text("no special tokens yet")
    visitor.fill("extend-roles", "pad=<b>")
    expect(visitor.run("extend")).to_have_text("")
    expect(verdict).to_contain_text("Special tokens: <b> (id")
    assert visitor.page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_corpus_too_small_to_win_is_sent_on_to_extend_in_one_click(visit, tmp_path):
    pretrained(GPT2)
    (tmp_path / "few.txt").write_bytes(shared_file("biomedical/train.txt").read_bytes()[:30_000].rpartition(b"\n")[0])
    visitor = visit()
    visitor.upload_corpus("train-corpus", tmp_path / "few.txt")
    visitor.fill("train-size", 600)
    expect(visitor.run("train")).to_have_text("")
    visitor["train-verdict"].get_by_role("button", name="Extend gpt2 instead").click()
    expect(visitor.chosen("extend-corpus")).to_have_text("few.txt")
    expect(visitor["extend-base"].locator("input")).to_have_value("GPT-2")


def test_a_strike_takes_only_the_ticked_token_and_only_from_its_own_tabs_result(visit, tmp_path):
    lines = [f"convuls {number} and more convuls here" for number in range(200)]
    (tmp_path / "fits.txt").write_text("\n".join(lines))
    first = visit()
    second = first.second_tab()
    for visitor in (first, second):
        visitor.tab("Adapt")
        visitor.enter("extend-base", BASE)
        visitor.fill("extend-number", 12)
    first.upload("extend-corpus-upload", tmp_path / "fits.txt")
    for visitor in (first, second):
        expect(visitor.run("extend")).to_have_text("")

    first["extend-details"].get_by_role("checkbox", name="Strike out convuls", exact=True).check()
    first.press("extend", "extend-details", "Strike out the ticked tokens")
    expect(first["extend-verdict"]).to_contain_text("from fits.txt")
    new = new_texts(tl.load(downloaded(first, tmp_path / "page")))
    assert " convuls" in new
    assert "convuls" not in new
    expect(second["extend-verdict"]).to_contain_text("from The Python manual")
