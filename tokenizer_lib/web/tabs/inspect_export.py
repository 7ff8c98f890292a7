"""Inspect's Export view: the chosen tokenizer as a download in any format that can hold it, or on the Hub."""

from dataclasses import replace
from pathlib import Path
from typing import Any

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
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.parts import PagePart, PartChange, area, card, draw, fold, select, side_by_side, text_box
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


def export_view(page: Page, picker: PagePart) -> None:
    _ExportView(page, picker)


class _ExportView:
    def __init__(self, page: Page, picker: PagePart) -> None:
        self._draw(page)
        what = {"tokenizer": picker, "format": self.format}
        self.export.runs(self._export, what, [self.result])
        self.push.runs(self._push, {**what, "repo": self.repo, "public": self.public}, [self.pushed])
        self.verify.runs(self._verify, {"tokenizer": picker}, [self.runtimes])
        self.push.acts(self._answer, "replace", "reviewed", "keep")
        page.follow(self._explain_formats, {**what, "stock": page.stock}, self.refusals)
        on_show = [self.export.shown, self.push.shown, self.verify.shown]
        page.follow(self._clear_if_outdated, [picker, page.stock, *on_show], None)

    def _draw(self, page: Page) -> None:
        with side_by_side() as (left, right):
            with left:
                with card():
                    formats = [(form.title, name) for name, form in FORMATS.items()]
                    self.format = select("export-format", "Format", formats[0][1], formats)
                    self.refusals = area("export-refusals")
                self.export = JobButton(page, "export", "Export")
                self.verify = JobButton(page, "verify", "Verify in other runtimes", primary=False)
                with card(), fold("Push to the Hub"):
                    self.repo = text_box("push-repo", "Repo", placeholder="my-tokenizer")
                    self.public = control(options_of(PushRequest)["public"], "push-public")
                    draw(block(hint(_about_pushing(page))))
                    self.push = JobButton(page, "push", "Push", primary=False)
            with right:
                self.pushed = area("push-result")
                self.result = area("export-result", _EMPTY)
                self.runtimes, self.known = area("verify-result"), area("export-runtimes")

    async def _clear_if_outdated(self, visit: Visit, choice: object, _: str, *on_show: str) -> Updates:
        """Another tokenizer's download does not stay under this one's name."""
        try:
            ref = await visit.tokenizer(choice)
        except WorkbenchError:
            ref = None
        cleared: dict[Any, str] = {}
        places = ((self.export, self.result, _EMPTY), (self.push, self.pushed, ""), (self.verify, self.runtimes, ""))
        for result_id, (job, place, empty) in zip(on_show, places, strict=True):
            if (request := visit.made_from(result_id)) and request.tokenizer != ref:
                cleared |= {place: empty, job.shown: ""}
        return cleared

    async def _explain_formats(self, visit: Visit, form: dict[str, Any]) -> Updates:
        try:
            ref = await visit.tokenizer(form["tokenizer"])
            choices = await visit.live(formats_for, ref, key=ref)
            known = await visit.at_once(run_known, VerifyRequest(ref), known_html, key=ref)
        except WorkbenchError:  # the picker's own tab says what is wrong with it, and so will Export
            return {self.known: ""}
        labels = [
            (f"{one.title} (cannot hold it)" if one.refusal else one.title, one.name)
            for one in shown_as.able_first(choices)
        ]
        refusals = shown_as.refusals_html(choices, form["format"])
        return {self.format: PartChange(choices=labels), self.refusals: refusals, self.known: known}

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
