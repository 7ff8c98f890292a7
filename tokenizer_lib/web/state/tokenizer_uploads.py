"""Lay uploaded or fetched tokenizers out as folders that open quickly."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tokenizer_lib.errors import LimitError, TokenizerError
from tokenizer_lib.files import write_files
from tokenizer_lib.hub.download import Fetched
from tokenizer_lib.hub.tokenizer_files import (
    GENERATION_FILE,
    MAIN_FILES,
    SETTINGS_FILES,
    TEMPLATE_FILE,
    TEMPLATES_FOLDER,
)
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.loaders.archive import unzip
from tokenizer_lib.tokenizer.loaders.detect_format import tokenizers_under
from tokenizer_lib.tokenizer.loaders.locate import convert_fetched, converted_files, file_stem, load_local
from tokenizer_lib.wording import listed

_MOST_AT_ONCE = 6
_UNNAMED = "tokenizer"


class Taken(NamedTuple):
    folder: Path
    name: str
    notes: tuple[str, ...]
    """What had to be guessed about it."""


def convert_in_place(folder: Path, name: str) -> Path:
    """Give a download its ``quick_folder``, since converting is too slow to do while someone types."""
    return convert_fetched(Fetched(folder, None), name)


def take_upload(files: Sequence[Path], folder: Path, most_bytes: int) -> list[Taken]:
    """A folder inside ``folder`` for each tokenizer among the uploaded files."""
    loose = folder / "arrived" / _UNNAMED
    loose.mkdir(parents=True)
    archives = [file for file in files if file.suffix.lower() == ".zip"]
    for file in files:
        if file in archives:
            unpacked = _new_folder(folder / "arrived" / str(archives.index(file)) / file.stem)
            unzip(file, unpacked, most_bytes // len(archives))
        elif file.suffix == ".jinja" and file.name != TEMPLATE_FILE:  # a browser leaves out a file's folder
            shutil.move(file, _new_folder(loose / TEMPLATES_FOLDER) / file.name)
        else:
            shutil.move(file, loose / file.name)
    found = tokenizers_under(folder / "arrived")
    if not found and len(files) == 1 and not archives:
        found = [next(file for file in loose.rglob("*") if file.is_file())]  # its content tells what it is
    if not found:
        raise TokenizerError(
            f"There is no tokenizer in {listed([file.name for file in files[:_MOST_AT_ONCE]])}. "
            "Upload a tokenizer.json, a SentencePiece .model, a rank file, a GGUF, or the zip of a saved folder."
        )
    if len(found) > _MOST_AT_ONCE:
        raise LimitError(f"That is {len(found)} tokenizers. Upload up to {_MOST_AT_ONCE} at a time.")
    taken = []
    for number, source in enumerate(found):
        shown = files[0].name if len(files) == 1 else source.name if source.is_file() else "the upload"
        tokenizer, target = load_local(source, shown_as=shown), _new_folder(folder / str(number))
        _lay_out(tokenizer, source, target)
        name = _name_of(source, folder / "arrived") or f"{tokenizer.kind}-{tokenizer.vocab_size}"
        taken.append(Taken(target, name, load_local(target).provenance.opening_notes))
    return taken


def _name_of(source: Path, arrived: Path) -> str | None:
    """That of its file, or else of the nearest folder or zip around it that says more than "tokenizer"."""
    around = [parent.name for parent in source.parents if arrived in parent.parents and not parent.name.isdecimal()]
    names = [source.name if source.is_dir() else file_stem(source), *around]
    return next((name for name in names if name.lower() not in (_UNNAMED, "vocab", "spiece")), None)


def _lay_out(tokenizer: Tokenizer, source: Path, target: Path) -> None:
    """A ``tokenizer.json`` is kept as it came, so that the health check sees what is baked into it."""
    if (source / "tokenizer.json").is_file():
        for name in (*MAIN_FILES, *SETTINGS_FILES, GENERATION_FILE, TEMPLATES_FOLDER):
            if (source / name).exists():
                shutil.move(source / name, target / name)
    elif source.is_file() and (tokenizer.provenance.baked_lengths or tokenizer.provenance.baked_dropout):
        shutil.move(source, target / "tokenizer.json")
    else:
        write_files(target, converted_files(tokenizer))


def _new_folder(path: Path) -> Path:
    path.mkdir(parents=True, exist_ok=True)
    return path
