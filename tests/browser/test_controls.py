"""Lists and boxes do what a visitor means by a key or a click."""

import csv

import pytest
from playwright.sync_api import expect

import tokenizer_lib as tl
from tests.support.extension_bases import new_texts
from tests.support.needs import BERT, GPT2, ROBERTA, ROOT, T5, pretrained
from tokenizer_lib.export.shipped import SHIPPED_NAMES

BASE = "sample-manual-bpe"


def type_lines(visitor, elem_id, *lines):
    visitor.value(elem_id).focus()
    for line in lines:
        visitor.page.keyboard.type(line)
        visitor.page.keyboard.press("Enter")


def extending(visit, *sources):
    visitor = visit()
    visitor.tab("Adapt")
    visitor.choose("extend-base", BASE)
    visitor["extend-sources"].get_by_label("A corpus").uncheck()
    for source in sources:
        visitor["extend-sources"].get_by_label(source).check()
    return visitor


def extended(visitor, folder):
    return tl.load(visitor.download_folder(visitor["extend-verdict"].get_by_role("link", name="Download"), folder))


def test_enter_and_commas_part_names_and_an_ordinary_word_is_asked_about(visit, tmp_path):
    visitor = extending(visit, "Special tokens")
    type_lines(visitor, "extend-special-tokens", "[DRUG]", "[GENE], [DOSE],", "aspirin")
    type_lines(visitor, "extend-roles", "pad=[DRUG]", "mask=[GENE], sep=[DOSE]")
    expect(visitor.run("extend")).to_contain_text("Should “aspirin” really be special?")
    visitor.press("extend", "extend-status", "Yes, make it special")
    made = extended(visitor, tmp_path)
    assert new_texts(made) == ["[DRUG]", "[GENE]", "[DOSE]", "aspirin"]
    assert (made.roles.pad, made.roles.mask, made.roles.sep) == ("[DRUG]", "[GENE]", "[DOSE]")

    visitor.tab("Adapt", "Trim")
    visitor["trim-sources"].get_by_label("Whole scripts").check()
    visitor.tab("Train")
    visitor.unfold("Presets")
    for view, box in (
        (("Adapt", "Extend"), "extend-rename"),
        (("Adapt", "Trim"), "trim-scripts"),
        (("Train",), "train-roles"),
        (("Train",), "train-special_tokens"),
        (("Compare", "Corpus"), "scores-price"),
    ):
        visitor.tab(*view)
        if box == "scores-price":
            visitor.unfold("Scoring options")
        type_lines(visitor, box, "a", "b")
        expect(visitor.value(box)).to_have_value("a\nb\n")
    visitor.tab("Train")
    visitor.fill("train-roles", "")
    expect(visitor.run("train")).to_contain_text("Should “a” and “b” really be special?")


def test_a_struck_special_token_leaves_and_a_struck_spelling_leaves_alone(visit, tmp_path):
    visitor = extending(visit, "Special tokens", "My terms")
    visitor.fill("extend-special-tokens", "[DRUG]\n[GENE]")
    visitor.fill("extend-terms", "warfarin")
    expect(visitor.run("extend")).to_have_text("")
    for token in ("[DRUG]", "warfarin"):
        visitor["extend-details"].get_by_role("checkbox", name=f"Strike out {token}", exact=True).check()
    visitor.press("extend", "extend-details", "Strike out the ticked tokens")
    new = new_texts(extended(visitor, tmp_path))
    assert {"[DRUG]", "[GENE]", "warfarin", " warfarin"} & set(new) == {"[GENE]", " warfarin"}


def test_no_list_opens_for_the_tab_key_or_stays_open_behind_it(visit):
    visitor = visit()
    keyboard, lists = visitor.page.keyboard, visitor.page.get_by_role("listbox")
    visitor.value("train-size").focus()
    keyboard.press("Tab")
    expect(visitor.value("train-rival")).to_be_focused()
    expect(lists).to_have_count(0)
    keyboard.press("ArrowDown")
    expect(lists).to_have_count(1)
    keyboard.press("Tab")
    expect(lists).to_have_count(0)
    expect(visitor.value("train-rival")).to_have_value("GPT-2")


def test_enter_takes_the_name_that_was_typed_and_never_one_that_only_holds_it(visit):
    pretrained(BERT)
    visitor = visit()
    visitor.tab("Inspect")
    visitor.enter("inspect-tokenizer", "bert")
    expect(visitor["inspect-overview"]).to_contain_text("bert-base-uncased has")
    visitor.enter("inspect-tokenizer", "sample code")
    expect(visitor["inspect-status"]).to_contain_text("'sample code' is not a Hub id")
    visitor.value("inspect-tokenizer").fill("sample-c")
    visitor.page.keyboard.press("ArrowDown")
    visitor.page.keyboard.press("Enter")
    expect(visitor["inspect-overview"]).to_contain_text("sample-code-bpe has")


def test_a_column_whose_heading_holds_a_line_break_can_be_picked(visit, tmp_path):
    with (tmp_path / "form.csv").open("w", newline="") as file:
        rows = ((f"the first answer of {n}", f"the second answer of {n}") for n in range(50))
        csv.writer(file).writerows([("Your\nrole", "If so,\nwhy"), *rows])
    visitor = visit()
    visitor.upload("train-corpus-upload", tmp_path / "form.csv")
    visitor.choose("train-corpus-column", "If so, why")
    expect(visitor["train-corpus-preview"]).to_contain_text("the second answer of 0")
    expect(visitor.run("train")).to_have_text("")


@pytest.mark.parametrize("preset", ["gpt4", "chat"])
def test_every_kind_leaves_out_those_that_a_preset_does_not_fit(visit, preset):
    visitor = visit()
    visitor.choose("train-corpus", "Sample: The Python manual")
    visitor.unfold("Presets")
    visitor.choose("train-preset", preset)
    visitor.choose("train-kind", "Try every kind")
    visitor.fill("train-size", 500)
    expect(visitor.run("train")).to_have_text("")
    expect(visitor["train-verdict"]).to_contain_text("The best kind here is")
    expect(visitor["train-verdict"]).to_contain_text("Left out, because your options do not fit")


def test_a_seventh_tokenizer_is_refused_in_words_and_drops_none(visit, tmp_path):
    six = [*SHIPPED_NAMES, GPT2, BERT, T5]
    visitor = visit()
    visitor.tab("Compare")
    visitor.choose_all("compare-tokenizers", [*six, ROBERTA])
    expect(visitor["compare-tokenizers"].get_by_role("status")).to_contain_text("Remove one to make room for RoBERTa")
    visitor.unfold("Upload a tokenizer")
    visitor.upload("compare-tokenizers-upload", ROOT / "trained_tokenizers" / BASE / "tokenizer.json")
    expect(visitor["compare-tokenizers-upload-status"]).to_contain_text("Remove one to make room for bpe-4000")
    expect(visitor["compare-tokenizers"].locator(".tw-picked")).to_have_text([*six[:3], "GPT-2", "BERT", "T5"])


def test_a_chat_takes_any_number_of_messages_and_shows_the_end_of_its_prompt(visit):
    visitor = visit()
    visitor.tab("Compare", "Chat")
    visitor.choose_all("compare-tokenizers", [BASE])
    for number in range(4, 12):
        visitor[f"chat-text-{number}"].fill("word " * 300 + f"message{number}")
    prompt = visitor["chat-prompts"].locator(".tw-tokens").last
    expect(prompt).to_contain_text("message11")
    expect(visitor["chat-prompts"]).to_contain_text("The first")
    expect(prompt.locator(".tw-t").last).to_be_in_viewport()
    expect(visitor["chat-role-12"]).to_have_value("user")


def test_byte_fallback_with_a_kind_that_has_none_is_refused(visit):
    visitor = visit()
    visitor.unfold("Presets")
    visitor.choose("train-kind", "WordPiece")
    visitor.choose("train-byte_fallback", "on")
    expect(visitor.run("train")).to_contain_text("WordPiece cannot fall back to bytes")
    visitor.tab("Pack", "Parallel text")
    visitor.unfold("Training options")
    visitor.choose("pack-kind", "WordPiece")
    visitor.choose("pack-byte-fallback", "on")
    expect(visitor.run("pack")).to_have_text(visitor["train-status"].text_content())


def test_choosing_pasted_text_opens_its_box_and_not_an_error(visit):
    visitor = visit()
    visitor.choose("train-corpus", "Pasted text")
    expect(visitor.value("train-corpus-pasted")).to_be_focused()
    expect(visitor["train-corpus-preview"]).to_be_hidden()
    expect(visitor["train-corpus-status"]).to_have_text("")


@pytest.mark.parametrize(("width", "height"), [(1280, 700), (390, 700)])
def test_the_main_button_and_its_progress_are_in_view_with_an_upload(visit, tmp_path, width, height):
    (tmp_path / "notes.txt").write_text("\n".join(f"line {number}" for number in range(50)))
    visitor = visit(width=width, height=height)
    visitor.upload_corpus("train-corpus", tmp_path / "notes.txt")
    expect(visitor["train-button"]).to_be_in_viewport(ratio=1)
    visitor.page.route("**/runs/*", lambda request: None)
    visitor["train-button"].click()
    expect(visitor["train-status"].get_by_role("progressbar")).to_be_in_viewport(ratio=1)


def test_a_view_is_drawn_when_it_first_opens(visit):
    visitor = visit()
    expect(visitor["trim-base"]).to_have_count(0)
    visitor.tab("Adapt")
    expect(visitor["trim-base"]).to_have_count(0)
    visitor.tab("Adapt", "Trim")
    expect(visitor.value("trim-base")).to_have_value("GPT-2")
