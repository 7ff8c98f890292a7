"""Cut a long document into passages, because scoring takes some 40 bytes for each character that it holds at once.

The counts stay those of the whole. A cut lies where every tokenizer ends a token, and a passage is encoded with some
text around it, so that nothing takes its edges for a document's.
"""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tokenizer_lib.analysis.scores.characters import CharacterTable, Texts, times_covered
from tokenizer_lib.analysis.scores.token_offsets import OffsetEncoder
from tokenizer_lib.corpus.blocks import END

PASSAGE_BYTES = 1 << 19
_CONTEXT_BYTES = 2048
_LETTERS = CharacterTable(str.isalnum)
_STOPS = CharacterTable(lambda character: unicodedata.category(character)[0] == "P" and character not in "'’_")


class TextInContext(NamedTuple):
    """Whole documents, or a part of one with the text around it."""

    block: bytes
    before: str = ""
    after: str = ""


def in_passages(blocks: Iterable[bytes], encoders: Sequence[OffsetEncoder]) -> Iterator[TextInContext]:
    for block in blocks:
        # A block is closed once it is large enough, so only its last document can be long.
        start = block.rfind(END, 0, -1) + 1
        if len(block) - start <= 2 * PASSAGE_BYTES:
            yield TextInContext(block)
            continue
        if start:
            yield TextInContext(block[:start])
        before, wanted = "", start + PASSAGE_BYTES
        while wanted < len(block) - PASSAGE_BYTES:
            if cut := _cut_near(block, wanted, encoders):
                place, left, right = cut
                yield TextInContext(block[start:place] + END, before, right)
                start, before, wanted = place, left, place + PASSAGE_BYTES
            else:
                wanted += PASSAGE_BYTES // 8
        yield TextInContext(block[start:], before)


def _cut_near(block: bytes, wanted: int, encoders: Sequence[OffsetEncoder]) -> tuple[int, str, str] | None:
    """A place in the block, and the text on either side. It ends a word, or else a clause of text without spaces."""
    first = wanted - 2 * _CONTEXT_BYTES
    while block[first] & 0xC0 == 0x80:
        first += 1
    text = block[first : wanted + 2 * _CONTEXT_BYTES].decode(errors="ignore")
    around = Texts(text.encode() + END)
    free = np.zeros(len(text), bool)
    free[len(text) // 4 : len(text) * 3 // 4] = True
    for encoder in encoders:
        placed = encoder.place(around)
        wide = placed.ends > placed.starts
        free &= times_covered(placed.starts[wide] + 1, placed.ends[wide], len(text)) == 0
    after_word = np.roll(around.visible, 1) & ~around.visible
    after_clause = np.roll(_LETTERS[around.codes], 1) & _STOPS[around.codes] == 1
    for fitting in (after_word, after_clause):
        for place in np.flatnonzero(free & fitting)[:1].tolist():
            # Spaces at an edge would be stripped by some tokenizers, and count as a change.
            if (left := text[:place].lstrip()) and (right := text[place:].rstrip()):
                return first + len(text[:place].encode()), left, right
    return None
