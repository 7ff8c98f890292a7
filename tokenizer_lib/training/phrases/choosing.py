"""``superword-unigram``: choose the pieces with which the shortest split of the text is shortest.

Every piece gets the same score, so a Unigram model finds the split of the fewest tokens. Merges propose three times
as many candidates as there is room for. The least useful go in rounds. A word part that was idle may be needed once a
longer piece has gone, so dropped ones come back too. The neighbours in the resulting splits are then proposed as
further candidates. The constants were chosen on WikiText, Linux's documentation and Debian's handbook.
"""

import hashlib
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from tokenizers import models

from tokenizer_lib import settings
from tokenizer_lib.kernels.raw_bytes import Numbers
from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.tokenizer.encoders.corpus_encoder import in_threads
from tokenizer_lib.training.merges import LearntMerges
from tokenizer_lib.training.phrases.merging import further_merges, merge_phrases
from tokenizer_lib.training.phrases.shortest_splits import (
    NEAR,
    Chains,
    Matches,
    Room,
    Worth,
    find_longest,
    find_shorter,
    note_lengths,
    weigh,
)
from tokenizer_lib.training.phrases.stretches import LONGEST_STRETCH, Stretches
from tokenizer_lib.words.byte_alphabet import BYTE_ALPHABET, from_byte_alphabet, to_byte_alphabet
from tokenizer_lib.words.table import Words
from tokenizer_lib.words.trie import build_trie, spans_of

_CANDIDATES_FOR_AN_ENTRY = 3
_MOST_CANDIDATES = 1 << 21  # at a time, so that the trie can number them
_KEPT_EACH_ROUND = 0.85
_EXCHANGES = (0.05, 0.04, 0.03, 0.02, 0.01)
"""The shares of the vocabulary that the last rounds try to replace."""
_CHANCE = 0.9
"""So much of one place is put down to chance, which makes a piece that helps in one place alone nearly worthless."""
_BYTES = len(BYTE_ALPHABET)
_STAGE = "Choosing pieces"


def choose_pieces(first: LearntMerges, stretches: Stretches, recipe: Recipe, progress: Progress) -> models.Model:
    room = recipe.vocab_size - len(recipe.added_tokens)
    most = min(_CANDIDATES_FOR_AN_ENTRY * recipe.vocab_size, _MOST_CANDIDATES)
    proposed = merge_phrases(first, stretches, recipe, most, progress).merges
    choice = Choice([*sorted(BYTE_ALPHABET), *map("".join, proposed)], stretches.words)
    choice.prune(room, progress)
    choice.exchange(progress)
    if len(choice.pieces) > room:  # otherwise the corpus has run out
        proposed_next = further_merges(_model(recipe, choice), stretches, recipe, min(room, most), progress)
        choice.consider(map("".join, proposed_next))
        choice.exchange(progress)
    return _model(recipe, choice)


def _model(recipe: Recipe, choice: "Choice") -> models.Model:
    """Unigram matches any entry in the text, so an added token scores below its own spelling in bytes."""
    reserved = [(token, -1.0 - len(token.encode())) for token in recipe.added_tokens]
    learnt = [(to_byte_alphabet(choice.pieces[number]), -1.0) for number in np.flatnonzero(choice.chosen)]
    return models.Unigram(reserved + learnt, None, False)


class Choice:
    """Candidates, of which the 256 bytes come first, and which of them are chosen. At the start all are."""

    def __init__(self, entries: Iterable[str], stretches: Words) -> None:
        self._stretches = stretches
        self.pieces: list[bytes] = []
        self.chosen = np.zeros(0, np.bool_)
        self._draws = 0
        self.consider(entries, chosen=True)

    def consider(self, entries: Iterable[str], *, chosen: bool = False) -> None:
        self.pieces = list(dict.fromkeys([*self.pieces, *map(from_byte_alphabet, entries)]))
        self.chosen = np.append(self.chosen, np.full(len(self.pieces) - len(self.chosen), chosen))
        spelt = spans_of(self.pieces)
        trie = build_trie(spelt, np.arange(len(self.pieces)))
        self._shorter, self._lengths = (
            np.empty(len(self.pieces), np.int32),
            (spelt.ends - spelt.starts).astype(np.int32),
        )
        find_shorter(trie, spelt, self._shorter)
        self._parts = _matches(trie, self._stretches)
        self._places = self.worth(self.chosen).places
        self._value: NDArray[np.float64] | None = None

    def prune(self, room: int, progress: Progress) -> None:
        at_first = size = int(self.chosen.sum())
        while size > room:
            progress(Step(_STAGE, at_first - size, at_first - room, "pieces"))
            value, fewer = self._values(), size - max(int(_KEPT_EACH_ROUND * size), room)
            worst, best = self._worst(value), self._best_left_out(value)[: fewer // 2]
            bar = value[worst[: fewer + len(best)][-1]]
            back = best[value[best] > bar][: len(worst) - fewer]
            self.chosen[worst[: fewer + len(back)]], self.chosen[back] = False, True
            size -= fewer

    def exchange(self, progress: Progress) -> None:
        """Take the best that were left out, and drop as many. Two pieces may stand in for each other, so in halves."""
        for done, share in enumerate(_EXCHANGES):
            progress(Step("Exchanging pieces", done, len(_EXCHANGES), "rounds"))
            taken = self._best_left_out(self._values())[: int(share * self.chosen.sum()) + 1]
            if not len(taken):
                return
            self.chosen[taken] = True
            for half in np.array_split(taken, 2):
                self.chosen[self._worst(self._values())[: len(half)]] = False

    def worth(self, usable: NDArray[np.bool_]) -> Worth:
        """Whole numbers, so that the sum does not depend on the number of threads."""
        chains = Chains(self._shorter, self._lengths, usable, np.zeros((len(self.pieces), 2, NEAR), np.uint8))
        note_lengths(chains)

        def weighed(part: Matches) -> Worth:
            worth = Worth(*np.zeros((2, len(self.pieces)), np.int64))
            weigh(part, chains, Room(*np.empty((4, LONGEST_STRETCH + 1), np.int64)), worth)
            return worth

        return Worth(*np.sum(list(in_threads(weighed, iter(self._parts))), axis=0))

    def _values(self) -> NDArray[np.float64]:
        """What each candidate is likely to be worth on new text.

        That has words which the corpus lacks, and needs word parts for them. To stand in for such words, a piece that
        helps in n places sits out one weighing in n + 1. Averaging with the last value evens out the luck of the draw.
        """
        self._draws += 1
        lots = _lots(self._draws, len(self.pieces))
        sits_out = (self._places > 0) & (lots % (self._places + 1) == 0)
        sits_out[:_BYTES] = False
        tokens, self._places = self.worth(self.chosen & ~sits_out)
        value = tokens * (1 - _CHANCE / np.maximum(self._places, 1))
        self._value = value if self._value is None else (self._value + value) / 2
        return self._value

    def _worst(self, value: NDArray[np.float64]) -> Numbers:
        """The chosen ones that may go, the least useful first. Of equals, the one that was proposed later."""
        numbers = np.flatnonzero(self.chosen)[: _BYTES - 1 : -1]
        return numbers[np.argsort(value[numbers], kind="stable")]

    def _best_left_out(self, value: NDArray[np.float64]) -> Numbers:
        numbers = np.flatnonzero(~self.chosen & (value > 0))
        return numbers[np.argsort(-value[numbers], kind="stable")]


def _lots(draw: int, number: int) -> Numbers:
    """Random numbers that no version of any library changes."""
    return np.frombuffer(hashlib.shake_128(b"%d" % draw).digest(4 * number), "<u4").astype(np.int64)


def _matches(trie: Numbers, stretches: Words) -> list[Matches]:
    """In a part of the stretches for each core."""
    text, offsets, counts = stretches
    longest = np.empty(len(text), np.int32)
    edges = np.searchsorted(offsets, np.linspace(0, len(text), settings.current().cores + 1))
    parts = [Matches(longest, offsets[first : after + 1], counts[first:after]) for first, after in pairwise(edges)]
    list(in_threads(lambda part: find_longest(trie, text, part.offsets, longest), iter(parts)))
    return parts
