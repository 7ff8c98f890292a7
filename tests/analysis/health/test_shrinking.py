from hypothesis import given
from hypothesis import strategies as st

from tokenizer_lib.analysis.health.finding import smallest_failing

noise = st.text("abc ", max_size=30)


@given(noise, noise, noise)
def test_a_fault_of_two_distant_characters_shrinks_to_those_two(before, between, after):
    assert smallest_failing([f"{before}X{between}Y{after}"], lambda text: "X" in text and "Y" in text) == "XY"


@given(noise, noise)
def test_a_fault_of_length_shrinks_to_that_length(before, after):
    assert smallest_failing([before + "z" * 40 + after], lambda text: "z" * 17 in text) == "z" * 17


def test_the_smallest_of_several_faults_wins_even_from_a_long_text():
    texts = ["long" * 3] * 9 + ["the much longer text with a ☃ in it"]
    assert smallest_failing(texts, lambda text: "longlong" in text or "☃" in text) == "☃"


def test_a_visible_example_is_preferred():
    assert smallest_failing([" \x00A"], lambda text: text.strip("\x00 ").lower() != text) == "A"
