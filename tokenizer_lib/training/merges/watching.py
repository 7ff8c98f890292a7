"""A record of the merge learner's first choices: what it took, what came next, and what a rule made it pass over."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tokenizer_lib.training.merges.learner import Pair

Refusal = Literal["too few documents", "reserved spelling"]


class PassedOver(NamedTuple):
    """A pair that a rule refused. Its text is not kept, because the rule on documents is there to keep it private."""

    count: int  # type: ignore[assignment]
    reason: Refusal


class MergeChoice(NamedTuple):
    pair: Pair
    runners_up: list[Pair]
    """The next best of the pairs that the rules allow."""
    passed_over: list[PassedOver]
    """The pairs that came before it since the last merge. None of them is offered again."""
    language: str | None
    """Under parity, the language whose turn it was. The counts are those of its text."""


@dataclass
class Watch:
    """The learner fills this in, and stops after ``most`` merges."""

    most: int
    choices: list[MergeChoice] = field(default_factory=list)
    passed_over: list[PassedOver] = field(default_factory=list)
    """Since the last choice."""

    def chose(self, pair: Pair, runners_up: list[Pair], language: str | None) -> None:
        self.choices.append(MergeChoice(pair, runners_up, self.passed_over, language))
        self.passed_over = []
