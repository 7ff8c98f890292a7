"""The zip of a tokenizer's folder."""

import shutil
import zipfile
from pathlib import Path, PurePosixPath

from tokenizer_lib.corpus.streams.unpacking import DAMAGE
from tokenizer_lib.errors import LimitError, TokenizerError
from tokenizer_lib.files import full_scratch_explained
from tokenizer_lib.hub.tokenizer_files import MAIN_FILES
from tokenizer_lib.wording import byte_size

_SUFFIXES = (".json", ".model", ".tiktoken", ".jinja", ".spm")
_MOST_FILES, _MOST_DEPTH = 1000, 16


def unzip(archive: Path, folder: Path, most_bytes: int | None = None) -> None:
    """Unpack what can be part of a tokenizer, and leave weights and the like."""
    try:
        with full_scratch_explained(), zipfile.ZipFile(archive) as zipped:
            members = [member for member in zipped.infolist() if _is_wanted(member)]
            if len(members) > _MOST_FILES:
                raise TokenizerError(f"{archive.name} holds {len(members):,} files. Zip only the tokenizer's folder.")
            if sum(member.file_size for member in members) > (most_bytes or shutil.disk_usage(folder).free):
                raise _too_large(archive, most_bytes)
            zipped.extractall(folder, members)  # which keeps every member inside the folder
    except (*DAMAGE, RuntimeError) as error:
        raise TokenizerError(
            f"{archive.name} is cut off, damaged or locked with a password. Zip the tokenizer's folder again."
        ) from error


def _is_wanted(member: zipfile.ZipInfo) -> bool:
    name = PurePosixPath(member.filename).name
    if member.is_dir() or member.filename.count("/") > _MOST_DEPTH:
        return False
    if name.startswith("."):  # macOS adds a hidden twin of each file
        return False
    return name in MAIN_FILES or name.endswith(_SUFFIXES) or ".model." in name


def _too_large(archive: Path, most_bytes: int | None) -> LimitError:
    if most_bytes is None:
        return LimitError(f"{archive.name} unpacks to more than the disk has room for. Zip only the tokenizer's files.")
    return LimitError(
        f"{archive.name} unpacks to more than the {byte_size(most_bytes)} that this page takes. "
        "On your own machine, unzip it and run: tokenizer-workbench show FOLDER --text Hello"
    )
