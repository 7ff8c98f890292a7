"""The text of one PDF page. PDFium gives it in the order of drawing, which is nearly always that of reading.

Its faults are mended from where the characters stand. Those of a second font, such as emoji or Chinese, are often
drawn after the rest of their line. It guesses spaces after Hindi's vowel signs, and turns the Arabic لا round.
"""

import ctypes
import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

_PAST_LATIN = re.compile("[^\x00-\u024f\u2010-\u2026]")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_ALEFS, _LAM = "\u0622\u0623\u0625\u0627", "\u0644"
_SPACE_GAP = 0.1
"""Of the line's height."""


class _Glyph(NamedTuple):
    text: str
    left: float
    right: float
    height: float
    baseline: float
    before: str
    """The space or line end that PDFium put in front of it."""


def page_text(page: Any) -> str:
    """``page`` is a ``PdfTextPage``. Asking for each character's place is slow, so Latin text is spared that."""
    text: str = page.get_text_bounded(errors="replace")
    if not _PAST_LATIN.search(text):
        return text
    lines = list(_lines(page))
    mended = list(map(_mended, lines))
    if mended == lines:
        return text
    units = "".join(glyph.before + glyph.text for line in mended for glyph in line)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _lines(page: Any) -> Iterator[list[_Glyph]]:
    """Runs of glyphs on one baseline. A combining mark stays with its letter."""
    from pypdfium2 import raw

    line: list[_Glyph] = []
    before, box, x, y = "", raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    for index in range(page.count_chars()):
        character = chr(min(raw.FPDFText_GetUnicode(page.raw, index), 0x10FFFF))
        if character.isspace() and raw.FPDFText_IsGenerated(page.raw, index):
            before += character
            continue
        raw.FPDFText_GetLooseCharBox(page.raw, index, box)
        if line and unicodedata.category(character)[0] == "M" and not (before and _RIGHT_TO_LEFT.match(character)):
            line[-1] = line[-1]._replace(text=line[-1].text + character, right=max(line[-1].right, box.right))
            before = ""
            continue
        raw.FPDFText_GetCharOrigin(page.raw, index, x, y)
        if line and abs(y.value - line[-1].baseline) > 0.5:
            yield line
            line = []
        line.append(_Glyph(character, box.left, box.right, box.top - box.bottom, y.value, before))
        before = ""
    yield line


def _mended(line: list[_Glyph]) -> list[_Glyph]:
    if any(_RIGHT_TO_LEFT.match(glyph.text) for glyph in line):
        return _with_ligatures(line)
    steps = [(second.left - first.left) / (first.height or 1) for first, second in pairwise(line)]
    # A line that is upside down goes back at every step.
    if 2 * sum(step < 0 for step in steps) >= len(line):
        return line
    if min(steps, default=0) < -1:
        return _spaced(sorted(line, key=lambda glyph: glyph.left), line[0].before)
    return _spaced(line, line[0].before) if any(len(glyph.text) > 1 for glyph in line) else line


def _with_ligatures(line: list[_Glyph]) -> list[_Glyph]:
    mended = line.copy()
    for place, (alef, lam) in enumerate(pairwise(line)):
        if alef.text in _ALEFS and lam.text[0] == _LAM and alef.left == lam.left:
            mended[place : place + 2] = alef._replace(text=lam.text), lam._replace(text=alef.text)
    return mended


def _spaced(glyphs: list[_Glyph], opening: str) -> list[_Glyph]:
    """With a space only where the page has one, or shows a gap."""
    placed = [glyphs[0]._replace(before=opening)]
    for last, glyph in pairwise(glyphs):
        is_apart = glyph.left - last.right > _SPACE_GAP * glyph.height and " " not in (last.text, glyph.text)
        placed.append(glyph._replace(before=" " if is_apart else ""))
    return placed
