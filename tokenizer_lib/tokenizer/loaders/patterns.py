"""Patterns of fancy-regex, the engine of tiktoken and of ``tokenizers`` 1.0, for Oniguruma, that of 0.23."""

import re

# An escape, a class, or what the two engines read differently.
_PART = re.compile(r"\\[pP]\{[^}]*\}|\\.|\[(?:\\.|[^\]\\])*\]|\{\d+(?:,\d*)?\}\+|[$^]")
_ANCHORS = {"^": r"\A", "$": r"\z"}


def for_oniguruma(pattern: str) -> str:
    """It would read the possessive ``{1,3}+`` as a repeated count, and ``^`` and ``$`` as the edges of any line."""

    def respelt(found: re.Match[str]) -> str:
        part = _ANCHORS.get(found[0], found[0]).replace(r"\u{", r"\x{")
        return part.removesuffix("+") if part.startswith("{") else part

    return _PART.sub(respelt, pattern)
