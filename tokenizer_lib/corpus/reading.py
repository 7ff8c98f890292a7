"""One pass over a corpus: what it finds out, what it skips, and how far it has come."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol

from tokenizer_lib.errors import CorpusError

SKIP_HINT = "skip such parts (--skip-bad, or skip_bad=True)"
_MOST_LISTED = 5


@dataclass
class Reading:
    skip_bad: bool = False
    files: int = 0
    formats: Counter[str] = field(default_factory=Counter)
    units: Counter[str] = field(default_factory=Counter)
    encodings: Counter[str] = field(default_factory=Counter)
    guessed_encodings: dict[str, str] = field(default_factory=dict)
    """Each guessed encoding, with the first file that got it."""
    column: str | None = None
    columns: tuple[str, ...] = ()
    skipped: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    done_bytes: int = 0
    total_bytes: int | None = None
    """Of the files as they lie on disk. None where the size is not known ahead."""

    def skip(self, reason: str, count: int = 1) -> None:
        if count:
            self.skipped[reason] += count

    def bad(self, reason: str, problem: str, fix: str = "Repair it") -> None:
        """Stop at something that cannot be read, or count it if the user asked to go on."""
        if not self.skip_bad:
            raise CorpusError(f"{problem}. {fix}, or {SKIP_HINT}.")
        self.skip(reason)
        if len(self.problems) < _MOST_LISTED:
            self.problems.append(problem + ".")

    def note(self, text: str) -> None:
        if len(self.notes) < _MOST_LISTED and text not in self.notes:
            self.notes.append(text)


class Source(Protocol):
    """Where a corpus's documents come from. It is picklable, and gives the same documents on every pass."""

    def blocks(self, reading: Reading) -> Iterator[bytes]: ...

    def parts(self, target_bytes: int) -> "list[Source]":
        """Sources that give the same documents between them, in the same order."""
