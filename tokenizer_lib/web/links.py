"""Links that reopen the playground with the same text and tokenizers."""

from collections.abc import Mapping, Sequence
from urllib.parse import urlencode

MOST_LINK_CHARACTERS = 600
"""Percent-encoded, this many of any script stay within the 8 kB that servers allow an address."""


def link_to(page_address: str, text: str, tokenizers: Sequence[str]) -> str:
    query = urlencode({"tokenizers": ",".join(tokenizers), "text": text}, safe="/,@", errors="replace")
    return f"{page_address.partition('?')[0]}?{query}"


def read_link(query: Mapping[str, str]) -> tuple[str, list[str]] | None:
    if "text" not in query:
        return None
    return query["text"], [name for name in query.get("tokenizers", "").split(",") if name]
