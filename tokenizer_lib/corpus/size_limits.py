"""Limits on what must be held in memory at once. They hold everywhere, unlike those of a hosted page."""

import re
from collections.abc import Iterable

from tokenizer_lib.errors import LimitError
from tokenizer_lib.settings import MB
from tokenizer_lib.wording import byte_size

LONGEST_TEXT = 256 * MB
"""A line, a paragraph, or a file that is one document. The corpus text8 is one line of 100 MB."""
LONGEST_RECORD = 100 * MB
"""A cell, a record or a web page. Parsed, these take several times their size."""
LONGEST_WORD = 10 * MB
"""Scoring takes about 60 bytes for each byte of a word. Most bacterial genomes fit."""
DEEPEST = 200
"""Levels of JSON or XML that are always read."""
NESTED_TOO_DEEPLY = f"is nested too deeply, over the limit of {DEEPEST} levels"

_WITHOUT_A_BREAK = re.compile(r"\w++|\W++")


class TooLargeError(LimitError):
    """Code that only sees bytes raises this, and ``FileReader`` adds the file's name."""

    def __init__(self, part: str, fix: str = "Cut it into smaller ones") -> None:
        super().__init__(f"The text has {part}. {fix}.")
        self.part, self.fix = part, fix


def check_size(size: int, limit: int, part: str) -> None:
    if size > limit:
        raise TooLargeError(f"{part} over the limit of {byte_size(limit)}")


def held_whole(chunks: Iterable[bytes], limit: int, part: str) -> bytes:
    pieces, size = [], 0
    for chunk in chunks:
        pieces.append(chunk)
        check_size(size := size + len(chunk), limit, part)
    return b"".join(pieces)


def has_overlong_word(block: bytes) -> bool:
    """Whether letters, or anything but letters, run on past ``LONGEST_WORD``. It is measured to the megabyte."""
    if len(block) <= LONGEST_WORD:
        return False
    unbroken = 0
    for start in range(0, len(block) - MB, MB):
        # A document's end is replaced by a letter and a space, so it counts as a break.
        text = block[start : start + MB].replace(b"\xff", b"a ").decode(errors="ignore")
        unbroken = unbroken + MB if _WITHOUT_A_BREAK.fullmatch(text) else 0
        if unbroken >= LONGEST_WORD:
            return True
    return False
