"""How a long call tells its caller where it is. The library prints only under ``progress=True``."""

import math
from collections.abc import Callable
from typing import NamedTuple

from tokenizer_lib.wording import byte_size, duration


class Step(NamedTuple):
    """Such as ``Step("Counting words", 4_000_000, 11_000_000, "bytes")``. An unknown total is None."""

    stage: str
    done: int = 0
    total: int | None = None
    unit: str = ""
    seconds_left: float | None = None

    @property
    def share(self) -> float | None:
        return min(self.done / self.total, 1.0) if self.total else None

    def __str__(self) -> str:
        if not self.unit:
            return self.stage
        amounts = [self.done, self.total] if self.total else [self.done]
        if self.unit == "bytes":
            return f"{self.stage}: {' of '.join(map(byte_size, amounts))}"
        left = "" if self.seconds_left is None else f", about {_rounded_up(self.seconds_left)} to go"
        return f"{self.stage}: {' of '.join(f'{amount:,}' for amount in amounts)} {self.unit}{left}"


def _rounded_up(seconds: float) -> str:
    size = 60 if seconds > 60 else 10
    return duration(max(math.ceil(seconds / size), 1) * size)


Progress = Callable[[Step], None]


def silent(step: Step) -> None:
    """The default ``progress`` of every long call."""


def naming(progress: Progress, subject: str) -> Progress:
    """Say what each step works on: "Counting words" becomes "Counting words (en)"."""
    return lambda step: progress(step._replace(stage=f"{step.stage} ({subject})"))
