"""Everything that decides which documents a file gives."""

import codecs
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar

from tokenizer_lib.errors import CorpusError, Setting
from tokenizer_lib.options import Option, option
from tokenizer_lib.wording import listed

UNITS = ("line", "paragraph", "file", "cell")
FORMATS = (
    *("text", "code", "csv", "tsv", "json", "jsonl", "parquet"),
    *("html", "notebook", "fasta", "subtitles", "tmx", "conllu"),
)

USUAL_SEPARATORS = ("<|endoftext|>", "</s>", "<|end_of_text|>")
NO_SEPARATOR = "none"

ENCODING = Option("Encoding", "Such as utf-8, windows-1252 or shift-jis.", "NAME", unset="automatic")

FORMAT = Option("Format", "Read the files as this.", "FORMAT", choices=FORMATS, unset="automatic")
HEADER = Option("Header row", "Whether a table's first row names its columns.", unset="automatic", negatable=True)
ALIGNED_COLUMN = Option(
    "Text column",
    "The column with the text in each file, or the languages of one table: en,fr.",
    "NAME",
    unset="automatic",
)

_GROUP = "Corpus"
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|"}
_NOT_FOR_FILES = ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "utf-7")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """None means "work it out from the file"."""

    column: str | None = option(
        None,
        Option(
            "Text column",
            "The column or field with the text, such as `translation.fr`, or several: `title,body`.",
            "NAME",
            _GROUP,
            repeated=True,
            parse=",".join,
            spell=lambda column: [column],
        ),
    )
    """Several are joined by commas. A list is taken too."""
    unit: str | None = option(
        None, Option("A document is one", "What one document is.", "UNIT", _GROUP, choices=UNITS, unset="automatic")
    )
    chat: bool = option(
        False,
        Option("Keep conversations whole", "Read conversations, and keep each one whole.", group=_GROUP),
    )
    keep_line_ends: bool | None = option(
        None,
        Option(
            "Keep line ends",
            "Keep the newline and the blank lines after each line or paragraph. Automatic keeps them in indented text "
            "and in token files, unless a unit is given.",
            group=_GROUP,
            unset="automatic",
            negatable=True,
        ),
    )
    separator: str | None = option(
        None,
        Option(
            "Separator line",
            f"In a text file, a line that holds only this parts two documents. `{NO_SEPARATOR}` makes every line text.",
            "TEXT",
            _GROUP,
            unset="<|endoftext|> and the like",
        ),
    )
    encoding: str | None = option(None, replace(ENCODING, group=_GROUP))
    format: str | None = option(None, replace(FORMAT, group=_GROUP))
    delimiter: str | None = option(
        None,
        Option(
            "Delimiter",
            "What separates a table's cells.",
            "CHARACTER",
            _GROUP,
            unset="automatic",
            spell=lambda delimiter: "tab" if delimiter == "\t" else delimiter,
        ),
    )
    header: bool | None = option(None, replace(HEADER, group=_GROUP))
    skip_bad: bool = option(
        False, Option("Skip and count what is broken", "Skip and count broken rows, bytes and files.", group=_GROUP)
    )
    drop_duplicates: bool = option(False, Option("Drop duplicates", "Keep the first of equal documents.", group=_GROUP))
    sample_size: int | None = option(
        None, Option("Random sample", "Keep so many documents, picked at random.", "N", _GROUP, unset="all")
    )
    sample_seed: int = option(0, Option("Random seed", "The seed of the random sample.", "N", _GROUP))

    running: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if self.separator is not None:
            object.__setattr__(self, "separator", _one_line(self.separator))
        for name, known in (("unit", UNITS), ("format", FORMATS)):
            if getattr(self, name) not in (None, *known):
                raise CorpusError(f"{getattr(self, name)!r} is not a {name}. Choose {listed(known, 'or')}.")
        if self.chat and self.unit is not None:
            raise CorpusError(
                "With ", Setting("chat"), ", a document is one conversation. Leave out ", Setting("unit"), "."
            )
        if self.column is not None:
            column: object = self.column
            names = map(str, column) if isinstance(column, list | tuple) else [str(column)]
            object.__setattr__(self, "column", ",".join(names) or None)
        if self.delimiter is not None:
            object.__setattr__(self, "delimiter", _one_character(self.delimiter))
        if self.encoding is not None:
            _check_encoding(self.encoding)
        if self.sample_size is not None and (not isinstance(self.sample_size, int) or self.sample_size < 1):
            raise CorpusError(Setting("sample_size"), f" is {self.sample_size!r}. A sample needs at least 1 document.")

    @property
    def separators(self) -> tuple[str, ...]:
        """A unit says what a document is, so then only a separator that was named counts."""
        if self.separator == NO_SEPARATOR:
            return ()
        return (*filter(None, [self.separator]), *(() if self.unit else USUAL_SEPARATORS))

    @property
    def column_names(self) -> list[str]:
        """What may name a column that was asked for. A name can have a comma of its own."""
        return [self.column, *map(str.strip, self.column.split(","))] if self.column else []

    @staticmethod
    def of(given: dict[str, Any]) -> "ReadOptions":
        names = [field.name for field in fields(ReadOptions)]
        if unknown := sorted(given.keys() - set(names)):
            raise CorpusError(f"A corpus has no option {unknown[0]!r}. Its options are {listed(names)}.")
        return ReadOptions(**{name: value for name, value in given.items() if value not in (None, "")})


class RunningTextOptions(ReadOptions):
    """A text file is one document, which travels as its lines. See ``blocks.RUNS_ON``."""

    running = True


@dataclass(frozen=True, kw_only=True)
class Origin:
    """What a corpus was asked for as, so that a command can ask again. Pasted and given text have only options."""

    paths: tuple[str, ...] = ()
    sample: str | None = option(
        None, Option("Sample", "Use a built-in corpus: manual, code or multilingual.", "NAME", _GROUP)
    )
    dataset: str | None = option(
        None, Option("Hub dataset", "Stream a Hub dataset.", "NAME", _GROUP, example="Salesforce/wikitext")
    )
    config: str | None = option(
        None,
        Option(
            "Config", "The dataset's config.", "NAME", _GROUP, flag="--dataset-config", example="wikitext-103-raw-v1"
        ),
    )
    split: str | None = option(
        None, Option("Split", "The dataset's split.", "NAME", _GROUP, flag="--dataset-split", unset="train")
    )
    rows: int | None = option(
        None, Option("Row limit", "Read only a dataset's first N rows.", "N", _GROUP, unset="all")
    )
    options: ReadOptions = field(default_factory=ReadOptions)


def _one_line(separator: object) -> str:
    line = separator.strip() if isinstance(separator, str) else ""
    if not line or not line.replace("\t", " ").isprintable():
        raise CorpusError(
            Setting("separator"),
            f" is {repr(separator)[:60]}. Give the text of one line, such as ---. To part at blank lines, use ",
            Setting("unit", "paragraph"),
            ".",
        )
    return line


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
