"""SentencePiece's own sampler is the independent implementation: ours must draw the same splits as often."""

import json
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given

import tokenizer_lib as tl
from tests.support.small import awkward_text, foreign_sentencepiece, prose, small

WAYS = {"sentencepiece-bpe": {"dropout": 0.2}, "sentencepiece-unigram": {"alpha": 0.2}}
BOTH_KINDS = pytest.mark.parametrize(("kind", "way"), WAYS.items())


@BOTH_KINDS
def test_splits_are_drawn_as_often_as_sentencepiece_draws_them(kind, way):
    tokenizer, texts = small(kind), ["the state é"] * 20_000
    (strength,) = way.values()
    ours = Counter(map(tuple, tokenizer.encode_batch(texts, add_special_tokens=False, seed=0, **way)))
    processor = tokenizer.backend.processor
    theirs = Counter(map(tuple, processor.encode(texts, enable_sampling=True, alpha=strength, nbest_size=-1)))
    assert len(ours) > 8
    # SentencePiece's draws cannot be seeded. The limit is six standard deviations at the very least.
    assert max(abs(ours[split] - theirs[split]) for split in ours | theirs) < 0.03 * len(texts)


@BOTH_KINDS
def test_a_seed_gives_the_same_ids_in_another_process(kind, way, tmp_path):
    text, folder = prose()[5], small(kind).save(tmp_path / "saved")
    code = f"import sys, tokenizer_lib as tl; print(tl.load(sys.argv[1]).encode(sys.argv[2], seed=7, **{way}))"
    printed = subprocess.run([sys.executable, "-c", code, folder, text], capture_output=True, check=True).stdout
    assert json.loads(printed) == small(kind).encode(text, seed=7, **way) != small(kind).encode(text, seed=8, **way)


@BOTH_KINDS
def test_a_row_depends_on_its_position_and_not_on_batches_or_threads(kind, way):
    tokenizer, texts = small(kind), [prose()[5]] * 40
    whole = tokenizer.encode_batch(texts, seed=1, **way)
    with ThreadPoolExecutor(4) as pool:
        alone = pool.map(lambda row: tokenizer.encode(texts[row], seed=1, first_row=row, **way), range(40))
    assert list(alone) == whole
    assert len(set(map(tuple, whole))) > 30


@BOTH_KINDS
def test_without_a_seed_each_call_draws_anew(kind, way):
    text = " ".join(prose()[:20])
    assert small(kind).encode(text, **way) != small(kind).encode(text, **way)


@BOTH_KINDS
@given(text=awkward_text)
def test_a_drawn_split_spells_the_same_text(kind, way, text):
    tokenizer = small(kind)
    assert tokenizer.decode(tokenizer.encode(text, seed=0, **way)) == tokenizer.decode(tokenizer.encode(text))


def test_vanishing_dropout_gives_sentencepieces_ids_with_unknowns_and_user_symbols(tmp_path):
    tokenizer = tl.load(foreign_sentencepiece(tmp_path, model_type="bpe", user_defined_symbols=["<sep>", "ect"]))
    texts = [*prose()[:100], "an object<sep>is 語語 ☃ x", "a</s>b", "", "   "]
    assert tokenizer.encode_batch(texts, dropout=1e-15, seed=0) == tokenizer.encode_batch(texts)


def test_a_huge_alpha_gives_the_best_split_also_with_unknowns(tmp_path):
    tokenizer = tl.load(foreign_sentencepiece(tmp_path))
    texts = ["the object is 語語 a class ☃", "a</s>b", ""]
    assert tokenizer.encode_batch(texts, alpha=1e6, seed=0) == tokenizer.encode_batch(texts)


def test_full_dropout_leaves_single_characters():
    tokenizer = small("sentencepiece-bpe")
    ids = tokenizer.encode("the end", dropout=1, add_special_tokens=False)
    assert list(map(tokenizer.id_to_token, ids)) == list("▁the▁end")


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("bpe", {"dropout": 0.1}, "needs a sentencepiece-bpe"),
        ("unigram", {"alpha": 0.1}, "needs a sentencepiece-unigram"),
        ("sentencepiece-unigram", {"dropout": 0.1}, "alpha=0.1"),
        ("sentencepiece-bpe", {"alpha": 0.1}, "dropout=0.1"),
        ("sentencepiece-bpe", {"dropout": 1.5}, "from 0 to 1"),
        ("sentencepiece-unigram", {"alpha": float("nan")}, "from 0 up"),
        ("sentencepiece-bpe", {"dropout": 0.1, "seed": "x"}, "whole number"),
    ],
)
def test_what_cannot_be_drawn_is_refused_with_what_can(kind, options, message):
    with pytest.raises(tl.TokenizerError, match=message):
        small(kind).encode("a", **options)
