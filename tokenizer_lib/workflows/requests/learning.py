"""The request to watch a BPE learn."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from tokenizer_lib.options import Option, option
from tokenizer_lib.recipe import KINDS
from tokenizer_lib.workflows.repeat import changed_flags, command_line, corpus_arguments, stand_in_file
from tokenizer_lib.workflows.requests.training import Plan, TrainRequest
from tokenizer_lib.workflows.sources import CorpusSource, Place

WATCHED_KINDS = tuple(kind.name for kind in KINDS.values() if kind.shows_learning)


@dataclass(frozen=True)
class LearningRequest:
    corpus: CorpusSource | None = None
    """Without one, it learns from all of ``text``."""
    plan: Plan = field(default_factory=Plan)
    text: str | None = None
    """The text to show being merged. By default it is a passage of the corpus."""
    parity: Mapping[str, Place | Iterable[str]] | None = None
    merges: int = option(50, Option("Merges", "How many of the first merges to show.", "N"))

    @staticmethod
    def of_training(training: TrainRequest, text: str | None = None) -> "LearningRequest":
        """Its steps are the first merges of the tokenizer that ``training`` makes."""
        return LearningRequest(training.corpus, training.plan, text or None, training.parity)

    @property
    def possible(self) -> bool:
        """Whether our own learner makes these merges. The libraries' trainers report no steps."""
        recipe = self.plan.recipe
        return recipe.traits.shows_learning and not recipe.word_marks and self.plan.engine in (None, "workbench")

    @property
    def command(self) -> str:
        words = [*(corpus_arguments(self.corpus.origin) if self.corpus else ()), *self.plan.arguments()]
        for name, lines in (self.parity or {}).items():
            file = lines.argument if isinstance(lines, Place) else stand_in_file(f"{name}.aligned")
            words += ["--parity", file if file == name else f"{name}={file}"]
        # Beside a corpus the text changes no step, so a long one stays out of the command.
        text = ["--text", self.text] if self.text and (self.corpus is None or len(self.text) <= 200) else []
        return command_line("inspect", "learning", *words, *changed_flags(self), *text)
