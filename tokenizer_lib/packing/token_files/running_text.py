"""Running text is encoded in passages, and its ids are then cut into rows at line ends.

A passage must get the ids that it has within the whole text. So it starts at a *seam*, a place that no token spans,
and is encoded behind the text before it, whose ids are then dropped. Alone, it would get a space in front under Llama.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.corpus.blocks import END, RUNS_ON, STOP
from tokenizer_lib.kernels.raw_bytes import COPY_SLACK, as_array
from tokenizer_lib.packing.token_files.formats import EncodedRows
from tokenizer_lib.packing.token_files.kernels import IdSpans, find_cuts, join_lines
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.encoders.corpus_encoder import TokenIds
from tokenizer_lib.tokenizer.model_tables import once_per_tokenizer
from tokenizer_lib.tokenizer.spelling import BYTE_PIECES
from tokenizer_lib.words.byte_alphabet import to_byte_alphabet

ROW_TOKENS = 4096
PASSAGE_BYTES = 1 << 18

_CONTEXT_BYTES, _SEARCH_BYTES, _MOST_TRIALS = 96, 2048, 32
_WORD_EDGE = re.compile(rb"(?<=\n)(?=\S)|(?<=\S)(?=[ \n])")
_CHARACTER_EDGE = re.compile(rb"(?![\x80-\xbf])")


class Passage(NamedTuple):
    text: bytes
    before: bytes = b""
    """The end of the passage before it, to encode it behind."""
    opens: bool = True
    closes: bool = True
    """Whether its document starts with it, and ends with it."""


def keeps_line_ends(tokenizer: Tokenizer) -> bool:
    return "\n" in tokenizer.decode(tokenizer.encode("a\nb", add_special_tokens=False))


def passages_of(blocks: Iterable[bytes], tokenizer: Tokenizer) -> Iterator[list[Passage]]:
    """A list for each block. Where the passages are cut does not depend on where the blocks end."""
    by_lines = not keeps_line_ends(tokenizer)  # then only the passages can tell where lines end
    rest = Passage(b"")
    for block in blocks:
        passages: list[Passage] = []
        *finished, unfinished = _texts_in(block, begun=rest.text)
        for text, closes in [*((text, True) for text in finished), (unfinished, False)]:
            if text == STOP:  # every line of that text went elsewhere
                continue
            rest = rest._replace(text=text.removesuffix(STOP))
            *cut_off, rest = _lines(rest) if by_lines else _cut_at_seams(rest, tokenizer)
            passages += cut_off
            if closes:
                passages.append(rest)
                rest = Passage(b"")
        if passages:
            yield passages


def block_of(passages: list[Passage]) -> bytes:
    """Each behind its context."""
    return b"".join(part for passage in passages for part in (passage.before, passage.text, END))


def _texts_in(block: bytes, begun: bytes) -> list[bytes]:
    """With the lines of running text joined. The first goes on from ``begun``, and the last is unfinished."""
    room = np.empty(len(block) + COPY_SLACK, np.uint8)
    text = begun + room[: join_lines(as_array(block), END[0], RUNS_ON[0], room)].data
    return text.split(END) if END in text else [text]  # looking is quicker than splitting


def _lines(passage: Passage) -> list[Passage]:
    *lines, last = passage.text.splitlines(keepends=True) or [b""]
    cut_off = [Passage(line, opens=passage.opens and not number, closes=False) for number, line in enumerate(lines)]
    return [*cut_off, Passage(last, opens=passage.opens and not lines)]


def _cut_at_seams(passage: Passage, tokenizer: Tokenizer) -> Iterator[Passage]:
    (text, before, opens, _), start = passage, 0
    while len(text) - start > PASSAGE_BYTES + _SEARCH_BYTES + _CONTEXT_BYTES:
        seam, context = _seam_after(text, start + PASSAGE_BYTES, tokenizer)
        yield Passage(text[start:seam], before, opens, closes=False)
        start, before, opens = seam, context, False
    yield Passage(text[start:], before, opens)


def _seam_after(text: bytes, start: int, tokenizer: Tokenizer) -> tuple[int, bytes]:
    """The first place at which the ids so far stay as they are when the text goes on, and the text before it."""
    edges = (edge.finditer(text, start, start + _SEARCH_BYTES) for edge in (_WORD_EDGE, _CHARACTER_EDGE))
    for found in chain.from_iterable(islice(places, _MOST_TRIALS) for places in edges):
        seam = found.start()
        before = text[_context_start(text, seam) : seam].decode(errors="ignore")
        after = text[seam : seam + _CONTEXT_BYTES].decode(errors="ignore")
        # One at a time, because a batch waits for the library's own threads, and the cores are busy.
        alone, together = (
            tokenizer.encode(one, add_special_tokens=False, special_as_text=True) for one in (before, before + after)
        )
        if together[: len(alone)] == alone:
            break
    return seam, before.encode()


def _context_start(text: bytes, seam: int) -> int:
    """A long number may be cut in threes from its start, so a context that starts inside it must keep in step."""
    start = max(seam - _CONTEXT_BYTES, 0)
    if not text[start : start + 1].isdigit():
        return start
    return start - (start - len(text[:start].rstrip(b"0123456789"))) % 3


def without_context(passages: list[Passage], found: TokenIds, encode: Callable[[list[str]], TokenIds]) -> IdSpans:
    """``found`` has the ids of each passage behind its context. Inside a very long word there may be no seam."""
    ids, starts, ends = found.ids, found.offsets[:-1].copy(), found.offsets[1:].copy()
    numbers = [number for number, passage in enumerate(passages) if passage.before]
    contexts = encode([passages[number].before.decode() for number in numbers])
    for number, (first, after) in zip(numbers, pairwise(contexts.offsets), strict=True):
        if np.array_equal(ids[starts[number] : ends[number]][: after - first], contexts.ids[first:after]):
            starts[number] += after - first
        else:
            starts[number], ids = len(ids), np.append(ids, _apart(passages[number].text.decode(), encode))
            ends[number] = len(ids)
    return IdSpans(ids, starts, ends)


def _apart(text: str, encode: Callable[[list[str]], TokenIds]) -> NDArray[Any]:
    """Ids that spell ``text`` and no more: it stands behind a character that it does not merge with."""
    for stranger in "\n\0":
        context, ids = encode([stranger]).ids, encode([stranger + text]).ids
        if np.array_equal(ids[: len(context)], context):
            return ids[len(context) :]
    return encode([text]).ids


class RowCutter:
    """Joins encoded passages, and cuts them into rows of at most ``size`` ids. A longer line is a row of its own."""

    def __init__(self, tokenizer: Tokenizer, size: int) -> None:
        self._size = size
        self._ends_a_line = _line_end_ids(tokenizer) if keeps_line_ends(tokenizer) else None
        self._ids = self._line_ends = np.empty(0, np.uint32)
        """Those that wait. Where the ids do not show it, a 1 in the second says that a line ends there."""

    def __call__(self, passages: EncodedRows) -> EncodedRows:
        """The rows that are complete. The start of the next one waits for further passages."""
        ends = passages.offsets[1:] + len(self._ids)
        stops, ids = ends[passages.closes], np.concatenate([self._ids, passages.ids])
        marks, ends_a_line = ids, self._ends_a_line
        if ends_a_line is None:
            marks = np.concatenate([self._line_ends, np.zeros_like(passages.ids)])
            marks[ends[ends > len(self._ids)] - 1] = 1
            ends_a_line = np.array([False, True])
        edges = np.concatenate([[0], stops, [len(ids)]])
        cuts = np.empty(2 * len(ids) // self._size + len(edges), np.int64)  # any two rows together are too long
        offsets = np.sort(np.append(edges[:-1], cuts[: find_cuts(marks, ends_a_line, edges, self._size, cuts)]))
        done = offsets[-1]
        self._ids, self._line_ends = ids[done:], marks[done:]
        return EncodedRows(ids[:done], offsets, np.isin(offsets[1:], stops))


@once_per_tokenizer
def _line_end_ids(tokenizer: Tokenizer) -> NDArray[np.bool_]:
    """By id, whether the token ends a line. It may hold the next line's indentation too."""
    newline = to_byte_alphabet(b"\n") if tokenizer.spelling.byte_level else "\n"
    newline_byte = BYTE_PIECES[ord("\n")]
    flags = np.zeros(tokenizer.highest_id + 1, np.bool_)
    for piece, token_id in tokenizer.library.get_vocab().items():
        if newline in piece or piece == newline_byte:
            flags[token_id] = tokenizer.token_bytes(token_id).rstrip(b" \t").endswith(b"\n")
    return flags
