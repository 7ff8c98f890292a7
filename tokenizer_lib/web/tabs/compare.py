"""The Compare tab: the same tokenizers on a typed text or chat, on a corpus, and on many languages."""

from dataclasses import replace
from functools import partial
from typing import Any

from tokenizer_lib.hub.names import DEFAULT_RIVAL
from tokenizer_lib.options import options_of
from tokenizer_lib.render.parts.html import action, block, button_row, hint
from tokenizer_lib.render.report import study_view
from tokenizer_lib.web.components.corpus_picker import CorpusPicker, corpus_from
from tokenizer_lib.web.components.form import control, given_in
from tokenizer_lib.web.components.job_button import JobButton
from tokenizer_lib.web.components.live_splits import SHIPPED_PAIR
from tokenizer_lib.web.components.new_tokenizer import offer_newest
from tokenizer_lib.web.components.result import about, result_area
from tokenizer_lib.web.components.take_along import take_along
from tokenizer_lib.web.components.tokenizer_picker import tokenizer_picker, tokenizer_upload
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.parts import PagePart, card, fold, side_by_side
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.web.tabs.compare_chat import NO_TEMPLATE, chat_view, lender_from, template_picker
from tokenizer_lib.web.tabs.compare_languages import languages_view
from tokenizer_lib.web.tabs.compare_text import text_view
from tokenizer_lib.workflows.compare import run_compare
from tokenizer_lib.workflows.requests.judging import CompareRequest

_OPTIONS = options_of(CompareRequest)
_ABOUT_PRICES = "One number for all, or NAME=NUMBER on a line for each tokenizer."
_OPENING = [SHIPPED_PAIR[0], DEFAULT_RIVAL, "google-bert/bert-base-uncased"]


def build(page: Page) -> None:
    with card():
        tokenizers = tokenizer_picker(page, "Tokenizers", _OPENING, elem_id="compare-tokenizers")
        tokenizer_upload(page, tokenizers)
    offer_newest(page, tokenizers)
    views = {"Text": text_view, "Chat": chat_view, "Corpus": _corpus_view, "Languages": languages_view}
    page.tabs("compare", {title: partial(view, page, tokenizers) for title, view in views.items()})


def _corpus_view(page: Page, tokenizers: PagePart) -> None:
    with side_by_side() as (left, right):
        with left:
            corpus = CorpusPicker(page, "compare")
            with fold("Scoring options"):
                length = control(_OPTIONS["context_length"], elem_id="scores-context")
                whole = control(_OPTIONS["whole_corpus"], elem_id="scores-whole")
                price = control(_OPTIONS["price"], info=_ABOUT_PRICES, placeholder="2.50", elem_id="scores-price")
                lender = template_picker(page, NO_TEMPLATE, elem_id="scores-lender")
            job = JobButton(page, "scores", "Score")
        with right:
            result = result_area(
                "scores-result",
                "Choose a corpus and press Score, to see who needs the fewest tokens, what each one changes or loses, "
                "and which words it splits worst.",
            )

    async def score(visit: Visit, form: dict[str, Any]) -> Updates:
        refs, text = await visit.tokenizers(form["tokenizers"]), await corpus_from(visit, form["corpus"])
        visit.check_form(form, "compare")
        lent = await lender_from(visit, form["lender"]) if text.origin.options.chat else None
        options = given_in(form, _OPTIONS)
        return await carry_out(visit, CompareRequest(refs, text, refs[0].name, **options, borrow_template=lent))

    async def switch(visit: Visit, request: CompareRequest) -> Updates:
        return await carry_out(visit, replace(request, baseline=visit.event.get("value")))

    async def carry_out(visit: Visit, request: CompareRequest) -> Updates:
        shown = await visit.carry_out(run_compare, request, study_view)
        visit.result.carry(request)
        others = [
            action(str(one.name), "baseline", one.name) for one in request.tokenizers if one.name != request.baseline
        ]
        switches = button_row(hint(f"The baseline is {request.baseline}. Switch to:"), *others) if others else ""
        parts = [shown.result, take_along(visit, shown, "scores"), switches, shown.explanation]
        return {result: block(about(f"Scores on {request.corpus.name}"), *parts)}

    form = {"tokenizers": tokenizers, "corpus": corpus.form, "context_length": length, "whole_corpus": whole}
    job.runs(score, {**form, "price": price, "lender": lender}, [result])
    job.acts(switch, "baseline")
