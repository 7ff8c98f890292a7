"""The Pack tab: two aligned files and their tokenizers on the left; lengths, drops, a batch and a zip on the right."""

import asyncio
from pathlib import Path
from typing import Any

import gradio as gr

from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.packing.options import SIDES
from tokenizer_lib.render.parts.html import block, button_row, empty_state, hint, lead
from tokenizer_lib.web.components.job_button import JobButton
from tokenizer_lib.web.components.result import result_area
from tokenizer_lib.web.components.upload_box import upload_box
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.web.tabs.pack_form import TRAIN_ONE, options_from, pack_controls
from tokenizer_lib.web.tasks.packing import FOLDER, PackOrder, pack_and_zip
from tokenizer_lib.wording import listed

_INVITATION = (
    "Turn two aligned files into shards for training a translation model.",
    "Pairs of like length share a batch, so that little of it is padding. NeMo 1.x and webdataset read the shards.",
)
_NEXT = (
    "Drop a source file and its translation, then press Pack. Or press Pack now, to try it on a few sample sentences."
)
_BOXES = {
    "src": ("Drop the source file, or browse", "One sentence a line, such as train.en"),
    "tgt": ("Drop the target file, or browse", "Its translation, line for line, such as train.fr"),
}


def build(page: Page) -> None:
    with gr.Row(elem_classes="tw-columns"):
        with gr.Column(scale=2, min_width=330):
            with gr.Column(elem_classes="tw-card"):
                boxes = {side: upload_box(*_BOXES[side], elem_id=f"pack-{side}", command="pack") for side in SIDES}
            with gr.Column(elem_classes="tw-card"):
                controls = pack_controls(page)
                job = JobButton(page, "pack", "Pack")
        with gr.Column(scale=3, min_width=330):
            result = result_area(html=block(lead(*_INVITATION), empty_state(_NEXT)), elem_id="pack-result")

    async def show(visit: Visit, form: dict[str, Any]) -> Updates:
        return {result: await _packed_html(visit, await _order(visit, form))}

    job.runs(show, boxes | controls, [result]).then(None, js="() => revealResult('pack-status', 'pack-result')")


async def _order(visit: Visit, form: dict[str, Any]) -> PackOrder:
    visit.check_form(form, "pack")
    files = _files(visit, {side: form[side] for side in SIDES})
    choices = {f"{side}_tokenizer": form[f"{side}_tokenizer"] for side in SIDES}
    options = options_from({name: value for name, value in form.items() if name not in (*SIDES, *choices)})
    given = {name: await visit.tokenizer(choice) for name, choice in choices.items() if choice and choice != TRAIN_ONE}
    # The result says what was added, and holds the changed copy.
    return PackOrder(files, given, options | ({"add_missing_tokens": True} if given else {}))


def _files(visit: Visit, uploads: dict[str, object]) -> tuple[Path, ...]:
    if not any(uploads.values()):
        return ()
    found = {side: visit.uploaded(upload) for side, upload in uploads.items()}
    if missing := [SIDES[side] for side, files in found.items() if not files]:
        raise WorkbenchError(f"Packing needs both files. Drop the {listed(missing)} file, then press Pack again.")
    return tuple(files[0] for files in found.values())


async def _packed_html(visit: Visit, order: PackOrder) -> str:
    visit.local_command = order.command
    visit.check_vocab_size(
        max(order.options.get(name, 0) for name in ("vocab_size", "src_vocab_size", "tgt_vocab_size"))
    )
    result = await visit.run(pack_and_zip, order, visit.scratch(), visit.settings.limits)
    await asyncio.to_thread(visit.site.workspaces.reserve, visit.workspace)
    names = [visit.shelf.add(folder, name).name for name, folder in result.trained.items()]
    remarks = [f"The other tabs now offer {listed(names)}."] * bool(names)
    remarks += ["These are model-written sample sentences, which the zip holds too."] * (not order.files)
    link = visit.download(result.archive, f"{FOLDER}.zip", "Download shards and tokenizers", primary=True)
    return block(result.lead, button_row(link, *map(hint, remarks)), result.details)
