"""Lay an uploaded or fetched tokenizer out as a folder that opens quickly."""

import shutil
import zipfile
from collections.abc import Sequence
from pathlib import Path

from tokenizer_lib.corpus.streams.unpacking import DAMAGE
from tokenizer_lib.errors import LimitError, TokenizerError
from tokenizer_lib.files import new_file
from tokenizer_lib.hub.download import OLDER_VOCABULARY_FILES, SETTINGS_FILES
from tokenizer_lib.tokenizer.loaders.locate import load_local
from tokenizer_lib.wording import byte_size

_KNOWN_FILES = frozenset(("tokenizer.json", *SETTINGS_FILES, *OLDER_VOCABULARY_FILES))


def convert_in_place(folder: Path, name: str) -> None:
    """Give a folder the ``tokenizer.json`` that it lacks, since converting is too slow to do while someone types."""
    library = load_local(folder, shown_as=name).library
    with new_file(folder / "tokenizer.json", overwrite=True) as draft:
        library.save(str(draft))


def take_upload(files: Sequence[Path], folder: Path, most_bytes: int) -> str:
    """Lay uploaded files out as a tokenizer's folder, and return a name for it.

    They are kept as they came, so that the health check sees what is baked into them.
    """
    folder.mkdir()
    first = files[0]
    if len(files) == 1 and first.suffix.lower() == ".zip":
        _unzip(first, folder, most_bytes)
    elif len(files) == 1:
        kind = load_local(first, shown_as=first.name).kind
        shutil.move(first, folder / ("tokenizer.model" if kind.startswith("sentencepiece") else "tokenizer.json"))
    else:
        for file in files:
            if file.name in _KNOWN_FILES:
                shutil.move(file, folder / file.name)
    shown = first.name if len(files) == 1 else "the upload"
    tokenizer = load_local(folder, shown_as=shown)
    if not (folder / "tokenizer.json").exists() and not tokenizer.kind.startswith("sentencepiece"):
        convert_in_place(folder, shown)
    elif not any((folder / name).exists() for name in ("tokenizer.json", "tokenizer.model")):
        next(folder.glob("*.model")).rename(folder / "tokenizer.model")
    return "uploaded" if first.name in _KNOWN_FILES else first.stem


def _unzip(archive: Path, folder: Path, most_bytes: int) -> None:
    try:
        with zipfile.ZipFile(archive) as zipped:
            members = [member for member in zipped.infolist() if Path(member.filename).name in _KNOWN_FILES]
            if len({Path(member.filename).parent for member in members}) > 1:
                raise TokenizerError(f"{archive.name} holds several tokenizers. Upload one at a time.")
            if sum(member.file_size for member in members) > most_bytes:
                raise LimitError(
                    f"{archive.name} unpacks to more than the {byte_size(most_bytes)} that this page takes. "
                    "On your own machine, unzip it and run: tokenizer-workbench show FOLDER --text Hello"
                )
            for member in members:
                with zipped.open(member) as source, (folder / Path(member.filename).name).open("wb") as target:
                    shutil.copyfileobj(source, target)
    except (*DAMAGE, RuntimeError) as error:
        raise TokenizerError(
            f"{archive.name} is cut off, damaged or locked with a password. Zip the tokenizer's folder again."
        ) from error
