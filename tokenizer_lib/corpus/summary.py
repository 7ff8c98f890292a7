"""What was read, for the page's preview and the ``corpus`` command."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from tokenizer_lib.display import Displayed, short_repr
from tokenizer_lib.wording import byte_size, counted, listed


@dataclass(frozen=True, kw_only=True)
class Summary(Displayed):
    name: str
    unit: str
    documents: int
    bytes: int
    """Of the documents as UTF-8."""
    files: int
    formats: tuple[str, ...]
    encodings: tuple[str, ...]
    encoding_guessed: bool
    column: str | None
    columns: tuple[str, ...]
    """All that the first table offers, so that another can be picked."""
    skipped: dict[str, int]
    """How many of what, such as ``{"empty line": 12}``."""
    notes: tuple[str, ...]
    """Sentences that the user should see: guesses, and what was skipped as broken."""
    first_documents: tuple[str, ...]
    """Long ones are cut short and end in "…"."""

    def __repr__(self) -> str:
        return short_repr(self, f"{self.name}, {counted(self.documents, self.unit)}, {byte_size(self.bytes)}")

    def facts(self) -> list[tuple[str, str]]:
        """Labels and values, in the order to show them. What does not apply is left out."""
        facts = [
            ("Files", f"{self.files:,}" if self.files > 1 else ""),
            ("Format", listed(self.formats)),
            ("Encoding", listed(self.encodings) + (" (guessed)" if self.encoding_guessed else "")),
            ("Column", self.column or ""),
            ("Documents", counted(self.documents, self.unit)),
            ("Size", byte_size(self.bytes)),
            ("Skipped", skipped_in_words(self.skipped) or "nothing"),
        ]
        return [(label, value) for label, value in facts if value]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def skipped_in_words(skipped: dict[str, int]) -> str:
    """``{"empty line": 2, "row without text": 3}`` is "2 empty lines and 3 rows without text"."""
    return listed(counted(count, reason, _plural(reason)) for reason, count in skipped.items())


def _plural(reason: str) -> str:
    """The noun is the last word before a preposition."""
    return re.sub(r"(?= (?:with|without|outside|above|below|of|in) |$)", "s", reason, count=1)


def skipped_notes(skipped: Mapping[str, int]) -> list[str]:
    """One sentence, or none if only blanks were skipped."""
    left_out = {reason: count for reason, count in skipped.items() if not reason.startswith("empty ")}
    return [f"Skipped {skipped_in_words(left_out)}."] if left_out else []
