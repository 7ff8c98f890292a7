"""A tokenizer that was trained for parity on aligned sentences: its verdict, above the comparison of languages."""

from markupsafe import Markup

from tokenizer_lib.render.parts.html import lead
from tokenizer_lib.render.parts.terminal import Shown, line
from tokenizer_lib.render.report import StudyView, study_view
from tokenizer_lib.workflows.train.from_languages import ParityRun


def parity_view(run: ParityRun) -> tuple[Markup, StudyView]:
    return lead(run.verdict, *run.notes), study_view(run.study)


def terminal_parity(run: ParityRun) -> Shown:
    return [line(run.verdict, "bold"), *map(line, run.notes), line()]
