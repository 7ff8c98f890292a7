"""Word files as paragraphs, as they read once tracked changes are accepted. The strict form differs only in prefixes.

``mammoth`` and ``docx2python`` hold the whole file as a tree, and each misreads formulas, ruby and hidden text.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import Element

from tokenizer_lib.corpus.formats.cells import FileContext, Row
from tokenizer_lib.corpus.formats.zipped_document import ZippedDocument, zipped_document
from tokenizer_lib.corpus.size_limits import LONGEST_RECORD, TooLargeError, check_size

_MOST_PARAGRAPHS = 1_000_000
_BLOCKS = ("p", "AlternateContent", "altChunk")
_PARTS_READ = ("document", "footnotes", "endnotes")
_PARTS_LEFT_OUT = {"header|footer": "paragraph in a header or footer", "comments": "paragraph in a comment"}
_LEFT_OUT = {"del": "tracked deletion", "rt": "pronunciation guide", "altChunk": "embedded file"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# The children of a run that show nothing to read. Any other that gives no text is counted.
_MARKERS = re.compile(r"t|.*Pr|.*Ref|.*Reference|.*[sS]eparator|.*[iI]nstrText|fldChar|softHyphen|lastRendered.*")
_SYMBOL_FONTS = ("Symbol", "Webdings", "Wingdings", "Wingdings 2", "Wingdings 3")
_SYMBOL_CODES = range(0xF000, 0xF100)


def word_paragraphs(file: IO[bytes], context: FileContext) -> Iterator[Row]:
    """Those of the body, with its tables and text boxes, and then those of the footnotes and endnotes."""
    with zipped_document(file, context.name, "a Word file") as document:
        hidden_styles = _hidden_styles(document)
        for part in (part for kind in _PARTS_READ for part in _parts(document, kind)):
            for number, text in enumerate(_Paragraphs(hidden_styles, context.reading.skipped).of(document, part), 1):
                yield number, (text,)
        for kind, reason in _PARTS_LEFT_OUT.items():
            for part in _parts(document, kind):
                context.reading.skip(reason, sum(1 for _ in _Paragraphs(hidden_styles, Counter()).of(document, part)))


def _parts(document: ZippedDocument, kind: str) -> list[str]:
    return [part for part in dict.fromkeys(document.namelist()) if re.fullmatch(rf"word/({kind})\d*\.xml", part)]


def _hidden_styles(document: ZippedDocument) -> set[str]:
    hidden: set[str] = set()
    heirs: dict[str, list[str]] = {}
    for style in (style for part in _parts(document, "styles") for style in document.elements(part, ["style"])):
        if (hides := _switch(style, "rPr/vanish")) is None:
            heirs.setdefault(_value(style, "basedOn"), []).append(style.get("styleId", ""))
        elif hides:
            hidden.add(style.get("styleId", ""))
    waiting = list(hidden)
    for name in waiting:
        waiting += heirs.pop(name, [])
    return set(waiting) - {""}


class _Paragraphs:
    """Reads one part. An element that it does not know gives the text of its children."""

    def __init__(self, hidden_styles: set[str], skipped: Counter[str]) -> None:
        self._hidden_styles, self._skipped = hidden_styles, skipped
        self._found: list[str] = []
        self._unfinished = ""
        """The text before a paragraph mark that was deleted."""

    def of(self, document: ZippedDocument, part: str) -> Iterator[str]:
        for number, block in enumerate(document.elements(part, _BLOCKS), 1):
            if number > _MOST_PARAGRAPHS:
                raise TooLargeError(f"more paragraphs than the limit of {_MOST_PARAGRAPHS:,}", "Cut it into several")
            if len(block) or block.tag != "p" or self._unfinished:
                self._text(block, style="")
                yield from (text.strip("\n") for text in self._found if text)
                self._found.clear()
        if self._unfinished.strip():
            yield self._unfinished

    def _text(self, element: Element, style: str) -> str:
        """``style`` is that of the paragraph. A paragraph's own text goes to ``_found``."""
        tag = element.tag
        if tag == "t":
            return element.text or ""
        if tag.endswith("Pr") or tag == "moveFrom":  # properties, and text that now stands elsewhere
            return ""
        if tag in _LEFT_OUT:
            self._skipped[_LEFT_OUT[tag]] += 1
            return ""
        if tag == "p":
            self._add_paragraph(element)
            return ""
        if tag == "r":
            return self._run(element, style)
        if tag in ("sym", "symEx"):
            return _symbol(element.get("font", ""), int(element.get("char", "F000"), 16))
        if tag == "AlternateContent":
            return self._first_choice(element, style)
        return _CHARACTERS.get(tag) or _joined(element, [self._text(child, style) for child in element])

    def _add_paragraph(self, paragraph: Element) -> None:
        place, before, self._unfinished = len(self._found), self._unfinished, ""
        self._found.append("")  # its text boxes come after it
        style = _value(paragraph, "pPr/pStyle") if self._hidden_styles else ""
        text = before + "".join([self._text(child, style) for child in paragraph])
        if any(mark.tag in ("del", "moveFrom") for mark in paragraph.iterfind("pPr/rPr/*")):
            check_size(len(text), LONGEST_RECORD, "a paragraph")
            self._unfinished = text
        elif text.strip():
            self._found[place] = text

    def _run(self, run: Element, style: str) -> str:
        properties = run.find("rPr")
        hidden = None if properties is None else _switch(properties, "vanish")
        if hidden is None and self._hidden_styles:
            hidden = not self._hidden_styles.isdisjoint([style, _value(run, "rPr/rStyle")])
        if hidden:
            self._skipped.update("hidden passage" for _ in run.iter("t"))
            return ""
        font = "" if properties is None else _value(properties, "rFonts", "ascii")
        pieces = []
        for child in run:
            paragraphs = len(self._found)
            text = self._text(child, style)
            if child.tag == "t" and font in _SYMBOL_FONTS:
                text = "".join(_symbol(font, ord(character)) or character for character in text)
            elif child.get("fldCharType") == "begin":
                self._skipped["field code"] += 1
            elif not text and paragraphs == len(self._found) and not _MARKERS.fullmatch(child.tag):
                self._skipped["unknown symbol" if child.tag == "sym" else "picture or object"] += 1
            pieces.append(text)
        return "".join(pieces)

    def _first_choice(self, choices: Element, style: str) -> str:
        """A text box or an emoji is saved twice, the second time for older programs."""
        paragraphs = len(self._found)
        for choice in choices:
            if (text := self._text(choice, style)) or len(self._found) > paragraphs:
                return text
        return ""


def _joined(element: Element, children: list[str]) -> str:
    """A formula does not hold its brackets, its fraction bars or its large signs as text."""
    parts = filter(None, children)
    if element.tag == "f":
        return "/".join(parts)
    if element.tag == "d":
        inside = _value(element, "dPr/sepChr", default="|").join(parts)
        return _value(element, "dPr/begChr", default="(") + inside + _value(element, "dPr/endChr", default=")")
    if element.tag == "nary":
        return _value(element, "naryPr/chr", default="∫") + "".join(parts)
    return ("√" if element.tag == "rad" else "") + "".join(parts)


def _symbol(font: str, code: int) -> str:
    """A symbol font has its own codes: its "m" shows as µ. The text is empty where no character is known."""
    from mammoth.docx.dingbats import dingbats

    own_code = code & 0xFF if code in _SYMBOL_CODES else code
    if (font, own_code) == ("Symbol", ord("m")):
        return "\N{MICRO SIGN}"  # as a keyboard types it; the table has the Greek letter
    if (font, own_code) in dingbats:
        return chr(dingbats[font, own_code])
    return "" if code in _SYMBOL_CODES else chr(code)


def _value(element: Element, path: str, attribute: str = "val", *, default: str = "") -> str:
    found = element.find(path)
    return default if found is None else found.get(attribute, default)


def _switch(element: Element, path: str) -> bool | None:
    """None if the property is not set. One without a value is on."""
    found = element.find(path)
    return None if found is None else found.get("val") not in ("0", "false", "off")
