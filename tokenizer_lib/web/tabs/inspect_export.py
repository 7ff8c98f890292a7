"""Inspect's Export view: the chosen tokenizer as a download in any format that can hold it, or on the Hub."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import gradio as gr

from tokenizer_lib.corpus import SAMPLES
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.export import FORMATS
from tokenizer_lib.export.formats import find_format
from tokenizer_lib.export.review import ReviewError
from tokenizer_lib.hub.upload import ReplaceError
from tokenizer_lib.options import options_of
from tokenizer_lib.render import export as shown_as
from tokenizer_lib.render.parts.html import action, block, button_row, empty_state, hint, notice
from tokenizer_lib.render.runtimes import known_html, verify_html
from tokenizer_lib.web.components.form import control
from tokenizer_lib.web.components.job_button import JobButton
from tokenizer_lib.web.components.result import result_area, side_by_side
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.server.work import as_one_file
from tokenizer_lib.web.state.corpora import sample_ref
from tokenizer_lib.web.state.sources import CorpusRef
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.workflows.export import formats_for, run_export, run_push
from tokenizer_lib.workflows.repeat import folder_name
from tokenizer_lib.workflows.requests.judging import VerifyRequest
from tokenizer_lib.workflows.requests.writing import ExportRequest, PushRequest
from tokenizer_lib.workflows.verify import run_known, run_verify

_EMPTY = block(empty_state("Choose a format and press Export. It is loaded back and compared id for id first."))


def export_view(page: Page, picker: gr.Dropdown) -> None:
    _ExportView(page, picker)


class _ExportView:
    def __init__(self, page: Page, picker: gr.Dropdown) -> None:
        self._draw(page)
        what = {"tokenizer": picker, "format": self.format}
        self.export.runs(self._export, what, [self.result])
        self.push.runs(self._push, {**what, "repo": self.repo, "public": self.public}, [self.pushed])
        self.verify.runs(self._verify, {"tokenizer": picker}, [self.runtimes])
        self.push.acts(self._answer, "replace", "reviewed", "keep")
        chosen = page.while_open([picker.change, page.stock.change])
        page.on([chosen, self.format.change], self._explain_formats, what, [self.format, self.refusals, self.known])
        on_show = [self.export.shown, self.push.shown, self.verify.shown]
        checks = [chosen, *(one.change for one in on_show)]
        page.on(
            checks, self._clear_if_outdated, [picker, *on_show], [self.result, self.pushed, self.runtimes, *on_show]
        )

    def _draw(self, page: Page) -> None:
        with side_by_side() as (left, right):
            with left, gr.Column(elem_classes="tw-card"):
                formats = [(form.title, name) for name, form in FORMATS.items()]
                self.format = gr.Dropdown(formats, label="Format", filterable=False, elem_id="export-format")
                self.refusals = result_area(elem_id="export-refusals")
                self.export = JobButton(page, "export", "Export")
                self.verify = JobButton(page, "verify", "Verify in other runtimes", primary=False)
                with gr.Accordion("Push to the Hub", open=False):
                    self.repo = gr.Textbox(label="Repo", placeholder="my-tokenizer", max_lines=1, elem_id="push-repo")
                    self.public = control(options_of(PushRequest)["public"], elem_id="push-public")
                    result_area(html=block(hint(_about_pushing(page))))
                    self.push = JobButton(page, "push", "Push", primary=False)
            with right:
                self.pushed = result_area(elem_id="push-result")
                self.result = result_area(html=_EMPTY, elem_id="export-result")
                self.runtimes = result_area(elem_id="verify-result")
                self.known = result_area(elem_id="export-runtimes")

    async def _clear_if_outdated(self, visit: Visit, choice: object, *on_show: str) -> Updates:
        """Another tokenizer's download does not stay under this one's name."""
        try:
            ref = await visit.tokenizer(choice)
        except WorkbenchError:
            ref = None
        cleared: dict[Any, str] = {}
        places = ((self.export, self.result, _EMPTY), (self.push, self.pushed, ""), (self.verify, self.runtimes, ""))
        for result_id, (job, area, empty) in zip(on_show, places, strict=True):
            if (request := visit.made_from(result_id)) and request.tokenizer != ref:
                cleared |= {area: empty, job.shown: ""}
        return cleared

    async def _explain_formats(self, visit: Visit, form: dict[str, Any]) -> Updates:
        try:
            ref = await visit.tokenizer(form["tokenizer"])
            choices = await visit.live(formats_for, ref, key=ref)
            known = await visit.at_once(run_known, VerifyRequest(ref), known_html, key=ref)
        except WorkbenchError:  # the picker's own tab says what is wrong with it, and so will Export
            return {self.refusals: "", self.known: ""}
        labels = [
            (f"{one.title} (cannot hold it)" if one.refusal else one.title, one.name)
            for one in shown_as.able_first(choices)
        ]
        refusals = shown_as.refusals_html(choices, form["format"])
        return {self.format: gr.update(choices=labels), self.refusals: refusals, self.known: known}

    async def _verify(self, visit: Visit, form: dict[str, Any]) -> Updates:
        request = VerifyRequest(await visit.tokenizer(form["tokenizer"]))
        shown = await visit.carry_out(run_verify, request, verify_html)
        visit.result.carry(request)
        return {self.runtimes: shown}

    async def _export(self, visit: Visit, form: dict[str, Any]) -> Updates:
        ref, chosen = await visit.tokenizer(form["tokenizer"]), find_format(form["format"])
        suffix = Path(chosen.file_names[0]).suffix if len(chosen.file_names) == 1 else ""
        out = visit.place(folder_name(f"{ref.name}-{chosen.name}") + suffix)
        request = ExportRequest(ref, chosen.name, out, at_hand=_corpora(visit))
        view = await visit.carry_out(run_export, request, shown_as.export_view, download=out)
        file = as_one_file(out.path)
        link = visit.result.download(file, file.name, f"Download {file.name}", primary=True)
        visit.result.carry(request)
        return {self.result: block(view.verdict, button_row(link), view.details)}

    async def _push(self, visit: Visit, form: dict[str, Any]) -> Updates:
        visit.check_form(form, "push")
        if not (repo := (form["repo"] or "").strip()):
            raise WorkbenchError("Type a name for the repo, such as my-tokenizer or my-team/my-tokenizer.")
        ref = await visit.tokenizer(form["tokenizer"])
        # A format that the Hub cannot load, chosen for a download, gives way to the plain folder.
        chosen = find_format(form["format"])
        to = chosen.name if chosen.library == "transformers" else PushRequest.to
        return await self._carry_out(visit, PushRequest(ref, repo, to, bool(form["public"]), at_hand=_corpora(visit)))

    async def _answer(self, visit: Visit, request: PushRequest) -> Updates:
        """A yes counts for what was asked about, even if the controls have changed since."""
        if visit.event.get("action") == "keep":
            return {self.pushed: block(hint("Nothing was pushed."))}
        if visit.event.get("action") == "reviewed":
            return await self._carry_out(visit, replace(request, reviewed=True))
        return await self._carry_out(visit, replace(request, overwrite=True))

    async def _carry_out(self, visit: Visit, request: PushRequest) -> Updates:
        visit.result.carry(request)  # before it has the token, which is never stored
        try:
            pushed = await visit.carry_out(run_push, replace(request, token=visit.token), shown_as.push_html)
        except ReviewError as error:
            answers = button_row(action("Do not push", "keep", primary=True), action("Push it anyway", "reviewed"))
            pushed = block(notice(f"{error.finding} Whoever can see the repo can read them."), answers)
        except ReplaceError as error:
            answers = button_row(action("Replace them", "replace", primary=True), action("Keep them", "keep"))
            pushed = block(notice(f"{error.finding} Replace them with {request.tokenizer.name}?"), answers)
        return {self.pushed: pushed}


def _about_pushing(page: Page) -> str:
    login = "Sign in or paste a Hub token" if page.settings.oauth else "Paste a Hub token"
    who = f"{login} at the foot of the page." if page.settings.hosted else "It uses your login from hf auth login."
    return f"{who} The repo gets a transformers folder and a card. The vocabulary holds words of your text."


def _corpora(visit: Visit) -> list[CorpusRef]:
    return [*visit.corpora_read(), *map(sample_ref, SAMPLES)]
