"""Inspect's Learning view: watch a BPE learn its first merges from a typed text."""

from typing import Any

from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.recipe import KINDS, Recipe
from tokenizer_lib.render.learning import learning_view
from tokenizer_lib.render.parts.html import block
from tokenizer_lib.web.components.job_button import JobButton
from tokenizer_lib.web.components.result import result_area
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.parts import card, select, side_by_side, text_box
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.workflows.learning import run_learning
from tokenizer_lib.workflows.requests.learning import WATCHED_KINDS, LearningRequest
from tokenizer_lib.workflows.requests.training import Plan

_OPENING_TEXT = "low lower lowest newer wider"


def watching_view(page: Page) -> None:
    with side_by_side() as (left, right):
        with left, card():
            about = "A new tokenizer learns from this text alone. Five words are enough."
            text = text_box("learning-text", "Text to learn from", _OPENING_TEXT, lines=4, info=about)
            kinds = [(KINDS[name].title, name) for name in WATCHED_KINDS]
            kind = select("learning-kind", "Kind", WATCHED_KINDS[0], kinds)
            job = JobButton(page, "learning", None)
        with right:
            steps = result_area("learning-steps", "Type a text to see which pairs a BPE merges first.")

    async def watch(visit: Visit, form: dict[str, Any]) -> Updates:
        if not visit.check_typed(form["text"], "tokenizer-workbench inspect learning FILE").strip():
            return {steps: ""}
        try:
            request = LearningRequest(text=form["text"], plan=Plan(Recipe(kind=form["kind"])))
            return {steps: block(await visit.carry_out(run_learning, request, learning_view))}
        except WorkbenchError as error:
            return {steps: "", job.status: error}

    job.runs(watch, {"text": text, "kind": kind}, [steps])
    job.follows()
