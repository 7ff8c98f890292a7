"""Which format a file or a folder holds, and the loader for it.

``given`` holds the user's pattern and special tokens, which only a rank file takes. A GGUF file takes the pattern.
"""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.files import scratch_folder
from tokenizer_lib.hub import gguf_header
from tokenizer_lib.hub.tokenizer_files import (
    COPIED_FILES,
    MAIN_FILES,
    RANK_FILES,
    RANK_SETTINGS_FILE,
    SENTENCEPIECE_FILES,
    SETTINGS_FILES,
    gguf_among,
    is_gguf,
    only_rank_file,
    unopened_format,
)
from tokenizer_lib.tokenizer.chat.template import note_stop_tokens
from tokenizer_lib.tokenizer.loaders import vocabulary_files
from tokenizer_lib.tokenizer.loaders.archive import unzip
from tokenizer_lib.tokenizer.loaders.config_files import read_config, read_json, read_stop_ids
from tokenizer_lib.tokenizer.loaders.gguf_file import open_gguf
from tokenizer_lib.tokenizer.loaders.ranks import is_rank_file, open_ranks
from tokenizer_lib.tokenizer.loaders.sentencepiece_model import open_sentencepiece
from tokenizer_lib.tokenizer.loaders.tekken import is_tekken, open_tekken
from tokenizer_lib.tokenizer.loaders.tokenizer_json import open_tokenizer_json
from tokenizer_lib.tokenizer.provenance import Provenance, model_encodes
from tokenizer_lib.tokenizer.tokenizer import Tokenizer
from tokenizer_lib.wording import listed

Given = Mapping[str, Any]

_START_BYTES = 8192
# By how a file starts.
_NOT_TOKENIZERS = {
    rb'(?s).{4}\0{4}\{"': "It holds a model's weights. Give the folder or the repo that it belongs to.",
    rb"#version: 0\.\d|(?:\S+ \S+(?: \d+)?\r?\n)+\S+ \S+</w>": (
        "It is a list of merges, as subword-nmt and fastBPE write, which gives no token an id. "
        "Give the folder with its vocab.json and config, or train a char-bpe tokenizer on the same text."
    ),
    rb"(?:[^\t\n]+\t-?[0-9.e+-]+\r?\n){3}": "It is SentencePiece's list of pieces. Give the .model that came with it.",
}


def open_file(path: Path, given: Given) -> Tokenizer:
    start = _start_of(path)
    if not start:
        raise TokenizerError("The file is empty. Save or download it again.")
    if start.startswith(gguf_header.MAGIC) or is_gguf(path.name):
        _refuse_rank_options({name: value for name, value in given.items() if name != "pattern"})
        return open_gguf(path, given.get("pattern"))
    if is_rank_file(start):
        return open_ranks(path, read_config(path.parent) if _is_ranks_of_its_folder(path) else {}, given)
    if path.suffix.lower() == ".zip" or start.startswith(b"PK\3\4"):
        return _open_zip(path, given)
    if _stands_for_its_folder(path):
        return open_folder(path.parent, given)
    _refuse_rank_options(given)
    if path.name in ("vocab.json", "merges.txt", *SETTINGS_FILES):
        raise TokenizerError(f"{path.name} is only part of a tokenizer. Give its folder, or its tokenizer.json.")
    if what := next((what for pattern, what in _NOT_TOKENIZERS.items() if re.match(pattern, start)), None):
        raise TokenizerError(what)
    if path.name == "vocab.txt" or b"[UNK]" in start.split():
        return vocabulary_files.open_word_list(path)
    content = path.read_bytes()
    # A SentencePiece model starts with a line feed and a length, which can spell "\n{".
    if path.suffix.lower() == ".json" or (path.suffix.lower() != ".model" and start.lstrip()[:1] == b"{"):
        return _open_json(content, {})
    return open_sentencepiece(content, {})


def open_folder(folder: Path, given: Given) -> Tokenizer:
    tokenizer = _open_main_files(folder, given)
    note_stop_tokens(tokenizer, read_stop_ids(folder) if "chat_template" in tokenizer.config else [])
    return tokenizer


def _open_main_files(folder: Path, given: Given) -> Tokenizer:
    names = {file.name for file in folder.iterdir()}
    config = read_config(folder)
    if "tokenizer.json" in names:
        _refuse_rank_options(given)
        return _open_whole_folder(folder, names, config)
    if what := unopened_format(names, config):
        raise TokenizerError(what)
    if names.isdisjoint(MAIN_FILES):
        file = only_rank_file(names) or gguf_among(names)
        return open_file(folder / file, given) if file else open_folder(_only_subfolder(folder, names), given)
    for name in (*RANK_FILES, "tokenizer.model"):
        if name in names and (name in RANK_FILES or is_rank_file(_start_of(folder / name))):
            return open_ranks(folder / name, config, given)
    _refuse_rank_options(given)
    if "tekken.json" in names:
        return _open_json((folder / "tekken.json").read_bytes(), config)
    if config.get("tokenizer_class") or config.get("model_type"):
        tokenizer = vocabulary_files.convert_with_transformers(folder, config)
        tokenizer.copied_files = _read_files(folder, names.intersection(COPIED_FILES))
        return tokenizer
    if model_name := next((name for name in SENTENCEPIECE_FILES if name in names), None):
        return open_sentencepiece((folder / model_name).read_bytes(), config)
    if "vocab.txt" in names:
        return vocabulary_files.open_word_list(folder / "vocab.txt")
    return vocabulary_files.open_merges(folder)


def tokenizers_under(folder: Path) -> list[Path]:
    """Each folder that holds a tokenizer, and each file that by its name is one, such as ``notes.model``."""
    children = sorted(folder.iterdir())
    found = [folder] if any(child.name in MAIN_FILES for child in children) else []
    # Mistral ships tokenizer.model.v3 as a part of its folders.
    parts = (*MAIN_FILES, *SETTINGS_FILES) if found else SETTINGS_FILES
    for child in children:
        if child.is_dir():
            found += tokenizers_under(child)
        elif not child.name.startswith(parts) and _is_tokenizer_file(child):
            found.append(child)
    return found


def _is_tokenizer_file(path: Path) -> bool:
    if path.suffix.lower() == ".json":
        return any(key in _start_of(path) for key in (b'"added_tokens"', b'"token_bytes"'))
    return bool({".model", ".tiktoken", ".spm", ".gguf"}.intersection(suffix.lower() for suffix in path.suffixes))


def _open_whole_folder(folder: Path, names: set[str], config: dict[str, Any]) -> Tokenizer:
    saved = read_json(folder / "workbench.json")
    provenance = Provenance.from_dict(saved) if "workbench.json" in names else Provenance()
    copied = _read_files(folder, names.intersection(COPIED_FILES))
    # In a folder of ours the model does the encoding, unless it only came along with a pretrained tokenizer.
    model = copied.pop("tokenizer.model", None) if model_encodes(saved) else None
    tokenizer = open_tokenizer_json((folder / "tokenizer.json").read_bytes(), config, provenance, model)
    tokenizer.copied_files = copied
    return tokenizer


def _open_json(content: bytes, config: dict[str, Any]) -> Tokenizer:
    if b'"token_bytes"' in content and is_tekken(saved := json.loads(content)):
        tokenizer = open_tekken(saved, config)
        tokenizer.copied_files = {"tekken.json": content}  # Mistral's own programs read its image and audio settings
        return tokenizer
    return open_tokenizer_json(content, config, Provenance())


def _open_zip(path: Path, given: Given) -> Tokenizer:
    with scratch_folder() as scratch:
        unzip(path, scratch)
        found = tokenizers_under(scratch)
        if len(found) > 1:
            names = listed(one.relative_to(scratch).as_posix() for one in found[:6])
            raise TokenizerError(f"It holds several tokenizers: {names}. Unzip it, and give one of them.")
        inner = found[0] if found else scratch
        return open_folder(inner, given) if inner.is_dir() else open_file(inner, given)


def _is_ranks_of_its_folder(path: Path) -> bool:
    if path.name in MAIN_FILES:
        return True
    has_config = path.with_name("tokenizer_config.json").is_file()
    return has_config and only_rank_file([file.name for file in path.parent.iterdir()]) == path.name


def _stands_for_its_folder(path: Path) -> bool:
    beside = {name for name in (*MAIN_FILES, *SETTINGS_FILES) if path.with_name(name).is_file()} - {path.name}
    if path.name == "tokenizer.json":
        return not beside.isdisjoint(("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"))
    parts = ("vocab.txt", "vocab.json", "merges.txt", "tekken.json", RANK_SETTINGS_FILE)
    return path.name in parts and bool(beside) and "tokenizer.json" not in beside


def _only_subfolder(folder: Path, names: set[str]) -> Path:
    """An image pipeline keeps its tokenizer in a folder of that name."""
    holding = sorted(name for name in names if any(_holds(folder / name, main) for main in MAIN_FILES))
    if holding == ["tokenizer"]:
        return folder / "tokenizer"
    loose = sorted(name for name in names - set(SETTINGS_FILES) if name.endswith((".json", ".model", ".tiktoken")))
    if holding:
        hint = f"Give its folder {listed(holding[:6], 'or')}."
    else:
        hint = f"If {loose[0]} is one, give that file." if loose else "Give the folder that has one."
    raise TokenizerError(f"It holds no tokenizer.json, SentencePiece model or vocabulary file. {hint}")


def _holds(folder: Path, name: str) -> bool:
    try:
        return (folder / name).is_file()
    except OSError:  # a folder that the user may not read
        return False


def _refuse_rank_options(given: Given) -> None:
    if given:
        raise TokenizerError(f"It is not a rank file, so it has its own {listed(given)}. Leave that out.")


def _read_files(folder: Path, names: set[str]) -> dict[str, bytes]:
    return {name: (folder / name).read_bytes() for name in sorted(names)}


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_START_BYTES)
