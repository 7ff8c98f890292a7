"""An EPUB book as the blocks of text in its chapters, in reading order."""

import posixpath
from collections.abc import Iterator
from typing import IO
from urllib.parse import unquote

from tokenizer_lib.corpus.formats.cells import FileContext, Row
from tokenizer_lib.corpus.formats.web_pages import text_blocks_of
from tokenizer_lib.corpus.formats.zipped_document import ZippedDocument, zipped_document
from tokenizer_lib.corpus.reading import NotTextError
from tokenizer_lib.corpus.size_limits import LONGEST_RECORD, held_whole
from tokenizer_lib.corpus.streams.decoding import decoded

_ENCRYPTION = "META-INF/encryption.xml"


def epub_rows(file: IO[bytes], context: FileContext) -> Iterator[Row]:
    reading = context.reading
    with zipped_document(file, context.name, "an EPUB book") as book:
        chapters, parts = _chapters(book, context), set(book.namelist())
        # Many books that anyone may read encrypt their fonts.
        encrypted = book.elements(_ENCRYPTION, ["CipherReference"]) if _ENCRYPTION in parts else ()
        is_locked = any(unquote(part.get("URI", "")) in chapters for part in encrypted)
        for number, chapter in enumerate(() if is_locked else chapters, 1):
            if chapter not in parts:
                reading.bad("missing chapter", f"{context.name} lacks its chapter {chapter[:100]}", "Download it again")
                continue
            chunks = decoded(book.chunks(chapter), f"{context.name}/{chapter}", None, reading)
            for text in text_blocks_of(held_whole(chunks, LONGEST_RECORD, "a chapter"), reading, xhtml=True):
                yield number, (text,)
    if is_locked:
        raise NotTextError(f"{context.name} is an EPUB book that is locked with DRM", "Give a copy without DRM")


def _chapters(book: ZippedDocument, context: FileContext) -> dict[str, None]:
    """The parts that the spine names, each once. Other pages, such as a table of contents, are counted."""
    package = list(book.elements("META-INF/container.xml", ["rootfile"]))[0].attrib["full-path"]  # noqa: RUF015
    pages, spine = {}, []
    for element in book.elements(package, ["item", "itemref"]):
        if element.tag == "itemref":
            spine.append(element.get("idref"))
        elif element.get("media-type", "").endswith(("html", "html+xml", "svg+xml")):
            path = posixpath.join(posixpath.dirname(package), unquote(element.attrib["href"]))
            pages[element.get("id")] = posixpath.normpath(path)
    chapters = dict.fromkeys(pages[name] for name in spine if name in pages)
    context.reading.skip("picture or object", sum(name not in pages for name in spine))
    others = (page for page in pages.values() if page not in chapters and not page.endswith(".svg"))
    context.reading.skip("page outside the reading order", sum(1 for _ in others))
    return chapters
