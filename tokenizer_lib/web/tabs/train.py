"""The Train tab: corpus, kind, size and rival on the left; verdict, splits, curve and download on the right."""

from dataclasses import dataclass, replace
from typing import Any

import gradio as gr

from tokenizer_lib.errors import Message, WorkbenchError
from tokenizer_lib.hub.access import HubUnreachableError
from tokenizer_lib.hub.names import DEFAULT_RIVAL
from tokenizer_lib.options import options_of
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.presets import Start
from tokenizer_lib.render.parts.html import action, block, button_row, notice
from tokenizer_lib.render.run import run_view
from tokenizer_lib.render.size_curve import SweepView, sweep_view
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
)
from tokenizer_lib.web.components.result import about, side_by_side
from tokenizer_lib.web.components.tokenizer_picker import tokenizer_picker
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.state.shelf import origin_of
from tokenizer_lib.web.state.sources import CorpusRef, TokenizerRef
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.workflows.every_kind import run_every_kind
from tokenizer_lib.workflows.requests.training import Plan, SweepRequest, TrainRequest, keeping_vowel_signs
from tokenizer_lib.workflows.sweep import EVERY_KIND_TRIED
from tokenizer_lib.workflows.train.from_text import run_train

_INVITATION = (
    "Press Train, or drop in your own text first.",
    "Your tokenizer is scored beside a pretrained one, on text that it has not seen. Until then, try a sample.",
)
_ABOUT_VOWEL_SIGNS = (
    "This text has many vowel signs, so words were split as GPT-4o does (o200k), which keeps each with its letter."
)


@dataclass(frozen=True)
class _TrainingAsked:
    corpus: CorpusRef
    corpus_form: dict[str, Any]
    plan: Plan
    rival: TokenizerRef | None
    remarks: tuple[str, ...] = ()
    slow_curve: bool = False

    @property
    def task(self) -> tuple[str, str, int]:
        return self.corpus.digest, self.plan.recipe.kind, self.plan.recipe.vocab_size

    @property
    def request(self) -> TrainRequest:
        return TrainRequest(self.corpus, self.plan, (self.rival,) if self.rival else (), slow_curve=self.slow_curve)


@dataclass(frozen=True)
class _Trained:
    """What a result carries."""

    asked: _TrainingAsked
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
        every_kind = form["kind"] == EVERY_KIND
        fields = recipe_fields({**form, "kind": None} if every_kind else form)
        preset = given_in(form, {"preset": options_of(Start)["preset"]}).get("preset")
        plan = Plan(Recipe() if every_kind else Recipe(**fields), form["holdout"] or 0.0, preset=preset)
        corpus = await corpus_from(visit, form["corpus"])
        if corpus.has_vowel_signs and not every_kind:
            plan = replace(plan, recipe=Recipe(**keeping_vowel_signs(fields)))
        rival, remarks = await _rival_or_remarks(visit, form["rival"])
        asked = _TrainingAsked(corpus, form["corpus"], plan, rival, remarks)
        kinds = None
        if every_kind:
            sweep = SweepRequest(
                corpus,
                fields,
                kinds=EVERY_KIND_TRIED,
                against=asked.request.against,
                holdout=plan.holdout,
                keep_vowel_signs=corpus.has_vowel_signs,
            )
            visit.request = sweep
            visit.check_vocab_size(fields["vocab_size"])
            kinds = await visit.carry_out(run_every_kind, sweep, sweep_view)
            asked = replace(asked, plan=replace(plan, recipe=kinds.best))
        if asked.plan.recipe.splitting != Recipe(**{**fields, "kind": asked.plan.recipe.kind}).splitting:
            asked = replace(asked, remarks=(*remarks, _ABOUT_VOWEL_SIGNS))
        # Another corpus, kind or size is a tokenizer in its own right. With only other options, it is another try.
        shown: _Trained | None = visit.made_from(visit.event.get("result"))
        return await self._carry_out(visit, asked, shown if shown and shown.asked.task == asked.task else None, kinds)

    async def _vary(self, visit: Visit, shown: _Trained) -> Updates:
        """Another size, or the curve."""
        asked = shown.asked
        if visit.event.get("action") == "curve":
            return await self._carry_out(visit, replace(asked, slow_curve=True), shown)
        if not (size := visit.event.get("value", "")).isdecimal():
            raise WorkbenchError("That is no size. Reload the page, and press the button again.")
        plan = replace(asked.plan, recipe=asked.plan.recipe.changed(vocab_size=int(size)))
        return {**await self._carry_out(visit, replace(asked, plan=plan), shown), self.form["vocab_size"]: int(size)}

    async def _carry_out(
        self, visit: Visit, asked: _TrainingAsked, parent: _Trained | None, kinds: SweepView | None = None
    ) -> Updates:
        request, rival = asked.request, asked.rival
        visit.request = request
        visit.check_vocab_size(asked.plan.recipe.vocab_size)
        replaced = parent.made.origin if parent else None
        if rival and rival.name == visit.shelf.name_of(replaced):
            replaced = None
        origin = origin_of(asked.corpus.digest, asked.plan)
        with visit.shelf.slot(request.tokenizer_name, origin, parent=replaced) as slot:
            out = visit.place(slot.name)
            request = replace(request, name=slot.name, out=out, memo=visit.workspace.folder / "last-training.pickle")
            view = await visit.carry_out(run_train, request, run_view, download=out)
            made, download = NewTokenizer.saved(visit, out, slot)
        visit.result.carry(_Trained(asked, made))

        extend = [action(f"Extend {rival.name} instead", "extend")] if view.suggests_extending and rival else []
        verdict = [
            about(made.ref.name, f"trained on {asked.corpus.name}"),
            kinds.verdict if kinds else "",
            view.verdict,
            *map(notice, asked.remarks),
            button_row(download, *extend, *next_steps()),
        ]
        label = "Held-out text" if view.held_out else "Training text"
        return {
            self.outcome.verdict: block(*verdict),
            self.outcome.details: block(kinds.details if kinds else "", view.details),
            **await self.outcome.example(visit, [made.ref, *([rival] if rival else [])], view.example, label),
        }

    def _extend_instead(self, pressed: str, shown: _Trained) -> Updates:
        if pressed != "extend" or shown.asked.rival is None:
            return {}
        handing_over: Updates = self._page.shared["extend.take"](shown.asked.rival.choice, shown.asked.corpus_form)
        return handing_over


def _rows(shown: _Trained | None, rival: str | None) -> list[TokenizerRef | str]:
    return [shown.made.ref if shown else SHIPPED_PAIR[0], *([rival] if rival else [])]


async def _rival_or_remarks(visit: Visit, choice: str | None) -> tuple[TokenizerRef | None, tuple[str, ...]]:
    """Training goes on without the Hub. A win over some other tokenizer would say nothing, so there is then none."""
    try:
        return await visit.tokenizer(choice) if choice else None, ()
    except HubUnreachableError as error:
        return None, (Message(error.message, f" Yours was not compared with {choice}."),)
