from itertools import product
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

import tokenizer_lib as tl
from tests.support.needs import BERT, GPT2, ROBERTA, SMOLLM2, T5, XLMR, pretrained
from tests.support.small import MODERNBERT, numbered, small
from tokenizer_lib.analysis.inspect.reachability import unreachable_ids, why_unreachable
from tokenizer_lib.words.byte_alphabet import BYTE_ALPHABET, to_byte_alphabet

SHORT_TEXTS = ["".join(letters) for length in range(1, 7) for letters in product("abc", repeat=length)]
words = st.text("abc", min_size=2, max_size=4)


def reasons(tokenizer):
    return {tokenizer.id_to_token(at): why_unreachable(tokenizer, at) for at in unreachable_ids(tokenizer)}


def never_seen(tokenizer):
    """The slow and obvious way: encode every short text."""
    seen = {token_id for row in tokenizer.encode_batch(SHORT_TEXTS) for token_id in row}
    return tuple(at for at in range(tokenizer.vocab_size) if at not in seen and at != tokenizer.unknown_id)


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20)), max_size=10))
def test_bpe_agrees_with_encoding_every_short_text(choices):
    pieces, merges = ["a", "b", "c"], []
    for left, right in choices:
        pair = pieces[left % len(pieces)], pieces[right % len(pieces)]
        if len(joined := "".join(pair)) <= 4 and joined not in pieces:
            pieces.append(joined)
            merges.append(pair)
    tokenizer = tl.Tokenizer(Tokenizer(models.BPE(numbered(*pieces), merges)))
    assert unreachable_ids(tokenizer) == never_seen(tokenizer)


@settings(max_examples=40)
@given(st.lists(words, unique=True, max_size=8), st.integers().map(Random))
def test_unigram_agrees_with_encoding_every_short_text(longer, random):
    scored = [(piece, random.uniform(-9, -1)) for piece in ["<unk>", "a", "b", "c", *longer]]
    tokenizer = tl.Tokenizer(Tokenizer(models.Unigram(scored, 0)))
    assert unreachable_ids(tokenizer) == never_seen(tokenizer)


def test_each_stage_can_keep_text_from_an_entry():
    vocab = numbered("a", "b", "c", "A", ".", "ab", "bc", "abc", "a.", "cc", "ccb")
    library = Tokenizer(models.BPE(vocab, [("a", "b"), ("b", "c"), ("a", "bc"), ("a", "."), ("c", "c"), ("cc", "b")]))
    library.normalizer, library.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    library.add_tokens(["cc"])
    assert reasons(tl.Tokenizer(library)) == {
        "A": "the normalizer changes it",
        "abc": "no merges build it",
        "a.": "the pre-tokenizer cuts it",
        "ccb": "an added token is matched first",
    }


def test_part_of_a_character_is_reachable_if_merges_build_it_and_utf8_allows_it():
    good, unbuilt, impossible = (to_byte_alphabet(raw) for raw in (b"\xe2\x80", b"\xe3\x81", b"\xe2a"))
    library = Tokenizer(
        models.BPE(numbered(*BYTE_ALPHABET, good, unbuilt, impossible), [tuple(good), tuple(impossible)])
    )
    library.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    assert reasons(tl.Tokenizer(library)) == {unbuilt: "no merges build it", impossible: "no text has these bytes"}


def test_a_piece_listed_twice_has_one_unreachable_id():
    tokenizer = tl.Tokenizer(Tokenizer(models.Unigram([("<unk>", 0.0), ("a", -1.0), ("a", -2.0), ("b", -1.0)], 0)))
    assert reasons(tokenizer) == {"a": "another id has the same piece"}


@pytest.mark.parametrize("name", [GPT2, SMOLLM2])
def test_gpt2_and_smollm2_have_none(name):
    assert unreachable_ids(pretrained(name)) == ()


@pytest.mark.parametrize("kind", ["bpe", "char-bpe", "sentencepiece-bpe"])
def test_a_trained_bpe_has_none(kind):
    assert reasons(small(kind)) == {}


def test_berts_are_its_placeholders_and_what_cannot_continue_a_word():
    found = reasons(pretrained(BERT))
    assert {"[unused0]", "##!", "##中"} <= found.keys()
    assert [piece for piece in found if piece.isascii() and piece.removeprefix("##").isalnum()] == []


def test_robertas_are_its_fillers():
    assert list(reasons(pretrained(ROBERTA))) == ["<|endoftext|>", *(f"madeupword000{number}" for number in range(3))]


@pytest.mark.parametrize(
    ("name", "piece", "reason"),
    [
        (T5, "▁Its", "smaller pieces score better"),
        (XLMR, "▁doi", "smaller pieces score better"),
        (MODERNBERT, "ĠĠ", "an added token is matched first"),
    ],
)
@pytest.mark.slow
def test_large_vocabularies_have_a_few_with_their_reason(name, piece, reason):
    found = reasons(pretrained(name))
    assert found[piece] == reason
    assert len(found) < 0.005 * pretrained(name).vocab_size
