import csv
import re

import pytest
from playwright.sync_api import expect

import tokenizer_lib as tl
from tests.support.needs import GPT2, pretrained, shared_file
from tests.support.server import PageServer
from tokenizer_lib.recipe import KINDS


def test_a_visitor_who_clicks_nothing_sees_two_splits_and_one_click_gives_a_verdict(visit):
    pretrained(GPT2)
    visitor = visit()
    expect(visitor["train-splits"].locator(".tw-name")).to_have_text(["sample-code-bpe", "gpt2"])

    expect(visitor.run("train")).to_have_text("")
    expect(visitor["train-verdict"]).to_contain_text(re.compile(r"held-out files your tokenizer needs \d\d% fewer"))
    expect(visitor["train-verdict"].locator(".tw-lead p")).to_have_count(1)  # no remark, such as on a size not reached
    expect(visitor["train-verdict"]).to_contain_text("python-source-code-bpe-8000 · trained on Python source code")
    expect(visitor["train-details"].locator("svg[role=img]")).to_be_visible()


def test_every_kind_downloads_with_the_ids_that_the_page_showed(visit, tmp_path):
    from transformers import AutoTokenizer

    gpt2 = pretrained(GPT2)
    visitor = visit()
    visitor.upload_corpus("train-corpus", shared_file("biomedical/train.txt"))
    expect(visitor["train-corpus-preview"]).to_contain_text("9,141 lines")
    visitor.fill("train-size", 8000)
    for kind, traits in KINDS.items():
        size = 86 if kind == "char" else 8000
        visitor.choose("train-kind", traits.title)
        expect(visitor["train-kind-advice"]).to_have_text(traits.advice)
        expect(visitor.run("train")).to_have_text("")
        expect(visitor["train-splits"].locator(".tw-name")).to_have_text([f"train-{kind}-{size}", "gpt2"])
        assert ("saving comes from phrases" in visitor["train-verdict"].inner_text()) == traits.phrases
        text = visitor["train-text"].locator("textarea").input_value()
        folder = visitor.download_folder(visitor["train-verdict"].get_by_role("link", name="Download"), tmp_path)

        downloaded = AutoTokenizer.from_pretrained(folder)
        assert visitor.shown_ids("train-splits") == downloaded.encode(text, add_special_tokens=False)
        assert visitor.shown_ids("train-splits", 1) == gpt2.encode(text)
        assert (tl.load(folder).kind, len(downloaded)) == (kind, size)


def test_trying_every_kind_ends_with_the_winner_ready_to_download(visit, tmp_path):
    pretrained(GPT2)
    visitor = visit()
    visitor.choose("train-corpus", "Sample: The Python manual")
    visitor.choose("train-kind", "Try every kind")
    visitor.fill("train-size", 1000)
    expect(visitor.run("train")).to_have_text("")
    expect(visitor["train-details"].locator(".tw-plot").first.locator(".tw-curve")).to_have_count(6)

    table = visitor.download(visitor["train-details"].get_by_role("link", name="Kinds and sizes as CSV"), tmp_path)
    with table.open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    kinds = {"bpe", "char-bpe", "wordpiece", "unigram", "superword-bpe", "superword-unigram"}
    assert {row["tokenizer"] for row in rows} == {*kinds, "gpt2"}
    exact = [row for row in rows if (row["vocab_size"], row["fidelity"]) == ("1000", "exact")]
    tied = [row for row in exact if float(row["bigram_gap_low"] or 0) <= 0]
    assert min(exact, key=lambda row: float(row["bigram_bits_per_byte"])) in tied
    best = min(tied, key=lambda row: int(row["tokens"]))["kind"]
    expect(visitor["train-verdict"]).to_contain_text(re.compile(f"The best kind here is {best}, on .*the bigram score"))
    winner = tl.load(visitor.download_folder(visitor["train-verdict"].get_by_role("link", name="Download"), tmp_path))
    assert (winner.kind, winner.vocab_size) == (best, 1000)


def test_a_models_size_under_the_curve_marks_its_range_and_offers_its_size(visit):
    visitor = visit()
    visitor.choose("train-corpus", "Sample: The Python manual")
    visitor.fill("train-size", 500)
    visitor.run("train")
    details, field = visitor["train-details"], visitor.page.get_by_label("Model parameters")
    expect(details).to_contain_text("This is about compression only")

    field.fill("large")
    visitor.press("train", "train-details", "Advise")
    expect(visitor["train-status"]).to_contain_text("“Model parameters” is 'large'. Give")
    field.fill("5 million")
    visitor.finish("train", lambda: field.press("Enter"))
    expect(details.locator(".tw-band")).to_be_in_viewport()
    expect(field).to_be_focused()
    expect(details).to_contain_text("For a 5M model of width 256")

    size = tl.size_for_model("5M").entries
    visitor.drag_to(size)
    expect(visitor["train-sizes"]).to_contain_text("suggested for a 5M model")
    visitor.press("train", "train-details", f"Take {size:,}")
    assert f"--vocab-size {size} " in visitor.command("train-details")
    assert "--model-parameters 5M" in visitor.command("train-details")
    field.fill("")
    visitor.press("train", "train-details", "Advise")
    expect(details).to_contain_text("This is about compression only")
    expect(details.locator(".tw-band")).to_have_count(0)


def test_a_small_corpus_loses_plainly_and_one_click_offers_extend(visit):
    pretrained(GPT2)
    visitor = visit()
    visitor.upload_corpus("train-corpus", shared_file("flores200/eng_Latn.dev.txt"))
    visitor.fill("train-size", 1000)
    visitor.run("train")
    expect(visitor["train-verdict"]).to_contain_text("more tokens than gpt2")
    expect(visitor["train-verdict"]).to_contain_text("yours learnt from only")

    visitor.page.get_by_role("button", name="Extend gpt2 instead").click()
    expect(visitor["adapt-tab"]).to_be_visible()
    expect(visitor.chosen("extend-corpus")).to_have_text("eng_Latn.dev.txt")


def test_mistakes_get_their_reason_and_an_unclear_table_offers_its_columns(visit, tmp_path):
    table = tmp_path / "pairs.csv"
    rows = (f"what is the meaning of word {n} here,it means that thing {n} is right there" for n in range(50))
    table.write_text("\n".join(["question,answer", *rows]))
    visitor = visit()
    visitor.fill("train-size", 100)
    expect(visitor.run("train")).to_contain_text("needs at least 257 entries")

    visitor.upload("train-corpus-upload", table)
    expect(visitor["train-corpus-status"]).to_contain_text("question")
    expect(visitor.run("train")).to_contain_text("needs at least 257 entries")
    visitor.fill("train-size", 300)
    expect(visitor.run("train")).to_contain_text("“Text column”")

    visitor.choose("train-corpus-column", "answer")
    expect(visitor["train-corpus-preview"]).to_contain_text("it means that thing 0")
    visitor.enter("train-corpus-column", "question")
    visitor.unfold("Reading options", "train-tab")
    visitor.choose("train-corpus-header", "on")
    visitor.fill("train-corpus-delimiter", ",")
    visitor.run("train")
    command = 'train pairs.csv --column answer,question --delimiter "," --header'
    expect(visitor["train-details"].locator("code")).to_contain_text(command)


def test_pasted_text_that_is_too_short_to_hold_out_is_said_to_be_scored_on_itself(visit):
    visitor = visit()
    visitor.unfold("Paste text")
    visitor.fill("train-corpus-pasted", "the cat sat on the mat\nthe dog sat on the log")
    expect(visitor["train-corpus-preview"]).to_contain_text("2 lines")
    visitor.unfold("Presets")
    visitor.choose("train-preset", "translation")
    expect(visitor["train-size"].locator("input")).to_have_value("32000")
    expect(visitor.run("train")).to_have_text("")

    expect(visitor["train-verdict"]).to_contain_text("2 lines of its own training text")
    expect(visitor["train-details"].locator("code")).to_contain_text("--preset translation")


@pytest.mark.usefixtures("browser")
def test_without_the_hub_a_local_page_trains_saves_and_lists_the_result_at_its_next_start(visit, hub, tmp_path):
    hub.close()
    offline = {"HF_HOME": str(tmp_path / "empty")}
    with PageServer(tmp_path, offline) as server:
        visitor = visit(server.url)
        expect(visitor["train-splits"]).to_contain_text("Cannot reach the Hub")
        expect(visitor["train-splits"].locator(".tw-row")).to_have_count(2)
        visitor.fill("train-size", 2000)
        visitor.run("train")
        expect(visitor["train-verdict"].locator(".tw-verdict")).not_to_contain_text("than")
        expect(visitor["train-verdict"]).to_contain_text("Yours was not compared with openai-community/gpt2")
        assert {link.laddr.ip for link in server.process.net_connections() if link.status == "LISTEN"} == {"127.0.0.1"}
        visitor.page.close()
    assert tl.load(server.saved_folder / "python-source-code-bpe-2000").vocab_size == 2000

    with PageServer(tmp_path, offline) as server:
        visitor = visit(server.url)
        visitor.choose("train-rival", "python-source-code-bpe-2000")
        expect(visitor["train-splits"].locator(".tw-name").last).to_have_text("python-source-code-bpe-2000")
        visitor.page.close()
