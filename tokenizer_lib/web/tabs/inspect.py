"""The Inspect tab: one tokenizer's vocabulary, its steps, its health, and the way to take it along."""

from dataclasses import dataclass
from typing import Any

import gradio as gr

from tokenizer_lib.analysis.health.equivalence import FOLDS
from tokenizer_lib.analysis.inspect.vocabulary_filter import VocabularyFilter
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.options import options_of
from tokenizer_lib.render.inspection import survey_view, table_csv, vocabulary_matches
from tokenizer_lib.render.parts.html import action, block, button_row, code_block, empty_state, folded, hint, notice
from tokenizer_lib.web.components.corpus_picker import NO_CORPUS, CorpusPicker, corpus_from
from tokenizer_lib.web.components.form import control, given_in
from tokenizer_lib.web.components.job_button import JobButton
from tokenizer_lib.web.components.live_splits import SHIPPED_PAIR
from tokenizer_lib.web.components.new_tokenizer import offer_newest
from tokenizer_lib.web.components.result import about, csv_at_once, result_area, side_by_side, with_csv_button
from tokenizer_lib.web.components.tokenizer_picker import tokenizer_picker, tokenizer_upload
from tokenizer_lib.web.page import Page, Updates, error_html
from tokenizer_lib.web.server import work
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.web.tabs.inspect_export import export_view
from tokenizer_lib.web.tabs.inspect_steps import steps_view
from tokenizer_lib.workflows.inspect import run_survey, run_vocabulary
from tokenizer_lib.workflows.repeat import folder_name
from tokenizer_lib.workflows.requests.judging import CheckRequest, SurveyRequest, VocabularyRequest

_FILTERS = options_of(VocabularyFilter)
_ANY = _FILTERS["script"].unset
_USES = [("All", "all"), ("Used in the corpus", "used"), ("Unused", "unused"), ("Unreachable", "unreachable")]
_ORDERS = [
    ("Words first", "words"),
    ("Longest", "longest"),
    ("Id", "id"),
    ("Most used", "frequent"),
    ("Least used", "rare"),
    ("Text", "text"),
]
_WAITING = block(empty_state("This appears once the tokenizer has been read."))


@dataclass(frozen=True)
class _Surveyed:
    """What the reading of a tokenizer carries."""

    request: SurveyRequest
    scripts: list[str]


def build(page: Page) -> None:
    _InspectTab(page)


class _InspectTab:
    def __init__(self, page: Page) -> None:
        self._draw_choice(page)
        with page.tabs("inspect"):
            with page.tab("inspect", "Vocabulary"):
                self._draw_vocabulary()
            with page.tab("inspect", "Steps"):
                steps_view(page, self.picker)
            with page.tab("inspect", "Health"):
                self._draw_health()
            with page.tab("inspect", "Export"):
                export_view(page, self.picker)
        page.shared["inspect.tokenizer"] = self.picker
        page.handed_over.append(self.picker)
        offered = offer_newest(page, self.picker)

        # What goes by the chosen name may have been replaced, so the stock counts as part of the form.
        form = {"tokenizer": self.picker, "up_to": self.up_to, "corpus": self.corpus.form, "stock": page.stock}
        self.job.runs(self._survey, form, [self.overview, self.health])
        changes = [self.picker.change, self.up_to.change, page.stock.change, *self.corpus.changes]
        self.job.follows([*changes, page.ready], only_in="inspect")
        self.job.follows([offered.then])
        searching = {**self.filters, "survey": self.job.shown}
        changes = [one.change for one in searching.values()]
        page.on(changes, self._search, searching, message=self.matches)
        page.on([self.job.shown.change], self._offer_scripts, [self.job.shown], [self.filters["script"]])
        page.on([self.matches.select], self._csv, searching, message=self.csv)
        naming = [self.picker, self.new_name]
        named = page.on(
            [self.naming.select, self.new_name.submit], self._rename_or_delete, naming, [*naming, self.naming]
        )
        page.in_browser([named.then], "() => workbench.takeStock()")

    def _draw_choice(self, page: Page) -> None:
        with gr.Column(elem_classes="tw-card"):
            self.picker = tokenizer_picker(page, "Tokenizer", SHIPPED_PAIR[0], elem_id="inspect-tokenizer")
            with gr.Row(elem_classes="tw-folds"):
                tokenizer_upload(page, self.picker)
                with gr.Accordion("Count and check on a corpus", open=False):
                    self.corpus = CorpusPicker(page, "inspect", optional=True)
                with gr.Accordion("Rename or delete", open=False):
                    self.new_name = gr.Textbox("", label="New name", max_lines=1, elem_id="inspect-new-name")
                    self.naming = result_area(html=_naming_buttons(), elem_id="inspect-naming")
            self.job = JobButton(page, "inspect", None)

    def _draw_vocabulary(self) -> None:
        def choice(name: str, **look: Any) -> Any:
            return control(_FILTERS[name], elem_id=f"inspect-{name}", **look)

        with side_by_side() as (left, right):
            with left:
                with gr.Column(elem_classes="tw-card"):
                    placeholder = "Text, a piece or an id. A dot (·) is a space"
                    self.filters = {"search": choice("search", placeholder=placeholder)}
                    with gr.Accordion("Filters and order", open=False):
                        with gr.Row():
                            scripts = {"choices": [_ANY], "value": _ANY, "filterable": True, "allow_custom_value": True}
                            self.filters |= {
                                "type": choice("type"),
                                "script": choice("script", **scripts),
                                "use": choice("use", choices=_USES),
                                "order": choice("order", choices=_ORDERS, value="words"),
                                "min_bytes": choice("min_bytes", min_width=110),
                            }
                        self.filters["regex"] = choice("regex")
                self.overview = result_area(elem_id="inspect-overview")
            with right:
                self.matches = result_area(html=_WAITING, elem_id="inspect-vocabulary")
                self.csv = result_area(elem_id="inspect-vocabulary-csv")

    def _draw_health(self) -> None:
        self.health = result_area(html=_WAITING, elem_id="inspect-health")
        with gr.Accordion("What a round trip may change", open=False):
            self.up_to = gr.CheckboxGroup(
                list(FOLDS),
                label=options_of(CheckRequest)["up_to"].label,
                info="With none ticked: spacing, and whatever the tokenizer's own normalizer does.",
                interactive=True,
                elem_id="inspect-up-to",
            )

    async def _survey(self, visit: Visit, form: dict[str, Any]) -> Updates:
        """After a failure, nothing of an earlier tokenizer stays on show."""
        try:
            ref = await visit.tokenizer(form["tokenizer"])
            corpus = None if form["corpus"]["choice"] == NO_CORPUS else await corpus_from(visit, form["corpus"])
            check = CheckRequest(ref, corpus, ",".join(form["up_to"] or ()) or None)
            shown: _Surveyed | None = visit.made_from(visit.event.get("result"))
            if shown and shown.request.check == check:
                return {}
            request = SurveyRequest(check, visit.result.folder / "vocabulary.parquet")
            view = await visit.carry_out(run_survey, request, survey_view)
        except WorkbenchError as error:
            status = error_html(visit.with_local_command(error))
            return {self.job.status: status, self.overview: "", self.health: _WAITING}
        visit.result.carry(_Surveyed(request, view.scripts))
        subject = about(f"{ref.name}, on {corpus.name}") if corpus else ""
        link = visit.result.download(view.health_csv, f"{folder_name(ref.name)}-health.csv", "Download CSV")
        command = folded("The same from the command line", code_block(request.command))
        return {
            self.overview: block(subject, view.overview),
            self.health: block(subject, view.health, button_row(link), command),
        }

    async def _offer_scripts(self, visit: Visit, survey: str) -> Updates:
        shown: _Surveyed | None = visit.made_from(survey)
        return {self.filters["script"]: gr.update(choices=[_ANY, *(shown.scripts if shown else ())])}

    async def _search(self, visit: Visit, form: dict[str, Any]) -> Updates:
        if (request := _search_request(visit, form)) is None:
            return {self.matches: _WAITING}
        found = await visit.at_once(run_vocabulary, request, vocabulary_matches, key=request.memo)
        return {self.matches: with_csv_button(found, "vocabulary")}

    async def _csv(self, visit: Visit, form: dict[str, Any]) -> Updates:
        if (request := _search_request(visit, form)) is None:
            raise WorkbenchError("That table is not here any more. Reload the page.")
        content = await visit.read(work.carry_out, run_vocabulary, request, table_csv)
        return {self.csv: csv_at_once(visit, content, f"{request.tokenizer.name}-vocabulary")}

    async def _rename_or_delete(self, visit: Visit, chosen: str, typed: str) -> Updates:
        pressed = visit.event.get("action", "rename")
        try:
            if pressed == "rename":
                name = visit.shelf.rename(chosen, visit.check_typed(typed))
                return {self.picker: name, self.new_name: "", self.naming: _naming_buttons(f"{chosen} is now {name}.")}
            if pressed == "ask":
                visit.shelf.own_path(chosen)
                answers = button_row(action(f"Delete {chosen}", "delete", chosen), action("Keep it", "keep"))
                return {self.naming: block(notice("It cannot be brought back."), answers)}
            if pressed == "delete":
                visit.shelf.delete(name := visit.event.get("value", ""))
                instead = {self.picker: SHIPPED_PAIR[0]} if name == chosen else {}
                return {**instead, self.naming: _naming_buttons(f"{name} was deleted.")}
        except WorkbenchError as error:
            return {self.naming: block(error_html(error), _naming_buttons())}
        return {self.naming: _naming_buttons()}


def _naming_buttons(remark: str = "") -> str:
    return block(button_row(action("Rename", "rename"), action("Delete", "ask"), hint(remark) if remark else ""))


def _search_request(visit: Visit, form: dict[str, Any]) -> VocabularyRequest | None:
    shown: _Surveyed | None = visit.made_from(form["survey"])
    if shown is None:
        return None
    visit.check_typed(form["search"], "tokenizer-workbench inspect vocabulary TOKENIZER --search TEXT")
    wanted = VocabularyFilter(**given_in(form, _FILTERS, {"script": _ANY}))
    if wanted.needs_corpus and shown.request.check.corpus is None:
        raise WorkbenchError("That needs counts. Open “Count and check on a corpus” above, and choose one.")
    return shown.request.vocabulary(wanted)
