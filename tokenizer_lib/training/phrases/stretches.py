"""What phrases are learnt from: the distinct stretches of a corpus, how often each occurs, and in which documents.

A stretch is a pre-token of a superword file: the text between digits, up to and with its line end. A document is known
by a hash of its text, so copies of one count as one. Each stretch keeps its first ``LEAST_DOCUMENTS`` documents as
witnesses, which is enough to tell whether any set of stretches spreads over that many.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import models

from tokenizer_lib.corpus import Corpus
from tokenizer_lib.progress import Progress
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.pipeline import build_pipeline
from tokenizer_lib.training.phrases.rules import LEAST_DOCUMENTS
from tokenizer_lib.words.arrays import grown
from tokenizer_lib.words.block import END_BYTE, Block
from tokenizer_lib.words.compiled import kernel, step
from tokenizer_lib.words.cutter import cutter_for
from tokenizer_lib.words.cutting import cutting_of
from tokenizer_lib.words.ordering import selected
from tokenizer_lib.words.table import Bytes, Numbers, Spans, Words, WordTable

LONGEST_STRETCH = 4096
"""In bytes. A longer one is learnt from in parts, so that a sample can also be taken from one endless line."""

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_HASH_PRIME = np.uint64(0x100000001B3)


class Stretches(NamedTuple):
    """The rarest come first, as ``MergeLearner`` lays them out."""

    words: Words
    witnesses: NDArray[np.uint64]
    """A row for each stretch: the hashes of its documents, and then zeros."""

    def has_enough_documents(self) -> bool:
        found = np.zeros((1, LEAST_DOCUMENTS), np.uint64)
        _add_witnesses(found, np.zeros(self.witnesses.size, np.int64), self.witnesses.ravel())
        return bool(found.all())


def read_stretches(corpus: Corpus, recipe: Recipe, share: float, progress: Progress) -> Stretches:
    """This share of them, taken evenly from the corpus's start to its end."""
    cutter, table = cutter_for(cutting_of(build_pipeline(recipe, models.BPE()))), WordTable()
    witnesses, seen = np.zeros(0, np.uint64), 0
    for block in corpus.utf8_blocks(lambda step: progress(step._replace(stage="Collecting phrases"))):
        text = cutter.rewritten(Block.of(block)).text
        document_ends = np.flatnonzero(text == END_BYTE)
        hashes = np.empty(len(document_ends), np.uint64)
        _hash_documents(text, hashes)
        for found in cutter.find(text):
            _, starts, ends = _in_parts(found)
            taken = _evenly(seen, len(starts), share)
            seen += len(starts)
            numbers = table.add(Spans(text, starts[taken], ends[taken]))
            if LEAST_DOCUMENTS * len(table) > len(witnesses):
                witnesses = grown(witnesses, 2 * LEAST_DOCUMENTS * len(table))
            documents = hashes[np.searchsorted(document_ends, starts[taken])]
            _add_witnesses(witnesses.reshape(-1, LEAST_DOCUMENTS), numbers, documents)
    words = table.words()
    order = np.argsort(words.counts, kind="stable")
    return Stretches(selected(words, order), witnesses.reshape(-1, LEAST_DOCUMENTS)[order])


def _evenly(first: int, number: int, share: float) -> NDArray[np.bool_]:
    """Which stretches to take. Steps of the golden ratio leave no long gap, and fall in with no rhythm of the text."""
    turns = np.arange(first, first + number, dtype=np.uint64) * _GOLDEN
    return turns <= np.uint64(min(int(share * 2**64), 2**64 - 1))


def _in_parts(spans: Spans) -> Spans:
    long = np.flatnonzero(spans.ends - spans.starts > LONGEST_STRETCH)
    if not len(long):
        return spans
    cuts = [cut for one in long for cut in _cuts(spans.text, int(spans.starts[one]), int(spans.ends[one]))]
    return Spans(spans.text, np.sort(np.append(spans.starts, cuts)), np.sort(np.append(spans.ends, cuts)))


def _cuts(text: Bytes, start: int, end: int) -> Iterator[int]:
    """Before a space where there is one, and else between two characters."""
    while end - start > LONGEST_STRETCH:
        start += text[start + 1 : start + LONGEST_STRETCH].tobytes().rfind(b" ") + 1 or LONGEST_STRETCH
        while text[start] & 0xC0 == 0x80:
            start -= 1
        yield start


def in_blocks(words: Words, block_bytes: int = 1 << 20) -> Iterator[bytes]:
    """Each stretch as a document."""
    firsts = np.searchsorted(words.offsets, np.arange(0, words.offsets[-1], block_bytes))
    for first, after in pairwise(np.unique([*firsts, len(words.counts)])):
        offsets = words.offsets[first : after + 1]
        yield np.insert(words.text[offsets[0] : offsets[-1]], offsets[1:] - offsets[0], END_BYTE).tobytes()


@kernel
def _hash_documents(text: Bytes, hashes: Any) -> None:
    """No hash is 0, which marks a free place among the witnesses."""
    document, state = 0, _GOLDEN
    for byte in text:
        state = (state ^ np.uint64(byte)) * _HASH_PRIME
        if byte == END_BYTE:
            hashes[document] = state | np.uint64(1)
            document, state = document + 1, _GOLDEN


@kernel
def _add_witnesses(witnesses: Any, numbers: Numbers, documents: Any) -> None:
    for place in range(len(numbers)):
        add_witness(witnesses[numbers[place]], documents[place])


@step
def add_witness(row: Any, document: Any) -> None:
    """Unless the row has it already, or is full."""
    for place in range(len(row)):
        if row[place] == 0 or row[place] == document:
            row[place] = document
            return
