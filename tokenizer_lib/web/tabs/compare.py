"""The Compare tab: the live playground, then scores on a corpus and the cost of each language."""

from typing import Any

import gradio as gr
from markupsafe import Markup

from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.options import options_of
from tokenizer_lib.render.parts.html import action, block, button_row, code_block, folded, hint
from tokenizer_lib.render.report import StudyView, study_view
from tokenizer_lib.render.size_curve import sweep_html
from tokenizer_lib.web.components.corpus_picker import corpus_picker
from tokenizer_lib.web.components.form import control, given_in
from tokenizer_lib.web.components.job_button import JobButton
from tokenizer_lib.web.components.playground import playground
from tokenizer_lib.web.components.result import result_area, section
from tokenizer_lib.web.components.upload_box import upload_box
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.workflows.compare import run_compare
from tokenizer_lib.workflows.languages import language_names, run_languages
from tokenizer_lib.workflows.requests.judging import CompareRequest, LanguagesRequest
from tokenizer_lib.workflows.requests.training import SweepRequest
from tokenizer_lib.workflows.sources import Place
from tokenizer_lib.workflows.sweep import run_sweep

_OPTIONS = options_of(CompareRequest, LanguagesRequest)
_SAMPLE, _FILES = "Sample: 16 languages, model-written", "My files"


def build(page: Page) -> None:
    tokenizers = playground(page)
    _scores_panel(page, tokenizers)
    _languages_panel(page, tokenizers)


def _scores_panel(page: Page, tokenizers: gr.Dropdown) -> None:
    section("Scores on a corpus", "Which of the tokenizers above suits your text, and why.")
    with gr.Row(elem_classes="tw-columns"):
        with gr.Column(scale=1, min_width=330):
            corpus = corpus_picker(page, "compare")
            with gr.Accordion("Scoring options", open=False):
                length = control(_OPTIONS["context_length"], elem_id="scores-context")
                whole = control(_OPTIONS["whole_corpus"], elem_id="scores-whole")
            job = JobButton(page, "scores", "Score")
        with gr.Column(scale=2, min_width=330):
            result = result_area(
                "Choose a corpus and press Score, to see who needs the fewest tokens, what each one changes or loses, "
                "and which words it splits worst.",
                elem_id="scores-result",
            )

    async def run(visit: Visit, form: dict[str, Any]) -> Updates:
        refs, text = await visit.tokenizers(form["tokenizers"]), visit.corpus(form["corpus"])
        names, asked = [ref.name for ref in refs], visit.event.get("value")
        baseline = str(asked) if asked in names else names[0]
        request = CompareRequest(refs, text, baseline, **given_in(form, _OPTIONS))
        shown = await visit.carry_out(run_compare, request, study_view)
        others = [action(name, "baseline", name) for name in names if name != baseline]
        switch = button_row(hint(f"The baseline is {baseline}. Switch to:"), *others) if others else ""
        return {result: block(shown.result, _take_along(visit, shown, "scores"), switch, shown.explanation)}

    form = {"tokenizers": tokenizers, "corpus": corpus, "context_length": length, "whole_corpus": whole}
    scored = job.runs(run, form, [result], triggers=[job.button.click, result.select])  # type: ignore[union-attr]
    scored.then(None, js="() => revealResult('scores-status', 'scores-result')")
    _sizes_panel(page, tokenizers, corpus)


def _sizes_panel(page: Page, tokenizers: gr.Dropdown, corpus: gr.Dropdown) -> None:
    section("Which size, which kind?", "Four kinds, trained on the corpus above, beside the tokenizers above.")
    with gr.Column(elem_classes="tw-card"):
        job = JobButton(page, "sizes", "Try sizes and kinds")
    result = result_area("Press Try sizes and kinds, to see where more entries stop paying.", elem_id="sizes-result")

    async def run(visit: Visit, form: dict[str, Any]) -> Updates:
        refs, text = await visit.tokenizers(form["tokenizers"]), visit.corpus(form["corpus"])
        return {result: block(await visit.carry_out(run_sweep, SweepRequest(text, against=refs), sweep_html))}

    tried = job.runs(run, {"tokenizers": tokenizers, "corpus": corpus}, [result])
    tried.then(None, js="() => revealResult('sizes-status', 'sizes-result')")


def _languages_panel(page: Page, tokenizers: gr.Dropdown) -> None:
    section("Languages", "What the same sentences cost in each language, under the tokenizers above.")
    with gr.Column(elem_classes="tw-card"):
        with gr.Row(elem_classes="tw-inline"):
            source = gr.Radio([_SAMPLE, _FILES], value=_SAMPLE, label="Sentences", elem_id="languages-source")
            upload = upload_box(
                "Drop aligned files, or browse",
                "One file for each language, all at once, with the same sentences line by line",
                elem_id="languages-upload",
                multiple=True,
                command="languages",
            )
        with gr.Accordion("Language options", open=False):
            reference = control(_OPTIONS["reference"], info=_OPTIONS["reference"].help, elem_id="languages-reference")
        job = JobButton(page, "languages", "Compare languages")
    result = result_area(
        "Press Compare languages to try the sample, or drop in your own files first.", elem_id="languages-result"
    )

    async def use_files(visit: Visit) -> Updates:
        return {source: _FILES}

    async def run(visit: Visit, form: dict[str, Any]) -> Updates:
        files = visit.uploaded(form["upload"]) if form["source"] == _FILES else []
        if form["source"] == _FILES and not files:
            raise WorkbenchError("There are no files yet. Drop in one for each language, or choose the sample.")
        refs = await visit.tokenizers(form["tokenizers"])
        languages = language_names([file.name for file in files])
        places = {language: Place(file, file.name) for language, file in zip(languages, files, strict=True)}
        reference = visit.check_typed(form["reference"]).strip() or None
        request = LanguagesRequest(refs, places or None, reference, limits=visit.settings.limits)
        shown = await visit.carry_out(run_languages, request, study_view)
        return {result: block(shown.result, _take_along(visit, shown, "languages"))}

    page.on([upload.upload], use_files, outputs=[source])
    form = {"tokenizers": tokenizers, "source": source, "upload": upload, "reference": reference}
    job.runs(run, form, [result]).then(None, js="() => revealResult('languages-status', 'languages-result')")


def _take_along(visit: Visit, shown: StudyView, name: str) -> Markup:
    main, *others = (
        visit.download(content, f"{title.replace(' ', '-')}.csv", f"{title.capitalize()} as CSV")
        for title, content in shown.tables.items()
    )
    report = visit.download(shown.report, f"{name}-report.html", "Download the report", primary=True)
    remark = hint("The report is one file that opens offline. It quotes parts of the text.")
    more = folded("More tables, and the command that repeats this", button_row(*others), code_block(shown.command))
    return more + button_row(report, main, remark)
