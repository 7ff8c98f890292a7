"""Write a tokenizer's folder."""

import json
from pathlib import Path
from typing import Any, Protocol

from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.files import PathLike, check_folder_target, new_folder
from tokenizer_lib.internals import copy_of
from tokenizer_lib.recipe import Roles
from tokenizer_lib.tokenizer.provenance import Provenance

FOLDER_FILES = frozenset({"tokenizer.json", "tokenizer_config.json", "tokenizer.model", "workbench.json"})


class Saveable(Protocol):
    """What a folder holds of a Tokenizer."""

    library: LibraryTokenizer
    roles: Roles
    provenance: Provenance
    sentencepiece_model: bytes | None
    config: dict[str, Any]

    @property
    def model_input_names(self) -> list[str]: ...


def check_save_target(folder: PathLike, *, overwrite: bool) -> None:
    """Lets a long run refuse its output folder before it starts."""
    check_folder_target(folder, overwrite=overwrite, own_files=FOLDER_FILES)


def save_folder(tokenizer: Saveable, folder: PathLike, *, overwrite: bool) -> Path:
    with new_folder(folder, overwrite=overwrite, own_files=FOLDER_FILES) as draft:
        for name, content in folder_files(tokenizer).items():
            (draft / name).write_bytes(content)
    return Path(folder)


def folder_files(tokenizer: Saveable) -> dict[str, bytes]:
    files = {
        "tokenizer.json": tokenizer_json(tokenizer),
        "tokenizer_config.json": json_bytes(transformers_config(tokenizer)),
        "workbench.json": json_bytes(tokenizer.provenance.to_dict()),
    }
    if tokenizer.sentencepiece_model is not None:
        files["tokenizer.model"] = tokenizer.sentencepiece_model
    return files


def tokenizer_json(tokenizer: Saveable) -> bytes:
    content: str = without_baked_lengths(tokenizer.library).to_str(pretty=True)
    return content.encode()


def transformers_config(tokenizer: Saveable) -> dict[str, Any]:
    return {
        **tokenizer.config,
        # A model's own class would rebuild the pipeline, and version 4 refuses version 5's name for this one.
        "tokenizer_class": "PreTrainedTokenizerFast",
        "model_input_names": tokenizer.model_input_names,
        "clean_up_tokenization_spaces": False,
        **{f"{role}_token": token for role, token in tokenizer.roles.assigned().items()},
    }


def without_baked_lengths(library: LibraryTokenizer) -> LibraryTokenizer:
    if library.padding is None and library.truncation is None:
        return library
    clean = copy_of(library)
    clean.no_padding()
    clean.no_truncation()
    return clean


def json_bytes(content: object) -> bytes:
    return (json.dumps(content, indent=2, ensure_ascii=False) + "\n").encode()
