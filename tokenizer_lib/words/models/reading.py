"""Read a model's vocabulary and merges out of its JSON. ``json.loads`` would take longer than encoding 40 MB."""

import json
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.internals import Json
from tokenizer_lib.kernels.compiled import kernel, step
from tokenizer_lib.kernels.raw_bytes import Bytes, Numbers
from tokenizer_lib.words.block import code_point, width
from tokenizer_lib.words.cutter import FROM_STAND_INS
from tokenizer_lib.words.table import Spans

_QUOTE, _BACKSLASH, _U, _BLANK, _COLON, _COMMA = b'"\\u :,'
_OPENERS, _CLOSERS = tuple(b"[{"), tuple(b"]}")
_ESCAPED = np.frombuffer(bytes.maketrans(b"bfnrt", b"\b\f\n\r\t"), np.uint8)


class SavedModel(NamedTuple):
    settings: Json
    pieces: Spans
    numbers: NDArray[Any]
    """Each piece's id, or in a Unigram model its score."""
    merges: Spans
    """Left, right, left, right and so on."""


def read_model(saved: bytes, *, byte_level: bool) -> SavedModel:
    saved, pieces, numbers = _taken_out(saved, b'"vocab":', byte_level)
    saved, merges, _ = _taken_out(saved, b'"merges":', byte_level)
    settings = json.loads(saved)
    kind = np.float64 if settings["type"] == "Unigram" else np.int64  # whole numbers are read far faster
    return SavedModel(settings, pieces, np.fromstring(numbers, kind, sep=" "), merges)


def _taken_out(saved: bytes, key: bytes, byte_level: bool) -> tuple[bytes, Spans, bytes]:
    """The JSON with null for the key's value, the strings in that value, and its numbers with blanks between them."""
    head, found, rest = saved.partition(key)
    text, digits = np.empty((2, len(rest)), np.uint8)
    offsets = np.zeros(len(rest) // 2 + 1, np.int64)
    end, strings, size = _read_value(np.frombuffer(rest, np.uint8), byte_level, text, offsets, digits)
    spans = Spans(text[: offsets[strings]], offsets[:strings], offsets[1 : strings + 1])
    return head + key + b"null" + rest[end:] if found else saved, spans, digits[:size].tobytes()


@kernel
def _read_value(saved: Bytes, byte_level: bool, text: Bytes, offsets: Numbers, digits: Bytes) -> tuple[int, int, int]:
    """Return where the array or object ends, the number of its strings, and the size of ``digits``."""
    place = depth = strings = size = 0
    while place < len(saved) and (depth or not place):
        byte, place = saved[place], place + 1
        if byte == _QUOTE:
            place, offsets[strings + 1] = _read_string(saved, place, byte_level, text, offsets[strings])
            strings += 1
        elif byte in _OPENERS or byte in _CLOSERS:
            depth += 1 if byte in _OPENERS else -1
        else:
            digits[size] = _BLANK if byte in (_COLON, _COMMA) else byte
            size += 1
    return place, strings, size


@step
def _read_string(saved: Bytes, place: int, byte_level: bool, text: Bytes, size: int) -> tuple[int, int]:
    """The library writes \\u only for control characters."""
    while saved[place] != _QUOTE:
        code, length = np.int64(saved[place]), 1
        if code == _BACKSLASH and saved[place + 1] == _U:
            low = np.int64(saved[place + 5])
            code, length = (saved[place + 4] & 1) * 16 + (low & 15) + 9 * (low >> 6), 6
        elif code == _BACKSLASH:
            code, length = np.int64(_ESCAPED[saved[place + 1]]), 2
        elif byte_level and code >= 0x80:
            code, length = code_point(saved, place), width(code)
        text[size] = FROM_STAND_INS[min(int(code), len(FROM_STAND_INS) - 1)] if byte_level else code
        place, size = place + length, size + 1
    return place + 1, size
