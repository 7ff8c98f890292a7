"""The settings that lie beside a tokenizer's main file, read as ``AutoTokenizer`` reads them."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tokenizers import AddedToken

from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.hub.tokenizer_files import GENERATION_FILE, TEMPLATE_FILE, TEMPLATES_FOLDER
from tokenizer_lib.tokenizer.transformers_config import (
    TOKEN_FLAGS,
    chat_templates,
    extra_tokens,
    is_setting,
    named_tokens,
    token_text,
)

_ROLES_IN_ORDER = ("bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token")
_OLDER_ADDED_TOKENS = "added_tokens_file"


def read_config(folder: Path) -> dict[str, Any]:
    """All the files' settings in one ``tokenizer_config.json``."""
    model = read_json(folder / "config.json")
    config = {name: model[name] for name in ("model_type", "tokenizer_class") if model.get(name)}
    config |= {name: value for name, value in read_json(folder / "tokenizer_config.json").items() if is_setting(name)}
    if "added_tokens_decoder" not in config:  # which took the place of these two files
        config |= read_json(folder / "special_tokens_map.json")
        config[_OLDER_ADDED_TOKENS] = read_json(folder / "added_tokens.json")
    files = {"default": folder / TEMPLATE_FILE}
    files |= {file.stem: file for file in sorted(folder.glob(f"{TEMPLATES_FOLDER}/*.jinja"))}
    templates = {name: file.read_text(encoding="utf-8") for name, file in files.items() if file.is_file()}
    templates = templates or chat_templates(config)  # files win over the config
    if list(templates) == ["default"]:
        config["chat_template"] = templates["default"]
    elif templates:
        config["chat_template"] = [{"name": name, "template": text} for name, text in templates.items()]
    return config


def read_stop_ids(folder: Path) -> list[int]:
    listed = read_json(folder / GENERATION_FILE).get("eos_token_id")
    return [one for one in (listed if isinstance(listed, list) else [listed]) if isinstance(one, int)]


def declared_tokens(config: Mapping[str, Any], already_added: set[str]) -> list[AddedToken]:
    """The tokens that ``AutoTokenizer`` adds to the main file's, in its order. Each new one takes the next id."""
    named = [config.get(name) for name in _ROLES_IN_ORDER]
    special = [token for token in (*named, *named_tokens(config).values(), *extra_tokens(config)) if token]
    special_texts = set(map(token_text, special))
    by_id = {int(token_id): token for token_id, token in config.get("added_tokens_decoder", {}).items()}
    for text, token_id in config.get(_OLDER_ADDED_TOKENS, {}).items():
        if text not in already_added:
            by_id[token_id] = {"content": text, "special": text in special_texts}
    tokens = {token["content"]: token for _, token in sorted(by_id.items())}
    for token in special:
        if (text := token_text(token)) not in already_added:
            flags = token if isinstance(token, dict) else {}
            tokens.setdefault(text, flags | {"special": True})
    return [
        AddedToken(text, **{flag: token[flag] for flag in TOKEN_FLAGS if flag in token})
        for text, token in tokens.items()
    ]


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except (ValueError, TypeError) as error:
        raise TokenizerError(f"Its {path.name} is not a JSON object ({error}). Save or download it again.") from error
