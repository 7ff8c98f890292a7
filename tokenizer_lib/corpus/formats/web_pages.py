"""HTML as the blocks of text that a browser shows: paragraphs, headings, list items, cells."""

import email
import email.policy
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import TYPE_CHECKING

from tokenizer_lib.corpus.blocks import BAD
from tokenizer_lib.corpus.formats.cells import FileContext, Row
from tokenizer_lib.corpus.reading import Reading, UnreadableError
from tokenizer_lib.corpus.size_limits import LONGEST_RECORD, TooLargeError, held_whole
from tokenizer_lib.corpus.streams.decoding import decoded

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

# What the HTML standard does not lay out inline. An unknown element is inline.
_CONTAINERS = """address article aside blockquote center details dialog dir div dl fieldset figure footer form header
    hgroup main menu nav ol search section table ul""".split()  # noqa: SIM905
_PREFORMATTED = ("listing", "plaintext", "pre", "textarea", "xmp")
_TEXT_HOLDERS = "body button caption dd dt figcaption h1 h2 h3 h4 h5 h6 hr legend li option p summary td text th tr"
_BLOCKS = frozenset([*_CONTAINERS, *_PREFORMATTED, *_TEXT_HOLDERS.split()])
_LEFT_OUT = {
    **dict.fromkeys(("script", "style"), "script or style"),
    **dict.fromkeys(("template", "noscript", "noembed", "noframes", "datalist", "desc"), "hidden passage"),
    **dict.fromkeys(("img", "iframe", "frame", "audio", "video", "embed", "canvas"), "picture or object"),
    "title": "title outside the text",
    "rt": "pronunciation guide",
}
_REPEATED = ("rp", "annotation", "annotation-xml")
"""Brackets for old browsers, and a formula in another notation."""
_HIDING_STYLE = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_SPACES = re.compile(r"[ \t\n\r\f]+")
_CONTAINER_TAG = re.compile(rf"<(/?)(?:{'|'.join(_CONTAINERS)})[\s>]".encode(), re.IGNORECASE)
_SELF_CLOSED = re.compile(rb"<(?!br\b)([A-Za-z][\w:-]*+)([^<>]*)/>")
_DEEPEST_HTML = 5000
_BAD_BYTES = "\ufdd0"
"""A noncharacter, which carries the decoder's mark through the parser."""


def is_html_start(head: bytes) -> bool:
    prologue = rb"\s*+(?:<\?xml[^>]*>\s*+|<!--.{0,500}?-->\s*+){0,5}"
    return re.match(prologue + rb"<(?:!doctype\s+html|html[\s>])", head, re.IGNORECASE | re.DOTALL) is not None


def html_rows(chunks: Iterable[bytes], context: FileContext) -> Iterator[Row]:
    page = held_whole(chunks, LONGEST_RECORD, "a web page")
    is_xhtml = context.name.lower().endswith(".xhtml")
    return ((number, (text,)) for number, text in enumerate(text_blocks_of(page, context.reading, xhtml=is_xhtml), 1))


def web_archive_rows(chunks: Iterable[bytes], context: FileContext) -> Iterator[Row]:
    """A page that was saved as a single file (MHTML), which is a MIME message."""
    message = email.message_from_bytes(held_whole(chunks, LONGEST_RECORD, "a web page"), policy=email.policy.default)
    parts = [part for part in message.walk() if not part.is_multipart()]
    pages = [part for part in parts if part.get_content_type() == "text/html"]
    if not pages:
        raise UnreadableError(f"{context.name} is a web archive without a page", "Save the page again, as HTML")
    context.reading.skip("file of a saved page", len(parts) - len(pages))
    for page in pages:
        content = page.get_payload(decode=True)
        assert isinstance(content, bytes)
        yield from html_rows(decoded([content], context.name, context.options.encoding, context.reading), context)


def text_blocks_of(page: bytes, reading: Reading, *, xhtml: bool = False) -> Iterator[str]:
    """``page`` is UTF-8. Outside ``pre``, spacing is collapsed and only ``br`` ends a line."""
    from selectolax.lexbor import LexborHTMLParser

    # The parser's time grows with the square of the depth, so that is estimated first.
    depths = accumulate((-1 if tag[1] else 1 for tag in _CONTAINER_TAG.finditer(page)), lambda a, b: max(a + b, 0))
    if any(depth > _DEEPEST_HTML for depth in depths):
        raise TooLargeError(f"HTML nested over the limit of {_DEEPEST_HTML:,} levels", "Save the page as plain text")
    if xhtml or page.lstrip().startswith(b"<?xml"):
        page = _SELF_CLOSED.sub(rb"<\1\2></\1>", page)  # or an empty <title/> would swallow the page
    root = LexborHTMLParser(page.replace(BAD, _BAD_BYTES.encode()), scripting=True).root
    pieces: list[str] = []
    preformatted = 0
    for node, entering in _shown(root, reading):
        tag = node.tag
        if tag == "-text":
            text = node.text_content or ""
            pieces.append(text if preformatted else _SPACES.sub(" ", text))
        elif tag == "br" and entering:
            pieces.append("\n")
        elif tag in _BLOCKS:
            text = "".join(pieces).strip("\n") if preformatted else _tidied("".join(pieces))
            if _BAD_BYTES in text:
                reading.skip("paragraph with bad bytes")
            elif text.strip():
                yield text
            pieces.clear()
            preformatted += (tag in _PREFORMATTED) * (1 if entering else -1)


def _tidied(text: str) -> str:
    return re.sub(" ?\n ?", "\n", re.sub("  +", " ", text)).strip(" \n")


def _shown(root: "LexborNode | None", reading: Reading) -> Iterator[tuple["LexborNode", bool]]:
    """Each text once, and each element on entering and on leaving it. Pages nest too deeply for recursion."""
    node, parents = root, list["LexborNode"]()
    while node is not None or parents:
        if node is None:
            node = parents.pop()
            yield node, False
        elif node.is_text_node:
            yield node, True
        elif node.is_element_node and not _is_left_out(node, reading):
            yield node, True
            parents.append(node)
            node = node.first_child
            continue
        node = node.next


def _is_left_out(node: "LexborNode", reading: Reading) -> bool:
    tag, attributes = node.tag or "", node.attributes
    hidden = attributes.get("hidden", "until-found") != "until-found" or _HIDING_STYLE.search(
        attributes.get("style") or ""
    )
    # Some pages hide their whole body until a script has run.
    reason = _LEFT_OUT.get(tag) or ("hidden passage" if hidden and tag not in ("html", "body") else None)
    if reason and (node.first_child is not None or tag != "title"):
        reading.skip(reason)
    return bool(reason) or tag in _REPEATED
