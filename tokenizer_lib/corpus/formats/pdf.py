"""A PDF as the text of its pages."""

import re
from collections.abc import Iterator
from contextlib import closing
from typing import IO

from tokenizer_lib.corpus.formats.cells import FileContext, Row
from tokenizer_lib.corpus.formats.pdf_lines import page_text
from tokenizer_lib.corpus.reading import NotTextError, UnreadableError
from tokenizer_lib.corpus.size_limits import LONGEST_TEXT, check_size
from tokenizer_lib.locks import ForkSafeLock

_PDFIUM = ForkSafeLock()
"""The library must not run in two threads at once, even on different files."""
_BROKEN_WORD = re.compile(r"(?<!\w)(\w*+)\x02\s*(\w*)")
"""PDFium gives this code for a hyphen at the end of a line."""
_NO_CHARACTER = re.compile("[\x00\x01\x03-\x08\x0b-\x1f\ufffd-\uffff]")


def pdf_pages(file: IO[bytes], context: FileContext) -> Iterator[Row]:
    with _PDFIUM:
        pages = _page_texts(file, context)
    pages = [_tidied(page, context) for page in _with_words_joined(pages)]
    if not any(pages):
        raise NotTextError(
            f"{context.name} is a PDF without text, such as a scan", "Run text recognition (OCR) on it first"
        )
    context.reading.skip("page without text", pages.count(""))
    return ((number, (page,)) for number, page in enumerate(pages, 1) if page)


def _page_texts(file: IO[bytes], context: FileContext) -> list[str]:
    import pypdfium2

    pages, size = [], 0
    try:
        with closing(pypdfium2.PdfDocument(file)) as document:
            for page in document:
                with closing(page):
                    pages.append(page_text(page.get_textpage()))
                context.budget.spend(len(pages[-1].encode()))
                check_size(size := size + len(pages[-1]), LONGEST_TEXT, "text")
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise NotTextError(f"{context.name} is a PDF that is locked", "Save a copy without the password") from error
        raise UnreadableError(
            f"{context.name} is a PDF that is cut off or damaged", "Download or save it again"
        ) from error
    return pages


def _with_words_joined(pages: list[str]) -> list[str]:
    """A hyphen at a line's end may be the typesetter's (ty-pical) or the writer's (well-known).

    The word decides where it stands unbroken elsewhere in the file. The other words go as most of those did.
    """
    whole = {word.lower() for page in pages for word in re.findall(r"\w+", page)}
    compounds = {pair for page in pages for pair in re.findall(r"\b(?=(\w+)-(\w+))", page.lower())}

    def is_one_word(start: str, end: str) -> bool | None:
        if not end[:1].islower() or (start.lower(), end.lower()) in compounds:
            return False
        return True if (start + end).lower() in whole else None

    verdicts = [is_one_word(*halves) for page in pages for halves in _BROKEN_WORD.findall(page)]
    usual = verdicts.count(True) > verdicts.count(False)

    def joined(broken: re.Match[str]) -> str:
        verdict = is_one_word(broken[1], broken[2])
        return ("" if (usual if verdict is None else verdict) else "-").join(broken.groups())

    return [_BROKEN_WORD.sub(joined, page).replace("\x02", "-") for page in pages]


def _tidied(page: str, context: FileContext) -> str:
    text, unknown = _NO_CHARACTER.subn("", "\n".join(line.rstrip(" \r") for line in page.split("\n")))
    context.reading.skip("unknown symbol", unknown)
    return text.strip()
