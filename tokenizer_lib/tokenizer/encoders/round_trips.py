"""Which documents do not decode to themselves, without decoding them.

Most decoders write the same bytes for an id wherever it stands, except as a document's first token. The library is
asked for both spellings of each id that turns up, and a kernel lays them against the text.
"""

import re

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.internals import Json, stage_steps
from tokenizer_lib.kernels.compiled import eight_bytes, kernel, step
from tokenizer_lib.kernels.raw_bytes import Bytes, Numbers
from tokenizer_lib.locks import ForkSafeLock
from tokenizer_lib.tokenizer.spelling import BYTE_PIECE
from tokenizer_lib.words.arrays import Rows
from tokenizer_lib.words.block import END_BYTE
from tokenizer_lib.words.byte_alphabet import BYTE_LETTERS, from_byte_alphabet
from tokenizer_lib.words.trie import NONE, spans_of

_BY_TOKEN = re.compile("ByteLevel |WordPiece |Metaspace |(Replace )?(ByteFallback )?(Fuse (Strip )?)?")


def decodes_by_token(steps: list[Json]) -> bool:
    return (
        _BY_TOKEN.fullmatch("".join(f"{step['type']} " for step in steps)) is not None
        and all(step["content"] for step in steps if step["type"] == "Replace")
        and all(step["start"] <= 1 and not step["stop"] for step in steps if step["type"] == "Strip")
    )


class RoundTrips:
    """For a decoder that ``decodes_by_token``. Threads may share one."""

    def __init__(self, library: LibraryTokenizer) -> None:
        self._library = library
        self._steps = {step["type"] for step in stage_steps(library.decoder)}
        self._spelt = np.zeros(8, np.uint8)
        self._places = np.empty((0, 3), np.int64)
        """For each id, where its first spelling starts, where its later one starts, and where that ends."""
        self._lock = ForkSafeLock()

    def changed(self, documents: bytes, ids: Numbers, edges: Numbers) -> NDArray[np.bool_]:
        with self._lock:
            self._learn(ids)
            spelt, places = self._spelt, self._places
        changed = np.empty(len(edges) - 1, np.bool_)
        _compare(np.frombuffer(documents + bytes(8), np.uint8), ids, edges, spelt, places, changed)
        return changed

    def _learn(self, ids: Numbers) -> None:
        if (more := int(ids.max(initial=0)) + 1 - len(self._places)) > 0:
            self._places = np.append(self._places, np.full((more, 3), NONE), axis=0)
        used = np.zeros(len(self._places), np.bool_)
        used[ids] = True
        new = np.flatnonzero(used & (self._places[:, 0] == NONE)).tolist()
        text, starts, ends = spans_of([spelling for token_id in new for spelling in self._spellings(token_id)])
        places = np.stack([starts[::2], starts[1::2], ends[1::2]], axis=1) + len(self._spelt) - 8
        self._spelt = np.concatenate([self._spelt[:-8], text, self._spelt[-8:]])
        self._places[new] = places

    def _spellings(self, token_id: int) -> tuple[bytes, bytes]:
        """A part of a character decodes to U+FFFD when it is alone, so its bytes are read from its piece."""
        piece = self._library.id_to_token(token_id)
        if "ByteLevel" in self._steps:
            raw = from_byte_alphabet(piece) if BYTE_LETTERS.issuperset(piece) else piece.encode()
            return raw, raw
        if "ByteFallback" in self._steps and (byte := BYTE_PIECE.fullmatch(piece)) and byte[1] >= "80":
            return bytes.fromhex(byte[1]), bytes.fromhex(byte[1])
        once, twice = (self._library.decode([token_id] * times, skip_special_tokens=False) for times in (1, 2))
        return once.encode(), twice[len(once) :].encode()


@kernel
def _compare(text: Bytes, ids: Numbers, edges: Numbers, spelt: Bytes, places: Rows, changed: NDArray[np.bool_]) -> None:
    """``text`` and ``spelt`` end in eight spare bytes. No spelling holds 0xFF, so none matches past a document."""
    place = 0
    for document in range(len(changed)):
        token, after = edges[document], edges[document + 1]
        later = np.uint64(0)
        while token < after:
            spellings = places[np.uint64(ids[np.uint64(token)])]
            start, end = spellings[later], spellings[later + np.uint64(1)]
            if not _stands_at(text, place, spelt, start, end):
                break
            token, place, later = token + 1, place + end - start, np.uint64(1)
        changed[document] = token < after or text[place] != END_BYTE
        while text[np.uint64(place)] != END_BYTE:
            place += 1
        place += 1


@step
def _stands_at(text: Bytes, place: int, spelt: Bytes, start: int, end: int) -> bool:
    for done in range(0, end - start, 8):
        unwanted_bits = np.uint64(8 * max(done + 8 - (end - start), 0))
        if (eight_bytes(text, place + done) ^ eight_bytes(spelt, start + done)) << unwanted_bits:
            return False
    return True
