"""Inspect's Steps view: from a text to its ids, stage by stage, and from ids back to text."""

import gradio as gr

from tokenizer_lib.errors import LimitError, WorkbenchError
from tokenizer_lib.render import inspection
from tokenizer_lib.render.parts.html import block, empty_state, notice
from tokenizer_lib.web.components.result import csv_at_once, result_area, side_by_side, with_csv_button
from tokenizer_lib.web.page import Page, Updates, error_html
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.workflows.inspect import run_ids, run_stages, run_steps
from tokenizer_lib.workflows.requests.judging import IdsRequest, StagesRequest, StepsRequest

_OPENING_TEXT = "Unbelievably, naïve tokenizers"
_MOST_FOLLOWED = 2_000


def steps_view(page: Page, picker: gr.Dropdown) -> None:
    with side_by_side() as (left, right):
        with left:
            with gr.Column(elem_classes="tw-card"):
                text = gr.Textbox(_OPENING_TEXT, label="From a text to ids", max_lines=6, elem_id="inspect-text")
                ids = gr.Textbox(
                    "",
                    label="From ids to text",
                    placeholder="Numbers, or a printed list or tensor: [464, 318, 257]",
                    max_lines=6,
                    elem_id="inspect-ids",
                )
            decoded = result_area(elem_id="inspect-decoded")
        with right:
            stages, steps = result_area(elem_id="inspect-stages"), result_area(elem_id="inspect-steps")
            csv = result_area(elem_id="inspect-steps-csv")

    async def follow(visit: Visit, choice: object, typed: str | None) -> Updates:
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

    async def decode(visit: Visit, choice: object, pasted: str | None) -> Updates:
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

    chosen = page.while_open([picker.change, page.stock.change])
    page.on([chosen, text.change], follow, [picker, text], [steps], message=stages)
    page.on([chosen, ids.change], decode, [picker, ids], message=decoded)
    page.on([area.select for area in (stages, steps, decoded)], download, [picker, text, ids], message=csv)


def _short(text: str) -> str:
    if len(text) > _MOST_FOLLOWED:
        raise LimitError(
            f"That is {len(text):,} characters, and the stages are drawn for up to {_MOST_FOLLOWED:,}. "
            "Shorten it, or on your own machine run: tokenizer-workbench inspect stages TOKENIZER --text - < FILE"
        )
    return text


def _pasted(visit: Visit, ids: str | None) -> str:
    return visit.check_typed(ids, "tokenizer-workbench inspect ids TOKENIZER - < FILE")
