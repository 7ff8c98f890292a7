import json
import pickle
from pydoc_data.topics import topics

import pytest
from tokenizers import pre_tokenizers, trainers

from tokenizer_lib.errors import RecipeError
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.pipeline import build_pipeline
from tokenizer_lib.training.counts import count_words
from tokenizer_lib.training.merges import learn_merges

KINDS = ["bpe", "char-bpe", "wordpiece"]
MANUAL = [*"".join(topics.values()).splitlines()[:4000], *["naïve café, 語言 и ещё 🦩"] * 30]


def learnt(documents, recipe):
    return learn_merges(count_words(documents, recipe), recipe)


def trained(documents, **fields):
    recipe = Recipe(**fields)
    return build_pipeline(recipe, learnt(documents, recipe).model_at(recipe.vocab_size))


def saved_model(pipeline):
    return json.loads(pipeline.to_str())["model"]


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"splitting": "gpt4", "max_token_length": 5},
        {"lowercase": True, "min_frequency": 20},
        {"vocab_size": 100_000},
        {"kind": "char-bpe", "byte_fallback": False},
    ],
    ids=str,
)
def test_bpe_has_exactly_the_merges_and_ids_of_the_library(fields):
    fields = {"vocab_size": 3000, "min_documents": 1, **fields}
    recipe = Recipe(**fields)
    reference = build_pipeline(recipe)
    trainer = trainers.BpeTrainer(
        vocab_size=recipe.vocab_size,
        special_tokens=list(recipe.special_tokens),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet() if recipe.kind == "bpe" else [],
        min_frequency=recipe.min_frequency,
        max_token_length=recipe.max_token_length + 1,
        show_progress=False,
    )
    reference.train_from_iterator(MANUAL, trainer)
    ours, theirs = saved_model(trained(MANUAL, **fields)), saved_model(reference)
    assert len(ours["merges"]) > 500
    assert (ours["merges"], ours["vocab"]) == (theirs["merges"], theirs["vocab"])


def test_wordpiece_needs_as_few_tokens_as_that_of_the_library():
    recipe = Recipe(kind="wordpiece", vocab_size=1500)
    reference = build_pipeline(recipe, learnt(["a"], recipe).model_at(10))
    trainer = trainers.WordPieceTrainer(
        vocab_size=1500, special_tokens=list(recipe.special_tokens), show_progress=False
    )
    reference.train_from_iterator(MANUAL, trainer)
    ours, text = trained(MANUAL, kind="wordpiece", vocab_size=1500), " ".join(MANUAL)
    assert "[UNK]" not in ours.encode(text).tokens
    assert len(ours.encode(text)) == pytest.approx(len(reference.encode(text)), rel=0.005)


@pytest.mark.parametrize("kind", KINDS)
def test_a_smaller_size_is_what_training_for_it_gives(kind):
    recipe = Recipe(kind=kind, vocab_size=2000)
    run = pickle.loads(pickle.dumps(learnt(MANUAL, recipe)))
    for size in (max(run.smallest_size, 7), 290, 1000):
        smaller = build_pipeline(recipe, run.model_at(size))
        assert smaller.get_vocab_size() == size
        assert smaller.to_str() == trained(MANUAL, kind=kind, vocab_size=size).to_str()
    with pytest.raises(RecipeError, match=f"at least {run.smallest_size} entries"):
        run.model_at(run.smallest_size - 1)


@pytest.mark.parametrize("kind", KINDS)
def test_the_order_of_the_documents_changes_nothing(kind):
    assert trained(MANUAL, kind=kind).to_str() == trained(MANUAL[::-1], kind=kind).to_str()


@pytest.mark.parametrize("fields", [{"kind": "wordpiece"}, {"kind": "char-bpe", "byte_fallback": False}], ids=str)
def test_more_characters_than_entries_keeps_the_most_frequent(fields):
    text = "".join(chr(0x4E00 + number) * (1 + number // 280) for number in range(300))
    vocabulary = trained([text], vocab_size=100, **fields).get_vocab()
    assert len(vocabulary) == 100
    assert all(chr(0x4E00 + number) in vocabulary for number in range(280, 300))


@pytest.mark.parametrize("kind", KINDS)
def test_a_corpus_that_runs_out_of_pairs_gives_whole_words(kind):
    recipe = Recipe(kind=kind, vocab_size=5000)
    run = learnt(["the cat sat on the mat"] * 3, recipe)
    pipeline = build_pipeline(recipe, run.model_at(5000))
    assert pipeline.get_vocab_size() == run.largest_size < 300
    assert len(pipeline.encode("the cat sat on the mat")) == 6


@pytest.mark.parametrize("kind", KINDS)
def test_huge_words_give_tokens_of_sane_length(kind):
    entries = trained(["ab" * 100_000, "=" * 50_000], kind=kind).get_vocab()
    assert max(len(entry.removeprefix("##")) for entry in entries) == Recipe(kind=kind).max_token_length


@pytest.mark.parametrize("kind", ["bpe", "char-bpe"])
def test_unseen_text_comes_back(kind):
    pipeline = trained(["plain ascii text"], kind=kind)
    assert pipeline.decode(pipeline.encode("  Zebra ☃ naïve").ids) == "  Zebra ☃ naïve"


def test_nothing_merges_across_a_character_without_an_entry():
    entries = trained(["aa bb"] * 50 + ["a☃b"], kind="char-bpe", character_coverage=0.99).get_vocab()
    assert "▁aa" in entries
    assert not {"☃", "ab", "▁ab"} & set(entries)


@pytest.mark.parametrize("kind", KINDS)
def test_no_entry_is_learnt_that_spells_a_special_token_or_a_byte(kind):
    words = ["<unk>", "<語>", "<0x41>", "<0x4a>", "<0x+A>"]
    recipe = Recipe(kind=kind, splitting="whitespace", special_tokens=words[:2])
    run = learnt(words * 5, recipe)
    pipeline = build_pipeline(recipe, run.model_at(8000))
    assert sorted(pipeline.get_vocab().values()) == list(range(run.largest_size))
    # WordPiece looks a whole word up in its vocabulary, where the special tokens are too.
    for word in words[2:] if kind == "wordpiece" else words:
        ids = pipeline.encode(word).ids
        assert len(ids) > 1
        assert min(ids) >= len(run.reserved)
        assert pipeline.decode(ids) == word


def test_no_first_piece_of_a_word_reads_as_a_continuation():
    recipe = Recipe(kind="wordpiece", splitting="whitespace")
    run = learnt(["## ##title ### #tag a##"] * 5, recipe)
    vocabulary = build_pipeline(recipe, run.model_at(8000)).get_vocab()
    assert len(vocabulary) == run.largest_size
    assert "#tag" in vocabulary
    assert "##" not in vocabulary


def test_progress_counts_the_entries():
    recipe, steps = Recipe(vocab_size=1200), []
    learn_merges(count_words(MANUAL, recipe), recipe, progress=steps.append)
    assert [step.done for step in steps] == [0, 507, 757, 1007, 1200]


def test_counts_of_another_pipeline_are_refused():
    with pytest.raises(RecipeError, match="count again"):
        learn_merges(count_words(["a"]), Recipe(kind="wordpiece"))
