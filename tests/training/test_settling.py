"""What a recipe leaves open is settled from the text, however the training is asked for."""

import shlex

import pytest

import tokenizer_lib as tl
from tests.support.needs import shared_file, shared_lines
from tests.support.training import manual, same_files

HINDI = tl.aligned_sample()["Hindi"]


def splitting(tokenizer):
    return tokenizer.provenance.recipe.splitting


@pytest.mark.parametrize("language", ["hin_Deva", "tha_Thai"])
def test_text_with_vowel_signs_takes_far_fewer_tokens_than_under_gpt2s_splitting(language):
    corpus, unseen = tl.read_corpus(shared_file(f"flores200/{language}.dev.txt")), f"flores200/{language}.devtest.txt"
    chosen, cut = (tl.train(corpus, vocab_size=4000, **given) for given in ({}, {"splitting": "gpt2"}))
    tokens = [len(one.encode_corpus(shared_lines(unseen)).ids) for one in (chosen, cut)]
    assert (splitting(chosen), tokens[0] < 0.7 * tokens[1]) == ("o200k", True)
    assert "o200k" in chosen.provenance.notes[0]


def test_every_way_in_gives_the_same_files():
    recipe = tl.Recipe(vocab_size=400)
    expected = tl.train(HINDI, vocab_size=400, splitting="o200k")
    for made in (
        tl.train(iter(HINDI), vocab_size=400),
        tl.train(HINDI, recipe=recipe),
        tl.learn(HINDI, recipe).at(),
        tl.train(tl.count_words(HINDI), vocab_size=400),
    ):
        assert same_files(made, expected)
    assert splitting(tl.train(tl.mix({"en": manual(), "hi": HINDI}), vocab_size=400)) == "o200k"


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"preset": "gpt2"}, "gpt2"),
        ({"preset": "gpt4"}, "gpt4"),
        ({"preset": "roberta"}, "gpt2"),
        ({"recipe": tl.Recipe(splitting="gpt2")}, "gpt2"),
        ({"recipe": tl.Recipe.from_dict(tl.Recipe().to_dict())}, "gpt2"),
        ({"kind": "unigram"}, "metaspace"),
        ({"preset": "domain"}, "o200k"),
        ({"kind": "superword-bpe"}, "o200k"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_splitting_that_is_named_stays(fields, expected):
    assert splitting(tl.train(HINDI, **fields, vocab_size=400)) == expected


@pytest.mark.parametrize("given", [(), ("--splitting", "gpt2")])
def test_the_command_spells_it_out_and_counts_bring_it_along(cli, tmp_path, monkeypatch, given):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hi.txt").write_text("\n".join(HINDI), encoding="utf-8")
    spelt = shlex.join(given or ("--splitting", "o200k"))
    assert spelt in cli("train", "hi.txt", *given, "--vocab-size", 400, "--out", "a", "--json").json["command"]
    assert spelt in cli("count-words", "hi.txt", *given, "--out", "hi.parquet", "--json").json["command"]
    assert cli("train", "--counts", "hi.parquet", "--vocab-size", 400, "--out", "b").code == 0
    assert splitting(tl.load("a")) == splitting(tl.load("b")) == spelt.split()[1]


@pytest.mark.parametrize("least", [1, 3])
def test_weighted_counts_give_the_unigram_of_a_mix(least, tmp_path):
    sources = {"large": manual(), "small": manual(6000, skip=40_000)}
    recipe, sizes = tl.Recipe(kind="unigram", vocab_size=900, min_documents=least), tl.mix(sources).sizes()
    for name, texts in sources.items():
        tl.count_words(texts, recipe).save(tmp_path / name)
    counts = tl.add_counts([tl.WordCounts.load(tmp_path / name) for name in sources], [1, 5])
    mixed = tl.mix(sources, shares={"large": sizes["large"], "small": 5 * sizes["small"]})
    assert tl.train(counts, recipe=recipe).library.to_str() == tl.train(mixed, recipe=recipe).library.to_str()
