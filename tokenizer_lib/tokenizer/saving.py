"""Write a tokenizer's folder. All that a pretrained one came with is copied, and only what must change is changed."""

from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.files import (
    PathLike,
    check_files_target,
    check_folder_target,
    json_bytes,
    new_files,
    new_folder,
    write_files,
)
from tokenizer_lib.hub.model_files import holds_model
from tokenizer_lib.hub.tokenizer_files import COPIED_FILES, MAIN_FILES, SETTINGS_FILES, TEMPLATES_FOLDER
from tokenizer_lib.internals import copy_of
from tokenizer_lib.tokenizer.as_sentencepiece import as_sentencepiece, is_like_llama_2
from tokenizer_lib.tokenizer.model_class import ClassChoice, source_class, try_class
from tokenizer_lib.tokenizer.provenance import MODEL_ENCODES
from tokenizer_lib.tokenizer.stretch_layout import file_stages, set_stages
from tokenizer_lib.tokenizer.transformers_config import GENERIC_CLASS, TOKEN_FLAGS

if TYPE_CHECKING:
    from tokenizer_lib.tokenizer.tokenizer import Tokenizer

__all__ = [
    "FOLDER_FILES",
    "TOKENIZER_FILES",
    "check_save_target",
    "folder_files",
    "save_folder",
    "saved_class",
]

FOLDER_FILES = frozenset({"tokenizer.json", "tokenizer_config.json", "workbench.json", *COPIED_FILES})
TOKENIZER_FILES = FOLDER_FILES | frozenset({*MAIN_FILES, *SETTINGS_FILES, TEMPLATES_FOLDER}) - {"config.json"}
"""Any tokenizer's. One that was left behind, such as an old chat_template.jinja, would override the new files."""

_CHOSEN: "WeakKeyDictionary[Tokenizer, ClassChoice]" = WeakKeyDictionary()


def check_save_target(folder: PathLike, *, overwrite: bool) -> None:
    """Lets a long run refuse its output folder before it starts."""
    if holds_model(Path(folder)):
        check_files_target(folder, overwrite=overwrite, own_files=TOKENIZER_FILES)
    else:
        check_folder_target(folder, overwrite=overwrite, own_files=FOLDER_FILES)


def save_folder(tokenizer: "Tokenizer", folder: PathLike, *, overwrite: bool, checked: bool = False) -> Path:
    """In a model's folder only the tokenizer's files are replaced. ``checked`` is as for ``new_file``."""
    if holds_model(Path(folder)):
        writing = new_files(folder, overwrite=overwrite, own_files=TOKENIZER_FILES, checked=checked)
    else:
        writing = new_folder(folder, overwrite=overwrite, own_files=FOLDER_FILES, checked=checked)
    with writing as draft:
        write_files(draft, folder_files(tokenizer))
    return Path(folder)


def folder_files(tokenizer: "Tokenizer", choice: ClassChoice | None = None) -> dict[str, bytes]:
    """Without a ``choice``, the folder names the source's class if that gives the same ids."""
    choice = choice or saved_class(tokenizer)
    history = tokenizer.provenance.to_dict()
    if choice.note:
        history["notes"].append(choice.note)
    history[MODEL_ENCODES] = tokenizer.sentencepiece_model is not None
    files = {
        "tokenizer.json": tokenizer_json(tokenizer),
        "tokenizer_config.json": json_bytes(transformers_config(tokenizer, choice)),
        "workbench.json": json_bytes(history),
        **tokenizer.copied_files,
    }
    if tokenizer.sentencepiece_model is not None:
        files["tokenizer.model"] = tokenizer.sentencepiece_model
    elif tokenizer.provenance.base and is_like_llama_2(tokenizer):
        # The base's is out of date, and without one llama.cpp's converter silently loses the order of the merges.
        files["tokenizer.model"] = as_sentencepiece(tokenizer).SerializeToString(deterministic=True)
    return files


def saved_class(tokenizer: "Tokenizer") -> ClassChoice:
    """A trial takes seconds, so it is made once for each tokenizer."""
    name = source_class(tokenizer)
    if name is None:
        return ClassChoice(GENERIC_CLASS)
    if tokenizer not in _CHOSEN:
        _CHOSEN[tokenizer] = try_class(tokenizer, name, folder_files(tokenizer, ClassChoice(name)))
    return _CHOSEN[tokenizer]


def tokenizer_json(tokenizer: "Tokenizer") -> bytes:
    library = without_baked_lengths(tokenizer.library)
    if stages := file_stages(library):
        set_stages(library := copy_of(library), stages)
    content: str = library.to_str(pretty=True)
    return content.encode()


def transformers_config(tokenizer: "Tokenizer", choice: ClassChoice) -> dict[str, Any]:
    config = {**choice.defaults, **tokenizer.config, "tokenizer_class": choice.name}
    roles = {f"{role}_token": token for role, token in tokenizer.roles.assigned().items()}
    if choice.name == GENERIC_CLASS:
        # Its defaults differ between the versions of transformers.
        config.setdefault("model_input_names", tokenizer.model_input_names)
        config.setdefault("clean_up_tokenization_spaces", False)
    else:
        # A role that the source did not name is our guess. The class knows better.
        roles = {name: token for name, token in roles.items() if name in config}
    if "added_tokens_decoder" in config:
        config["added_tokens_decoder"] = {
            str(token_id): {"content": token.content, **{flag: getattr(token, flag) for flag in TOKEN_FLAGS}}
            for token_id, token in tokenizer.added_tokens.items()
        }
    return config | roles


def switched_on(tokenizer: "Tokenizer") -> list[str]:
    """Which of padding, truncation and dropout its file has on. Other programs obey those, though we do not."""
    library, provenance = tokenizer.library, tokenizer.provenance
    baked = [name for name in ("padding", "truncation") if name in provenance.baked_lengths or getattr(library, name)]
    if provenance.baked_dropout or getattr(library.model, "dropout", None):
        baked.append("dropout")
    return baked


def without_baked_lengths(library: LibraryTokenizer) -> LibraryTokenizer:
    if library.padding is None and library.truncation is None:
        return library
    clean = copy_of(library)
    clean.no_padding()
    clean.no_truncation()
    return clean
