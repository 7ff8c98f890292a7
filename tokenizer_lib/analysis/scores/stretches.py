"""A block of documents as its distinct stretches: "to be or not to be" is "to", " be" twice, " or", " not", " to"."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa

from tokenizer_lib.analysis.scores.characters import Flags, Numbers, Texts, edges_of, sums_between

# A larger block repeats more of its words, and takes about 40 bytes of memory for each character.
BLOCK_CHARACTERS = 8_000_000
# The library's encodings take about 100 bytes for each token, so only so many characters are encoded at once.
_PORTION_CHARACTERS = 200_000


@dataclass(frozen=True)
class Portion:
    """Some distinct stretches, with how often each occurs and whether it comes from the middle of a document."""

    texts: Texts
    repeats: Numbers
    continues: Flags
    reached: float
    """The share of the block that is done once this portion is."""


class Stretches:
    def __init__(self, documents: Texts, cuts: Numbers) -> None:
        cuts_before = np.searchsorted(cuts, documents.edges)
        self._edges = np.insert(cuts, cuts_before, documents.edges)
        self._document_edges = cuts_before + np.arange(len(cuts_before))

        buffers = [None, pa.py_buffer(self._edges * documents.codes.itemsize), pa.py_buffer(documents.codes)]
        stretches = pa.Array.from_buffers(pa.large_binary(), len(self._edges) - 1, buffers)
        # An odd key continues a document. The same characters at a document's start may get other tokens.
        keys = stretches.dictionary_encode().indices.to_numpy().astype(np.int64) * 2 + 1
        keys[self._document_edges[:-1]] -= 1
        occurrences = np.bincount(keys)
        distinct = np.flatnonzero(occurrences)
        self._numbers = (np.cumsum(occurrences > 0) - 1)[keys]
        self.repeats = occurrences[distinct]
        self._continues = distinct % 2 == 1

        an_occurrence = np.empty(len(distinct), np.int64)
        an_occurrence[self._numbers] = np.arange(len(keys))
        self._starts, self._ends = self._edges[an_occurrence], self._edges[an_occurrence + 1]
        self._distinct_edges = edges_of(self._ends - self._starts)
        self._joined = documents.joined

    def portions(self) -> Iterator[Portion]:
        """Every distinct stretch once, in the order that ``by_document`` and ``by_character`` expect."""
        firsts = np.flatnonzero(np.diff(self._distinct_edges[:-1] // _PORTION_CHARACTERS, prepend=-1))
        for first, after in pairwise([*firsts.tolist(), len(self.repeats)]):
            ranges = zip(self._starts[first:after].tolist(), self._ends[first:after].tolist(), strict=True)
            texts = Texts([self._joined[start:end] for start, end in ranges])
            yield Portion(texts, self.repeats[first:after], self._continues[first:after], after / len(self.repeats))

    def by_document(self, values: Numbers | Flags) -> Numbers:
        """From a value for each distinct stretch to its sum over each document."""
        return sums_between(values[self._numbers], self._document_edges)

    def by_character(self, flags: Flags) -> Flags:
        """From a flag for each character of the distinct stretches to one for each character of the documents."""
        return flags[self._places]

    @cached_property
    def _places(self) -> Numbers:
        places = np.repeat(self._distinct_edges[self._numbers] - self._edges[:-1], np.diff(self._edges))
        places += np.arange(len(places))
        return places


def in_blocks(batches: Iterable[list[str]]) -> Iterator[Texts]:
    block: list[str] = []
    size = 0
    for batch in batches:
        block += batch
        size += sum(map(len, batch)) + len(batch)
        if size >= BLOCK_CHARACTERS:
            yield Texts(block)
            block, size = [], 0
    if block:
        yield Texts(block)
