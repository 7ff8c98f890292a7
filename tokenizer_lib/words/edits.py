"""Stages that replace parts of a block: a prefix, runs of spaces, fixed strings, and added tokens.

Each finds its edits, and ``edited`` carries them out. An edit is a range of bytes and the number of a replacement.
"""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from tokenizer_lib.kernels.compiled import kernel, step
from tokenizer_lib.kernels.raw_bytes import Bytes, Numbers, copy_bytes
from tokenizer_lib.words.block import BREAK, END, END_BYTE, FIRST_MARKER, Block, Kinds, copy, id_code, read, read_back
from tokenizer_lib.words.cutting import Literal
from tokenizer_lib.words.scanner import DROPPED, LETTER
from tokenizer_lib.words.table import Spans
from tokenizer_lib.words.trie import NONE, ROOT, build_trie, longest_match, spans_of

FIRST, LAST, NEXT = 0, -2, -1
_IGNORED, _SINGLE_WORD, _STRIPS_LEFT, _STRIPS_RIGHT = range(4)


class Edits(NamedTuple):
    starts: Numbers
    ends: Numbers
    choices: Numbers

    @staticmethod
    def room(block: Block) -> "Edits":
        return Edits(*np.empty((3, len(block.text)), np.int64))

    def cut_to(self, count: int) -> "Edits":
        return Edits(self.starts[:count], self.ends[:count], self.choices[:count])


class Replacements(NamedTuple):
    texts: Spans
    sources: Numbers
    """For each byte of those, the replaced byte whose origin it takes: its place in the range, or LAST, or NEXT."""

    @staticmethod
    def of(texts: Sequence[bytes], sources: Sequence[int]) -> "Replacements":
        spans = spans_of([*texts, bytes(8)])  # so that each can be read eight bytes at a time
        return Replacements(spans, np.array(sources, np.int64))

    def followed_by(self, texts: Sequence[bytes], sources: Sequence[int]) -> "Replacements":
        size, more = len(self.sources), Replacements.of(texts, sources)
        text = np.append(self.texts.text[:size], more.texts.text)
        starts = np.append(self.texts.starts[:-1], more.texts.starts + size)
        ends = np.append(self.texts.ends[:-1], more.texts.ends + size)
        return Replacements(Spans(text, starts, ends), np.append(self.sources, more.sources))


def edited(block: Block, edits: Edits, replacements: Replacements) -> Block:
    if not len(edits.starts):
        return block
    room = block.room(len(block.text) + _growth(edits, replacements.texts))
    return room.cut_to(_apply(block, edits, replacements, room))


class Prefix:
    """Goes before each text that is not empty. ``once`` spares those that start with it already."""

    def __init__(self, prefix: str, once: bool, documents_only: bool) -> None:
        self._replacements = Replacements.of([prefix.encode()], [FIRST] * len(prefix.encode()))
        self._spared = np.frombuffer(prefix.encode() if once else b"", np.uint8)
        self._least_marker = END_BYTE if documents_only else BREAK

    def __call__(self, block: Block) -> Block:
        edits = Edits.room(block)
        count = _find_openings(block.text, self._least_marker, self._spared, edits)
        return edited(block, edits.cut_to(count), self._replacements)


class SpaceRuns:
    """Replaces runs of DROPPED characters: those at a text's start, those at its end, or any of two or more."""

    def __init__(self, kinds: Kinds, new: str, left: bool, right: bool) -> None:
        self._kinds, self._left, self._right = kinds, left, right
        self._replacements = Replacements.of([new.encode()], [LAST] * len(new.encode()))

    def __call__(self, block: Block) -> Block:
        edits = Edits.room(block)
        count = _find_runs(block.text, self._kinds.covering(block.text), self._left, self._right, edits)
        return edited(block, edits.cut_to(count), self._replacements)


class _Literals(NamedTuple):
    trie: Numbers
    opens: Bytes
    """For each byte, whether a literal starts with it."""
    flags: Annotated[Bytes, 2]
    """A row for each literal."""


class Matcher:
    """Replaces fixed strings, the leftmost and then the longest first, as ``tokenizers`` matches added tokens.

    In ``kinds``, whitespace is DROPPED and a word's characters are LETTER.
    """

    def __init__(self, literals: Sequence[Literal], kinds: Kinds) -> None:
        olds = [literal.old.encode() for literal in literals]
        opens = np.zeros(256, np.uint8)
        opens[[old[0] for old in olds]] = True
        flags = np.array([(one.new is None, one.single_word, one.lstrip, one.rstrip) for one in literals], np.uint8)
        self._literals = _Literals(build_trie(spans_of(olds), np.arange(len(olds))), opens, flags)
        self._kinds = kinds if flags[:, _SINGLE_WORD:].any() else None
        texts, sources = [], []
        for literal in literals:
            if isinstance(literal.new, int):
                # A code has a digit for the token's first character and one for its last.
                texts.append(id_code(literal.new))
                sources += [FIRST, FIRST, *[LAST] * (len(texts[-1]) - 3), NEXT]
            else:
                texts.append((literal.new or "").encode())
                sources += [LAST] * len(texts[-1])
        self._replacements = Replacements.of(texts, sources)

    def __call__(self, block: Block) -> Block:
        kinds = self._kinds.covering(block.text) if self._kinds else np.empty(0, np.uint8)
        edits = Edits.room(block)
        count = _find_literals(block.text, self._literals, kinds, edits)
        return edited(block, edits.cut_to(count), self._replacements)


@kernel
def _growth(edits: Edits, texts: Spans) -> int:
    growth = 0
    for edit in range(len(edits.starts)):
        choice = np.uint64(edits.choices[edit])
        growth += texts.ends[choice] - texts.starts[choice] - edits.ends[edit] + edits.starts[edit]
    return growth


@kernel
def _apply(block: Block, edits: Edits, replacements: Replacements, room: Block) -> int:
    texts, sources = replacements
    size = done = 0
    for edit in range(len(edits.starts)):
        start, choice = edits.starts[edit], np.uint64(edits.choices[edit])
        size = copy(block, done, start, room, size)
        done, first, after = edits.ends[edit], texts.starts[choice], texts.ends[choice]
        copy_bytes(texts.text, first, after, room.text, size)
        if len(block.origins):
            for place in range(first, after):
                source = start + sources[place] if sources[place] >= 0 else done + 1 + sources[place]
                room.origins[size + place - first] = block.origins[source]
        size += after - first
    return copy(block, done, len(block.text), room, size)


@kernel
def _find_openings(text: Bytes, least_marker: int, spared: Bytes, edits: Edits) -> int:
    count, before = 0, END_BYTE
    for place in range(len(text)):
        if before >= least_marker and text[place] < FIRST_MARKER:
            same = 0
            while same < len(spared) and text[place + same] == spared[same]:
                same += 1
            if not len(spared) or same < len(spared):
                count = note_edit(edits, count, place, place, 0)
        before = text[place]
    return count


@kernel
def _find_runs(text: Bytes, kinds: Bytes, left: bool, right: bool, edits: Edits) -> int:
    count = start = 0
    while start < len(text):
        kind, second = read(text, kinds, start)
        end = second
        if kind == DROPPED:
            end = _spaces_end(text, kinds, second)
            opens, closes = read_back(text, kinds, start)[0] == END, text[end] >= FIRST_MARKER
            if ((left and opens) or (right and closes)) if left or right else end > second:
                count = note_edit(edits, count, start, end, 0)
        start = end
    return count


@kernel
def _find_literals(text: Bytes, literals: _Literals, kinds: Bytes, edits: Edits) -> int:
    count = place = done = 0
    while place < len(text):
        if not literals.opens[text[np.uint64(place)]]:
            place += 1
            continue
        start = place
        choice, end = longest_match(literals.trie, ROOT, text, start)
        place = max(end, start + 1)
        if choice == NONE or literals.flags[choice, _IGNORED]:
            continue
        if literals.flags[choice, _SINGLE_WORD] and _touches_word(text, kinds, start, end):
            continue
        while literals.flags[choice, _STRIPS_LEFT] and start > done and read_back(text, kinds, start)[0] == DROPPED:
            start = read_back(text, kinds, start)[1]
        done = _spaces_end(text, kinds, end) if literals.flags[choice, _STRIPS_RIGHT] else end
        count = note_edit(edits, count, start, done, choice)
    return count


@step
def _touches_word(text: Bytes, kinds: Bytes, start: int, end: int) -> bool:
    return bool(read_back(text, kinds, start)[0] == LETTER or read(text, kinds, end)[0] == LETTER)


@step
def _spaces_end(text: Bytes, kinds: Bytes, place: int) -> int:
    while read(text, kinds, place)[0] == DROPPED:
        place = read(text, kinds, place)[1]
    return place


@step
def note_edit(edits: Edits, count: int, start: int, end: int, choice: int) -> int:
    place = np.uint64(count)
    edits.starts[place], edits.ends[place], edits.choices[place] = start, end, choice
    return count + 1
