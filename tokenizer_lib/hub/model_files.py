"""What the files of a model are called, in a repo or in a folder."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

_WEIGHTS = re.compile(r"(?:adapter_|pytorch_)?model(?:-\d+-of-\d+)?\.(?:safetensors|bin)(?:\.index\.json)?")
# Files that hold no token id, and that other libraries need beside the weights.
_COMPANIONS = (
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "preprocessor_config.json",
    "processor_config.json",
)
_MODULE_FOLDER = re.compile(r"\d+_\w+")  # such as 1_Pooling, of sentence-transformers
_MODULE_FILES = ("config.json", "model.safetensors", "pytorch_model.bin")


def model_config(folder: Path) -> dict[str, Any]:
    """Empty if there is none that can be read."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((folder / "config.json").read_bytes()))
    return {}


def holds_weights(folder: Path) -> bool:
    return any(_WEIGHTS.fullmatch(name) for name in _names_in(folder))


def holds_model(folder: Path) -> bool:
    return holds_weights(folder) or "model_type" in model_config(folder)


def model_files_in(folder: Path) -> set[str]:
    """The files and folders there that writing a model makes."""
    known = {"config.json", "generation_config.json", *_COMPANIONS}
    modules = _module_folders(read_if_there(folder, "modules.json"))
    known |= {name for name in modules if set(_names_in(folder / name)) <= set(_MODULE_FILES)}
    return {name for name in _names_in(folder) if name in known or _WEIGHTS.fullmatch(name)}


def read_if_there(folder: Path, name: str) -> bytes:
    return (folder / name).read_bytes() if (folder / name).is_file() else b""


def companion_files(read: Callable[[str], bytes]) -> dict[str, bytes]:
    """``read`` gives a file of the model's repo or folder, or nothing if there is none."""
    files = {name: content for name in _COMPANIONS if (content := read(name))}
    inner = (f"{folder}/{name}" for folder in _module_folders(files.get("modules.json", b"")) for name in _MODULE_FILES)
    return files | {name: content for name in inner if (content := read(name))}


def _module_folders(modules_json: bytes) -> list[str]:
    with suppress(ValueError, TypeError, KeyError):
        return [module["path"] for module in json.loads(modules_json) if _MODULE_FOLDER.fullmatch(module["path"])]
    return []


def _names_in(folder: Path) -> list[str]:
    with suppress(OSError):
        return [child.name for child in folder.iterdir()]
    return []
