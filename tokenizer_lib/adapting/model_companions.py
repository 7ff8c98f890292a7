"""The other files of a model's folder. They are copied as they are, except for what in them depends on the ids."""

import json
import shutil
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tokenizer_lib.adapting.embeddings import VocabularyChange
from tokenizer_lib.adapting.model_settings import Renumbering
from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.files import json_bytes
from tokenizer_lib.hub.model_files import module_folders
from tokenizer_lib.hub.tokenizer_files import MAIN_FILES, TEMPLATE_FILE, is_named_template
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.transformers_config import chat_templates

# The second is the size of the vocabulary in SPLADE, whose vectors have a place for each id.
_SIZES = ("vocab_size", "embedding_dimension")


def bound_to_vocabulary(files: Mapping[str, Path], rows: int) -> list[str]:
    """Those with a tensor or a list that has a place for each id. Refuses if sentence-transformers runs such a one."""
    modules = _modules(files)
    bound = [
        name for name, path in files.items() if Path(name).name in MAIN_FILES or rows in _lengths(name, path, modules)
    ]
    if needed := [name for name in bound if name.partition("/")[0] in modules]:
        raise TokenizerError(
            f"The model's {needed[0]} has a place for each token id, and cannot follow another vocabulary. "
            "Give a folder without that module, or use the model with its own tokenizer."
        )
    return bound


def copy_companions(
    files: Mapping[str, Path],
    changes: Sequence[VocabularyChange],
    sizes: tuple[int, int],
    made: Tokenizer,
    folder: Path,
) -> list[str]:
    """Returns the names that were written. ``sizes`` are the model's rows before and after the ``changes``."""
    modules, written = _modules(files), []
    for name, source in files.items():
        if (target := folder / name).exists():
            continue
        # A template in a file overrides the tokenizer's, but it is the only one that a processor reads.
        is_template = name == TEMPLATE_FILE or is_named_template(name)
        if is_template and source.read_text("utf-8", "replace") not in chat_templates(made.config).values():
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        settings = followed = _settings(name, source, modules)
        for change in changes:
            if change.old_ids:
                followed = Renumbering(change.old_ids, change.ids_before, f"In {name},").of("", followed)
        followed = followed | {
            key: sizes[1] for key, size in settings.items() if size == sizes[0] and key.endswith(_SIZES)
        }
        if followed == settings:
            shutil.copyfile(source, target)
        else:
            target.write_bytes(json_bytes(followed))
        written.append(name)
    return written


def _modules(files: Mapping[str, Path]) -> list[str]:
    return module_folders(files["modules.json"].read_bytes()) if "modules.json" in files else []


def _settings(name: str, path: Path, modules: Collection[str]) -> dict[str, Any]:
    """Empty unless it is a config. Other JSON, such as results or data, is no business of ours."""
    if name.endswith(".json") and ("config" in name or name.partition("/")[0] in modules):
        with suppress(ValueError):
            settings = json.loads(path.read_bytes())
            return settings if isinstance(settings, dict) else {}
    return {}


def _lengths(name: str, path: Path, modules: Collection[str]) -> set[int]:
    """Of the lists in a config, or of the axes in a file of tensors."""
    import safetensors
    import torch

    with suppress(Exception):  # it holds something else, as training_args.bin does
        if name.endswith(".safetensors"):
            with safetensors.safe_open(path, "pt") as file:
                return {length for key in file.keys() for length in file.get_slice(key).get_shape()}  # noqa: SIM118
        if name.endswith((".bin", ".pt", ".pth")):
            held = torch.load(path, map_location="meta", weights_only=True)
            tensors = held.values() if isinstance(held, dict) else [held]
            return {length for tensor in tensors for length in getattr(tensor, "shape", ())}
    return {len(value) for value in _settings(name, path, modules).values() if isinstance(value, list)}
