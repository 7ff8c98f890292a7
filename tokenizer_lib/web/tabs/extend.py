"""The Extend tab: base, corpus and number on the left; verdict, splits, curve and new tokens on the right."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import gradio as gr

from tokenizer_lib.adapting.extension.request import ExtensionRequest
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.hub.names import DEFAULT_RIVAL
from tokenizer_lib.options import options_of
from tokenizer_lib.render.extension import extension_view
from tokenizer_lib.render.parts.html import block, button_row, lead
from tokenizer_lib.web.components.corpus_picker import corpus_picker
from tokenizer_lib.web.components.form import control, holdout_slider
from tokenizer_lib.web.components.job_button import JobButton
from tokenizer_lib.web.components.live_splits import live_splits
from tokenizer_lib.web.components.result import result_area
from tokenizer_lib.web.components.tokenizer_picker import tokenizer_picker, tokenizer_upload
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.server.work import as_one_file
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.workflows.extend.run import run_extend
from tokenizer_lib.workflows.repeat import folder_name
from tokenizer_lib.workflows.requests.training import ExtendRequest

_INVITATION = (
    "Keep your model's tokenizer, and add the words that it splits worst.",
    "Choose the tokenizer, drop in your text or try a sample, and press Extend. Every old id stays as it is.",
)
_OPTIONS = options_of(ExtensionRequest, ExtendRequest)
_MOST_TERMS_IN_A_COMMAND = 20
_LAST = "extend-on-show"
_REVEAL = "() => revealResult('extend-status', 'extend-outcome')"


class _OnShow(NamedTuple):
    """The run that is on show."""

    request: ExtendRequest
    choices: tuple[str, str]
    token_texts: dict[int, str]


def build(page: Page) -> None:
    _ExtendTab(page)


class _ExtendTab:
    def __init__(self, page: Page) -> None:
        with gr.Row(elem_classes="tw-columns"):
            with gr.Column(scale=2, min_width=330):
                self._draw_form(page)
            with gr.Column(scale=3, min_width=330, elem_id="extend-outcome"):
                self.verdict = result_area(html=block(lead(*_INVITATION)), elem_id="extend-verdict")
                self.text = gr.Textbox(label="Try any text", max_lines=6, visible=False, elem_id="extend-text")
                self.splits = result_area(elem_id="extend-splits")
                self.details = result_area(elem_id="extend-details")
        results = [self.verdict, self.text, self.splits, self.details]
        self.job.runs(self._extend, self.form, results).then(None, js=_REVEAL)
        self.job.runs(self._strike_or_restore, outputs=results, triggers=[self.details.select]).then(None, js=_REVEAL)
        page.on([self.text.change], self._split, [self.text], [self.splits])
        page.shared |= {"extend.base": self.form["base"], "extend.corpus": self.form["corpus"]}

    def _draw_form(self, page: Page) -> None:
        form: dict[str, Any] = {"corpus": corpus_picker(page, "extend")}
        with gr.Column(elem_classes="tw-card"):
            form["base"] = tokenizer_picker(page, "Tokenizer to extend", DEFAULT_RIVAL, elem_id="extend-base")
            form["new_tokens"] = control(_OPTIONS["new_tokens"], elem_id="extend-number")
            tokenizer_upload(page, form["base"])
            with gr.Accordion("Terms that must be one token", open=False):
                form["terms"] = control(
                    _OPTIONS["terms"],
                    info="They come on top. To add only these, set New tokens to 0.",
                    lines=4,
                    elem_id="extend-terms",
                )
            with gr.Accordion("Take them from another tokenizer", open=False):
                form["lender"] = tokenizer_picker(page, _OPTIONS["from_tokenizer"].label, None, elem_id="extend-lender")
                form["borrow"] = gr.Checkbox(label="Take the new tokens from its entries", elem_id="extend-borrow")
                form["ranked"] = gr.Checkbox(True, label="Only those that shorten the corpus", elem_id="extend-ranked")
                tokenizer_upload(page, form["lender"])
            with gr.Accordion("More options", open=False):
                form["merges_only"] = control(
                    _OPTIONS["merges_only"],
                    info="For BPE. It saves a little less, but fits formats that lack whole-word entries.",
                    elem_id="extend-merges-only",
                )
                form["holdout"] = holdout_slider(_OPTIONS["holdout"])
            self.job = JobButton(page, "extend", "Extend")
        form["lender"].change(None, form["lender"], form["borrow"], js="(name) => Boolean(name)")
        self.form = form

    async def _extend(self, visit: Visit, form: dict[str, Any]) -> Updates:
        terms = visit.check_typed(form["terms"], "tokenizer-workbench extend BASE --terms FILE --out DIR")
        base = await visit.tokenizer(form["base"])
        lender = await visit.tokenizer(form["lender"]) if form["borrow"] else None
        corpus = visit.corpus(form["corpus"]) if form["ranked"] or not lender else None
        shown: _OnShow | None = visit.workspace.recall(_LAST)
        same_task = shown and (shown.request.base, shown.request.corpus) == (base, corpus)
        additions = ExtensionRequest(
            new_tokens=form["new_tokens"],
            terms=terms.splitlines(),
            without=shown.request.additions.without if shown and same_task else (),
            merges_only=bool(form["merges_only"]),
        )
        terms_file = "terms.txt" if len(additions.terms) > _MOST_TERMS_IN_A_COMMAND else None
        folder = folder_name(f"{base.name}-extended")
        request = ExtendRequest(base, corpus, additions, lender, terms_file, form["holdout"] or 0.0, folder=folder)
        return await self._carry_out(visit, request, form["base"])

    async def _strike_or_restore(self, visit: Visit) -> Updates:
        shown: _OnShow | None = visit.workspace.recall(_LAST)
        if shown is None:
            raise WorkbenchError("That run is not here any more. Press Extend to make it again.")
        numbers = str(visit.event.get("value")).split(",")
        struck: Sequence[str] = shown.request.additions.without
        if visit.event.get("action") == "restore":
            struck = [token for place, token in enumerate(struck) if str(place) not in numbers]
        elif ticked := [text for token_id, text in shown.token_texts.items() if str(token_id) in numbers]:
            struck = [*struck, *ticked]
        else:
            raise WorkbenchError("No token is ticked. Tick those to strike out, in the table's first column.")
        request = replace(shown.request, additions=replace(shown.request.additions, without=struck))
        return await self._carry_out(visit, request, shown.choices[0])

    async def _carry_out(self, visit: Visit, request: ExtendRequest, base_choice: str) -> Updates:
        visit.local_command = request.command
        visit.check_vocab_size(request.additions.new_tokens)
        out = visit.place(request.folder)

        view = await visit.carry_out(run_extend, replace(request, out=out), extension_view, download=out)

        archive = as_one_file(out.path)
        choices = (base_choice, visit.shelf.add(out.path, out.argument).name)
        visit.workspace.remember(_LAST, _OnShow(request, choices, view.token_texts))
        buttons = [
            visit.download(archive, archive.name, "Download", primary=True),
            visit.download(view.table, "new-tokens.csv", "New tokens as CSV"),
        ]
        if request.terms_file:
            terms = "".join(f"{term}\n" for term in request.additions.terms).encode()
            buttons.append(visit.download(terms, request.terms_file, f"{request.terms_file} for the command"))
        label = "Held-out text, or type your own" if view.held_out else "Try any text"
        return {
            self.verdict: block(view.verdict, button_row(*buttons)),
            self.text: gr.update(value=view.example, label=label, visible=True),
            self.splits: await live_splits(visit, choices, view.example),
            self.details: block(view.details),
        }

    async def _split(self, visit: Visit, text: str) -> Updates:
        shown: _OnShow | None = visit.workspace.recall(_LAST)
        return {self.splits: await live_splits(visit, shown.choices, text)} if shown else {}
