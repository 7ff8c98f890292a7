"""What the files of a model are called, in a repo or in a folder, and which of them an adapted model takes along."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from tokenizer_lib.hub.tokenizer_files import MAIN_FILES, SETTINGS_FILES, TEMPLATE_FILE

COPIED_SETTING = "tokenizer_workbench_files"
"""In the ``config.json`` of an adapted model: the files that were copied, which a later run may replace."""
USUAL_COMPANIONS = (
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "preprocessor_config.json",
    "processor_config.json",
)
"""For a mirror that lists no files, and for a folder that was written before the copies were recorded."""

_WEIGHTS = re.compile(r"(?:adapter_|pytorch_)?model(?:-\d+-of-\d+)?\.(?:safetensors|bin)(?:\.index\.json)?")
# The same weights for other programs, and an optimizer's state.
_OTHER_WEIGHTS = re.compile(
    r".*\.(?:onnx(?:[._]data\w*)?|gguf|tflite|mlmodel|h5|msgpack|ot|nemo|ckpt)(?:\.index\.json)?"
    r"|(?:(?:\w+_)?model|consolidated|optimizer)\b.*\.(?:safetensors|bin|pth?|xml)(?:\.index\..*json)?"
    r"|openvino_.*\.(?:bin|xml)"
)
_MODULE_FILES = ("config.json", "model.safetensors", "pytorch_model.bin")


class SortedFiles(NamedTuple):
    copied: list[str]
    stale: list[str]
    """Files and folders that hold the old vocabulary in a form that is not written anew."""


def sort_files(paths: Collection[str], modules: Collection[str]) -> SortedFiles:
    """All but the weights, the config and the tokenizer are copied. ``modules`` are the folders of ``module_folders``.

    A folder with weights or a tokenizer of its own, such as ``onnx`` or ``checkpoint-500``, is stale as a whole.
    """
    rewritten = {*MAIN_FILES, *SETTINGS_FILES} - {TEMPLATE_FILE}
    copied, stale = [], set()
    for path in map(PurePosixPath, sorted(paths)):
        top = path.parts[0]
        if top in rewritten or _WEIGHTS.fullmatch(top) or any(part.startswith(".") for part in path.parts[:-1]):
            continue
        if top not in modules and (_OTHER_WEIGHTS.fullmatch(path.name) or path.name in MAIN_FILES):
            stale.add(top)
        copied.append(path)
    return SortedFiles([str(path) for path in copied if path.parts[0] not in stale], sorted(stale))


def module_folders(modules_json: bytes) -> list[str]:
    """Those that sentence-transformers runs after the model, such as 1_Pooling."""
    with suppress(ValueError, TypeError, KeyError):
        return [module["path"] for module in json.loads(modules_json) if re.fullmatch(r"\w+", module["path"])]
    return []


def usual_files(modules: Collection[str]) -> list[str]:
    return [*USUAL_COMPANIONS, *(f"{folder}/{name}" for folder in modules for name in _MODULE_FILES)]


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
    """The files and folders there that writing a model made."""
    copied = model_config(folder).get(COPIED_SETTING)
    known = {"config.json", "generation_config.json", *usual_files(modules_in(folder))}
    known.update(map(str, copied) if isinstance(copied, list) else ())

    def is_known(name: str) -> bool:
        if (folder / name).is_dir():
            inside = {f"{name}/{path}" for path in files_under(folder / name)}
            return bool(inside) and inside <= known
        return name in known or bool(_WEIGHTS.fullmatch(name))

    return set(filter(is_known, _names_in(folder)))


def modules_in(folder: Path) -> list[str]:
    with suppress(OSError):
        return module_folders((folder / "modules.json").read_bytes())
    return []


def files_under(folder: Path) -> list[str]:
    """Relative paths. A link to a folder is followed only at the top."""
    tops = [folder / name for name in _names_in(folder)]
    paths = (path for top in tops for path in (top, *top.rglob("*")))
    return [path.relative_to(folder).as_posix() for path in paths if path.is_file()]


def _names_in(folder: Path) -> list[str]:
    with suppress(OSError):
        return [child.name for child in folder.iterdir()]
    return []
