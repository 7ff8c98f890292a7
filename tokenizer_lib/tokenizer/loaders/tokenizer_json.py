"""``tokenizer.json``."""

import json
from typing import Any

from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.tokenizer.loaders.completion import complete
from tokenizer_lib.tokenizer.loaders.format_two import declared_roles, from_format_two
from tokenizer_lib.tokenizer.provenance import Provenance
from tokenizer_lib.tokenizer.stretch_layout import restore_stages
from tokenizer_lib.tokenizer.tokenizer import Tokenizer


def open_tokenizer_json(
    content: bytes, config: dict[str, Any], provenance: Provenance, model: bytes | None = None
) -> Tokenizer:
    library, roles = _parse(content)
    restore_stages(library)
    return complete(library, roles | config, provenance, model)


def _parse(content: bytes) -> tuple[LibraryTokenizer, dict[str, str]]:
    """With the roles that the file names."""
    if content.startswith(b"version https://git-lfs"):
        raise TokenizerError("It is a Git LFS pointer, not the file itself. Run `git lfs pull` in its repo.")
    text = content.decode(json.detect_encoding(content))
    try:
        return LibraryTokenizer.from_str(text), {}
    except Exception:  # the library raises nothing narrower
        saved = json.loads(text, object_hook=_updated)
    if not isinstance(saved, dict) or "model" not in saved:
        raise TokenizerError("It is JSON, but not a tokenizer: it has no model. Give a tokenizer.json or its folder.")
    if (version := saved.get("version", "1.0")) == "2.0":
        return from_format_two(saved), declared_roles(saved)
    if version != "1.0":
        raise TokenizerError(f'Its format is {version!r:.20}, and "1.0" and "2.0" open. Upgrade Tokenizer Workbench.')
    return LibraryTokenizer.from_str(json.dumps(saved)), {}


def _updated(part: dict[str, Any]) -> dict[str, Any]:
    """Up to version 0.15 a Metaspace step could switch off its prefix in a way that is now refused."""
    if part.get("type") == "Metaspace" and part.get("add_prefix_space") is False:
        return part | {"prepend_scheme": "never"}
    return part
