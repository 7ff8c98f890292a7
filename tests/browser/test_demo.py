"""The size slider and the learning view."""

import json

from playwright.sync_api import expect

import tokenizer_lib as tl
from tests.support.needs import GPT2, pretrained

TEXT = "def read(self, name):\n    return self.files[name]"


def downloaded(visitor, folder):
    return visitor.download_folder(visitor["train-verdict"].get_by_role("link", name="Download"), folder)


def test_dragging_resplits_the_visitors_text_and_saves_nothing_until_the_size_is_taken(visit, tmp_path):
    gpt2 = pretrained(GPT2)
    visitor = visit()
    visitor.fill("train-text", TEXT)
    expect(visitor.run("train")).to_have_text("")
    names, sizes = visitor["train-splits"].locator(".tw-name"), visitor["train-sizes"]
    expect(visitor.value("train-text")).to_have_value(TEXT)
    expect(sizes.get_by_role("button")).to_be_hidden()
    at_rest = sizes.locator(".tw-sizes-point").bounding_box()

    sizes.get_by_role("slider").press("Home")
    expect(names).to_have_text(["Yours at 257 entries", "gpt2"])
    expect(visitor["train-splits"].locator(".tw-count").first).to_have_text(f"{len(TEXT)} tokens")
    expect(sizes).to_contain_text("1.00 bytes per token")
    point = sizes.locator(".tw-sizes-point").bounding_box()
    assert point["x"] < at_rest["x"] and point["y"] > at_rest["y"]
    visitor.drag_to(600)
    expect(names.first).to_have_text("Yours at 600 entries")
    shown = visitor.shown_ids("train-splits")
    assert visitor.shown_ids("train-splits", 1) == gpt2.encode(TEXT)
    assert visitor.own_tokenizers() == ["python-source-code-bpe-8000"]

    visitor.press("train", "train-sizes", "Take 600")
    expect(names.first).to_have_text("python-source-code-bpe-600")
    assert tl.load(downloaded(visitor, tmp_path)).encode(TEXT) == shown
    assert visitor.own_tokenizers() == ["python-source-code-bpe-600", "python-source-code-bpe-8000"]
    visitor.reload()
    visitor.drag_to(8000)
    expect(names.first).to_have_text("Yours at 8,000 entries")


def test_a_kind_that_trains_again_offers_its_sizes_on_the_same_slider_and_the_kinds_stay_on_show(visit):
    visitor = visit()
    visitor.choose("train-corpus", "Sample: The Python manual")
    visitor.choose("train-kind", "Try every kind")
    visitor.fill("train-size", 500)
    expect(visitor.run("train")).to_have_text("")
    expect(visitor["train-verdict"]).to_contain_text("The best kind here is superword-unigram")
    visitor.press("train", "train-details", "Draw the size curve")
    expect(visitor["train-details"].get_by_role("heading")).to_contain_text(["Which kind?", "Which size?"])
    expect(visitor["train-sizes"]).to_contain_text("trained again at each size")
    visitor.take_size(1000)
    expect(visitor["train-verdict"]).to_contain_text("superword-unigram-1000")
    expect(visitor["train-details"]).to_contain_text("Which kind?")


def test_watching_a_result_learn_shows_the_merges_of_its_file(visit, tmp_path):
    visitor = visit()
    visitor.fill("train-size", 300)
    expect(visitor.run("train")).to_have_text("")
    visitor.press("train-watch", "train-verdict", "Watch it learn")
    learning = visitor["train-learning"]
    expect(learning.get_by_role("button", name="Play")).to_be_in_viewport()
    merges = json.loads((downloaded(visitor, tmp_path) / "tokenizer.json").read_bytes())["model"]["merges"]
    spelt = ["".join(pair).replace("Ġ", "·").replace("Ċ", "↵") for pair in merges]
    expect(learning.locator(".tw-new-entries button")).to_have_text(spelt)

    visitor.choose("train-kind", "WordPiece")
    expect(visitor.run("train")).to_have_text("")
    expect(learning).to_be_hidden()
    expect(visitor["train-verdict"]).not_to_contain_text("Watch it learn")
    expect(visitor["train-splits"]).to_contain_text("These ids leave out [CLS] and [SEP]")
    visitor.reload()
    expect(visitor["train-verdict"]).to_contain_text("wordpiece-300")
    expect(learning).to_be_hidden()


def test_inspect_learns_from_five_typed_words(visit):
    visitor = visit()
    visitor.tab("Inspect", "Learning")
    steps = visitor["learning-steps"]
    expect(steps.locator(".tw-choice:visible")).to_contain_text("occurs 3 times, and so does the next")
    visitor.fill("learning-text", "hug pug pun bun hugs")
    expect(steps.locator(".tw-after .tw-joining")).to_have_text(["ug"] * 3)
