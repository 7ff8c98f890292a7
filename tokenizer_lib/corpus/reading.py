"""One pass over a corpus: what it finds out, what it skips, and how far it has come."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol
from unicodedata import category

from tokenizer_lib.errors import CorpusError, Message, Setting

_MOST_LISTED = 5
_LEAST_CODE_LINES = 3
_LEAST_MARK_SHARE = 0.02
_SLICES, _SLICE_BYTES = 32, 64

LEAST_CODE_SHARE = 0.1
LINE_ENDS_NOTE = Message(
    "Line ends were left out, so no newline is learnt, scored or written. For code and other text whose layout "
    "matters, keep them (",
    Setting("keep_line_ends", True),
    ").",
)


@dataclass
class Reading:
    skip_bad: bool = False
    can_skip: bool = True
    """False where leaving anything out would shift the lines after it."""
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
    lines_without_ends: int = 0
    code_lines: int = 0
    """Those of them that are indented, or end as a line of code does."""
    characters: float = 0
    marks: float = 0
    """Vowel signs and accents that are characters of their own. Both numbers are estimates, from a sample."""
    done_bytes: int = 0
    total_bytes: int | None = None
    """Of the files as they lie on disk. None where the size is not known ahead."""
    rows_left: int | None = None
    """How many more rows are wanted, where there is a limit."""

    @property
    def needs_line_ends(self) -> bool:
        return self.code_lines >= max(_LEAST_CODE_LINES, LEAST_CODE_SHARE * self.lines_without_ends)

    @property
    def has_vowel_signs(self) -> bool:
        """So many that it matters whether words are cut at them, as in Hindi, Thai or vowelled Arabic."""
        return self.marks > _LEAST_MARK_SHARE * self.characters

    def sample_marks(self, block: bytes) -> None:
        step = max(_SLICE_BYTES, len(block) // _SLICES)
        sample = b"".join(block[start : start + _SLICE_BYTES] for start in range(0, len(block), step))
        text, weight = sample.decode(errors="ignore"), len(block) / len(sample)
        self.characters += weight * len(text)
        if not text.isascii():
            self.marks += weight * sum(count for one, count in Counter(text).items() if category(one)[0] == "M")

    def skip(self, reason: str, count: int = 1) -> None:
        if count:
            self.skipped[reason] += count

    def bad(self, reason: str | None, problem: str, fix: str = "Repair it") -> None:
        """Stop at something that cannot be read, or count it under ``reason`` if the user asked to go on."""
        if not self.skip_bad:
            skipping = Message(", or skip what cannot be read (", Setting("skip_bad", True), ")")
            raise CorpusError(f"{problem}. ", fix, skipping if self.can_skip else "", ".")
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
