"""Corpora with something private planted in them."""

import functools
import random
import string

from tests.support.training import manual

WORD = "zqxjkvwpfg"
KEY = "XkQzPwRtYvLmNbHgFdSaUe"


@functools.cache
def documents(number=1000):
    """All different, each some words of the Python manual."""
    words, chance = " ".join(manual()).split(), random.Random(number)
    return tuple(" ".join(chance.choices(words, k=12)) for _ in range(number))


def planted(word, *, places, times=50, among=1000):
    """``word`` stands ``times`` times in each of so many documents."""
    return [text + f" {word}" * times * (place < places) for place, text in enumerate(documents(among))]


def long_parts(tokenizer, word, longer_than=4):
    """The entries that hold more of ``word`` than so many characters."""
    runs = {word[start : start + longer_than + 1] for start in range(len(word) - longer_than)}
    entries = (tokenizer.token_bytes(token_id).decode(errors="ignore") for token_id in range(len(tokenizer)))
    return [entry for entry in entries if any(run in entry for run in runs)]


def random_letters(chance, length):
    return "".join(chance.choices(string.ascii_letters, k=length))
