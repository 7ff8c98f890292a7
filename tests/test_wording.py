import pytest

from tokenizer_lib.progress import Step
from tokenizer_lib.wording import byte_size, counted, listed, percent


def test_nouns_agree_with_their_numbers():
    assert [counted(1, "line"), counted(1200, "line"), counted(0, "entry", "entries")] == [
        "1 line",
        "1,200 lines",
        "0 entries",
    ]


def test_lists_read_as_english():
    assert [listed([]), listed("a"), listed("ab"), listed(iter("abc"), "or")] == ["", "a", "a and b", "a, b or c"]


@pytest.mark.parametrize(
    ("size", "words"),
    [(1, "1 byte"), (999, "999 bytes"), (1000, "1 kB"), (1_260_000, "1.3 MB"), (999_600, "1 MB"), (2e11, "200 GB")],
)
def test_sizes_take_the_unit_that_fits(size, words):
    assert byte_size(size) == words


@pytest.mark.parametrize(
    ("share", "words"),
    [
        (0, "0%"),
        (1e-5, "under 0.1%"),
        (0.034, "3.4%"),
        (0.234, "23%"),
        (0.996, "99.6%"),
        (0.9999, "over 99.9%"),
        (1, "100%"),
    ],
)
def test_rounding_never_turns_some_into_none_or_most_into_all(share, words):
    assert percent(share) == words


def test_a_step_says_how_far_it_is():
    step = Step("Counting words", 4_000_000, 16_000_000, "bytes")
    assert (str(step), step.share) == ("Counting words: 4 MB of 16 MB", 0.25)
    assert (str(Step("Reading", 1200, None, "lines")), Step("Reading").share) == ("Reading: 1,200 lines", None)
