"""Find the words in 64 bytes at once, for the patterns of GPT-2 and its successors.

Going a character at a time, the processor mispredicts a branch or two in every word. Here each kind of character is a
mask with a bit for each byte, the first byte lowest, and the starts of words follow by arithmetic. Anything unusual
ends the stretch: a character past ASCII, a possible contraction, a long number. ``scanner`` takes that word.
"""

from typing import Any, NamedTuple

import numpy as np

from tokenizer_lib.kernels.compiled import bytes_between, step, trailing_zeros
from tokenizer_lib.kernels.raw_bytes import WINDOW, Bytes, Numbers
from tokenizer_lib.words.block import BREAK, END_BYTE

_ONE, _LAST = np.uint64(1), np.uint64(1 << (WINDOW - 1))
_FIRST_EIGHT = np.uint64(0xFF)
_SMALL_A, _SMALL_Z, _CAPITAL_A, _CAPITAL_Z, _ZERO, _NINE = b"azAZ09"
_BLANK, _APOSTROPHE, _SLASH, _TAB, _NEWLINE, _RETURN = b" '/\t\n\r"


class Style(NamedTuple):
    like_gpt2: bool
    single_digits: bool
    cased: bool
    """As o200k: a capital after a small letter starts a word."""


@step
def find_ascii_words(text: Bytes, start: int, style: Style, starts: Numbers, ends: Numbers, found: int) -> int:
    """Add to the ``found`` words those that are certain, from one that begins at ``start``. There may be none."""
    foreign = bytes_between(text, start, 0x80, BREAK - 1)
    if foreign & _FIRST_EIGHT:
        return found
    small, capital = bytes_between(text, start, _SMALL_A, _SMALL_Z), bytes_between(text, start, _CAPITAL_A, _CAPITAL_Z)
    letter, digit, blank = small | capital, bytes_between(text, start, _ZERO, _NINE), _equal(text, start, _BLANK)
    space, marker = blank | bytes_between(text, start, _TAB, _RETURN), bytes_between(text, start, BREAK, END_BYTE)
    printed = ~(space | marker)
    sign = printed & ~(letter | digit)
    unusual = foreign | _LAST | _equal(text, start, _APOSTROPHE) & _before(letter | foreign)
    if style.like_gpt2:
        opens = (_firsts(letter) | _firsts(digit) | _firsts(sign)) & ~_after(blank)
        opens |= _firsts(space) | space & _before(printed)
    else:
        line_end = _equal(text, start, _NEWLINE) | _equal(text, start, _RETURN)
        gap = space & ~line_end
        indent, own_sign = gap & _after(line_end), _firsts(sign) & ~_after(blank)
        # Adding a run's first bit clears the run, and sets the bit after it.
        ends_signs = line_end & ~(line_end + (line_end & _after(sign)))
        unusual |= line_end & (gap + indent)  # a line of nothing but spaces
        opens = own_sign | _firsts(letter) & ~_after(own_sign | gap) | _firsts(digit)
        opens |= _firsts(space & ~ends_signs) | indent | gap & _before(printed)
        if style.single_digits:
            opens |= digit
        else:
            unusual |= digit & _after(digit & _after(digit & _after(digit)))
        if style.cased:
            opens |= capital & _after(small)
            unusual |= _equal(text, start, _SLASH) & _after(line_end)
    # Where spaces are cut depends on what follows them, so a cut is certain only up to the last other character.
    certain = ~space & (_lowest(unusual) - _ONE)
    closes = (opens | marker) & _after(~marker)
    while closes and _lowest(closes) <= certain:
        starts[np.uint64(found)] = start + trailing_zeros(opens)
        ends[np.uint64(found)] = start + trailing_zeros(closes)
        opens, closes, found = opens & (opens - _ONE), closes & (closes - _ONE), found + 1
    return found


@step
def _equal(text: Bytes, start: int, byte: int) -> Any:
    return bytes_between(text, start, byte, byte)


@step
def _after(places: Any) -> Any:
    return places << _ONE


@step
def _before(places: Any) -> Any:
    return places >> _ONE


@step
def _firsts(places: Any) -> Any:
    """Of each run."""
    return places & ~_after(places)


@step
def _lowest(places: Any) -> Any:
    return places & ~(places - _ONE)
