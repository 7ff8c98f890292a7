"""Cut a text where no token can span: between two characters that stand side by side in no piece.

SentencePiece hands its model whole texts. Cut like this, they fall into parts that repeat, as words do.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tokenizer_lib.kernels.compiled import kernel, step
from tokenizer_lib.kernels.raw_bytes import Bytes, Numbers
from tokenizer_lib.words.arrays import Flags
from tokenizer_lib.words.block import BREAK, FIRST_MARKER, code_point, width
from tokenizer_lib.words.models.tables import ModelTables
from tokenizer_lib.words.scanner import found_in_turn
from tokenizer_lib.words.table import Spans
from tokenizer_lib.words.trie import NONE, ROOT, value_at, walk

_SLOTS = 1 << 22


class Seams:
    """The pairs are marked in a table by hash. One that is marked by accident only costs a cut."""

    def __init__(self, model: ModelTables, pieces: Spans) -> None:
        self._joined = np.zeros(_SLOTS, np.bool_)
        _mark_pairs(pieces, self._joined)
        # Unknown characters join each other, so where there can be any, a cut needs a known one after it.
        self._known = model.trie if NONE in model.byte_ids else np.empty(0, np.int64)

    def spans(self, text: Bytes) -> Iterator[Spans]:
        return found_in_turn(text, lambda *room: _find_parts(text, self._joined, self._known, *room))


@kernel
def _mark_pairs(pieces: Spans, joined: Flags) -> None:
    for piece in range(len(pieces.starts)):
        last, place = 0, pieces.starts[piece]
        while place < pieces.ends[piece]:
            code, after = _character(pieces.text, place)
            if place > pieces.starts[piece]:
                joined[_slot(last, code)] = True
            last, place = code, after


@kernel
def _find_parts(text: Bytes, joined: Flags, known: Numbers, start: int, starts: Numbers, ends: Numbers) -> int:
    found = 0
    while start < len(text) and found < len(starts):
        end = start + 1
        if text[np.uint64(start)] < FIRST_MARKER:
            end = _part_end(text, joined, known, start)
        elif text[start] < BREAK:  # the code of an id
            while text[end] < BREAK:
                end += 1
        else:
            start = end
            continue
        starts[np.uint64(found)], ends[np.uint64(found)] = start, end
        found, start = found + 1, end
    return found


@step
def _part_end(text: Bytes, joined: Any, known: Numbers, start: int) -> int:
    last, end = _character(text, start)
    while text[np.uint64(end)] < FIRST_MARKER:
        code, after = _character(text, end)
        if not joined[_slot(last, code)] and (
            not len(known) or value_at(known, walk(known, ROOT, text, end, after)) != NONE
        ):
            break
        last, end = code, after
    return end


@step
def _character(text: Bytes, place: int) -> tuple[Any, int]:
    lead = text[np.uint64(place)]
    if lead < 0x80:
        return np.int64(lead), place + 1
    return code_point(text, place), place + width(lead)


@step
def _slot(last: Any, code: Any) -> Any:
    """Pairs of one script lie close together, and so stay in the processor's cache."""
    return np.uint64(last * 1031 + code) & np.uint64(_SLOTS - 1)
