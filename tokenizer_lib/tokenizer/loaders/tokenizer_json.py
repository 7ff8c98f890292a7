"""``tokenizer.json``, and the files of settings that lie beside one."""

import json
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.errors import TokenizerError


def parse_library(content: bytes) -> LibraryTokenizer:
    if content.startswith(b"version https://git-lfs"):
        raise TokenizerError("It is a Git LFS pointer, not the file itself. Run `git lfs pull` in its repo.")
    return LibraryTokenizer.from_str(content.decode(json.detect_encoding(content)))


def read_config(folder: Path) -> dict[str, Any]:
    model = read_json(folder / "config.json")
    config: dict[str, Any] = {name: model[name] for name in ("model_type", "tokenizer_class") if name in model}
    config |= read_json(folder / "special_tokens_map.json") | read_json(folder / "tokenizer_config.json")
    if (chat_template := folder / "chat_template.jinja").is_file():
        config["chat_template"] = chat_template.read_text(encoding="utf-8")
    return config


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except (ValueError, TypeError) as error:
        raise TokenizerError(f"Its {path.name} is not a JSON object ({error}). Save or download it again.") from error
