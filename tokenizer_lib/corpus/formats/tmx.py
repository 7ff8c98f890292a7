"""A translation memory (TMX) as a table with a column for each language."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from xml.etree.ElementTree import Element

from tokenizer_lib.corpus.formats.cells import FileContext, Row
from tokenizer_lib.corpus.formats.columns import column_choice
from tokenizer_lib.corpus.formats.xml_elements import xml_elements
from tokenizer_lib.corpus.reading import Reading

_HEAD_UNITS = 1000
_CODES = ("bpt", "ept", "it", "ph", "ut")
"""These hold the markup of the file that was translated."""


def is_tmx_start(head: bytes) -> bool:
    return re.match(rb"\s*+(?:<[?!][^>]*>\s*+)*+<tmx[\s>]", head) is not None


def tmx_rows(chunks: Iterable[bytes], context: FileContext) -> Iterator[Row]:
    """The segments in the languages that ``column`` names, or else in all."""
    languages: dict[str, None] = {}
    units = _units(chunks, languages, context)
    head = list(islice(units, _HEAD_UNITS))
    asked = context.options.column_names[1:]
    if context.reading.aligned and not asked:
        raise column_choice(f"{context.name} has several languages", list(languages))
    context.found(", ".join(asked or languages), languages)
    for line, segments in chain(head, units):
        picked = [_in_language(name, segments) for name in asked] if asked else [one for _, one in segments]
        yield line, [_text(segment, context.reading) for segment in picked if segment is not None]
    for name in asked:
        if not any(_likeness(name, language) for language in languages):
            raise column_choice(f"{context.name} has no language {name[:100]!r}", list(languages))


def _units(
    chunks: Iterable[bytes], languages: dict[str, None], context: FileContext
) -> Iterator[tuple[int, list[tuple[str, Element]]]]:
    """Each unit's line, and its segments with their languages. ``languages`` is filled, with the source's first."""
    source = ""
    for line, element in xml_elements(chunks, ["header", "tu"], context.name, "utf-8"):
        if element.tag == "header":
            source = element.get("srclang", "")
            continue
        segments = [(tuv.get("lang", ""), segment) for tuv in element.iter("tuv") for segment in tuv.iter("seg")]
        for language, _ in sorted(segments, key=lambda segment: -_likeness(source, segment[0])):
            languages[language] = None
        yield line, segments


def _in_language(asked: str, segments: list[tuple[str, Element]]) -> Element | None:
    language, segment = max(segments, key=lambda segment: _likeness(asked, segment[0]), default=("", None))
    return segment if _likeness(asked, language) else None


def _likeness(asked: str, language: str) -> int:
    """2 for the same code, and 1 for ``en`` and ``en-GB``."""
    asked, language = (code.casefold().replace("_", "-") for code in (asked, language))
    return 2 if language == asked else int(language.startswith(asked + "-"))


def _text(element: Element, reading: Reading) -> str:
    if element.tag in _CODES:
        reading.skip("formatting code")
        return ""
    return (element.text or "") + "".join(_text(child, reading) + (child.tail or "") for child in element)
