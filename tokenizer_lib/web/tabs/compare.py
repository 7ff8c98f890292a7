"""The Compare tab: the same tokenizers on a typed text, on a corpus, and on many languages."""

from dataclasses import replace
from typing import Any

import gradio as gr
from markupsafe import Markup

from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.hub.names import DEFAULT_RIVAL
from tokenizer_lib.options import options_of
from tokenizer_lib.render.parts.html import action, block, button_row, code_block, folded, hint
from tokenizer_lib.render.report import StudyView, study_view
from tokenizer_lib.web.components.corpus_picker import CorpusPicker, corpus_from
from tokenizer_lib.web.components.form import control, given_in
from tokenizer_lib.web.components.job_button import JobButton
from tokenizer_lib.web.components.live_splits import SHIPPED_PAIR
from tokenizer_lib.web.components.new_tokenizer import offer_newest
from tokenizer_lib.web.components.result import about, result_area, side_by_side
from tokenizer_lib.web.components.tokenizer_picker import tokenizer_picker, tokenizer_upload
from tokenizer_lib.web.components.upload_box import upload_box
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.web.tabs.compare_text import text_view
from tokenizer_lib.wording import listed
from tokenizer_lib.workflows.compare import run_compare
from tokenizer_lib.workflows.languages import language_names, run_languages
from tokenizer_lib.workflows.requests.judging import CompareRequest, LanguagesRequest
from tokenizer_lib.workflows.sources import Place

_OPTIONS = options_of(CompareRequest, LanguagesRequest)
_OPENING = [SHIPPED_PAIR[0], DEFAULT_RIVAL, "google-bert/bert-base-uncased"]
_SAMPLE, _FILES = "Sample: 16 languages, model-written", "My files"


def build(page: Page) -> None:
    with gr.Column(elem_classes="tw-card"):
        tokenizers = tokenizer_picker(page, "Tokenizers", _OPENING, elem_id="compare-tokenizers")
        tokenizer_upload(page, tokenizers)
    offer_newest(page, tokenizers)
    with page.tabs("compare"):
        for title, view in (("Text", text_view), ("Corpus", _corpus_view), ("Languages", _languages_view)):
            with page.tab("compare", title):
                view(page, tokenizers)


def _corpus_view(page: Page, tokenizers: gr.Dropdown) -> None:
    with side_by_side() as (left, right):
        with left:
            corpus = CorpusPicker(page, "compare")
            with gr.Accordion("Scoring options", open=False):
                length = control(_OPTIONS["context_length"], elem_id="scores-context")
                whole = control(_OPTIONS["whole_corpus"], elem_id="scores-whole")
            job = JobButton(page, "scores", "Score")
        with right:
            result = result_area(
                "Choose a corpus and press Score, to see who needs the fewest tokens, what each one changes or loses, "
                "and which words it splits worst.",
                elem_id="scores-result",
            )

    async def score(visit: Visit, form: dict[str, Any]) -> Updates:
        refs, text = await visit.tokenizers(form["tokenizers"]), await corpus_from(visit, form["corpus"])
        return await carry_out(visit, CompareRequest(refs, text, refs[0].name, **given_in(form, _OPTIONS)))

    async def switch(visit: Visit, request: CompareRequest) -> Updates:
        return await carry_out(visit, replace(request, baseline=visit.event.get("value")))

    async def carry_out(visit: Visit, request: CompareRequest) -> Updates:
        shown = await visit.carry_out(run_compare, request, study_view)
        visit.result.carry(request)
        others = [
            action(str(one.name), "baseline", one.name) for one in request.tokenizers if one.name != request.baseline
        ]
        switches = button_row(hint(f"The baseline is {request.baseline}. Switch to:"), *others) if others else ""
        parts = [shown.result, _take_along(visit, shown, "scores"), switches, shown.explanation]
        return {result: block(about(f"Scores on {request.corpus.name}"), *parts)}

    form = {"tokenizers": tokenizers, "corpus": corpus.form, "context_length": length, "whole_corpus": whole}
    job.runs(score, form, [result])
    job.acts(switch, "baseline")


def _languages_view(page: Page, tokenizers: gr.Dropdown) -> None:
    with side_by_side() as (left, right):
        with left, gr.Column(elem_classes="tw-card"):
            source = gr.Radio([_SAMPLE, _FILES], value=_SAMPLE, label="Sentences", elem_id="languages-source")
            upload = upload_box(
                page,
                "Drop aligned files, or browse",
                "One file for each language with the same sentences line by line, all at once or zipped",
                elem_id="languages-upload",
                multiple=True,
                command="languages",
            )
            with gr.Accordion("Language options", open=False):
                option = _OPTIONS["reference"]
                reference = control(option, info=option.help, elem_id="languages-reference")
            job = JobButton(page, "languages", "Compare languages")
        with right:
            result = result_area(
                "Press Compare languages, to see what the same sentences cost in each language.",
                elem_id="languages-result",
            )

    async def run(visit: Visit, form: dict[str, Any]) -> Updates:
        files = visit.uploaded(form["upload"]) if form["source"] == _FILES else []
        if form["source"] == _FILES and not files:
            raise WorkbenchError("There are no files yet. Drop in one for each language, or choose the sample.")
        refs, names = await visit.tokenizers(form["tokenizers"]), [file.name for file in files]
        places = {language: Place(file, file.name) for language, file in zip(language_names(names), files, strict=True)}
        reference = visit.check_typed(form["reference"]).strip() or None
        request = LanguagesRequest(refs, places or None, reference, limits=visit.settings.limits)
        shown = await visit.carry_out(run_languages, request, study_view)
        subject = about(f"Languages in {listed(names) or 'the sample'}")
        return {result: block(subject, shown.result, _take_along(visit, shown, "languages"))}

    page.in_browser([upload.input], f"() => ['{_FILES}']", outputs=[source])
    job.runs(run, {"tokenizers": tokenizers, "source": source, "upload": upload, "reference": reference}, [result])


def _take_along(visit: Visit, shown: StudyView, name: str) -> Markup:
    main, *others = (
        visit.result.download(content, f"{title.replace(' ', '-')}.csv", f"{title.capitalize()} as CSV")
        for title, content in shown.tables.items()
    )
    report = visit.result.download(shown.report, f"{name}-report.html", "Download the report", primary=True)
    remark = hint("The report is one file that opens offline. It quotes parts of the text.")
    more = folded("More tables, and the command that repeats this", button_row(*others), code_block(shown.command))
    return more + button_row(report, main, remark)
