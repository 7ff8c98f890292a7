"""The Train tab: corpus, kind, size and rival on the left; verdict, splits, curve and download on the right."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from typing import Any, cast

import gradio as gr

from tokenizer_lib.errors import Message, WorkbenchError
from tokenizer_lib.hub.access import HubUnreachableError
from tokenizer_lib.hub.names import DEFAULT_RIVAL
from tokenizer_lib.options import options_of
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.presets import Start
from tokenizer_lib.render.parts.html import action, block, button_row, notice
from tokenizer_lib.render.run import every_kind_view, run_view
from tokenizer_lib.web.components.corpus_picker import CorpusPicker, corpus_from
from tokenizer_lib.web.components.form import given_in, holdout_slider
from tokenizer_lib.web.components.job_button import JobButton
from tokenizer_lib.web.components.live_splits import SHIPPED_PAIR, opening_view
from tokenizer_lib.web.components.new_tokenizer import NewTokenizer, Outcome, next_steps
from tokenizer_lib.web.components.recipe_form import (
    EVERY_KIND,
    check_for_hosting,
    kind_advice,
    main_controls,
    more_controls,
    recipe_fields,
    size_follows_corpus,
)
from tokenizer_lib.web.components.result import about, side_by_side
from tokenizer_lib.web.components.tokenizer_picker import tokenizer_picker
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.state.shelf import HeldName, origin_of
from tokenizer_lib.web.state.sources import CorpusRef, TokenizerRef
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.workflows.every_kind import run_every_kind
from tokenizer_lib.workflows.requests.training import EveryKindRequest, Plan, SweepRequest, TrainRequest
from tokenizer_lib.workflows.sweep import EVERY_KIND_TRIED
from tokenizer_lib.workflows.train.from_text import run_train

_INVITATION = (
    "Press Train, or drop in your own text first.",
    "Your tokenizer is scored beside a pretrained one, on text that it has not seen. Until then, try a sample.",
)


@dataclass(frozen=True)
class _Trained:
    """What a result carries."""

    request: TrainRequest
    corpus_form: dict[str, Any]
    remarks: tuple[str, ...]
    made: NewTokenizer


def build(page: Page) -> None:
    _TrainTab(page)


class _TrainTab:
    def __init__(self, page: Page) -> None:
        self._page = page
        with side_by_side() as (left, right):
            with left:
                self._draw_form(page)
            with right:
                self.outcome = Outcome(page, "train", _INVITATION, opening_view(page.settings))
        self.job.runs(self._train, self.form, self.outcome.areas, fills=[*self.outcome.fills, self.form["vocab_size"]])
        self.job.acts(self._vary, "size", "curve")
        self.outcome.wire(self.job, self.form["rival"], _rows, self._extend_instead)
        page.shared["train.result"] = self.job.shown

    def _draw_form(self, page: Page) -> None:
        corpus = CorpusPicker(page, "train")
        with gr.Column(elem_classes="tw-card"):
            main = main_controls()
            size_follows_corpus(page, main["vocab_size"], corpus.form["choice"])
            kind_advice(page, main["kind"])
            label = options_of(TrainRequest)["against"].label
            rival = tokenizer_picker(page, label, DEFAULT_RIVAL, elem_id="train-rival")
            with gr.Accordion("Presets and more options", open=False):
                recipe = more_controls(page, main)
                holdout = holdout_slider(options_of(Plan)["holdout"], "train")
            self.job = JobButton(page, "train", "Train")
        self.form = {**recipe, "corpus": corpus.form, "rival": rival, "holdout": holdout}

    async def _train(self, visit: Visit, form: dict[str, Any]) -> Updates:
        visit.check_form(form, "train")
        if visit.settings.hosted:
            check_for_hosting(form)
        every_kind, holdout = form["kind"] == EVERY_KIND, form["holdout"] or 0.0
        fields = recipe_fields({**form, "kind": None} if every_kind else form)
        preset = given_in(form, {"preset": options_of(Start)["preset"]}).get("preset")
        recipes = [Recipe(**fields, kind=kind) for kind in EVERY_KIND_TRIED] if every_kind else [Recipe(**fields)]
        corpus = await corpus_from(visit, form["corpus"])
        rivals, remarks = await _rivals_or_remarks(visit, form["rival"])
        shown: _Trained | None = visit.made_from(visit.event.get("result"))
        requests = [TrainRequest(corpus, Plan(recipe, holdout, preset=preset), rivals) for recipe in recipes]
        # Another corpus, kind or size is a tokenizer in its own right. With only other options, it is another try.
        tries = [(one, shown if shown and _task(shown.request) == _task(one) else None) for one in requests]
        sweep = SweepRequest(corpus, fields, EVERY_KIND_TRIED, against=rivals, holdout=holdout) if every_kind else None
        return await self._carry_out(visit, tries, form["corpus"], remarks, sweep)

    async def _vary(self, visit: Visit, shown: _Trained) -> Updates:
        """Another size, or the curve."""
        request, filled = shown.request, {}
        if visit.event.get("action") == "curve":
            request = replace(request, slow_curve=True)
        elif (size := visit.event.get("value", "")).isdecimal():
            recipe = request.plan.recipe.changed(vocab_size=int(size))
            request = replace(request, plan=replace(request.plan, recipe=recipe))
            filled = {self.form["vocab_size"]: int(size)}
        else:
            raise WorkbenchError("That is no size. Reload the page, and press the button again.")
        return {**await self._carry_out(visit, [(request, shown)], shown.corpus_form, shown.remarks), **filled}

    async def _carry_out(
        self,
        visit: Visit,
        tries: Sequence[tuple[TrainRequest, _Trained | None]],
        corpus_form: dict[str, Any],
        remarks: tuple[str, ...],
        sweep: SweepRequest | None = None,
    ) -> Updates:
        """Each try has the result that it would replace. With a ``sweep`` there is one for each kind."""
        first = tries[0][0]
        visit.request = sweep or first
        visit.check_vocab_size(first.plan.recipe.vocab_size)
        out, memo = visit.place("trained"), visit.workspace.folder / "last-training.pickle"
        requests = {request.plan.recipe.kind: request for request, _ in tries}
        with ExitStack() as held:
            slots = {one.plan.recipe.kind: held.enter_context(_slot(visit, one, parent)) for one, parent in tries}
            trainings = {
                kind: replace(requests[kind], name=slot.name, out=replace(out, argument=slot.name), memo=memo)
                for kind, slot in slots.items()
            }
            if sweep:
                every_kind = EveryKindRequest(sweep, trainings)
                view = await visit.carry_out(run_every_kind, every_kind, every_kind_view, download=out)
            else:
                view = await visit.carry_out(run_train, trainings[first.plan.recipe.kind], run_view, download=out)
            made, download = NewTokenizer.saved(visit, out, slots[view.kind])
        visit.result.carry(_Trained(requests[view.kind], corpus_form, remarks, made))

        rivals = _rivals(first)
        extend = [action(f"Extend {rival.name} instead", "extend") for rival in rivals if view.suggests_extending]
        verdict = [
            about(made.ref.name, f"trained on {first.corpus.name}"),
            view.verdict,
            *map(notice, remarks),
            button_row(download, *extend, *next_steps()),
        ]
        label = "Held-out text" if view.held_out else "Training text"
        return {
            self.outcome.verdict: block(*verdict),
            self.outcome.details: block(view.details),
            **await self.outcome.example(visit, [made.ref, *rivals], view.example, label),
        }

    def _extend_instead(self, pressed: str, shown: _Trained) -> Updates:
        if pressed != "extend" or not (rivals := _rivals(shown.request)):
            return {}
        handing_over: Updates = self._page.shared["extend.take"](rivals[0].choice, shown.corpus_form)
        return handing_over


def _rivals(request: TrainRequest) -> Sequence[TokenizerRef]:
    return cast(Sequence[TokenizerRef], request.against)


def _task(request: TrainRequest) -> tuple[str, str, int]:
    return cast(CorpusRef, request.corpus).digest, request.plan.recipe.kind, request.plan.recipe.vocab_size


def _slot(visit: Visit, request: TrainRequest, parent: _Trained | None) -> AbstractContextManager[HeldName]:
    replaced = parent.made.origin if parent else None
    if visit.shelf.name_of(replaced) in [rival.name for rival in _rivals(request)]:
        replaced = None
    origin = origin_of(_task(request), request.plan, request.plan.recipe.leaves_splitting_open)
    return visit.shelf.slot(request.tokenizer_name, origin, parent=replaced)


def _rows(shown: _Trained | None, rival: str | None) -> list[TokenizerRef | str]:
    return [shown.made.ref if shown else SHIPPED_PAIR[0], *([rival] if rival else [])]


async def _rivals_or_remarks(visit: Visit, choice: str | None) -> tuple[tuple[TokenizerRef, ...], tuple[str, ...]]:
    """Training goes on without the Hub. A win over some other tokenizer would say nothing, so there is then none."""
    try:
        return (await visit.tokenizer(choice),) if choice else (), ()
    except HubUnreachableError as error:
        return (), (Message(error.message, f" Yours was not compared with {choice}."),)
