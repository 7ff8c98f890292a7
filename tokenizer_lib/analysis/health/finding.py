"""What one check reports."""

from typing import Literal, NamedTuple

Status = Literal["pass", "warn", "fail"]


class Finding(NamedTuple):
    status: Status
    finding: str
    example: str | None = None
    """The smallest text that shows it."""
    result: str | None = None
    """What the tokenizer makes of that text."""
