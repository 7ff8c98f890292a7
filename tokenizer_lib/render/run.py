"""The result of a training run: its verdict and its table."""

from markupsafe import Markup

from tokenizer_lib.render.parts.html import Tone, lead
from tokenizer_lib.render.parts.tables import Column
from tokenizer_lib.render.scores import columns
from tokenizer_lib.workflows.training import Run
from tokenizer_lib.workflows.verdict import Outcome

_TONES: dict[Outcome, Tone] = {"better": "good", "worse": "warn", "mixed": "plain"}


def run_columns() -> list[Column]:
    return columns("tokenizer", "tokens", "bytes_per_token", "fidelity", "vocab_size")


def verdict_html(run: Run) -> Markup:
    return lead(run.verdict.sentence, *run.notes, tone=_TONES[run.verdict.outcome])
