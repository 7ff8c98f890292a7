"""The Inspect tab: one tokenizer's vocabulary, its steps, its health, and the way to take it along."""

from dataclasses import dataclass
from typing import Any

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
from tokenizer_lib.web.components.result import about, csv_at_once, with_csv_button
from tokenizer_lib.web.components.tokenizer_picker import tokenizer_picker, tokenizer_upload
from tokenizer_lib.web.page import Page, Updates, error_html
from tokenizer_lib.web.parts import PartChange, area, card, fold, picker, row, side_by_side, text_box, ticks
from tokenizer_lib.web.server import work
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.web.tabs.inspect_export import export_view
from tokenizer_lib.web.tabs.inspect_learning import watching_view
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
        views = {
            "Vocabulary": lambda: self._draw_vocabulary(page),
            "Steps": lambda: steps_view(page, self.picker),
            "Learning": lambda: watching_view(page),
            "Health": self._draw_health,
            "Export": lambda: export_view(page, self.picker),
        }
        page.tabs("inspect", views)
        page.shared["inspect.tokenizer"] = self.picker
        offer_newest(page, self.picker)

        # A name may have been deleted and given to another tokenizer, so the stock counts as part of the form.
        form = {"tokenizer": self.picker, "up_to": self.up_to, "corpus": self.corpus.form, "stock": page.stock}
        self.job.runs(self._survey, form, [self.overview, self.health])
        self.job.follows()
        page.on_press([self.naming, self.new_name], self._rename_or_delete, [self.picker, self.new_name], self.naming)

    def _draw_choice(self, page: Page) -> None:
        with card():
            self.picker = tokenizer_picker(page, "Tokenizer", SHIPPED_PAIR[0], elem_id="inspect-tokenizer")
            with row("tw-folds"):
                tokenizer_upload(page, self.picker)
                with fold("Count and check on a corpus"):
                    self.corpus = CorpusPicker(page, "inspect", NO_CORPUS)
                with fold("Rename or delete"):
                    self.new_name = text_box("inspect-new-name", "New name")
                    self.naming = area("inspect-naming", _naming_buttons())
            self.job = JobButton(page, "inspect", None)

    def _draw_vocabulary(self, page: Page) -> None:
        def choice(name: str, **look: Any) -> Any:
            return control(_FILTERS[name], elem_id=f"inspect-{name}", **look)

        with side_by_side() as (left, right):
            with left:
                with card():
                    placeholder = "Text, a piece or an id. A dot (·) is a space"
                    self.filters = {"search": choice("search", placeholder=placeholder)}
                    with fold("Filters and order"):
                        with row():
                            self.filters |= {
                                "type": choice("type"),
                                "script": picker("inspect-script", _FILTERS["script"].label, _ANY, [_ANY]),
                                "use": choice("use", choices=_USES),
                                "order": choice("order", choices=_ORDERS, value="words"),
                                "min_bytes": choice("min_bytes"),
                            }
                        self.filters["regex"] = choice("regex")
                self.overview = area("inspect-overview")
            with right:
                self.matches = area("inspect-vocabulary", _WAITING)
                self.csv = area("inspect-vocabulary-csv")
        searching = {**self.filters, "survey": self.job.shown}
        page.follow(self._search, searching, self.matches)
        page.follow(self._offer_scripts, [self.job.shown], None)
        page.on_press([self.matches], self._csv, searching, self.csv)

    def _draw_health(self) -> None:
        self.health = area("inspect-health", _WAITING)
        with fold("What a round trip may change"):
            about_none = "With none ticked: spacing, and whatever the tokenizer's own normalizer does."
            self.up_to = ticks("inspect-up-to", options_of(CheckRequest)["up_to"].label, [], list(FOLDS), about_none)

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
            return {self.job.status: error, self.overview: "", self.health: _WAITING}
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
        return {self.filters["script"]: PartChange(choices=[_ANY, *(shown.scripts if shown else ())])}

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
