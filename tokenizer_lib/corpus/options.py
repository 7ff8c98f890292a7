"""Everything that decides which documents a file gives."""

import codecs
from dataclasses import dataclass, fields
from typing import Any

from tokenizer_lib.errors import CorpusError
from tokenizer_lib.wording import listed

UNITS = ("line", "paragraph", "file", "cell")
FORMATS = ("text", "code", "csv", "tsv", "json", "jsonl", "parquet")

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|"}
_NOT_FOR_FILES = ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "utf-7")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """None means "work it out from the file"."""

    column: str | None = None
    """A column, its number, or a nested field such as ``translation.fr``."""
    unit: str | None = None
    """What one document is. Lines for prose, files for source code, cells for tables."""
    encoding: str | None = None
    format: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    """Whether a table's first row names its columns."""
    skip_bad: bool = False
    """Skip and count broken rows, bad bytes and files that are not text, instead of stopping at the first."""
    drop_duplicates: bool = False
    sample_size: int | None = None
    """Keep this many documents, picked at random and left in their order."""
    sample_seed: int = 0

    def __post_init__(self) -> None:
        for name, known in (("unit", UNITS), ("format", FORMATS)):
            if getattr(self, name) not in (None, *known):
                raise CorpusError(f"{getattr(self, name)!r} is not a {name}. Choose {listed(known, 'or')}.")
        if self.column is not None:
            object.__setattr__(self, "column", str(self.column))
        if self.delimiter is not None:
            object.__setattr__(self, "delimiter", _one_character(self.delimiter))
        if self.encoding is not None:
            _check_encoding(self.encoding)
        if self.sample_size is not None and (not isinstance(self.sample_size, int) or self.sample_size < 1):
            raise CorpusError(f"A sample needs at least 1 document, but its size is {self.sample_size!r}.")

    @staticmethod
    def of(given: dict[str, Any]) -> "ReadOptions":
        names = [field.name for field in fields(ReadOptions)]
        if unknown := sorted(given.keys() - set(names)):
            raise CorpusError(f"A corpus has no option {unknown[0]!r}. Its options are {listed(names)}.")
        return ReadOptions(**{name: value for name, value in given.items() if value not in (None, "")})


def _one_character(delimiter: str) -> str:
    character = _DELIMITER_NAMES.get(delimiter.lower(), delimiter)
    if len(character) != 1 or character in '"\r\n':
        raise CorpusError(f"{delimiter!r} cannot separate cells. Give one character, such as ; or the word tab.")
    return character


def _check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
        usable = codecs.lookup(encoding).name not in _NOT_FOR_FILES
    except (LookupError, ValueError):
        usable = False
    if not usable:
        raise CorpusError(
            f"{encoding[:50]!r} is not a text encoding. Give one such as utf-8, utf-16, windows-1252, shift-jis or gbk."
        )
