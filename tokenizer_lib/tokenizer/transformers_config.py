"""What the entries of a ``tokenizer_config.json`` mean, in the spellings of both transformers 4 and 5."""

from collections.abc import Mapping
from typing import Any

from tokenizer_lib.recipe.roles import USUAL_NAMES

# The one name of the class that takes tokenizer.json as it is, which both versions know.
GENERIC_CLASS = "PreTrainedTokenizerFast"
ROLE_SETTINGS = frozenset(f"{role}_token" for role in USUAL_NAMES)
STOP_TOKENS = "stop_tokens"
"""Our own entry: a chat model's ``eos_token_id`` from ``generation_config.json``, as texts, unless that is just EOS."""
TOKEN_FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")

_GENERIC_CLASSES = (GENERIC_CLASS, "TokenizersBackend", "PreTrainedTokenizer", "PythonBackend", "MistralCommonBackend")
_PLACES = ("auto_map", "init_inputs", "vocab", "merges", "is_local", "local_files_only", "files_loaded", "backend")


def is_generic(class_name: object) -> bool:
    return class_name in _GENERIC_CLASSES


def is_setting(name: str) -> bool:
    """Not an entry that names code, a file or the way it was loaded. Those are neither followed nor copied."""
    return name not in _PLACES and not name.endswith(("_file", "_files", "_path"))


def token_text(token: Any) -> str:
    """A token is written as its text, or as a table of that and its flags."""
    return str(token["content"] if isinstance(token, dict) else token)


def named_tokens(config: Mapping[str, Any]) -> dict[str, Any]:
    """A model's own roles, such as ``image_token``."""
    found = {name: token for name, token in config.items() if name.endswith("_token") and isinstance(token, str | dict)}
    for table in (config.get("model_specific_special_tokens"), config.get("extra_special_tokens")):
        if isinstance(table, dict):
            found |= table
    return {name: token for name, token in found.items() if name not in ROLE_SETTINGS}


def extra_tokens(config: Mapping[str, Any]) -> list[Any]:
    """The special tokens that have no role."""
    listed = config.get("extra_special_tokens")
    return list(listed if listed and isinstance(listed, list) else config.get("additional_special_tokens") or ())


def chat_templates(config: Mapping[str, Any]) -> dict[str, str]:
    saved = config.get("chat_template") or {}
    if isinstance(saved, list):
        return {entry["name"]: entry["template"] for entry in saved}
    return {"default": saved} if isinstance(saved, str) else dict(saved)


def for_both_versions(config: Mapping[str, Any]) -> dict[str, Any]:
    """Version 4 wants the named tokens in ``extra_special_tokens``, and fails on the list that 5 keeps there."""
    respelt = ("extra_special_tokens", "model_specific_special_tokens", "additional_special_tokens")
    settings = {name: value for name, value in config.items() if name not in respelt}
    if extra := extra_tokens(config):
        settings["additional_special_tokens"] = list(map(token_text, extra))
    if named := {name: token_text(token) for name, token in named_tokens(config).items()}:
        settings |= {**named, "extra_special_tokens": named}
    return settings
