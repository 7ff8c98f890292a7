"""The Train tab: corpus, kind, size and rival on the left; verdict, splits, curve and download on the right."""

from dataclasses import replace
from typing import Any

import gradio as gr

from tokenizer_lib.errors import Message, WorkbenchError
from tokenizer_lib.hub.access import HubUnreachableError
from tokenizer_lib.hub.names import DEFAULT_RIVAL
from tokenizer_lib.options import options_of
from tokenizer_lib.render.parts.html import action, block, button_row, lead, notice
from tokenizer_lib.render.run import run_view
from tokenizer_lib.web.components.corpus_picker import corpus_picker
from tokenizer_lib.web.components.form import holdout_slider
from tokenizer_lib.web.components.job_button import JobButton
from tokenizer_lib.web.components.live_splits import OPENING_TEXT, live_splits, opening_view, shipped_pair
from tokenizer_lib.web.components.recipe_form import check_for_hosting, main_controls, more_controls, recipe_from
from tokenizer_lib.web.components.result import result_area
from tokenizer_lib.web.components.tokenizer_picker import tokenizer_picker
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.server.work import as_one_file
from tokenizer_lib.web.state.sources import TokenizerRef
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.workflows.repeat import folder_name
from tokenizer_lib.workflows.requests.training import Plan, TrainRequest
from tokenizer_lib.workflows.train.from_text import run_train

_INVITATION = (
    "Press Train, or drop in your own text first.",
    "Your tokenizer is scored beside a pretrained one, on text that it has not seen. Until then, try a sample.",
)
_LAST_REQUEST = "train-request"
_REVEAL = "() => revealResult('train-status', 'train-outcome')"


def build(page: Page) -> None:
    _TrainTab(page)


class _TrainTab:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._shipped = shipped_pair(page.settings)
        with gr.Row(elem_classes="tw-columns"):
            with gr.Column(scale=2, min_width=330):
                self._draw_form(page)
            with gr.Column(scale=3, min_width=330, elem_id="train-outcome"):
                self.verdict = result_area(html=block(lead(*_INVITATION)), elem_id="train-verdict")
                self.text = gr.Textbox(OPENING_TEXT, label="Try any text", max_lines=6, elem_id="train-text")
                self.splits = result_area(html=opening_view(page.settings), elem_id="train-splits")
                self.details = result_area(elem_id="train-details")
        results = [self.verdict, self.text, self.splits, self.details]
        trained = self.job.runs(self._train, self.form, results)
        trained.then(None, js=_REVEAL)
        varied = [*results, self.form["vocab_size"]]
        self.job.runs(self._vary, outputs=varied, triggers=[self.details.select]).then(None, js=_REVEAL)
        typing = [page.loaded, self.text.change, self.rival.change]
        page.on(typing, self._split, [self.text, self.rival], [self.splits], unchecked=True)
        page.later(self._wire_to_other_tabs)

    def _draw_form(self, page: Page) -> None:
        self.corpus = corpus_picker(page, "train")
        with gr.Column(elem_classes="tw-card"):
            main = main_controls()
            self.rival = tokenizer_picker(
                page, options_of(TrainRequest)["against"].label, DEFAULT_RIVAL, elem_id="train-rival"
            )
            with gr.Accordion("Presets and more options", open=False):
                recipe = more_controls(page, main)
                holdout = holdout_slider(options_of(Plan)["holdout"])
            self.job = JobButton(page, "train", "Train")
        self.form = {**recipe, "corpus": self.corpus, "rival": self.rival, "holdout": holdout}

    def _wire_to_other_tabs(self) -> None:
        page = self._page
        targets = [page.shared[name] for name in ("extend.base", "extend.corpus", "inspect.tokenizer")]
        page.on([self.verdict.select], self._go_on, outputs=[page.tabs, *targets])

    async def _train(self, visit: Visit, form: dict[str, Any]) -> Updates:
        visit.check_form(form, "train")
        if visit.settings.hosted:
            check_for_hosting(form)
        plan = Plan(recipe_from(form), form["holdout"] or 0.0)
        corpus = visit.corpus(form["corpus"])
        rival, remark = await self._rival_or_stand_in(visit, form["rival"])
        visit.workspace.remember("train-corpus-used", form["corpus"])
        return await self._carry_out(visit, TrainRequest(corpus, plan, (rival,) if rival else ()), remark)

    async def _vary(self, visit: Visit) -> Updates:
        """Another size, or the curve, for the run that is on show."""
        request: TrainRequest | None = visit.workspace.recall(_LAST_REQUEST)
        if request is None:
            raise WorkbenchError("That run is not here any more. Press Train to make it again.")
        if visit.event.get("action") == "curve":
            return await self._carry_out(visit, replace(request, slow_curve=True))
        size = str(visit.event.get("value"))
        recipe = request.plan.recipe.changed(vocab_size=int(size) if size.isdecimal() else size)
        updates = await self._carry_out(visit, replace(request, plan=replace(request.plan, recipe=recipe)))
        return {**updates, self.form["vocab_size"]: recipe.vocab_size}

    async def _carry_out(self, visit: Visit, request: TrainRequest, remark: str = "") -> Updates:
        out = visit.place(folder_name(request.tokenizer_name))
        request = replace(request, out=out, memo=visit.workspace.folder / "last-training.pickle")
        visit.local_command = request.command
        visit.check_vocab_size(request.plan.recipe.vocab_size)

        view = await visit.carry_out(run_train, request, run_view, download=out)

        archive = as_one_file(out.path)
        mine, rival = visit.shelf.add(out.path, request.tokenizer_name), _rival_of(request)
        visit.workspace.remember(_LAST_REQUEST, request)
        visit.workspace.remember("train-result", mine.name)
        buttons = [visit.download(archive, f"{folder_name(mine.name)}.zip", "Download", primary=True)]
        if view.suggests_extending and rival:
            buttons.append(action(f"Extend {rival.name} instead", "extend"))
        buttons.append(action("Inspect or export", "inspect"))
        label = "Held-out text, or type your own" if view.held_out else "Training text, or type your own"
        return {
            self.verdict: block(view.verdict, notice(remark) if remark else "", button_row(*buttons)),
            self.text: gr.update(value=view.example, label=label),
            self.splits: await live_splits(visit, [mine.name, *([_choice(rival)] if rival else [])], view.example),
            self.details: block(view.details),
        }

    async def _rival_or_stand_in(self, visit: Visit, choice: str | None) -> tuple[TokenizerRef | None, str]:
        """Training goes on without the Hub, beside a tokenizer that is here."""
        if not choice:
            return None, ""
        try:
            return await visit.tokenizer(choice), ""
        except HubUnreachableError as error:
            return await visit.tokenizer(self._shipped[1]), Message(
                error.message, f" {self._shipped[1]} stands in for it."
            )

    async def _split(self, visit: Visit, text: str, rival: str | None) -> Updates:
        mine = visit.workspace.recall("train-result", self._shipped[0])
        choices = [mine if visit.shelf.find(mine) else self._shipped[0], *([rival] if rival else [])]
        return {self.splits: await live_splits(visit, choices, text, stand_in=self._shipped[1])}

    async def _go_on(self, visit: Visit) -> Updates:
        shared, request = self._page.shared, visit.workspace.recall(_LAST_REQUEST)
        if request is None:
            return {}
        if visit.event.get("action") == "extend" and (rival := _rival_of(request)):
            return {
                self._page.tabs: gr.update(selected="extend"),
                shared["extend.base"]: _choice(rival),
                shared["extend.corpus"]: visit.workspace.recall("train-corpus-used"),
            }
        mine = visit.workspace.recall("train-result")
        return {self._page.tabs: gr.update(selected="inspect"), shared["inspect.tokenizer"]: mine}


def _choice(ref: TokenizerRef) -> str:
    return ref.argument if ref.hub_repo else ref.name


def _rival_of(request: TrainRequest) -> TokenizerRef | None:
    return next((source for source in request.against if isinstance(source, TokenizerRef)), None)
