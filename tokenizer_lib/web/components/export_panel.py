"""Take the chosen tokenizer along: as a download in any format that can hold it, or to the Hub."""

from pathlib import Path
from typing import Any

import gradio as gr

from tokenizer_lib.corpus import SAMPLES
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.export import FORMATS
from tokenizer_lib.export.formats import find_format
from tokenizer_lib.hub.upload import ReplaceError
from tokenizer_lib.options import options_of
from tokenizer_lib.render.export import able_first, export_view, push_html, refusals_html
from tokenizer_lib.render.parts.html import action, block, button_row, hint, notice
from tokenizer_lib.web.components.form import control
from tokenizer_lib.web.components.job_button import JobButton
from tokenizer_lib.web.components.result import result_area
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.server.work import as_one_file
from tokenizer_lib.web.state.sources import CorpusRef
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.workflows.export import formats_for, run_export, run_push
from tokenizer_lib.workflows.repeat import folder_name
from tokenizer_lib.workflows.requests.writing import ExportRequest, PushRequest

_EMPTY = "Choose a format and press Export. It is loaded back and compared id for id before you get it."


def export_panel(page: Page, picker: gr.Dropdown, chosen: Any) -> None:
    """Draws the controls and the result for the tokenizer that ``picker`` holds. ``chosen`` fires for a new one."""
    _ExportPanel(page, picker, chosen)


class _ExportPanel:
    def __init__(self, page: Page, picker: gr.Dropdown, chosen: Any) -> None:
        self._draw(page)
        what = {"tokenizer": picker, "format": self.format}
        self.export.runs(self._export, what, [self.result, self.pushed], keep=False)
        where = {**what, "repo": self.repo, "public": self.public}
        self.push.runs(self._push, where, [self.pushed], keep=False)
        self.push.runs(self._push, where, [self.pushed], triggers=[self.pushed.select], keep=False)
        page.on([chosen, self.format.change], self._explain_formats, what, [self.format, self.refusals])

    def _draw(self, page: Page) -> None:
        with gr.Row(elem_classes="tw-columns"):
            with gr.Column(scale=2, min_width=330), gr.Column(elem_classes="tw-card"):
                formats = [(form.title, name) for name, form in FORMATS.items()]
                self.format = gr.Dropdown(formats, label="Format", filterable=False, elem_id="export-format")
                self.refusals = result_area(elem_id="export-refusals")
                self.export = JobButton(page, "export", "Export")
                with gr.Accordion("Push to the Hub", open=False):
                    self.repo = gr.Textbox(label="Repo", placeholder="my-tokenizer", max_lines=1, elem_id="push-repo")
                    self.public = control(options_of(PushRequest)["public"], elem_id="push-public")
                    result_area(html=block(hint(_about_pushing(page))))
                    self.push = JobButton(page, "push", "Push", primary=False)
            with gr.Column(scale=3, min_width=330):
                self.pushed = result_area(elem_id="push-result")
                self.result = result_area(_EMPTY, elem_id="export-result")

    async def _explain_formats(self, visit: Visit, form: dict[str, Any]) -> Updates:
        try:
            ref = await visit.tokenizer(form["tokenizer"])
            choices = await visit.live(formats_for, ref, key=ref)
        except WorkbenchError:  # the picker's own tab says what is wrong with it, and so will Export
            return {self.refusals: ""}
        labels = [
            (f"{one.title} (cannot hold it)" if one.refusal else one.title, one.name) for one in able_first(choices)
        ]
        return {self.format: gr.update(choices=labels), self.refusals: refusals_html(choices, form["format"])}

    async def _export(self, visit: Visit, form: dict[str, Any]) -> Updates:
        ref, chosen = await visit.tokenizer(form["tokenizer"]), find_format(form["format"])
        suffix = Path(chosen.file_names[0]).suffix if len(chosen.file_names) == 1 else ""
        out = visit.place(folder_name(f"{ref.name}-{chosen.name}") + suffix)
        request = ExportRequest(ref, chosen.name, out, at_hand=_corpora(visit))
        view = await visit.carry_out(run_export, request, export_view, download=out)
        file = as_one_file(out.path)
        link = visit.download(file, file.name, f"Download {file.name}", primary=True)
        return {self.result: block(view.verdict, button_row(link), view.details), self.pushed: ""}

    async def _push(self, visit: Visit, form: dict[str, Any]) -> Updates:
        if visit.event.get("action") == "keep":
            return {self.pushed: block(hint("Nothing was pushed."))}
        visit.check_form(form, "push")
        if not (repo := (form["repo"] or "").strip()):
            raise WorkbenchError("Type a name for the repo, such as my-tokenizer or my-team/my-tokenizer.")
        ref = await visit.tokenizer(form["tokenizer"])
        # A yes counts only for what was asked about, even if the controls have changed since.
        question = f"{ref.argument} {repo}"
        agreed = visit.event == {"action": "replace", "value": question}
        # A format that the Hub cannot load, chosen for a download, gives way to the plain folder.
        chosen = find_format(form["format"])
        to = chosen.name if chosen.library == "transformers" else PushRequest.to
        request = PushRequest(ref, repo, to, bool(form["public"]), agreed, at_hand=_corpora(visit), token=visit.token)
        try:
            return {self.pushed: await visit.carry_out(run_push, request, push_html)}
        except ReplaceError as error:
            answers = button_row(action("Replace them", "replace", question, primary=True), action("Keep them", "keep"))
            return {self.pushed: block(notice(f"{error.finding} Replace them with {ref.name}?"), answers)}


def _about_pushing(page: Page) -> str:
    login = "Sign in or paste a Hub token" if page.settings.oauth else "Paste a Hub token"
    who = f"{login} at the foot of the page." if page.settings.hosted else "It uses your login from hf auth login."
    return f"{who} The repo gets a transformers folder and a card, and none of your text."


def _corpora(visit: Visit) -> list[CorpusRef]:
    return [visit.corpus(choice) for choice in (*visit.workspace.recall("corpora", {}), *SAMPLES)]
