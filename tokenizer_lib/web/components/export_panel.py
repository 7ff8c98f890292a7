"""Take the chosen tokenizer along: as a download in any format that can hold it, or to the Hub."""

from typing import Any

import gradio as gr
from markupsafe import Markup

from tokenizer_lib.corpus import SAMPLES
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.export import FORMATS, Export, FormatChoice, Pushed
from tokenizer_lib.export.formats import find_format
from tokenizer_lib.hub.upload import ReplaceError
from tokenizer_lib.render.parts.html import action, block, button_row, code_block, folded, heading, hint, lead, notice
from tokenizer_lib.web.components.job_button import JobButton
from tokenizer_lib.web.components.result import result_area
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.web.tasks import exports
from tokenizer_lib.web.tasks.refs import CorpusRef
from tokenizer_lib.wording import counted
from tokenizer_lib.workflows.command import command_line

_EMPTY = "Choose a format and press Export. It is loaded back and compared id for id before you get it."


def export_panel(page: Page, picker: gr.Dropdown) -> None:
    """Draws the controls and the result for the tokenizer that ``picker`` holds. The caller gives the heading."""
    _ExportPanel(page, picker)


class _ExportPanel:
    def __init__(self, page: Page, picker: gr.Dropdown) -> None:
        self._draw(page)
        chosen = {"tokenizer": picker, "format": self.format}
        self.export.runs(self._export, chosen, [self.result, self.pushed], keep=False)
        where = {**chosen, "repo": self.repo, "public": self.public}
        self.push.runs(self._push, where, [self.pushed], keep=False)
        self.push.runs(self._push, where, [self.pushed], triggers=[self.pushed.select], keep=False)

        def wire_choices() -> None:
            triggers = [picker.change, self.format.input, page.tab["inspect"].select]
            page.on(triggers, self._explain_formats, chosen, [self.format, self.refusals])

        page.later(wire_choices)

    def _draw(self, page: Page) -> None:
        with gr.Row(elem_classes="tw-columns"):
            with gr.Column(scale=2, min_width=330), gr.Column(elem_classes="tw-card"):
                formats = [(form.title, name) for name, form in FORMATS.items()]
                self.format = gr.Dropdown(formats, label="Format", filterable=False, elem_id="export-format")
                self.refusals = result_area(elem_id="export-refusals")
                self.export = JobButton(page, "export", "Export")
                with gr.Accordion("Push to the Hub", open=False):
                    self.repo = gr.Textbox(label="Repo", placeholder="my-tokenizer", max_lines=1, elem_id="push-repo")
                    self.public = gr.Checkbox(label="Public", elem_id="push-public")
                    result_area(html=block(hint(_about_pushing(page))))
                    self.push = JobButton(page, "push", "Push", primary=False)
            with gr.Column(scale=3, min_width=330):
                self.pushed = result_area(elem_id="push-result")
                self.result = result_area(_EMPTY, elem_id="export-result")

    async def _explain_formats(self, visit: Visit, form: dict[str, Any]) -> Updates:
        try:
            ref = await visit.tokenizer(form["tokenizer"])
            choices = await visit.live(exports.formats_for, ref, key=ref)
        except WorkbenchError:  # the picker's own tab says what is wrong with it, and so will Export
            return {self.refusals: ""}
        choices = sorted(choices, key=lambda choice: bool(choice.refusal))
        labels = [(choice.title + " (cannot hold it)" * bool(choice.refusal), choice.name) for choice in choices]
        return {self.format: gr.update(choices=labels), self.refusals: _refusals_html(choices, form["format"])}

    async def _export(self, visit: Visit, form: dict[str, Any]) -> Updates:
        ref, chosen = await visit.tokenizer(form["tokenizer"]), find_format(form["format"])
        visit.local_command = command_line("export", ref.source, "--to", chosen.name, "--out", "FOLDER")
        made = await visit.run(exports.export_download, ref, chosen.name, _corpora(visit), visit.scratch())
        zipped = made.file.suffix == ".zip"
        result = block(
            *_read_back_html(f"{ref.name} is ready for {chosen.library}", made.export),
            button_row(visit.download(made.file, made.file.name, f"Download {made.file.name}", primary=True)),
            heading(f"Unzip it as {made.file.stem}, and load it" if zipped else "Load it"),
            code_block(made.snippet.rstrip()),
            folded("The same from the command line", code_block(made.command)),
        )
        return {self.result: result, self.pushed: ""}

    async def _push(self, visit: Visit, form: dict[str, Any]) -> Updates:
        if visit.event.get("action") == "keep":
            return {self.pushed: block(hint("Nothing was pushed."))}
        visit.check_form(form, "push")
        if not (repo := (form["repo"] or "").strip()):
            raise WorkbenchError("Type a name for the repo, such as my-tokenizer or my-team/my-tokenizer.")
        ref = await visit.tokenizer(form["tokenizer"])
        # A yes counts only for what was asked about, even if the controls have changed since.
        question = f"{ref.source} {repo}"
        agreed = visit.event == {"action": "replace", "value": question}
        request = exports.PushRequest(repo, find_format(form["format"]).name, not form["public"], agreed)
        visit.local_command = command_line("push", ref.source, repo)
        try:
            pushed = await visit.run(exports.push_tokenizer, ref, request, _corpora(visit), visit.token)
        except ReplaceError as error:
            answers = button_row(action("Replace them", "replace", question, primary=True), action("Keep them", "keep"))
            return {self.pushed: block(notice(f"{error.finding} Replace them with {ref.name}?"), answers)}
        link = Markup('<a class="tw-download" href="{}" target="_blank" rel="noopener">Open it on the Hub</a>')
        result = block(
            *_read_back_html(f"Pushed to {pushed.repo}, which is {'private' if pushed.private else 'public'}", pushed),
            button_row(link.format(pushed.url)),
            code_block(pushed.snippet.rstrip()),
        )
        return {self.pushed: result}


def _about_pushing(page: Page) -> str:
    login = "Sign in or paste a Hub token" if page.settings.oauth else "Paste a Hub token"
    who = f"{login} at the foot of the page." if page.settings.hosted else "It uses your login from hf auth login."
    return f"{who} The repo gets a transformers folder and a card, and none of your text."


def _corpora(visit: Visit) -> list[CorpusRef]:
    return [visit.corpus(choice) for choice in (*visit.workspace.recall("corpora", {}), *SAMPLES)]


def _refusals_html(choices: list[FormatChoice], chosen: str) -> Markup:
    refused = [choice for choice in choices if choice.refusal]
    reasons = (hint(Markup("<b>{}.</b> {}").format(choice.title, choice.refusal)) for choice in refused)
    return block(
        *(notice(str(choice.refusal)) for choice in refused if choice.name == chosen),
        folded(f"Why {counted(len(refused), 'format')} cannot hold it", *reasons),
    )


def _read_back_html(outcome: str, result: Export | Pushed) -> list[Markup]:
    agrees = result.read_back.agrees
    sentence = f"{outcome}." if agrees else f"{outcome}, but some texts get other ids."
    return [lead(sentence, result.read_back.summary, tone="good" if agrees else "warn"), *map(hint, result.notes)]
