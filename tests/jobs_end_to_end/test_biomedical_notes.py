"""A CSV of biomedical notes: see which terms BERT splits worst, extend it, and load the result beside the model."""

import csv

import pytest
from playwright.sync_api import expect

import tokenizer_lib as tl
from tests.support.needs import BERT, needs_torch, pretrained, shared_lines

SENTENCE = "Doxorubicin caused a myocardial infarction."


@pytest.fixture
def notes(tmp_path):
    pretrained(BERT)
    with (tmp_path / "notes.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "note"), *enumerate(shared_lines("biomedical/train.txt"))])
    return tmp_path / "notes.csv"


def use_beside_the_model(folder, model_folder):
    """The real architecture and config, but one small layer of fresh weights: the tokenizer is what is on trial."""
    torch = needs_torch()
    from transformers import AutoConfig, AutoModel, AutoTokenizer

    sizes = {"num_hidden_layers": 1, "hidden_size": 24, "intermediate_size": 24}
    model, grown = AutoModel.from_config(AutoConfig.from_pretrained(BERT, **sizes)), tl.load(folder)
    assert len(tl.resize_embeddings(model, grown)) == 500
    model.save_pretrained(model_folder)
    AutoTokenizer.from_pretrained(folder).save_pretrained(model_folder)

    tokenizer, model = AutoTokenizer.from_pretrained(model_folder), AutoModel.from_pretrained(model_folder)
    assert tokenizer.tokenize(SENTENCE) == ["doxorubicin", "caused", "a", "myocardial", "infarction", "."]
    assert tokenizer(SENTENCE)["input_ids"] == grown.encode(SENTENCE)
    with torch.no_grad():
        assert model(**tokenizer(SENTENCE, return_tensors="pt")).last_hidden_state.shape == (1, 8, 24)


def test_from_the_command_line(cli, notes, tmp_path):
    worst = [row["word"].strip() for row in cli("differences", BERT, "--corpus", notes, "--json").json["words"]]
    assert "myocardial" in worst

    report = cli("extend", BERT, notes, "--out", tmp_path / "bert-notes", "--json").json
    assert report["scores"]["tokens_after"] < 0.93 * report["scores"]["tokens_before"]
    assert "still changes text (case" in report["verdict"]
    assert [reading["agrees"] for reading in report["readings"]] == [True, True]
    grown = tl.load(tmp_path / "bert-notes")
    assert [len(grown.encode(word, add_special_tokens=False)) for word in worst] == [1] * len(worst)
    use_beside_the_model(tmp_path / "bert-notes", tmp_path / "model")


def test_in_the_browser(visit, notes, tmp_path):
    visitor = visit()
    visitor.tab("Compare", "Corpus")
    visitor.choose_all("compare-tokenizers", [BERT])
    visitor.upload_corpus("compare-corpus", notes)
    expect(visitor.run("scores")).to_have_text("")
    expect(visitor["scores-result"]).to_contain_text("Words that are split worst")
    expect(visitor["scores-result"]).to_contain_text("myocardial")

    visitor.tab("Adapt")
    visitor.choose("extend-corpus", "notes.csv")
    visitor.enter("extend-base", BERT)
    expect(visitor.run("extend")).to_have_text("")
    expect(visitor["extend-verdict"]).to_contain_text("With 500 new tokens, bert-base-uncased needs")
    expect(visitor["extend-details"].get_by_role("row").filter(has_text="·myocardial")).to_be_visible()
    visitor.unfold("Use it with the model")
    expect(visitor["extend-details"]).to_contain_text("beside a bert config.json: the same ids")
    folder = visitor.download_folder(visitor["extend-verdict"].get_by_role("link", name="Download"), tmp_path)
    use_beside_the_model(folder, tmp_path / "model")
