"""The script that a letter belongs to, such as Latin or Han."""

import functools
import unicodedata

_SCRIPT_NAMES = {"CJK": "Han", "IDEOGRAPHIC": "Han", "KATAKANA-HIRAGANA": "Katakana", "MODIFIER": "", "CARON": ""}


@functools.cache
def script_of(character: str) -> str:
    """Empty for digits, punctuation, symbols and the accents that scripts share.

    A letter's Unicode name starts with its script, once styles such as full width are folded away.
    """
    if unicodedata.category(character) not in ("Lu", "Ll", "Lt", "Lm", "Lo", "Mn", "Mc"):
        return ""
    first = unicodedata.name(unicodedata.normalize("NFKC", character)[0], "").partition(" ")[0]
    return "" if first in ("COMBINING", "VARIATION", "SPACE") else _SCRIPT_NAMES.get(first, first.title())
