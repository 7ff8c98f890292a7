"""The Inspect tab: one tokenizer's vocabulary, stages, steps and health, and the way to take it along."""

from typing import Any, NamedTuple

import gradio as gr
from markupsafe import Markup

from tokenizer_lib.analysis.health.equivalence import FOLDS
from tokenizer_lib.analysis.inspect.vocabulary_filter import VocabularyFilter
from tokenizer_lib.errors import LimitError, WorkbenchError
from tokenizer_lib.options import options_of
from tokenizer_lib.render.inspection import (
    SurveyView,
    ids_view,
    stages_view,
    steps_view,
    survey_view,
    table_csv,
    vocabulary_matches,
)
from tokenizer_lib.render.parts.html import action, block, button_row, code_block, empty_state, folded, joined, notice
from tokenizer_lib.web.components.corpus_picker import corpus_picker
from tokenizer_lib.web.components.export_panel import export_panel
from tokenizer_lib.web.components.form import control, given_in
from tokenizer_lib.web.components.job_button import JobButton
from tokenizer_lib.web.components.live_splits import shipped_pair
from tokenizer_lib.web.components.result import result_area, section
from tokenizer_lib.web.components.tokenizer_picker import tokenizer_picker, tokenizer_upload
from tokenizer_lib.web.page import Page, Updates, error_html
from tokenizer_lib.web.state.sources import CorpusRef
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.workflows.inspect import run_ids, run_stages, run_steps, run_survey, run_vocabulary
from tokenizer_lib.workflows.repeat import folder_name
from tokenizer_lib.workflows.requests.judging import (
    CheckRequest,
    IdsRequest,
    StagesRequest,
    StepsRequest,
    SurveyRequest,
    VocabularyRequest,
)

_OPENING_TEXT = "Unbelievably, naïve tokenizers"
_MOST_FOLLOWED = 2_000
_SURVEY = "inspect-surveyed"
_FILTERS = options_of(VocabularyFilter)
_ANY = _FILTERS["script"].unset
_USES = [("All", "all"), ("Used in the corpus", "used"), ("Unused", "unused"), ("Unreachable", "unreachable")]
_ORDERS = [("Longest", "longest"), ("Id", "id"), ("Most used", "frequent"), ("Least used", "rare"), ("Text", "text")]
_WAITING = "This appears once the tokenizer has been read."
_PARTS = {
    "Vocabulary": "inspect-search",
    "Text to ids": "inspect-text",
    "Ids to text": "inspect-ids",
    "Health check": "inspect-health",
    "Export and push": "export-format",
}
_NO_IDS = "Paste ids above, as numbers or as a printed list or tensor."


class _Surveyed(NamedTuple):
    request: SurveyRequest
    corpus: CorpusRef | None
    view: SurveyView


def build(page: Page) -> None:
    _InspectTab(page)


class _InspectTab:
    def __init__(self, page: Page) -> None:
        self._draw_choice(page)
        self._draw_vocabulary()
        self._draw_text_and_ids()
        section("Health check", "Awkward texts, and your corpus if you gave one. Each fault has its smallest example.")
        self.health = result_area(_WAITING, elem_id="inspect-health")
        with gr.Accordion("What a round trip may change", open=False):
            self.up_to = gr.CheckboxGroup(
                list(FOLDS),
                label=options_of(CheckRequest)["up_to"].label,
                info="With none ticked: spacing, and whatever the tokenizer's own normalizer does.",
                elem_id="inspect-up-to",
            )
        self.csv = JobButton(page, "inspect-csv", None)
        self.csv_link = result_area(elem_id="inspect-csv-link")
        section("Export and push", "Take this tokenizer along. Every export is loaded back and compared id for id.")
        export_panel(page, self.picker, self.shown.change)
        page.shared["inspect.tokenizer"] = self.picker
        self._wire(page)

    def _draw_choice(self, page: Page) -> None:
        with gr.Row(elem_classes="tw-columns"):
            with gr.Column(scale=2, min_width=330):
                with gr.Column(elem_classes="tw-card"):
                    first = shipped_pair(page.settings)[0]
                    self.picker = tokenizer_picker(page, "Tokenizer", first, elem_id="inspect-tokenizer")
                    tokenizer_upload(page, self.picker)
                    self.shown = gr.Textbox(visible="hidden", container=False)
                with gr.Accordion("Try it on a corpus", open=False):
                    self.corpus = corpus_picker(page, "inspect")
                    self.use_corpus = gr.Button("Count and check", variant="primary", elem_id="inspect-count")
                self.job = JobButton(page, "inspect", None)
                links = (Markup('<a href="#{}">{}</a>').format(target, title) for title, target in _PARTS.items())
                result_area(html=block(Markup('<nav class="tw-parts">Go to {}</nav>').format(joined(links))))
            with gr.Column(scale=3, min_width=330):
                self.overview = result_area("Choose a tokenizer to look inside it.", elem_id="inspect-overview")

    def _draw_vocabulary(self) -> None:
        def choice(name: str, **look: Any) -> Any:
            return control(_FILTERS[name], elem_id=f"inspect-{name}", **look)

        section("Vocabulary", "Every entry as the text that it stands for. A dot (·) is a space.")
        with gr.Column(elem_classes="tw-card"):
            self.filters = {"search": choice("search", placeholder="Text, a piece or an id")}
            with gr.Accordion("Filters and order", open=False):
                with gr.Row():
                    self.filters |= {
                        "type": choice("type"),
                        "script": choice(
                            "script", choices=[_ANY], value=_ANY, filterable=True, allow_custom_value=True
                        ),
                        "use": choice("use", choices=_USES),
                        "order": choice("order", choices=_ORDERS, value="longest"),
                        "min_bytes": choice("min_bytes", min_width=110),
                    }
                self.filters["regex"] = choice("regex")
        self.matches = result_area(_WAITING, elem_id="inspect-vocabulary")

    def _draw_text_and_ids(self) -> None:
        section("From text to ids", "What each stage does to a text, and how the model builds each word.")
        with gr.Column(elem_classes="tw-card"):
            self.text = gr.Textbox(_OPENING_TEXT, label="Text", max_lines=6, elem_id="inspect-text")
        self.stages = result_area(elem_id="inspect-stages")
        self.steps = result_area(elem_id="inspect-steps")
        section("From ids to text")
        with gr.Column(elem_classes="tw-card"):
            self.ids = gr.Textbox(label="Ids", placeholder="[464, 318, 257]", max_lines=6, elem_id="inspect-ids")
        self.decoded = result_area(_NO_IDS, elem_id="inspect-decoded")

    def _wire(self, page: Page) -> None:
        # Opening the tab can also change the picker. Both only write `shown`, which then changes once or not at all.
        page.on(
            [page.tab["inspect"].select, self.picker.change], self._choose, [self.picker], [self.picker, self.shown]
        )
        subject = {"tokenizer": self.picker, "up_to": self.up_to}
        surveyed = [self.overview, self.health, self.filters["script"]]
        searching = {**self.filters, "tokenizer": self.picker}
        for inputs, triggers in (
            (subject, [self.shown.change, self.up_to.input, self.overview.select]),
            ({**subject, "corpus": self.corpus}, [self.use_corpus.click]),
        ):
            done = self.job.runs(self._survey, inputs, triggers=triggers, keep=False)
            page.on([done.then], self._show_survey, searching, surveyed, message=self.matches)
        page.on([control.change for control in self.filters.values()], self._search, searching, message=self.matches)
        page.on(
            [self.shown.change, self.text.change],
            self._follow,
            [self.picker, self.text],
            [self.steps],
            message=self.stages,
        )
        page.on([self.shown.change, self.ids.change], self._decode, [self.picker, self.ids], message=self.decoded)
        pressed = [area.select for area in (self.matches, self.stages, self.steps, self.decoded, self.health)]
        everything = {**searching, "text": self.text, "ids": self.ids}
        made = self.csv.runs(self._csv, everything, [self.csv_link], triggers=pressed, keep=False)
        made.then(None, js="() => followNewLink('inspect-csv-link')")

    async def _choose(self, visit: Visit, choice: object) -> Updates:
        """A newly trained tokenizer is offered once, so that the visitor's own choice then stands."""
        newest = visit.workspace.recall("train-result")
        if newest == visit.workspace.recall("inspect-offered"):
            return {self.shown: str(choice)}
        visit.workspace.remember("inspect-offered", newest)
        return {self.picker: newest, self.shown: newest}

    async def _survey(self, visit: Visit, form: dict[str, Any]) -> Updates:
        """The corpus stays chosen for as long as the tokenizer does."""
        ref = await visit.tokenizer(form["tokenizer"])
        earlier: _Surveyed | None = visit.workspace.recall(_SURVEY)
        corpus = None
        if "corpus" in form:
            corpus = visit.corpus(form["corpus"])
        elif earlier and earlier.request.check.tokenizer == ref and earlier.corpus and earlier.corpus.is_there:
            corpus = earlier.corpus
        check = CheckRequest(ref, corpus, ",".join(form["up_to"] or ()) or None)
        if earlier is None or earlier.request.check != check:
            request = SurveyRequest(check, visit.scratch() / "vocabulary.parquet")
            view = await visit.carry_out(run_survey, request, survey_view)
            visit.keep(request.memo.parent)
            visit.workspace.remember(_SURVEY, _Surveyed(request, corpus, view))
            if earlier:
                visit.discard_afterwards(earlier.request.memo.parent)
        return {}

    async def _show_survey(self, visit: Visit, form: dict[str, Any]) -> Updates:
        """Also after a survey that failed, so that nothing of an earlier tokenizer stays on show."""
        try:
            matches = await self._search(visit, form)
        except WorkbenchError as error:
            matches = {self.matches: error_html(error)}
        if (survey := await _current_survey(visit, form["tokenizer"])) is None:
            again = block(empty_state(_WAITING), button_row(action("Read it again", "survey")))
            return {**matches, self.overview: again, self.health: block(empty_state(_WAITING))}
        command = folded("The same from the command line", code_block(survey.request.command))
        return {
            **matches,
            self.overview: survey.view.overview,
            self.health: _with_csv(survey.view.health, "health", command),
            self.filters["script"]: gr.update(choices=[_ANY, *survey.view.scripts]),
        }

    async def _search(self, visit: Visit, form: dict[str, Any]) -> Updates:
        if (survey := await _current_survey(visit, form["tokenizer"])) is None:
            return {self.matches: block(empty_state(_WAITING))}
        request = _search_request(visit, form, survey)
        found = await visit.at_once(run_vocabulary, request, vocabulary_matches, key=request.memo)
        return {self.matches: _with_csv(found, "vocabulary")}

    async def _follow(self, visit: Visit, choice: object, text: str | None) -> Updates:
        if not text:
            return {self.stages: block(empty_state("Type a text above to follow it.")), self.steps: ""}
        try:
            ref = await visit.tokenizer(choice)
            stages = await visit.at_once(run_stages, StagesRequest(ref, _short(text)), stages_view, key=ref)
        except WorkbenchError as error:
            return {self.stages: error_html(error), self.steps: ""}
        try:
            steps = await visit.at_once(run_steps, StepsRequest(ref, text), steps_view, key=ref)
        except WorkbenchError as error:  # a word too long to step through still has its stages
            return {self.stages: _with_csv(stages, "stages"), self.steps: block(notice(error.message))}
        return {self.stages: _with_csv(stages, "stages"), self.steps: _with_csv(steps, "steps") if steps else ""}

    async def _decode(self, visit: Visit, choice: object, pasted: str | None) -> Updates:
        if not (pasted := _pasted(visit, pasted)).strip():
            return {self.decoded: block(empty_state(_NO_IDS))}
        ref = await visit.tokenizer(choice)
        return {
            self.decoded: _with_csv(await visit.at_once(run_ids, IdsRequest(ref, pasted), ids_view, key=ref), "ids")
        }

    async def _csv(self, visit: Visit, form: dict[str, Any]) -> Updates:
        ref, table = await visit.tokenizer(form["tokenizer"]), str(visit.event.get("value"))
        if table == "stages":
            content = await visit.at_once(
                run_stages, StagesRequest(ref, _short(form["text"] or "")), table_csv, key=ref
            )
        elif table == "steps":
            content = await visit.at_once(run_steps, StepsRequest(ref, _short(form["text"] or "")), table_csv, key=ref)
        elif table == "ids":
            content = await visit.at_once(run_ids, IdsRequest(ref, _pasted(visit, form["ids"])), table_csv, key=ref)
        elif (survey := await _current_survey(visit, form["tokenizer"])) is None:
            raise WorkbenchError("That table is not here any more. Choose the tokenizer again.")
        elif table == "health":
            content = survey.view.health_csv
        else:
            table = "vocabulary"
            content = await visit.carry_out(run_vocabulary, _search_request(visit, form, survey), table_csv)
        name = f"{folder_name(ref.name)}-{table}.csv"
        return {self.csv_link: visit.download(content, name, name)}


async def _current_survey(visit: Visit, choice: object) -> _Surveyed | None:
    """None while the chosen tokenizer is being read, or if it cannot be; the survey's own status says which."""
    survey: _Surveyed | None = visit.workspace.recall(_SURVEY)
    try:
        return survey if survey and survey.request.check.tokenizer == await visit.tokenizer(choice) else None
    except WorkbenchError:
        return None


def _search_request(visit: Visit, form: dict[str, Any], survey: _Surveyed) -> VocabularyRequest:
    visit.check_typed(form["search"], "tokenizer-workbench inspect vocabulary TOKENIZER --search TEXT")
    wanted = VocabularyFilter(**given_in(form, _FILTERS, {"script": _ANY}))
    if wanted.needs_corpus and survey.corpus is None:
        raise WorkbenchError("That needs counts. Open “Try it on a corpus” above, and press Count and check.")
    return survey.request.vocabulary(wanted)


def _short(text: str) -> str:
    if len(text) > _MOST_FOLLOWED:
        raise LimitError(
            f"That is {len(text):,} characters, and the stages are drawn for up to {_MOST_FOLLOWED:,}. "
            "Shorten it, or on your own machine run: tokenizer-workbench inspect stages TOKENIZER --text - < FILE"
        )
    return text


def _pasted(visit: Visit, ids: str | None) -> str:
    return visit.check_typed(ids, "tokenizer-workbench inspect ids TOKENIZER - < FILE")


def _with_csv(result: Markup, table: str, *more: Markup) -> Markup:
    return block(result, button_row(action("Download CSV", "csv", table)), *more)
