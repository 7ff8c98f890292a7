"""Which documents a word occurs in, as far as it takes to tell whether some words are in N documents between them.

A document is known by a hash of its text, so copies count as one. A word's *witnesses* are the N highest hashes of its
documents, highest first, and then zeros. They do not depend on the order in which the documents were read.
"""

from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.kernels.compiled import eight_bytes, kernel, prefetch, step
from tokenizer_lib.kernels.raw_bytes import Bytes, Numbers, count_between, place_of
from tokenizer_lib.words.arrays import grown
from tokenizer_lib.words.block import BREAK, END_BYTE, Block
from tokenizer_lib.words.cutter import Cutter
from tokenizer_lib.words.table import Spans, Words, WordTable

Witnesses = Annotated[NDArray[np.uint32], 2]
"""A row for each word."""

_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)
_AHEAD = 16
_NEWLINE = ord("\n")


class HashedDocuments(NamedTuple):
    """Where each document of a text ends, and its hash."""

    ends: Numbers
    hashes: NDArray[np.uint32]

    @staticmethod
    def of(text: Bytes, *, by_lines: bool) -> "HashedDocuments":
        count = count_between(text, END_BYTE, END_BYTE) + (count_between(text, _NEWLINE, _NEWLINE) if by_lines else 0)
        ends, hashes = np.empty(count, np.int64), np.empty(count, np.uint32)
        _hash_documents(text, by_lines, ends, hashes)
        return HashedDocuments(ends, hashes)


def words_by_document(cutter: Cutter, block: bytes, *, by_lines: bool) -> Iterator[tuple[Spans, HashedDocuments]]:
    """``by_lines`` makes each line a document."""
    if by_lines and ord("\n") not in cutter.rewritten(Block.of(b"a\nb\xff")).text:
        block = block.replace(b"\n", b"\n\xff")  # this pipeline would leave no trace of a line end
    text = cutter.rewritten(Block.of(block)).text
    documents = HashedDocuments.of(text, by_lines=by_lines)
    return ((spans, documents) for spans in cutter.find(text))


class WitnessedTable:
    """A ``WordTable`` that also keeps ``width`` witnesses for each word. For one thread at a time."""

    def __init__(self, width: int) -> None:
        self._table, self._width = WordTable(), width
        self._cells = np.zeros(0, np.uint32)

    def add(self, spans: Spans, documents: HashedDocuments) -> None:
        numbers = self._table.add(spans)
        if self._width and len(numbers):
            first = int(np.searchsorted(documents.ends, spans.starts[0]))
            _witness_spans(self._rows(), numbers, np.ascontiguousarray(spans.starts), documents, first)

    def add_words(self, words: Words, witnesses: Witnesses) -> Numbers:
        """Returns each word's number."""
        numbers = self._table.add(Spans(words.text, words.offsets[:-1], words.offsets[1:]), words.counts)
        if self._width:
            _join_rows(self._rows(), numbers, np.ascontiguousarray(witnesses))
        return numbers

    def contents(self) -> tuple[Words, Witnesses]:
        """By number."""
        return self._table.words(), self._rows()

    def _rows(self) -> Witnesses:
        needed = len(self._table) * self._width
        if needed > len(self._cells):
            self._cells = grown(self._cells, 2 * needed)
        return self._cells[:needed].reshape(len(self._table), self._width)


def have_enough(witnesses: Witnesses) -> bool:
    """Whether these words are in as many documents between them as a row can hold."""
    together = np.zeros((1, witnesses.shape[1]), np.uint32)
    _join_rows(together, np.zeros(len(witnesses), np.int64), np.ascontiguousarray(witnesses))
    return bool(together.all())


@step
def add_witness(row: Any, document: Any) -> None:
    place = len(row) - 1
    if document <= row[place]:
        return
    for other in row:
        if other == document:
            return
    while place and row[place - 1] < document:
        row[place] = row[place - 1]
        place -= 1
    row[place] = document


@kernel
def _hash_documents(text: Bytes, by_lines: bool, ends: Numbers, hashes: NDArray[np.uint32]) -> None:
    start, mark = 0, -1
    for document in range(len(ends)):
        mark = mark if mark >= start else place_of(END_BYTE, text, start)
        end = ends[document] = place_of(_NEWLINE, text[:mark], start) if by_lines else mark
        while start < end and text[start] == BREAK:
            start += 1
        state = np.uint64(end - start)
        while start + 8 <= end:
            state = _mixed(state, eight_bytes(text, start))
            start += 8
        rest = np.uint64(0)
        for place in range(start, end):
            rest = rest << np.uint64(8) | np.uint64(text[place])
        hashes[document] = max(_mixed(state, rest) * _SCRAMBLE >> np.uint64(32), np.uint64(1))
        start = end + 1


@step
def _mixed(state: Any, more: Any) -> Any:
    state = (state * _SCRAMBLE ^ more) * _SCRAMBLE
    return state ^ state >> np.uint64(32)


@kernel
def _witness_spans(
    rows: Witnesses, numbers: Numbers, starts: Numbers, documents: HashedDocuments, document: int
) -> None:
    for word in range(len(numbers)):
        prefetch(rows, numbers[min(word + _AHEAD, len(numbers) - 1)] * rows.shape[1])
        while documents.ends[np.uint64(document)] < starts[word]:
            document += 1
        number, hashed = np.uint64(numbers[word]), documents.hashes[np.uint64(document)]
        if hashed > rows[number, np.uint64(rows.shape[1] - 1)]:
            add_witness(rows[number], hashed)


@kernel
def _join_rows(rows: Witnesses, numbers: Numbers, others: Witnesses) -> None:
    for word in range(len(numbers)):
        for document in others[word]:
            add_witness(rows[numbers[word]], document)
