"""Name the ways in which a decoded text differs from the original."""

import re
import sys
import unicodedata
from collections.abc import Callable, Container, Iterable, Iterator

import numpy as np

from tokenizer_lib.analysis.scores.characters import Flags, Texts
from tokenizer_lib.tokenizer import Tokenizer

CHARACTERS = "missing characters"
"""The change that nothing milder explains: characters were dropped or replaced."""

# Enough to meet any change to ASCII text that is not rare.
_EXAMINED, _IN_EVERY_CHARACTERS = 200, 8_000_000
# A long document is examined in passages, cut at a lone space or else between two letters.
_PASSAGE = re.compile(r"(.{200,400}?\S) (?=\S)|(.{400,}?\w)(?=\w)|(.+)", re.DOTALL)


class _Translation(dict[int, str]):
    """A table for ``str.translate`` that fills itself."""

    def __init__(self, replace: Callable[[str], str]) -> None:
        self._replace = replace

    def __missing__(self, code: int) -> str:
        return self.setdefault(code, self._replace(chr(code)))


def _without_accent(character: str) -> str:
    """One without an accent is not decomposed, or a difference of Unicode form would be wiped out too."""
    parts = unicodedata.normalize("NFD", character)
    letters = "".join(part for part in parts if unicodedata.category(part)[0] != "M")
    return character if letters == parts else letters


def _unless_invisible(character: str) -> str:
    return "" if unicodedata.category(character) in ("Cc", "Cf") and not character.isspace() else character


def without_case(text: str) -> str:
    """Python lowercases a word's last Σ to ς, and tokenizers to σ."""
    return text.lower().replace("ς", "σ")


_WITHOUT_ACCENTS, _WITHOUT_INVISIBLE = _Translation(_without_accent), _Translation(_unless_invisible)

# Each wipes out one kind of difference. They run in this order, since NFKC can bring out spaces and capitals.
_FOLDS: dict[str, Callable[[str], str]] = {
    "invisible characters": lambda text: text if text.isprintable() else text.translate(_WITHOUT_INVISIBLE),
    "Unicode form": lambda text: unicodedata.normalize("NFKC", text),
    "case": without_case,
    "accents": lambda text: text if text.isascii() else text.translate(_WITHOUT_ACCENTS),
    "spacing": lambda text: "".join(text.split()),
}
CHANGES = ("case", "spacing", "accents", "Unicode form", "invisible characters", CHARACTERS)
# Of two kinds that explain one difference, the one that is tried later is named.
_WIDEST_FIRST = ("accents", "case", "invisible characters", "spacing", "Unicode form")


def in_order(kinds: Container[str]) -> tuple[str, ...]:
    return tuple(kind for kind in CHANGES if kind in kinds)


def describe_change(original: str, decoded: str) -> tuple[str, ...]:
    """``describe_change("Café  au", "cafe au")`` is ``("case", "spacing", "accents")``: a part of ``CHANGES``.

    Where characters are gone or replaced, the answer is ``CHARACTERS`` alone. ``changes_in`` sees past that.
    """
    if original == decoded:
        return ()
    needed = set(_FOLDS)
    if not _alike(original, decoded, needed):
        return (CHARACTERS,)
    for kind in _WIDEST_FIRST:
        if _alike(original, decoded, needed - {kind}):
            needed.remove(kind)
    return in_order(needed)


def changes_in(tokenizer: Tokenizer, text: str) -> tuple[str, ...]:
    """How ``text`` differs after a round trip. Unknown characters hide no other change: they are taken out first."""
    kinds = describe_change(text, round_trip(tokenizer, text))
    if CHARACTERS not in kinds:
        return kinds
    segments = tokenizer.split(text, special_as_text=True)
    kept = "".join("a" if segment.lost_characters else segment.text for segment in segments)
    found = {CHARACTERS, *describe_change(kept, round_trip(tokenizer, kept))}
    return in_order(found)


def round_trip(tokenizer: Tokenizer, text: str) -> str:
    return tokenizer.decode(tokenizer.encode(text, add_special_tokens=False, special_as_text=True))


def lost_characters(tokenizer: Tokenizer, text: str) -> int:
    return sum(segment.lost_characters for segment in tokenizer.split(text, special_as_text=True))


CHANGE_EXAMPLES, EXAMPLE_CHARACTERS = 20, 2000
"""How many changed texts a writer of training files keeps, and how much of each, to name the kinds of change from."""


def changes_among(tokenizer: Tokenizer, texts: Iterable[str]) -> tuple[str, ...]:
    found = {kind for text in texts for kind in changes_in(tokenizer, text)}
    return in_order(found)


class ChangeFinder:
    """Gathers the kinds of change in a corpus without examining every document that changed.

    It examines the first passages in every few million characters, any later one with a character that it has not
    met, and all of them until it has found something.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._found: set[str] = set()
        self._met = np.zeros(sys.maxunicode + 1, bool)
        self._characters = self._passages = 0

    @property
    def kinds(self) -> tuple[str, ...]:
        return in_order(self._found)

    def examine(self, documents: Texts, changed: Flags) -> None:
        if self._characters >= _IN_EVERY_CHARACTERS:
            self._characters = self._passages = 0
        self._characters += len(documents.codes)
        if not changed.any():
            return
        novel = np.zeros_like(changed)
        novel[documents.text_at(np.flatnonzero(~self._met.take(documents.codes)))] = True
        for number in np.flatnonzero(changed if self._wants_any() else changed & novel).tolist():
            for text in _passages(documents[number]) if novel[number] or self._wants_any() else ():
                codes = np.frombuffer(text.encode("utf-32-le"), "<u4")
                if self._wants_any() or not self._met.take(codes).all():
                    self._met[codes] = True
                    self._found.update(self._changes_in(text))
                self._passages += 1

    def _wants_any(self) -> bool:
        return self._passages < _EXAMINED or not self._found

    def _changes_in(self, text: str) -> tuple[str, ...]:
        decoded = round_trip(self._tokenizer, text)
        if _alike(text, decoded, self._found):
            return ()
        return changes_in(self._tokenizer, text)


def _passages(document: str) -> Iterator[str]:
    if len(document) <= 400:
        yield document
    else:
        yield from (match[match.lastindex or 0] for match in _PASSAGE.finditer(document))


def _alike(one: str, other: str, ignored: set[str]) -> bool:
    for kind, fold in _FOLDS.items():
        if kind in ignored:
            one, other = fold(one), fold(other)
    return one == other
