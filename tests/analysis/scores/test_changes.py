import numpy as np
import pytest

from tests.support.needs import BERT, T5, pretrained
from tokenizer_lib.analysis.scores.changes import ChangeFinder, changes_in, describe_change
from tokenizer_lib.analysis.scores.characters import Texts
from tokenizer_lib.corpus.blocks import joined


@pytest.mark.parametrize(
    ("original", "decoded", "kinds"),
    [
        ("same", "same", ()),
        ("Paris", "paris", ("case",)),
        ("ΟΔΟΣ", "οδοσ", ("case",)),
        ("  a\tb", "a b", ("spacing",)),
        ("a\u00a0b", "a b", ("Unicode form",)),
        ("café", "cafe", ("accents",)),
        ("cafe\u0301", "cafe", ("accents",)),
        ("cafe\u0301", "café", ("Unicode form",)),
        ("x² ﬁ", "x2 fi", ("Unicode form",)),
        ("한", "\u1112\u1161\u11ab", ("Unicode form",)),
        ("a\u200bb\x07", "ab", ("invisible characters",)),
        ("Café  au", "cafe au", ("case", "spacing", "accents")),
        ("a▁b", "a b", ("missing characters",)),
        ("a 🦩", "a [UNK]", ("missing characters",)),
    ],
)
def test_a_change_is_named_by_the_least_that_explains_it(original, decoded, kinds):
    assert describe_change(original, decoded) == kinds


def test_an_unknown_character_hides_no_other_change():
    assert changes_in(pretrained(BERT), "Hello 🦩") == ("case", "missing characters")
    assert changes_in(pretrained(T5), "an 語 here") == ("missing characters",)


def test_a_rare_change_late_in_a_corpus_is_found():
    finder = ChangeFinder(pretrained(BERT))
    finder.examine(Texts(joined([b"The cat"] * 1000 + ["the café".encode()])), np.ones(1001, bool))
    assert finder.kinds == ("case", "accents")


def test_a_long_document_is_examined_to_its_end_and_its_passages_add_no_change():
    finder = ChangeFinder(pretrained(BERT))
    finder.examine(Texts(joined([b"the cat " * 20_000 + "the café".encode()])), np.ones(1, bool))
    assert finder.kinds == ("accents",)
