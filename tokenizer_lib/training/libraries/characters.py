"""Which characters get an entry when a library's trainer does the learning. Left alone, those exceed the size."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tokenizer_lib.errors import CorpusError
from tokenizer_lib.recipe import Recipe


class Characters(NamedTuple):
    kept: list[str]
    unwanted: list[str]
    """Those of the corpus that get no entry."""
    left_out: int
    """How many of those only lack room."""


def count_characters(texts: Iterable[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for text in texts:
        tally = np.bincount(np.frombuffer(text.encode("utf-32-le"), np.uint32))
        counts.update({chr(code): int(tally[code]) for code in np.flatnonzero(tally).tolist()})
    return counts


def choose_characters(counts: Counter[str], recipe: Recipe, room: int, required: Sequence[str] = ()) -> Characters:
    """The required ones, then the most frequent, until the coverage is reached or the room is used up."""
    if not counts:
        raise CorpusError("The corpus holds no word to learn from once it is normalised. Give it some text.")
    wanted, covered, enough = dict.fromkeys(required), 0, recipe.character_coverage * counts.total()
    for character in sorted(counts, key=lambda character: (-counts[character], character)):
        if covered >= enough:
            break
        wanted[character] = None
        covered += counts[character]
    kept = list(wanted)[:room]
    return Characters(kept, sorted(set(counts) - set(kept)), len(wanted) - len(kept))
