import pytest

from tokenizer_lib.recipe import Recipe
from tokenizer_lib.training.alphabet import choose_alphabet, is_reserved
from tokenizer_lib.training.counts import count_words

TEXT = "c" * 60 + "b" * 30 + "éa" * 5


def alphabet_of(**fields):
    recipe = Recipe(kind="unigram", **fields)
    return choose_alphabet(count_words([TEXT], recipe), recipe)


def test_characters_go_by_frequency_and_then_by_code_point():
    alphabet = alphabet_of(splitting="whitespace")
    assert (alphabet.characters, alphabet.frequencies) == (("c", "b", "a", "é"), (60, 30, 5, 5))


def test_byte_pieces_follow_the_special_tokens():
    assert alphabet_of().reserved[3:6] == ("<pad>", "<0x00>", "<0x01>")
    assert len(alphabet_of(byte_fallback=False).reserved) == 4


@pytest.mark.parametrize(("coverage", "kept"), [(0.01, "c"), (0.9, "cb"), (0.91, "cba"), (1, "cbaé")])
def test_coverage_keeps_just_enough_characters(coverage, kept):
    assert alphabet_of(splitting="whitespace", character_coverage=coverage).characters == tuple(kept)


def test_the_space_mark_stays_however_rare_it_is():
    assert alphabet_of(character_coverage=0.5).characters == ("▁", "c")
    assert alphabet_of(vocab_size=261).characters == alphabet_of().characters[:1] == ("▁",)


def test_only_special_tokens_and_what_decodes_as_a_byte_are_reserved():
    pieces = ["<unk>", "<0x0A>", "<0x0a>", "▁<unk>", "<0x0A", "<0xZZ>"]
    assert [is_reserved(piece, Recipe(kind="unigram")) for piece in pieces] == [True] * 3 + [False] * 3
