"""``tokenizer.json``."""

import json
from typing import Any

from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.errors import TokenizerError


def parse_library(content: bytes) -> LibraryTokenizer:
    if content.startswith(b"version https://git-lfs"):
        raise TokenizerError("It is a Git LFS pointer, not the file itself. Run `git lfs pull` in its repo.")
    text = content.decode(json.detect_encoding(content))
    try:
        return LibraryTokenizer.from_str(text)
    except Exception:  # the library raises nothing narrower
        saved = json.loads(text, object_hook=_updated)
    if not isinstance(saved, dict) or "model" not in saved:
        raise TokenizerError("It is JSON, but not a tokenizer: it has no model. Give a tokenizer.json or its folder.")
    return LibraryTokenizer.from_str(json.dumps(saved))


def _updated(part: dict[str, Any]) -> dict[str, Any]:
    """Up to version 0.15 a Metaspace step could switch off its prefix in a way that is now refused."""
    if part.get("type") == "Metaspace" and part.get("add_prefix_space") is False:
        return part | {"prepend_scheme": "never"}
    return part
