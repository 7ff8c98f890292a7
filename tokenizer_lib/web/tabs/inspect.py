"""The Inspect tab: one tokenizer's vocabulary, stages, steps and health, and the way to take it along."""

import asyncio
import secrets
from dataclasses import replace
from itertools import takewhile
from typing import Any

import gradio as gr
from markupsafe import Markup

from tokenizer_lib.analysis.health.equivalence import FOLDS
from tokenizer_lib.analysis.inspect.vocabulary_filter import ENTRY_TYPES, VocabularyFilter
from tokenizer_lib.errors import LimitError, WorkbenchError
from tokenizer_lib.render.parts.html import action, block, button_row, code_block, empty_state, folded, joined
from tokenizer_lib.web.components.corpus_picker import corpus_picker
from tokenizer_lib.web.components.export_panel import export_panel
from tokenizer_lib.web.components.job_button import JobButton
from tokenizer_lib.web.components.live_splits import shipped_pair
from tokenizer_lib.web.components.result import result_area, section
from tokenizer_lib.web.components.tokenizer_picker import tokenizer_picker, tokenizer_upload
from tokenizer_lib.web.page import Page, Updates, error_html
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.web.tasks import inspection
from tokenizer_lib.web.tasks.inspection import Subject, Survey
from tokenizer_lib.workflows.command import command_line, folder_name

_OPENING_TEXT = "Unbelievably, naïve tokenizers"
_MOST_FOLLOWED = 2_000
_SETTLE_SECONDS = 0.4
_SURVEY = "inspect-survey"
_ANY = "any"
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
                label="Allowed changes",
                info="With none ticked: spacing, and whatever the tokenizer's own normalizer does.",
                elem_id="inspect-up-to",
            )
        self.csv = JobButton(page, "inspect-csv", None)
        self.csv_link = result_area(elem_id="inspect-csv-link")
        section("Export and push", "Take this tokenizer along. Every export is loaded back and compared id for id.")
        export_panel(page, self.picker)
        page.shared["inspect.tokenizer"] = self.picker
        self._wire(page)

    def _draw_choice(self, page: Page) -> None:
        with gr.Row(elem_classes="tw-columns"):
            with gr.Column(scale=2, min_width=330):
                with gr.Column(elem_classes="tw-card"):
                    first = shipped_pair(page.settings)[0]
                    self.picker = tokenizer_picker(page, "Tokenizer", first, elem_id="inspect-tokenizer")
                    tokenizer_upload(page, self.picker)
                with gr.Accordion("Try it on a corpus", open=False):
                    self.corpus = corpus_picker(page, "inspect")
                    self.use_corpus = gr.Button("Count and check", variant="primary", elem_id="inspect-count")
                self.job = JobButton(page, "inspect", None)
                links = (Markup('<a href="#{}">{}</a>').format(target, title) for title, target in _PARTS.items())
                result_area(html=block(Markup('<nav class="tw-parts">Go to {}</nav>').format(joined(links))))
            with gr.Column(scale=3, min_width=330):
                self.overview = result_area("Choose a tokenizer to look inside it.", elem_id="inspect-overview")

    def _draw_vocabulary(self) -> None:
        def choice(name: str, label: str, choices: list[Any]) -> gr.Dropdown:
            return gr.Dropdown(
                choices,
                label=label,
                filterable=name == "script",
                allow_custom_value=name == "script",
                interactive=True,
                min_width=130,
                elem_id=f"inspect-{name}",
            )

        section("Vocabulary", "Every entry as the text that it stands for. A dot (·) is a space.")
        with gr.Column(elem_classes="tw-card"):
            search = gr.Textbox(
                label="Search", placeholder="Text, a piece or an id", max_lines=1, elem_id="inspect-search"
            )
            with gr.Accordion("Filters and order", open=False):
                with gr.Row():
                    self.filters: dict[str, Any] = {
                        "search": search,
                        "type": choice("type", "Type", [_ANY, *ENTRY_TYPES]),
                        "script": choice("script", "Script", [_ANY]),
                        "use": choice("use", "Entries", _USES),
                        "order": choice("order", "Order", _ORDERS),
                        "min_bytes": gr.Number(0, label="Fewest bytes", precision=0, min_width=110),
                    }
                self.filters["regex"] = gr.Checkbox(label="Search by regular expression", elem_id="inspect-regex")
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
        chosen = [page.tab["inspect"].select, self.picker.change]
        opened = page.on([page.tab["inspect"].select], self._offer_newest, outputs=[self.picker])
        subject = {"tokenizer": self.picker, "up_to": self.up_to}
        surveyed = [self.overview, self.health, self.filters["script"]]
        searching = {**self.filters, "tokenizer": self.picker}
        for inputs, triggers in (
            (subject, [opened.then]),
            (subject, [self.picker.change, self.up_to.input]),
            ({**subject, "corpus": self.corpus}, [self.use_corpus.click]),
        ):
            done = self.job.runs(self._survey, inputs, triggers=triggers, keep=False)
            page.on([done.then], self._show_survey, searching, surveyed, message=self.matches)
        page.on([control.change for control in self.filters.values()], self._search, searching, message=self.matches)
        page.on([*chosen, self.text.change], self._follow, [self.picker, self.text], [self.steps], message=self.stages)
        page.on([*chosen, self.ids.change], self._decode, [self.picker, self.ids], message=self.decoded)
        pressed = [area.select for area in (self.matches, self.stages, self.steps, self.decoded, self.health)]
        everything = {**searching, "text": self.text, "ids": self.ids}
        made = self.csv.runs(self._csv, everything, [self.csv_link], triggers=pressed, keep=False)
        made.then(None, js="() => followNewLink('inspect-csv-link')")

    async def _offer_newest(self, visit: Visit) -> Updates:
        """Once for each newly trained tokenizer, so that the visitor's own choice then stands."""
        newest = visit.workspace.recall("train-result")
        if newest == visit.workspace.recall("inspect-offered"):
            return {}
        visit.workspace.remember("inspect-offered", newest)
        return {self.picker: newest}

    async def _survey(self, visit: Visit, form: dict[str, Any]) -> Updates:
        """The corpus stays chosen for as long as the tokenizer does."""
        subject = Subject(await visit.tokenizer(form["tokenizer"]), up_to=tuple(form["up_to"] or ()) or None)
        survey: Survey | None = visit.workspace.recall(_SURVEY)
        if "corpus" in form:
            subject = replace(subject, corpus=visit.corpus(form["corpus"]))
        elif survey and survey.subject.tokenizer == subject.tokenizer and _is_there(survey.subject):
            subject = replace(subject, corpus=survey.subject.corpus)
        visit.local_command = _check_command(subject)
        if survey is None or survey.subject != subject:
            # Opening the tab can set off two of these, and ending the first in its worker would cost a warm one.
            await asyncio.sleep(_SETTLE_SECONDS)
            earlier = survey
            survey = await visit.run(inspection.survey, subject, visit.scratch() / "vocabulary.parquet")
            kept = survey.vocabulary_file.rename(visit.workspace.folder / f"vocabulary-{secrets.token_hex(8)}.parquet")
            visit.workspace.remember(_SURVEY, survey._replace(vocabulary_file=kept))
            if earlier:
                earlier.vocabulary_file.unlink(missing_ok=True)
        return {}

    async def _show_survey(self, visit: Visit, form: dict[str, Any]) -> Updates:
        """Also after a survey that failed, so that nothing of an earlier tokenizer stays on show."""
        try:
            matches = await self._search(visit, form)
        except WorkbenchError as error:
            matches = {self.matches: error_html(error)}
        if (survey := await _current_survey(visit, form["tokenizer"])) is None:
            return {**matches, self.overview: block(empty_state(_WAITING)), self.health: block(empty_state(_WAITING))}
        command = folded("The same from the command line", code_block(_check_command(survey.subject)))
        return {
            **matches,
            self.overview: survey.overview,
            self.health: _with_csv(survey.health, "health", command),
            self.filters["script"]: gr.update(choices=[_ANY, *survey.scripts]),
        }

    async def _search(self, visit: Visit, form: dict[str, Any]) -> Updates:
        if (survey := await _current_survey(visit, form["tokenizer"])) is None:
            return {self.matches: block(empty_state(_WAITING))}
        wanted = self._wanted(visit, form, survey)
        found = await visit.live(inspection.search, survey.vocabulary_file, wanted, key=survey.vocabulary_file)
        return {self.matches: _with_csv(found, "vocabulary")}

    def _wanted(self, visit: Visit, form: dict[str, Any], survey: Survey) -> VocabularyFilter:
        visit.check_typed(form["search"], "tokenizer-workbench inspect vocabulary TOKENIZER --search TEXT")
        given = {name: form[name] for name in self.filters if form[name] and (name == "search" or form[name] != _ANY)}
        wanted = VocabularyFilter(**given)
        if wanted.needs_corpus and survey.subject.corpus is None:
            raise WorkbenchError("That needs counts. Open “Try it on a corpus” above, and press Count and check.")
        return wanted

    async def _follow(self, visit: Visit, choice: object, text: str | None) -> Updates:
        if not text:
            return {self.stages: block(empty_state("Type a text above to follow it.")), self.steps: ""}
        try:
            ref = await visit.tokenizer(choice)
            stages, steps = await visit.live(inspection.follow, ref, _short(text), key=ref)
        except WorkbenchError as error:
            return {self.stages: error_html(error), self.steps: ""}
        return {self.stages: _with_csv(stages, "stages"), self.steps: _with_csv(steps, "steps") if steps else ""}

    async def _decode(self, visit: Visit, choice: object, pasted: str | None) -> Updates:
        if not (pasted := _pasted(visit, pasted)).strip():
            return {self.decoded: block(empty_state(_NO_IDS))}
        ref = await visit.tokenizer(choice)
        return {self.decoded: _with_csv(await visit.live(inspection.decode, ref, pasted, key=ref), "ids")}

    async def _csv(self, visit: Visit, form: dict[str, Any]) -> Updates:
        ref, table = await visit.tokenizer(form["tokenizer"]), str(visit.event.get("value"))
        if table in ("stages", "steps"):
            task = inspection.stages_csv if table == "stages" else inspection.steps_csv
            content = await visit.live(task, ref, _short(form["text"] or ""), key=ref)
        elif table == "ids":
            content = await visit.live(inspection.ids_csv, ref, _pasted(visit, form["ids"]), key=ref)
        elif (survey := await _current_survey(visit, form["tokenizer"])) is None:
            raise WorkbenchError("That table is not here any more. Choose the tokenizer again.")
        elif table == "health":
            content = survey.health_csv
        else:
            table = "vocabulary"
            content = await visit.run(inspection.search_csv, survey.vocabulary_file, self._wanted(visit, form, survey))
        name = f"{folder_name(ref.name)}-{table}.csv"
        return {self.csv_link: visit.download(content, name, name)}


async def _current_survey(visit: Visit, choice: object) -> Survey | None:
    """None while the chosen tokenizer is being read, or if it cannot be; the survey's own status says which."""
    survey: Survey | None = visit.workspace.recall(_SURVEY)
    try:
        return survey if survey and survey.subject.tokenizer == await visit.tokenizer(choice) else None
    except WorkbenchError:
        return None


def _is_there(subject: Subject) -> bool:
    """Reading a corpus again with other options deletes the earlier reading."""
    return subject.corpus is None or subject.corpus.pickled is None or subject.corpus.pickled.exists()


def _check_command(subject: Subject) -> str:
    words = subject.corpus.arguments if subject.corpus else ()
    files = list(takewhile(lambda word: not word.startswith("--"), words))
    corpus = [*(word for file in files for word in ("--corpus", file)), *words[len(files) :]]
    up_to = ["--up-to", ",".join(subject.up_to)] if subject.up_to else []
    return command_line("check", subject.tokenizer.source, *corpus, *up_to)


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
