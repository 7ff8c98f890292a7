"""What the reports of extending and of trimming have in common."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import pandas as pd

from tokenizer_lib.display import short_repr
from tokenizer_lib.workflows.auto_tokenizer import Agreement
from tokenizer_lib.workflows.model_report import ModelReport
from tokenizer_lib.workflows.split import SplitRow


@dataclass(frozen=True, kw_only=True)
class AdaptationScores:
    """The base and the new tokenizer on the same text."""

    scope: str
    held_out: bool
    tokens_before: int
    tokens_after: int
    table: pd.DataFrame
    curve: pd.DataFrame


Scores = TypeVar("Scores", bound=AdaptationScores, covariant=True)


@dataclass(frozen=True, kw_only=True)
class AdaptationReport(Generic[Scores]):
    """Holds no tokenizer, so that it is cheap to send between processes."""

    base: str
    name: str
    folder: str
    """Where the command saves it."""
    verdict: str
    details: list[str]
    """Sentences that follow the verdict."""
    notes: list[str]
    size_before: int
    size_after: int
    scores: Scores | None
    """None without a corpus."""
    example: str
    splits: list[SplitRow]
    readings: list[Agreement]
    command: str
    model: ModelReport | None = None
    model_command: str = ""
    """The same with the model."""

    def __repr__(self) -> str:
        return short_repr(self, self.lead[0])

    @property
    def lead(self) -> list[str]:
        """The opening sentences. Where there is a model, the first says whether it got better or worse."""
        return [*([self.model.headline] if self.model and self.model.headline else []), self.verdict, *self.details]

    @property
    def warnings(self) -> list[str]:
        disagreements = (reading.summary for reading in self.readings if not reading.agrees)
        return [*self.notes, *disagreements, *(self.model.warnings if self.model else ())]

    def to_dict(self) -> dict[str, Any]:
        parts = {"scores": self.scores and vars(self.scores), "model": self.model and vars(self.model)}
        return vars(self) | parts | {"splits": [row.to_dict() for row in self.splits]}
