import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Regex, pre_tokenizers
from tokenizers import Tokenizer as LibraryTokenizer

import tokenizer_lib as tl
from tests.support.extension_bases import BASES, small_base
from tokenizer_lib.adapting.extension.words import PreTokenizer, count_uses

documents = st.lists(st.text("ab1.'s \n\té語", min_size=1, max_size=20), max_size=4)


def words_of(cutter, text):
    words, space = cutter.pre_tokens(text), re.escape(cutter.space)
    if cutter.cuts_at_spaces:
        return words
    return [part for word in words for part in re.findall(f"{space}*[^{space}]+|{space}+", word)]


@pytest.mark.parametrize("kind", BASES)
@settings(max_examples=60)
@given(texts=documents)
def test_counting_equals_cutting_each_document_by_the_library(kind, texts):
    cutter = PreTokenizer(small_base(kind))
    assert count_uses(texts, cutter).counts == Counter(word for text in texts for word in words_of(cutter, text))


def test_a_pattern_that_looks_across_spaces_is_followed():
    library = LibraryTokenizer.from_str(small_base("bpe").library.to_str())
    library.pre_tokenizer = pre_tokenizers.Split(Regex(r"\S+ ?"), "isolated")
    assert count_uses(["to be to be"], PreTokenizer(tl.Tokenizer(library))).counts == {"to ": 2, "be ": 1, "be": 1}


def test_a_word_weighs_the_same_in_one_long_document_as_in_its_lines():
    cutter, lines = PreTokenizer(small_base("bpe")), ["so " * 2666 + "ok"] * 20
    assert count_uses([" ".join(lines)], cutter).weight("Ġok") == count_uses(lines, cutter).weight("Ġok") == 20 * 16
