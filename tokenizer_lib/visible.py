"""Stand-ins for characters that cannot be seen, or that a terminal or a browser would obey."""

import re

from tokenizer_lib.wording import WHITESPACE_MARKS

# C0 and C1 controls, lone surrogates, line separators, and the marks that reorder the text after them.
_OBEYED = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def terminal_safe(text: str) -> str:
    """Keeps tabs and line ends. An escape character becomes ␛, so it starts no sequence."""
    return _OBEYED.sub(_stand_in, text)


def with_visible_whitespace(text: str) -> str:
    """``" a\\n"`` is "·a↵"."""
    return terminal_safe(text).translate(WHITESPACE_MARKS)


def _stand_in(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(0x2400 + code) if code < 0x20 else f"‹U+{code:04X}›"
