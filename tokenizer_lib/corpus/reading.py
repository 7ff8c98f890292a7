"""One pass over a corpus: what it finds out, what it skips, and how far it has come."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from tokenizer_lib.corpus.options import ReadOptions
from tokenizer_lib.errors import CorpusError, Message, Setting

_MOST_LISTED = 5

LOOK_AHEAD_BYTES = 200_000_000
"""What a corpus is like is judged on so much of its start, so that a terabyte need not be read twice."""


@dataclass
class TextSurvey:
    files: int = 0
    bytes: int = 0
    lines: int = 0
    code_lines: int = 0
    """Those that are indented, or end as a line of code does."""
    separators: int = 0
    separator: str | None = None
    """The first that was found."""


@dataclass
class Reading:
    skip_bad: bool = False
    aligned: bool = False
    """Every row gives a document, an empty one too, because leaving one out would shift the rows after it."""
    files: int = 0
    formats: Counter[str] = field(default_factory=Counter)
    units: Counter[str] = field(default_factory=Counter)
    encodings: Counter[str] = field(default_factory=Counter)
    guessed_encodings: dict[str, str] = field(default_factory=dict)
    """Each guessed encoding, with the first file that got it."""
    text_columns: Counter[str] = field(default_factory=Counter)
    columns: tuple[str, ...] = ()
    skipped: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    survey: "TextSurvey | None" = None
    """Set for a pass that only looks at plain text. Its blocks hold no documents."""
    done_bytes: int = 0
    total_bytes: int | None = None
    """Of the files as they lie on disk. None where the size is not known ahead."""
    rows_left: int | None = None
    """How many more rows are wanted, where there is a limit."""

    def skip(self, reason: str, count: int = 1) -> None:
        if count:
            self.skipped[reason] += count

    def bad(self, reason: str | None, problem: str, fix: str = "Repair it") -> None:
        """Stop at something that cannot be read, or count it under ``reason`` if the user asked to go on."""
        if not self.skip_bad:
            skipping = Message(", or skip what cannot be read (", Setting("skip_bad", True), ")")
            raise CorpusError(f"{problem}. ", fix, "" if self.aligned else skipping, ".")
        self.passed_over(reason, problem)

    def passed_over(self, reason: str | None, problem: str) -> None:
        if reason:
            self.skip(reason)
        if len(self.problems) < _MOST_LISTED:
            self.problems.append(problem + ".")

    def guesses(self) -> list[str]:
        return [
            Message(
                f"{file} was read as {encoding}, which is a guess. If the text looks wrong, give the encoding (",
                Setting("encoding", ...),
                ").",
            )
            for encoding, file in self.guessed_encodings.items()
        ]

    def note(self, text: str) -> None:
        if len(self.notes) < _MOST_LISTED and text not in self.notes:
            self.notes.append(text)


class UnreadableError(Exception):
    """The rest of a file cannot be read. Whoever walks the files hands this to ``Reading.bad``."""

    def __init__(self, problem: str, fix: str = "Repair it") -> None:
        super().__init__(problem)
        self.problem, self.fix = problem, fix


class NotTextError(UnreadableError):
    """A file was never meant as text, such as an image."""


class Source(Protocol):
    """Where a corpus's documents come from. It is picklable, and gives the same documents on every pass."""

    def blocks(self, reading: Reading) -> Iterator[bytes]: ...

    def parts(self, target_bytes: int) -> "list[Source]":
        """Sources that give the same documents between them, in the same order."""


@runtime_checkable
class FileSource(Source, Protocol):
    """A source that cuts its text into documents as its options say."""

    def read_as(self, options: ReadOptions) -> "FileSource": ...
