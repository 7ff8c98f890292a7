"""Languages, on the Compare tab: what the same sentences cost in each language, and a way to even that out."""

from typing import Any

from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.options import options_of
from tokenizer_lib.render.parts.html import action, block, button_row, hint
from tokenizer_lib.render.report import parity_view, study_view
from tokenizer_lib.web.components.form import control, given_in
from tokenizer_lib.web.components.job_button import JobButton
from tokenizer_lib.web.components.new_tokenizer import NewTokenizer
from tokenizer_lib.web.components.result import about, result_area
from tokenizer_lib.web.components.take_along import take_along
from tokenizer_lib.web.components.upload_box import upload_box
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.parts import PagePart, card, fold, side_by_side, ticks
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.wording import listed
from tokenizer_lib.workflows.languages import language_names, run_languages
from tokenizer_lib.workflows.requests.judging import LanguagesRequest
from tokenizer_lib.workflows.requests.training import TrainFromLanguagesRequest
from tokenizer_lib.workflows.sources import Place
from tokenizer_lib.workflows.train.from_languages import run_train_from_languages

_OPTIONS = options_of(LanguagesRequest)
_SAMPLE, _FILES = "Sample: 16 languages, model-written", "My files"


def languages_view(page: Page, tokenizers: PagePart) -> None:
    with side_by_side() as (left, right):
        with left:
            with card():
                source = ticks("languages-source", "Sentences", _SAMPLE, [_SAMPLE, _FILES])
                upload = upload_box(
                    "Drop aligned files, or browse",
                    "A file for each language, their zip, or one table or TMX file",
                    elem_id="languages-upload",
                    multiple=True,
                    command="languages",
                )
                with fold("Language options"):
                    controls = {
                        name: control(option, info=option.help, elem_id=f"languages-{name}")
                        for name, option in _OPTIONS.items()
                    }
            job = JobButton(page, "languages", "Compare languages")
        with right:
            result = result_area(
                "languages-result", "Press Compare languages, to see what the same sentences cost in each language."
            )

    async def run(visit: Visit, form: dict[str, Any]) -> Updates:
        files = visit.uploaded(form["upload"]) if form["source"] == _FILES else []
        if form["source"] == _FILES and not files:
            raise WorkbenchError("There are no files yet. Drop in one for each language, or choose the sample.")
        refs, names = await visit.tokenizers(form["tokenizers"]), [file.name for file in files]
        places = {language: Place(file, file.name) for language, file in zip(language_names(names), files, strict=True)}
        typed = {name: visit.check_typed(form[name]).strip() for name in _OPTIONS}
        request = LanguagesRequest(refs, places or None, limits=visit.settings.limits, **given_in(typed, _OPTIONS))
        shown = await visit.carry_out(run_languages, request, study_view)
        subject = listed(names) or "the sample"
        visit.result.carry((request, subject))
        offer = button_row(
            action("Train a fair tokenizer", "parity"),
            hint("Each merge goes to the language that needs the most tokens."),
        )
        return {
            result: block(about(f"Languages in {subject}"), offer, shown.result, take_along(visit, shown, "languages"))
        }

    async def train_for_parity(visit: Visit, carried: tuple[LanguagesRequest, str]) -> Updates:
        languages, subject = carried
        out = visit.place("parity-bpe")
        request = TrainFromLanguagesRequest(languages, out, out.argument)
        made, (verdict, shown) = await NewTokenizer.made_by(visit, run_train_from_languages, request, parity_view, out)
        parts = [
            about(made.ref.name, f"trained on {subject}"),
            verdict,
            button_row(made.download, hint("It is also in your list of tokenizers.")),
            shown.result,
            take_along(visit, shown, "languages", primary=False),
        ]
        return {result: block(*parts)}

    page.script("fillOn", changed=upload, fills={source.id: _FILES})
    job.runs(run, {"tokenizers": tokenizers, "source": source, "upload": upload, **controls}, [result])
    job.acts(train_for_parity, "parity")
