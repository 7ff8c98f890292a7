import shlex

from playwright.sync_api import expect

import tokenizer_lib as tl
from tests.support.training import manual, same_files

RIVAL = "sample-manual-bpe"


def test_dropped_files_and_a_sample_are_mixed_scored_each_and_repeated_by_the_command(
    visit, cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text.en").write_text("\n".join(manual(40_000)))
    (tmp_path / "text.up").write_text("\n".join(manual(10_000, skip=90_000)).upper())
    visitor = visit()
    expect(visitor["train-corpus-sources"]).to_be_hidden()
    visitor.upload_corpus("train-corpus", tmp_path / "text.en", tmp_path / "text.up")
    visitor.choose("train-corpus", "A mix of several sources")
    rows = visitor["train-corpus-preview"].locator("tbody tr")
    expect(rows).to_have_count(2)
    visitor.choose("train-corpus-sources", "Sample: Everyday sentences in 16 languages (model-written)")
    visitor.fill("train-corpus-shares", "50, 30")
    expect(visitor["train-corpus-status"]).to_contain_text("the mix has 3 sources: en, up and multilingual")
    visitor.fill("train-corpus-shares", "50, 30, 20")
    expect(rows.nth(1)).to_contain_text("30%")

    visitor.reload()
    expect(visitor.value("train-corpus-shares")).to_have_value("50, 30, 20")
    visitor.enter("train-rival", RIVAL)
    visitor.fill("train-size", 600)
    expect(visitor.run("train")).to_have_text("")
    scores = visitor["train-details"].get_by_role("group", name="Scores by source")
    expect(scores.locator("tbody tr")).to_have_count(3)
    expect(scores).to_contain_text(RIVAL)
    expect(visitor["train-verdict"]).to_contain_text("keeps each vowel sign")

    saved = visitor.download_folder(visitor["train-verdict"].get_by_role("link", name="Download"), tmp_path)
    words = shlex.split(visitor.command("train-details"))
    assert cli(*words[1 : words.index("--against")], "--out", "again").code == 0
    assert same_files(tl.load(saved), tl.load("again"))


def test_one_click_on_languages_trains_a_fair_tokenizer(visit, tmp_path):
    visitor = visit()
    visitor.tab("Compare", "Languages")
    visitor.choose_all("compare-tokenizers", [RIVAL])
    visitor.run("languages")
    visitor.press("languages", "languages-result", "Train a fair tokenizer")
    result = visitor["languages-result"]
    expect(result.locator(".tw-verdict").first).to_contain_text("fewer tokens with parity-bpe than with plain BPE")
    expect(result.locator(".tw-costs thead")).to_contain_text(RIVAL)
    saved = visitor.download_folder(result.get_by_role("link", name="Download").first, tmp_path)
    assert tl.load(saved).provenance.parity["documents"] == 16 * 26
    visitor.tab("Train")
    assert visitor.own_tokenizers() == [f"parity-bpe-{len(tl.load(saved))}"]
