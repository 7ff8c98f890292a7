"""XML of any size, one wanted element at a time. ``iterparse`` would keep the others, and sets no limits."""

from collections.abc import Collection, Iterable, Iterator
from html.entities import html5
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from tokenizer_lib.corpus.reading import UnreadableError
from tokenizer_lib.corpus.size_limits import DEEPEST, LONGEST_RECORD, TooLargeError, check_size

_MOST_PARTS = 1_000_000


def xml_elements(
    chunks: Iterable[bytes], tags: Collection[str], name: str, encoding: str | None = None
) -> Iterator[tuple[int, Element]]:
    """The outermost elements with these tags, each with its line. Names lose their prefix: ``w:p`` is ``p``."""
    parser = expat.ParserCreate(encoding)
    finder = _Finder(parser, tags, name)
    fed = 0
    try:
        for chunk in chunks:
            parser.Parse(chunk)
            fed += len(chunk)
            held_from = finder.first_byte if finder.tree else parser.CurrentByteIndex
            check_size(fed - held_from, LONGEST_RECORD, "an XML element")
            yield from finder.take()
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        yield from finder.take()
        raise UnreadableError(
            f"{name}, line {error.lineno:,} is XML that is cut off or damaged ({expat.ErrorString(error.code)})",
            "Save or export it again",
        ) from error
    yield from finder.take()


class _Finder:
    """Builds a tree only while the parser is inside a wanted element."""

    def __init__(self, parser: expat.XMLParserType, tags: Collection[str], name: str) -> None:
        self._parser, self._tags, self._name = parser, tags, name
        self._found: list[tuple[int, Element]] = []
        self.tree: TreeBuilder | None = None
        self.first_byte = self._line = self._depth = self._tree_depth = self._parts = 0
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text
        parser.EntityDeclHandler, parser.SkippedEntityHandler = self._refuse_entity, self._undefined_entity

    def take(self) -> list[tuple[int, Element]]:
        found, self._found = self._found, []
        return found

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        tag = name.rpartition(":")[2]
        self._depth += 1
        if self._depth > DEEPEST:
            raise TooLargeError(f"XML nested over the limit of {DEEPEST} levels", "Save or export it again")
        if self.tree is None:
            if tag not in self._tags:
                return
            self.tree, self._tree_depth, self._parts = TreeBuilder(), self._depth, 0
            self.first_byte, self._line = self._parser.CurrentByteIndex, self._parser.CurrentLineNumber
        self._parts += 1
        if self._parts > _MOST_PARTS:
            raise TooLargeError(f"an XML element over the limit of {_MOST_PARTS:,} parts")
        self.tree.start(tag, attributes and {key.rpartition(":")[2]: value for key, value in attributes.items()})

    def _end(self, name: str) -> None:
        if self.tree:
            element = self.tree.end(name.rpartition(":")[2])
            if self._depth == self._tree_depth:
                self._found.append((self._line, element))
                self.tree = None
        self._depth -= 1

    def _text(self, text: str) -> None:
        if self.tree:
            self.tree.data(text)

    def _undefined_entity(self, entity: str, is_parameter: bool) -> None:
        """Behind a DTD that is not fetched, the parser would drop ``&nbsp;`` without a word."""
        self._text(html5.get(entity + ";", f"&{entity};"))

    def _refuse_entity(self, *declaration: object) -> None:
        raise UnreadableError(
            f"{self._name} defines XML entities, which could unpack to any size", "Expand them, as xmllint --noent does"
        )
