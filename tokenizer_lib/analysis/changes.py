"""Name the ways in which a decoded text differs from the original."""

import unicodedata
from collections.abc import Callable, Iterable

from tokenizer_lib.tokenizer import Tokenizer

CHARACTERS = "characters"
"""The change that nothing milder explains: characters were dropped or replaced."""

# Enough to meet any change to ASCII text that is not rare.
_EXAMINED_AT_ONCE = 200


def _without_accents(text: str) -> str:
    if text.isascii():
        return text
    # Character by character, so that a difference of Unicode form alone is not wiped out with the accents.
    parts = ((character, unicodedata.normalize("NFD", character)) for character in text)
    return "".join(
        "".join(part for part in decomposed if not _is_mark(part)) if any(map(_is_mark, decomposed)) else character
        for character, decomposed in parts
    )


def _is_mark(character: str) -> bool:
    return unicodedata.category(character)[0] == "M"


def _without_invisible(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(c for c in text if c.isspace() or unicodedata.category(c) not in ("Cc", "Cf"))


# Each wipes out one kind of difference. They run in this order, since NFKC can bring out spaces and capitals.
_FOLDS: dict[str, Callable[[str], str]] = {
    "invisible characters": _without_invisible,
    "Unicode form": lambda text: unicodedata.normalize("NFKC", text),
    "case": lambda text: text.lower().replace("ς", "σ"),
    "accents": _without_accents,
    "spacing": lambda text: "".join(text.split()),
}
KINDS = ("case", "spacing", "accents", "Unicode form", "invisible characters", CHARACTERS)
# Of two kinds that explain one difference, the one that is tried later is named.
_WIDEST_FIRST = ("accents", "case", "invisible characters", "spacing", "Unicode form")


def describe_change(original: str, decoded: str) -> tuple[str, ...]:
    """``describe_change("Café  au", "cafe au")`` is ``("case", "spacing", "accents")``: a part of ``KINDS``.

    Where characters are gone or replaced, the answer is ``("characters",)`` alone. ``changes_in`` sees past that.
    """
    if original == decoded:
        return ()
    needed = set(_FOLDS)
    if not _alike(original, decoded, needed):
        return (CHARACTERS,)
    for kind in _WIDEST_FIRST:
        if _alike(original, decoded, needed - {kind}):
            needed.remove(kind)
    return tuple(kind for kind in KINDS if kind in needed)


def changes_in(tokenizer: Tokenizer, text: str) -> tuple[str, ...]:
    """How ``text`` differs after a round trip. Unknown characters hide no other change: they are taken out first."""
    kinds = describe_change(text, round_trip(tokenizer, text))
    if CHARACTERS not in kinds:
        return kinds
    segments = tokenizer.split(text, special_as_text=True)
    kept = "".join("a" if segment.lost_characters else segment.text for segment in segments)
    found = {CHARACTERS, *describe_change(kept, round_trip(tokenizer, kept))}
    return tuple(kind for kind in KINDS if kind in found)


def round_trip(tokenizer: Tokenizer, text: str) -> str:
    return tokenizer.decode(tokenizer.encode(text, add_special_tokens=False, special_as_text=True))


class ChangeFinder:
    """Gathers the kinds of change in a corpus without examining every document that changed.

    It examines the first ones of each call, and any later one that holds a character it has not met.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._found: set[str] = set()
        self._met: set[str] = set()

    @property
    def kinds(self) -> tuple[str, ...]:
        return tuple(kind for kind in KINDS if kind in self._found)

    def examine(self, changed_documents: Iterable[str]) -> None:
        for number, text in enumerate(changed_documents):
            if number < _EXAMINED_AT_ONCE or not self._met.issuperset(text):
                self._met.update(text)
                self._found.update(changes_in(self._tokenizer, text))


def _alike(one: str, other: str, ignored: set[str]) -> bool:
    for kind, fold in _FOLDS.items():
        if kind in ignored:
            one, other = fold(one), fold(other)
    return one == other
