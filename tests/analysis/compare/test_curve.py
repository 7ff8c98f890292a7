import pickle

import pandas as pd
import pytest

import tokenizer_lib as tl
from tests.support.training import BYTE_LEVEL_KINDS, OWN_KINDS, manual, trained
from tokenizer_lib.analysis.compare.curve import Yardstick, curve_around, size_curve
from tokenizer_lib.training.train import learn

UNSEEN = [*manual(6000, skip=30_000), "  a snowman ☃☃, a <|endoftext|> and a </s>", ""]


@pytest.mark.parametrize(
    "fields",
    [
        *({"kind": kind} for kind in [*OWN_KINDS, "sentencepiece-bpe"] if kind != "char"),
        {"kind": "char-bpe", "byte_fallback": False},
    ],
    ids=str,
)
def test_each_point_is_what_training_at_that_size_gives(fields):
    sizes = [560, 275, 440] + [30] * (not tl.Recipe(**fields).byte_fallback and fields["kind"] not in BYTE_LEVEL_KINDS)
    curve = pickle.loads(pickle.dumps(size_curve(learn(manual(), tl.Recipe(**fields)), UNSEEN, sizes=sizes)))
    assert curve.points["vocab_size"].tolist() == sorted(sizes)
    for point in curve.points.itertuples():
        tokenizer = trained(**fields, vocab_size=point.vocab_size)
        rows = tokenizer.encode_batch(UNSEEN, add_special_tokens=False, special_as_text=True)
        assert point.tokens == sum(map(len, rows))
        assert point.bytes_per_token == len("".join(UNSEEN).encode()) / point.tokens
        assert point.embedding_parameters == 768 * point.vocab_size
        assert point.fidelity == tl.compare([tokenizer], UNSEEN, basic=True)["fidelity"].iloc[0]


def test_the_curve_holds_the_recipes_size_and_ends_where_the_corpus_does():
    curve = size_curve(learn(manual(), tl.Recipe(vocab_size=1234)), UNSEEN)
    largest = trained(vocab_size=50_000).vocab_size
    assert curve.points["vocab_size"].tolist() == [500, 1000, 1234, largest]
    assert curve.suggested_size in curve.points["vocab_size"].tolist()


def test_the_floor_is_the_number_of_words_and_rivals_are_points():
    ladder = learn(manual(), tl.Recipe(vocab_size=600))
    curve = size_curve(ladder, ["the class, the"], rivals={"other": trained(kind="wordpiece")}, width=10)
    assert (curve.floor, curve.floor_bytes_per_token) == (4, 3.5)
    assert curve.rivals.loc["other"].tolist() == ["wordpiece", 600, 4, 3.5, 6000, "exact"]


def test_there_is_no_floor_where_the_pipeline_cuts_no_words():
    assert size_curve(learn(manual(3000), tl.Recipe(kind="sentencepiece-bpe")), UNSEEN, sizes=[400]).floor is None


@pytest.mark.parametrize("kind", ["bpe", "unigram"])
def test_the_curve_goes_on_to_the_size_that_suits_a_model(kind):
    ladder = learn(manual(200_000), tl.Recipe(kind=kind, vocab_size=400))
    curve, model = size_curve(ladder, UNSEEN, model_parameters="5M"), tl.size_for_model("5M")
    assert curve.points["vocab_size"].tolist()[-2:] == [2000, model.entries]
    assert (curve.for_model, curve.suggested_size, curve.width) == (model, model.entries, 256)


def test_a_corpus_that_cannot_fill_a_models_size_says_how_far_it_gets():
    curve = size_curve(learn(manual(), tl.Recipe(vocab_size=400)), UNSEEN, model_parameters=1e9)
    assert f"fills only {trained(vocab_size=50_000).vocab_size:,}:" in curve.reason


def test_two_held_out_files_do_not_show_that_a_size_is_enough():
    training, held_out, _ = tl.hold_out(tl.sample_corpus("code"))
    ladder = learn(training, tl.Recipe(vocab_size=1000))
    few, all_ten = (size_curve(ladder, texts, sizes=[8000, 16_000]).reason for texts in (held_out[:2], held_out))
    assert "enough" not in few and "too little text was held out (2 documents" in few
    assert "8,000 entries are enough" in all_ten


def test_a_sweep_scores_every_kind_on_the_held_out_part_and_shares_counts():
    corpus, steps = manual(200_000), []
    result = tl.sweep(corpus, sizes=[500, 1000], progress=steps.append)
    split = tl.hold_out(corpus)
    unigram = tl.train(split.training, kind="unigram", vocab_size=1000)
    assert result.held_out
    assert result.points["kind"].tolist() == [
        kind for kind in ("bpe", "char-bpe", "wordpiece", "unigram") for _ in range(2)
    ]
    assert result.points["tokens"].iloc[-1] == sum(map(len, unigram.encode_batch(split.held_out, special_as_text=True)))
    assert "Counting words (char-bpe)" in {step.stage for step in steps}
    assert "Counting words (unigram)" not in {step.stage for step in steps}


def test_a_kind_that_changes_text_does_not_win_a_sweep():
    result = tl.sweep([f"a{' ' * number}b" for number in range(2, 9)], kinds=["wordpiece", "bpe"], sizes=[257])
    assert "bpe at 257 entries" in result.summary
    assert "wordpiece needs fewer tokens, but changes text" in result.summary
    assert not result.held_out
    assert "No text could be held out" in result.summary


@pytest.mark.parametrize(
    "arguments",
    [{"sizes": []}, {"sizes": [10]}, {"kinds": ["bp"]}, {"width": 0}, {"model_parameters": "huge"}],
    ids=str,
)
def test_a_wrong_argument_is_refused_before_any_work(arguments):
    steps = []
    with pytest.raises(tl.WorkbenchError):
        tl.sweep(manual(), progress=steps.append, **arguments)
    assert steps == []


@pytest.mark.parametrize(
    "fields",
    [
        {"vocab_size": 600},
        {"vocab_size": 50_000},
        {"kind": "unigram", "vocab_size": 600},
        {"kind": "char-bpe", "byte_fallback": False, "vocab_size": 100},
    ],
    ids=str,
)
def test_a_run_draws_the_same_curve_from_the_scores_that_it_has(fields):
    ladder = learn(manual(), tl.Recipe(**fields))
    mine, rivals = ladder.at(), {"other": trained(kind="wordpiece")}
    scores = tl.compare({mine.name: mine, **rivals}, UNSEEN, basic=True)
    drawn = curve_around(ladder, mine, rivals, scores, Yardstick(UNSEEN, 768, None))
    expected = size_curve(ladder, UNSEEN, rivals=rivals)
    pd.testing.assert_frame_equal(drawn.table, expected.table)
    assert (drawn.floor, drawn.suggested_size, drawn.reason) == (
        expected.floor,
        expected.suggested_size,
        expected.reason,
    )


def test_a_curve_stops_at_the_largest_size_that_was_learnt():
    training, held_out, _ = tl.hold_out(tl.sample_corpus("manual"))
    curve = tl.size_curve(tl.learn(training, tl.Recipe(vocab_size=1000), largest=2000), held_out)
    assert curve.points["vocab_size"].max() == curve.suggested_size == 2000
