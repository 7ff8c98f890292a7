"""`encode_corpus` gives the library's ids, whichever way it takes."""

import functools
import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
from tokenizers import Tokenizer as LibraryTokenizer
from tokenizers import decoders, models, pre_tokenizers

import tokenizer_lib as tl
from tests.support.needs import BERT, GPT2, ROBERTA, SMOLLM2, T5, XLMR, pretrained, shared_file, shared_lines
from tests.support.pipelines import (
    COMPILED,
    LEFT_TO_THE_LIBRARY,
    awkward_documents,
    compiled_from,
    from_sentencepiece,
    pipeline,
    with_model,
)
from tests.support.real_tokenizers import FILES, real
from tests.support.small import MODERNBERT, prose, small
from tokenizer_lib.corpus import as_corpus
from tokenizer_lib.corpus.blocks import joined
from tokenizer_lib.tokenizer.encoders import corpus_encoder
from tokenizer_lib.tokenizer.encoders.corpus_encoder import choice_for
from tokenizer_lib.tokenizer.sentencepiece_proto import parse_model
from tokenizer_lib.words import clusters
from tokenizer_lib.words.byte_alphabet import BYTE_ALPHABET
from tokenizer_lib.words.models import memory

REAL = {
    **{repo: functools.partial(pretrained, repo) for repo in (GPT2, BERT, ROBERTA, T5, XLMR, SMOLLM2, MODERNBERT)},
    **{name: functools.partial(real, name) for name in FILES},
    "llama2 as JSON": lambda: tl.Tokenizer(real("llama2").library),
}
LONG = ["=" * 5000, "ab" * 3000, " " * 3000, "e" + "\u0301\u0323" * 500, "ﷺ" * 9000, "**** the " * 3000]


@pytest.fixture(autouse=True)
def always_compiled():
    with compiled_from(0):
        yield


def rows(found):
    assert (found.ids.dtype, found.offsets.dtype, found.offsets[-1]) == (np.uint32, np.int64, len(found.ids))
    return [found.ids[first:after].tolist() for first, after in pairwise(found.offsets.tolist())]


def by_library(tokenizer, texts):
    return tokenizer.encode_batch(texts, add_special_tokens=False, special_as_text=True)


def assert_compiled_and_equal(tokenizer, texts):
    found = tokenizer.encode_corpus(texts)
    assert found.notes == ()
    assert choice_for(tokenizer).encoder(tokenizer, 0) is not None
    pairs = zip(texts, rows(found), by_library(tokenizer, texts), strict=True)
    assert (
        min(((len(text), text, ours, theirs) for text, ours, theirs in pairs if ours != theirs), default=None) is None
    )


@pytest.mark.parametrize("name", COMPILED)
def test_every_kind_and_stage_gives_the_ids_of_its_library(name):
    assert_compiled_and_equal(pipeline(name), [*awkward_documents(2000, seed=name), *prose()[:50], *LONG])


@pytest.mark.parametrize("name", REAL)
@pytest.mark.slow
def test_every_real_tokenizer_gives_the_ids_of_its_library(name):
    assert_compiled_and_equal(REAL[name](), [*awkward_documents(2000, seed=name), *prose()[:50], *LONG])


@pytest.mark.parametrize("name", [BERT, XLMR, "o200k", "qwen3", "gemma3"])
@pytest.mark.slow
def test_ten_languages_get_the_ids_of_the_library(name):
    files = sorted(shared_file("flores200").glob("*.dev.txt"))
    assert_compiled_and_equal(REAL[name](), [line for file in files for line in shared_lines(file)[:60]])


def test_the_sum_before_a_word_settles_its_ties_as_in_sentencepiece():
    tokenizer, chance = pipeline("Unigram with own pieces"), random.Random(0)
    words = [
        *" ".join(prose()).split(),
        *(sign * length for sign in "*=-e" for length in range(2, 12) for _ in range(30)),
    ]
    texts = [" ".join(chance.choices(words, k=length)) for length in (*range(100), 3000, 60_000)]
    assert_compiled_and_equal(tokenizer, texts)
    by_word = [token_id for row in by_library(tokenizer, texts[-1].split()) for token_id in row]
    assert by_word != by_library(tokenizer, texts[-1:])[0]


@pytest.mark.parametrize("obstacle", LEFT_TO_THE_LIBRARY)
def test_a_pipeline_without_a_twin_goes_through_the_library_and_says_so(obstacle):
    tokenizer, texts = pipeline(obstacle), awkward_documents(100)
    found = tokenizer.encode_corpus(texts)
    assert rows(found) == by_library(tokenizer, texts)
    assert found.notes == (
        f"tokenizer went through the slower library, because the fast encoder cannot vouch for {obstacle}.",
    )


def test_a_model_without_a_twin_goes_through_the_library_and_says_so():
    proto = parse_model(from_sentencepiece(model_type="bpe").sentencepiece_model)
    proto.pieces[5].type = proto.pieces[5].UNUSED
    switched_off = tl.Tokenizer(small("bpe").library, sentencepiece_model=proto.SerializeToString())
    for tokenizer in (switched_off, with_model(small("bpe"), byte_fallback=True)):
        found = tokenizer.encode_corpus(prose())
        assert rows(found) == by_library(tokenizer, prose())
        assert "slower library" in found.notes[0]


def test_text_that_a_model_has_no_id_for_fails_as_in_the_library():
    tokenizer = tl.Tokenizer(LibraryTokenizer(models.WordPiece({"a": 0}, unk_token="[UNK]")))
    assert rows(tokenizer.encode_corpus(["a"])) == [[0]]
    with pytest.raises(tl.TokenizerError, match="fails on this text"):
        tokenizer.encode_corpus(["a", "b"])


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ("one text", "Put it in a list"),
        (7, "not int"),
        (["a", None], "not NoneType"),
        ([b"a"], "not bytes"),
        (["a\ud800"], "surrogate"),
    ],
)
def test_what_is_not_a_list_of_texts_is_refused(texts, message):
    with pytest.raises(tl.TokenizerError, match=message):
        small("bpe").encode_corpus(texts)


@pytest.mark.parametrize("name", ["bpe", "unigram", "sentencepiece-bpe", "SentencePiece's default"])
@pytest.mark.parametrize("texts", [[], [""], ["", "", "a", ""], ["\0"], [" "]], ids=repr)
def test_empty_texts_keep_their_places(name, texts):
    assert rows(pipeline(name).encode_corpus(texts)) == by_library(pipeline(name), texts)


def test_a_list_a_generator_and_a_corpus_give_the_same_from_any_thread(monkeypatch):
    monkeypatch.setattr(corpus_encoder, "BLOCK_BYTES", 500)
    tokenizer, texts = pipeline("stripped accents"), awkward_documents(1000)
    with ThreadPoolExecutor(3) as pool:
        found = pool.map(tokenizer.encode_corpus, [texts, iter(texts), as_corpus(texts)])
    assert list(map(rows, found)) == [by_library(tokenizer, texts)] * 3
    assert (
        pickle.loads(pickle.dumps(tokenizer)).encode_corpus(texts).ids.tolist()
        == tokenizer.encode_corpus(texts).ids.tolist()
    )


@pytest.mark.parametrize(("limit", "size"), [("MOST_SLOTS", 1024), ("POOLED_TOKENS", 9000), ("POOLED_BYTES", 12_000)])
def test_known_words_outlive_a_call_and_stay_bounded(monkeypatch, limit, size):
    monkeypatch.setattr(memory, limit, size)
    monkeypatch.setattr(clusters, "_MOST_CLUSTERS", 20)
    tokenizer, held = pipeline("stripped accents").replace(), []
    for start in range(0, 3000, 100):
        texts = [f"É{chr(0x100 + number)}\u0301 {number:016}" for number in range(start, start + 100)]
        assert_compiled_and_equal(tokenizer, texts)
        held.append(len(choice_for(tokenizer).encoder(tokenizer, 0)._known.memory))
    assert held[0] < held[1]
    assert max(held) < 1000


@pytest.mark.parametrize("name", ["bpe", "wordpiece", "Unigram with own pieces"])
def test_threads_that_fill_one_table_as_it_grows_and_starts_again_get_the_same_ids(monkeypatch, name):
    monkeypatch.setattr(memory, "_FIRST_SLOTS", 256)
    monkeypatch.setattr(memory, "MOST_SLOTS", 16_384)
    monkeypatch.setattr(corpus_encoder, "BLOCK_BYTES", 20_000)
    chance, tokenizer = random.Random(0), pipeline(name).replace()
    words = ["".join(chance.choices("etaoin", k=chance.choice((2, 5, 8, 15, 16, 40)))) for _ in range(30_000)]
    texts = [" ".join(chance.choices(words, k=20)) for _ in range(4000)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(tokenizer.encode_corpus, [texts] * 4))
    assert list(map(rows, found)) == [by_library(tokenizer, texts)] * 4


@pytest.mark.parametrize("name", COMPILED)
def test_the_documents_said_to_change_are_those_that_decode_to_other_text(name):
    tokenizer, texts = pipeline(name), awkward_documents(300, seed=name)
    found = tokenizer.encode_corpus(texts)
    changed = corpus_encoder.changed_documents(tokenizer, joined(map(str.encode, texts)), found.ids, found.offsets)
    decoded = tokenizer.library.decode_batch(rows(found), skip_special_tokens=False)
    assert changed.tolist() == [back != text for back, text in zip(decoded, texts, strict=True)]


@pytest.mark.parametrize("second_id", [256, 258])
def test_a_byte_level_bpe_with_two_pieces_for_one_id_changes_text(second_id):
    """After the gap, the library gives the added token the id 258 too."""
    vocabulary = {**{letter: place for place, letter in enumerate(BYTE_ALPHABET)}, "ab": 256, "cd": second_id}
    library = LibraryTokenizer(models.BPE(vocabulary, [("a", "b"), ("c", "d")]))
    library.pre_tokenizer, library.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    library.add_special_tokens(["<eos>"])
    scores = tl.compare([tl.Tokenizer(library)], ["ab cd"], basic=True, held_out=False)
    assert scores["fidelity"].tolist() == ["changes text"]


def test_a_short_text_loads_no_compiled_code_and_a_long_one_does():
    script = """
import sys, tokenizer_lib as tl
tokenizer = tl.load("sample-code-bpe")
assert len(tokenizer.encode_corpus(["a short text"] * 100).offsets) == 101
assert tl.compare([tokenizer], ["a short text"]).iloc[0]["fidelity"] == "exact"
assert "llvmlite" not in sys.modules
tokenizer.encode_corpus(["a long text " * 1000] * 250)
assert "llvmlite" in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
