"""Inspect's Steps view: from a text to its ids, stage by stage, and from ids back to text."""

from tokenizer_lib.errors import LimitError, WorkbenchError
from tokenizer_lib.render import inspection
from tokenizer_lib.render.parts.html import block, empty_state, notice
from tokenizer_lib.web.components.result import csv_at_once, with_csv_button
from tokenizer_lib.web.page import Page, Updates, error_html
from tokenizer_lib.web.parts import PagePart, area, card, side_by_side, text_box
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.workflows.inspect import run_ids, run_stages, run_steps
from tokenizer_lib.workflows.requests.judging import IdsRequest, StagesRequest, StepsRequest

_OPENING_TEXT = "Unbelievably, naïve tokenizers"
_MOST_FOLLOWED = 2_000


def steps_view(page: Page, picker: PagePart) -> None:
    with side_by_side() as (left, right):
        with left:
            with card():
                text = text_box("inspect-text", "From a text to ids", _OPENING_TEXT, lines=1)
                example = "Numbers, or a printed list or tensor: [464, 318, 257]"
                ids = text_box("inspect-ids", "From ids to text", placeholder=example, lines=1)
            decoded = area("inspect-decoded")
        with right:
            stages, steps = area("inspect-stages"), area("inspect-steps")
            csv = area("inspect-steps-csv")

    async def follow(visit: Visit, choice: object, typed: str | None, _: str) -> Updates:
        if not typed:
            return {stages: block(empty_state("Type a text to follow it.")), steps: ""}
        try:
            ref = await visit.tokenizer(choice)
            staged = await visit.at_once(run_stages, StagesRequest(ref, _short(typed)), inspection.stages_view, key=ref)
        except WorkbenchError as error:
            return {stages: error_html(error), steps: ""}
        try:
            stepped = await visit.at_once(run_steps, StepsRequest(ref, typed), inspection.steps_view, key=ref)
        except WorkbenchError as error:  # a word too long to step through still has its stages
            return {stages: with_csv_button(staged, "stages"), steps: block(notice(error.message))}
        return {stages: with_csv_button(staged, "stages"), steps: with_csv_button(stepped, "steps") if stepped else ""}

    async def decode(visit: Visit, choice: object, pasted: str | None, _: str) -> Updates:
        if not (pasted := _pasted(visit, pasted)).strip():
            return {}
        ref = await visit.tokenizer(choice)
        shown = await visit.at_once(run_ids, IdsRequest(ref, pasted), inspection.ids_view, key=ref)
        return {decoded: with_csv_button(shown, "ids")}

    async def download(visit: Visit, choice: object, typed: str | None, pasted: str | None) -> Updates:
        ref, table = await visit.tokenizer(choice), visit.event.get("value")
        as_csv = inspection.table_csv
        if table == "ids":
            content = await visit.at_once(run_ids, IdsRequest(ref, _pasted(visit, pasted)), as_csv, key=ref)
        elif table == "steps":
            content = await visit.at_once(run_steps, StepsRequest(ref, _short(typed or "")), as_csv, key=ref)
        else:
            table = "stages"
            content = await visit.at_once(run_stages, StagesRequest(ref, _short(typed or "")), as_csv, key=ref)
        return {csv: csv_at_once(visit, content, f"{ref.name}-{table}")}

    page.follow(follow, [picker, text, page.stock], stages)
    page.follow(decode, [picker, ids, page.stock], decoded)
    page.on_press([stages, steps, decoded], download, [picker, text, ids], csv)


def _short(text: str) -> str:
    if len(text) > _MOST_FOLLOWED:
        raise LimitError(
            f"That is {len(text):,} characters, and the stages are drawn for up to {_MOST_FOLLOWED:,}. "
            "Shorten it, or on your own machine run: tokenizer-workbench inspect stages TOKENIZER --text - < FILE"
        )
    return text


def _pasted(visit: Visit, ids: str | None) -> str:
    return visit.check_typed(ids, "tokenizer-workbench inspect ids TOKENIZER - < FILE")
