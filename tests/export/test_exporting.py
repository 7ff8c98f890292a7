import json
import os
import subprocess

import pytest

import tokenizer_lib as tl
from tests.support.exports import made
from tests.support.needs import missing
from tests.support.small import prose
from tokenizer_lib.export import FORMATS, check_saved
from tokenizer_lib.export.formats.tiktoken_ranks import TiktokenRanks
from tokenizer_lib.recipe import KINDS
from tokenizer_lib.workflows.requests.training import Plan
from tokenizer_lib.workflows.train.from_text import train_and_score


class WrongOnZebras(TiktokenRanks):
    """A format with a fault that no rule foresees."""

    def snippet(self, tokenizer, place):
        fault = 'tokenizer.encode = lambda text, **options: encode(text.replace("zebra", "horse"), **options)'
        return f"{super().snippet(tokenizer, place)}encode = tokenizer.encode\n{fault}\n"


def test_a_rare_disagreement_is_shown_with_its_rate_and_a_short_example(monkeypatch, tmp_path):
    monkeypatch.setitem(FORMATS, "tiktoken", WrongOnZebras())
    texts = [*prose()[:99], "the end " * 500 + "a zebra" + " the end" * 500]
    result = tl.export_tokenizer(made("bpe"), "tiktoken", tmp_path / "out", texts=texts).read_back
    assert not result.agrees
    assert "other ids on 1 of 100 texts (1.0%)" in result.summary
    assert result.example.text == "zebra"


def test_a_frequent_disagreement_is_refused_and_the_earlier_export_stays(monkeypatch, tmp_path):
    ranks = tl.export_tokenizer(made("gpt4"), "tiktoken", tmp_path / "out").path / "tokenizer.tiktoken"
    before = ranks.read_bytes()
    monkeypatch.setitem(FORMATS, "tiktoken", WrongOnZebras())
    with pytest.raises(tl.TokenizerError, match=r"other ids on 1 of 2 texts.*can be exported as transformers"):
        tl.export_tokenizer(made("bpe"), "tiktoken", tmp_path / "out", texts=["a", "zebra"], overwrite=True)
    assert ranks.read_bytes() == before
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_nothing_is_overwritten_unasked(tmp_path):
    tl.export_tokenizer(made("bpe"), "json", tmp_path / "mine.json")
    with pytest.raises(tl.OutputError, match="already exists"):
        tl.export_tokenizer(made("gpt4"), "json", tmp_path / "mine.json")
    with pytest.raises(tl.OutputError, match="holds other files"):
        tl.export_tokenizer(made("gpt4"), "tiktoken", tmp_path, overwrite=True)
    assert tl.load(tmp_path / "mine.json").get_vocab() == made("bpe").get_vocab()


def test_a_format_without_a_template_says_which_ids_to_add(tmp_path):
    exported = tl.export_tokenizer(made("translation"), "vocab.txt", tmp_path / "vocab.txt")
    assert "[BOS] (1) TEXT [EOS] (2)" in exported.notes[-1]
    assert exported.path.read_text(encoding="utf-8").split("\n")[:-1] == list(made("translation").get_vocab())


def test_of_its_own_corpus_the_held_out_part_is_read_back(tmp_path):
    corpus = tl.sample_corpus("multilingual")
    run = train_and_score(corpus, Plan(tl.Recipe(vocab_size=400)), against={})
    result = tl.export_tokenizer(run.tokenizer, "json", tmp_path / "out", texts=corpus).read_back
    assert (result.texts, result.text_noun) == (run.tokenizer.provenance.holdout["documents"], "held-out text")


def test_checking_a_saved_folder_finds_a_twin_that_disagrees(tmp_path):
    llama = made("llama")
    folder = llama.save(tmp_path / "llama")
    assert check_saved(llama, prose()[:5], folder=folder).differing_texts == 0
    twin = json.loads((folder / "tokenizer.json").read_bytes())
    twin["model"]["merges"] = []
    (folder / "tokenizer.json").write_text(json.dumps(twin))
    assert check_saved(llama, ["the object", ""], folder=folder).rate == 0.5
    assert check_saved(llama, ["the object", ""]).rate == 0
    with pytest.raises(tl.TokenizerError, match="another vocabulary"):
        check_saved(made("bpe"), folder=folder)


LOAD_UNDER_4 = """
import json, sys, transformers
assert transformers.__version__.startswith("4.")
texts, folders = json.load(sys.stdin)
loaded = [transformers.AutoTokenizer.from_pretrained(folder) for folder in folders]
print(json.dumps([[dict(one(texts, texts[::-1])), one.pad_token_id, one.eos_token_id, len(one)] for one in loaded]))
"""


def test_folders_load_under_transformers_4_with_the_same_inputs(tmp_path):
    if not (python := os.environ.get("TOKENIZER_WORKBENCH_TEST_TRANSFORMERS4")):
        missing("needs TOKENIZER_WORKBENCH_TEST_TRANSFORMERS4, the Python that .ci/transformers4 prints")
    texts = ["Hello Paris café", "  the object\nis 語", "a class"]
    pairs = [(name, "transformers") for name in (*KINDS, "albert", "domain")] + [("bert", "bert"), ("gpt2", "gpt2")]
    folders = [str(tl.export_tokenizer(made(name), form, tmp_path / name, texts=texts).path) for name, form in pairs]
    asked = json.dumps([texts, folders])
    answer = subprocess.run([python, "-c", LOAD_UNDER_4], input=asked, capture_output=True, text=True, check=False)
    assert answer.returncode == 0, answer.stderr
    ours = [made(name) for name, _ in pairs]
    expected = [[one(texts, texts[::-1]), one.pad_token_id, one.eos_token_id, one.vocab_size] for one in ours]
    assert json.loads(answer.stdout) == expected
