"""The parts of a document that is a zip archive, as Word files and e-books are. ``Unpacker`` has checked its size."""

import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import IO
from xml.etree.ElementTree import Element

from tokenizer_lib.corpus.formats.xml_elements import xml_elements
from tokenizer_lib.corpus.reading import UnreadableError
from tokenizer_lib.corpus.streams.unpacking import DAMAGE

_READ_BYTES = 1 << 16


class ZippedDocument(zipfile.ZipFile):
    def chunks(self, part: str) -> Iterator[bytes]:
        with self.open(part) as content:
            yield from iter(lambda: content.read(_READ_BYTES), b"")

    def elements(self, part: str, tags: Collection[str]) -> Iterator[Element]:
        return (element for _, element in xml_elements(self.chunks(part), tags, part))


@contextmanager
def zipped_document(file: IO[bytes], name: str, kind: str) -> Iterator[ZippedDocument]:
    """``kind`` is for the message, such as "a Word file"."""
    try:
        with ZippedDocument(file) as document:
            yield document
    # A missing part is a KeyError, an unknown encoding a LookupError, and a locked part a RuntimeError.
    except (*DAMAGE, LookupError, RuntimeError, UnreadableError) as error:
        raise UnreadableError(f"{name} is {kind} that is damaged", "Open it and save it again") from error
