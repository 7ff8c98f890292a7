"""The Train tab: corpus, kind, size and rival on the left; verdict, size slider, splits and details on the right."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, cast

from markupsafe import Markup

from tokenizer_lib.errors import Message, WorkbenchError
from tokenizer_lib.hub.access import HubUnreachableError
from tokenizer_lib.hub.names import DEFAULT_RIVAL
from tokenizer_lib.options import options_of
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.presets import Start
from tokenizer_lib.render.learning import learning_view
from tokenizer_lib.render.parts.html import action, block, button_row, notice
from tokenizer_lib.render.run import KindsView, RunView, every_kind_view, run_view
from tokenizer_lib.web.components.corpus_picker import CorpusPicker, corpus_from
from tokenizer_lib.web.components.form import ask_about_ordinary_words, control, given_in
from tokenizer_lib.web.components.job_button import JobButton
from tokenizer_lib.web.components.live_splits import SHIPPED_PAIR, live_splits, opening_view
from tokenizer_lib.web.components.new_tokenizer import NewTokenizer, Outcome, inspect_button
from tokenizer_lib.web.components.recipe_form import (
    EVERY_KIND,
    check_for_hosting,
    main_controls,
    more_controls,
    recipe_fields,
)
from tokenizer_lib.web.components.result import about
from tokenizer_lib.web.components.tokenizer_picker import tokenizer_picker
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.parts import area, card, fold, side_by_side, unseen
from tokenizer_lib.web.server.work import Resized
from tokenizer_lib.web.state.sources import TokenizerRef
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.workflows.every_kind import kinds_that_fit, run_every_kind
from tokenizer_lib.workflows.learning import run_learning
from tokenizer_lib.workflows.requests.learning import LearningRequest
from tokenizer_lib.workflows.requests.training import EveryKindRequest, Plan, SweepRequest, TrainRequest
from tokenizer_lib.workflows.train.from_text import run_train

# Code, because no English text that could ship here is large enough to beat GPT-2 on English.
_OPENING_SAMPLE = "code"
_OPENING_ROWS = ("sample-code-bpe", SHIPPED_PAIR[1])
_OPENING_TEXT = 'def greet(self, name):\n    if name is None:\n        raise ValueError("no name 🦩")'
_WATCH_BUTTON = Markup('<button type="button" class="tw-action" data-starts="train-watch">Watch it learn</button>')
_INVITATION = (
    "Press Train, or drop in your own text first.",
    "Your tokenizer is scored beside a pretrained one, on text that it has not seen. Until then, try a sample.",
)


@dataclass(frozen=True)
class _Asked:
    """What another size and the curve share with the result that they were asked from."""

    corpus_form: dict[str, Any]
    remarks: tuple[str, ...]
    kinds: KindsView | None = None


@dataclass(frozen=True)
class _Trained:
    """What a result carries."""

    request: TrainRequest
    asked: _Asked
    made: NewTokenizer
    instant_sizes: Sequence[int]
    sizes_file: Path


def build(page: Page) -> None:
    _TrainTab(page)


class _TrainTab:
    def __init__(self, page: Page) -> None:
        with side_by_side() as (left, right):
            with left:
                self._draw_form(page)
            with right:
                first_splits = opening_view(page.settings, _OPENING_ROWS, _OPENING_TEXT)
                self.outcome = outcome = Outcome(
                    page, "train", _INVITATION, _OPENING_TEXT, first_splits, partial(self._draw_learning, page)
                )
        self.job.runs(self._train, self.form, outcome.areas)
        self.job.acts(self._vary, "size", "curve", "model")
        watched = {"result": self.job.shown, "text": outcome.text}
        self.watching.runs(self._watch, watched, [self.learning])

        def extend_instead(shown: _Trained) -> Updates:
            handed: Updates = page.shared["extend.take"](_rivals(shown.request)[0].choice, shown.asked.corpus_form)
            return handed

        outcome.wire_buttons(extend=extend_instead)
        dragged = unseen("train-dragged", None, (int, type(None)), saved=False)
        page.script("sizeSlider", area=outcome.sizes, size=dragged)
        page.script("modelSize")
        page.follow(self._split, [outcome.text, self.form["rival"], self.job.shown, dragged], outcome.splits)
        page.shared["train.result"] = self.job.shown

    def _draw_form(self, page: Page) -> None:
        corpus = CorpusPicker(page, "train", _OPENING_SAMPLE)
        with card():
            main = main_controls(page)
            label = options_of(TrainRequest)["against"].label
            rival = tokenizer_picker(page, label, DEFAULT_RIVAL, elem_id="train-rival")
            with fold("Presets and more options"):
                recipe = more_controls(page, main)
                holdout = control(options_of(Plan)["holdout"], "train-holdout")
        self.job = JobButton(page, "train", "Train")
        self.form: dict[str, Any] = {**recipe, "corpus": corpus.form, "rival": rival, "holdout": holdout}

    def _draw_learning(self, page: Page) -> None:
        self.watching = JobButton(page, "train-watch", None)
        self.learning = area("train-learning")

    async def _train(self, visit: Visit, form: dict[str, Any]) -> Updates:
        visit.check_form(form, "train")
        if visit.settings.hosted:
            check_for_hosting(form)
        every_kind, holdout = form["kind"] == EVERY_KIND, form["holdout"] or 0.0
        fields = recipe_fields({**form, "kind": None} if every_kind else form)
        ask_about_ordinary_words(visit, fields.get("special_tokens", ()), "Whole tokens")
        preset = given_in(form, {"preset": options_of(Start)["preset"]}).get("preset")
        recipes, left_out = kinds_that_fit(fields) if every_kind else ([Recipe(**fields)], ())
        corpus = await corpus_from(visit, form["corpus"])
        rivals, remarks = await _rivals_or_remarks(visit, form["rival"])
        requests = {one.kind: TrainRequest(corpus, Plan(one, holdout, preset=preset), rivals) for one in recipes}
        sweep = SweepRequest(corpus, fields, tuple(requests), against=rivals, holdout=holdout) if every_kind else None
        return await self._carry_out(visit, requests, _Asked(form["corpus"], (*left_out, *remarks)), sweep)

    async def _vary(self, visit: Visit, shown: _Trained) -> Updates:
        """Another size, the curve, or advice for a model. An empty field goes back to advice on compression."""
        request, filled, typed = shown.request, {}, visit.check_typed(visit.event.get("value")).strip()
        if visit.event.get("action") == "curve":
            request = replace(request, slow_curve=True)
        elif visit.event.get("action") == "model":
            parameters = options_of(TrainRequest)["model_parameters"].parsed(typed) if typed else None
            request = replace(request, model_parameters=parameters, slow_curve=True)
        elif typed.isdecimal():
            recipe = request.plan.recipe.changed(vocab_size=int(typed))
            request = replace(request, plan=replace(request.plan, recipe=recipe))
            filled = {self.form["vocab_size"]: int(typed)}
        else:
            raise WorkbenchError("That is no size. Reload the page, and press the button again.")
        return {**await self._carry_out(visit, {request.plan.recipe.kind: request}, shown.asked), **filled}

    async def _carry_out(
        self, visit: Visit, requests: dict[str, TrainRequest], asked: _Asked, sweep: SweepRequest | None = None
    ) -> Updates:
        """``requests`` has one for each kind of the ``sweep``, and else only one."""
        first = next(iter(requests.values()))
        visit.request = sweep or first
        visit.check_vocab_size(first.plan.recipe.vocab_size)
        out, sizes_file = visit.place("trained"), visit.result.folder / "sizes.pickle"
        files: dict[str, Any] = {
            "out": out,
            "memo": visit.workspace.folder / "last-training.pickle",
            "sizes_file": sizes_file,
        }
        trainings = {kind: replace(one, naming=visit.shelf.name_for, **files) for kind, one in requests.items()}
        if sweep:
            view, kinds = await visit.carry_out(
                run_every_kind, EveryKindRequest(sweep, trainings), every_kind_view, download=out
            )
            asked = replace(asked, kinds=kinds)
        else:
            view = await visit.carry_out(run_train, trainings[first.plan.recipe.kind], run_view, download=out)
        made, request = NewTokenizer.saved(visit, out, view.name), requests[view.kind]
        trained = _Trained(request, asked, made, view.instant_sizes, sizes_file)
        visit.result.carry(trained)
        return self._drawn(trained, view)

    def _drawn(self, trained: _Trained, view: RunView) -> Updates:
        request, kinds, outcome = trained.request, trained.asked.kinds, self.outcome
        buttons = [trained.made.download]
        buttons += [
            action(f"Extend {one.name} instead", "extend") for one in _rivals(request) if view.suggests_extending
        ]
        buttons += [_WATCH_BUTTON] * LearningRequest.of_training(request).possible
        verdict = [
            about(trained.made.ref.name, f"trained on {request.corpus.name}"),
            kinds.verdict if kinds else "",
            view.verdict,
            *map(notice, trained.asked.remarks),
            button_row(*buttons, inspect_button()),
        ]
        return {
            outcome.verdict: block(*verdict),
            outcome.sizes: block(view.slider) if view.slider else "",
            outcome.details: block(kinds.details if kinds else "", view.details),
            self.learning: "",
            self.watching.shown: "",
            **outcome.example(view.example, "Held-out text" if view.held_out else "Training text"),
        }

    async def _split(self, visit: Visit, text: str, rival: str, result_id: str, size: int | None) -> Updates:
        shown: _Trained | None = visit.made_from(result_id)
        mine: TokenizerRef | str = shown.made.ref if shown else _OPENING_ROWS[0]
        resized = None
        if shown and shown.instant_sizes:
            resized = Resized(shown.made.ref.path, shown.sizes_file, size if size in shown.instant_sizes else None)
        rows = [mine, *([rival] if rival else [])]
        return {self.outcome.splits: await live_splits(visit, rows, text, stand_in=True, resized=resized)}

    async def _watch(self, visit: Visit, form: dict[str, str]) -> Updates:
        shown: _Trained | None = visit.made_from(form["result"])
        if shown is None:
            raise WorkbenchError("That result is not here any more. Press Train again.")
        request = LearningRequest.of_training(shown.request, visit.check_typed(form["text"]))
        view = await visit.carry_out(run_learning, request, learning_view)
        visit.result.carry(request)
        return {self.learning: block(view)}


def _rivals(request: TrainRequest) -> Sequence[TokenizerRef]:
    return cast(Sequence[TokenizerRef], request.against)


async def _rivals_or_remarks(visit: Visit, choice: str) -> tuple[tuple[TokenizerRef, ...], tuple[str, ...]]:
    """Training goes on without the Hub. A win over some other tokenizer would say nothing, so there is then none."""
    try:
        return (await visit.tokenizer(choice),) if choice else (), ()
    except HubUnreachableError as error:
        return (), (Message(error.message, f" Yours was not compared with {choice}."),)
