import csv
import json
import re

from playwright.sync_api import expect
from tokenizers import Tokenizer

from tests.support.needs import BERT, T5, pretrained
from tests.support.small import small

TRAP = '<img src=x onerror="alert(1)">${alert(2)}'


def csv_rows(visitor, area, folder):
    path = visitor.download(visitor[area].get_by_text("Download CSV"), folder)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def numbers(chips):
    return [int(number) for number in chips.locator("small").all_inner_texts()]


def test_an_uploaded_tokenizer_is_searched_followed_and_checked(visit, tmp_path):
    tokenizer = small("bpe")
    padded = Tokenizer.from_str(tokenizer.library.to_str())
    padded.enable_padding(length=16)
    padded.save(str(tmp_path / "padded.json"))
    (tmp_path / "notes.txt").write_text("the object\nthe object object\n")
    visitor = visit()
    visitor.tab("Inspect")
    expect(visitor["inspect-vocabulary"]).to_contain_text("entries match")

    visitor.unfold("Upload a tokenizer", "inspect-tab")
    visitor.upload("inspect-tokenizer-upload", tmp_path / "padded.json")
    expect(visitor["inspect-overview"]).to_contain_text("padded has 600 entries")
    visitor.tab("Inspect", "Health")
    expect(visitor["inspect-health"]).to_contain_text("padded fails on baked settings")
    assert {row["check"]: row["status"] for row in csv_rows(visitor, "inspect-health", tmp_path)}[
        "baked settings"
    ] == "fail"

    visitor.tab("Inspect", "Vocabulary")
    entries = visitor["inspect-vocabulary"]
    expect(entries).to_contain_text("600 entries match")
    visitor.page.set_viewport_size({"width": 390, "height": 900})
    assert entries.locator("tbody tr").first.bounding_box()["height"] < 60
    visitor.page.set_viewport_size({"width": 1280, "height": 900})
    visitor.fill("inspect-search", "OBJECT")
    expect(entries.locator("tbody .tw-chip").first).to_have_text(re.compile("^·?object$"))
    visitor.unfold("Filters and order", "inspect-tab")
    visitor.choose("inspect-use", "Used in the corpus")
    expect(entries).to_contain_text("That needs counts")
    visitor.unfold("Count and check on a corpus", "inspect-tab")
    visitor.upload_corpus("inspect-corpus", tmp_path / "notes.txt")
    expect(entries).to_contain_text("1 entry matches")
    assert [(row["text"], row["count"]) for row in csv_rows(visitor, "inspect-vocabulary", tmp_path)] == [
        (" object", "3")
    ]
    visitor.tab("Inspect", "Health")
    expect(visitor["inspect-health"]).to_contain_text("--corpus notes.txt")

    visitor.tab("Inspect", "Steps")
    visitor.fill("inspect-text", "attributes")
    word, ids = visitor["inspect-steps"].locator(".tw-stepper"), tokenizer.encode("attributes")
    expect(word.locator("header")).to_have_text(["attributes"])
    assert numbers(word) == numbers(visitor["inspect-stages"].locator("li").nth(4)) == ids
    word.get_by_role("slider").press("Home")
    word.get_by_role("slider").press("ArrowRight")
    expect(word.locator("li").filter(visible=True)).to_have_count(2)
    assert json.loads(csv_rows(visitor, "inspect-steps", tmp_path)[-1]["ids"]) == ids
    visitor.fill("inspect-text", TRAP)
    expect(visitor["inspect-stages"].locator("li").first).to_contain_text(TRAP.replace(" ", "·"))
    assert json.loads(csv_rows(visitor, "inspect-stages", tmp_path)[-1]["parts"]) == [TRAP]

    visitor.fill("inspect-ids", "1 600")
    expect(visitor["inspect-decoded"]).to_contain_text("has no id 600")
    visitor.fill("inspect-ids", f"tensor([{tokenizer.encode(TRAP)}])")
    expect(visitor["inspect-decoded"].locator(".tw-decoded")).to_have_text(TRAP)
    assert [int(row["id"]) for row in csv_rows(visitor, "inspect-decoded", tmp_path)] == tokenizer.encode(TRAP)


def test_a_hub_unigram_shows_next_best_splits_and_its_faults_on_a_phone(visit):
    t5 = pretrained(T5)
    visitor = visit(width=390, dark=True)
    visitor.tab("Inspect")
    expect(visitor["inspect-vocabulary"]).to_contain_text("entries match")
    visitor.enter("inspect-tokenizer", "no such thing")
    expect(visitor["inspect-status"]).to_contain_text("is not a Hub id")
    expect(visitor["inspect-vocabulary"]).not_to_contain_text("entries match")
    visitor.finish("inspect", visitor["inspect-status"].get_by_role("button", name="Try again").click)
    expect(visitor["inspect-status"]).to_contain_text("is not a Hub id")
    visitor.tab("Inspect", "Health")
    expect(visitor["inspect-health"]).not_to_contain_text("round trip")

    visitor.enter("inspect-tokenizer", T5)
    expect(visitor["inspect-health"]).to_contain_text("t5-small fails on normalised round trip and lost characters")
    visitor.tab("Inspect", "Vocabulary")
    expect(visitor["inspect-vocabulary"]).to_contain_text("32,100 entries match")
    visitor.tab("Inspect", "Steps")
    visitor.fill("inspect-text", "tokenizers")
    splits = visitor["inspect-steps"].locator(".tw-word li")
    expect(splits).to_have_count(5)
    assert numbers(splits.first) == t5.encode("tokenizers", add_special_tokens=False)
    visitor.tab("Inspect", "Health")
    visitor.unfold("What a round trip may change", "inspect-tab")
    visitor["inspect-up-to"].get_by_label("NFKC").check()
    expect(visitor["inspect-health"]).to_contain_text("probes by more than NFKC")
    assert visitor.page.evaluate("document.documentElement.scrollWidth") <= 390


def test_train_hands_over_its_tokenizer_which_is_read_once_and_can_be_renamed_and_deleted(visit, server):
    visitor = visit()
    visitor.fill("train-size", 500)
    expect(visitor.run("train")).to_have_text("")
    readings = set(server.work_folder.rglob("vocabulary.parquet"))
    visitor["train-verdict"].get_by_role("button", name="Inspect or export").click()
    expect(visitor["inspect-overview"]).to_contain_text("python-source-code-bpe-500 has 500 entries")
    visitor.tab("Train")
    visitor.tab("Inspect", "Steps")
    expect(visitor["inspect-steps"]).to_contain_text("merges build this text")
    assert len(set(server.work_folder.rglob("vocabulary.parquet")) - readings) == 1

    visitor.tab("Inspect", "Vocabulary")
    visitor.unfold("Rename or delete")
    naming = visitor["inspect-naming"]
    visitor.fill("inspect-new-name", "sample-code-bpe")
    naming.get_by_role("button", name="Rename").click()
    expect(naming).to_contain_text("There is a tokenizer called sample-code-bpe already")
    visitor.fill("inspect-new-name", "my first")
    naming.get_by_role("button", name="Rename").click()
    expect(visitor["inspect-overview"]).to_contain_text("my-first has 500 entries")
    assert [name for name in visitor.options("inspect-tokenizer") if "500" in name or "first" in name] == ["my-first"]

    naming.get_by_role("button", name="Delete").click()
    naming.get_by_role("button", name="Delete my-first").click()
    expect(visitor["inspect-overview"]).to_contain_text("sample-manual-bpe has")
    assert "my-first" not in visitor.options("inspect-tokenizer")
    visitor.enter("inspect-tokenizer", "my-first")
    expect(visitor["inspect-status"]).to_contain_text("my-first was deleted")


def test_a_vocabulary_opens_on_words_and_is_searched_as_it_is_shown(visit):
    pretrained(BERT)
    visitor = visit()
    visitor.tab("Inspect")
    shown = visitor["inspect-vocabulary"].locator("tbody .tw-chip")
    expect(shown.first).to_have_text("·the")
    visitor.fill("inspect-search", "·class")
    expect(shown.first).to_have_text(re.compile("^·class$", re.IGNORECASE))

    visitor.enter("inspect-tokenizer", BERT)
    visitor.unfold("Filters and order")
    visitor["inspect-regex"].locator("input").check()
    visitor.fill("inspect-search", "^##ing$")
    expect(visitor["inspect-vocabulary"]).to_contain_text("1 entry matches")
    expect(shown).to_have_text(["ing"])
