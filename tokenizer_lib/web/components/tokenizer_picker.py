"""Choose tokenizers: the visitor's own, the shipped ones, the short list, or any Hub id."""

import asyncio
from collections.abc import Sequence
from typing import Any

import gradio as gr

from tokenizer_lib.errors import Message, WorkbenchError
from tokenizer_lib.hub.names import SHORTLIST
from tokenizer_lib.render.parts.html import block, notice
from tokenizer_lib.web.components.job_button import JobButton
from tokenizer_lib.web.components.upload_box import upload_box
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.state.shelf import origin_of_files, shipped_tokenizers
from tokenizer_lib.web.state.tokenizer_uploads import take_upload_with_notes
from tokenizer_lib.web.state.visit import MOST_TOKENIZERS, Visit
from tokenizer_lib.wording import listed

_HOW_TO_PICK = "Pick from the list, or type any Hub id and press Enter."


def tokenizer_picker(
    page: Page,
    label: str,
    value: str | Sequence[str] | None,
    *,
    elem_id: str,
    info: str | None = _HOW_TO_PICK,
    first: Sequence[Any] = (),
) -> gr.Dropdown:
    """A list as ``value`` makes it take up to six. ``Visit.tokenizer`` or ``Visit.tokenizers`` opens what it holds.

    ``first`` are choices that come before the tokenizers.
    """
    short_list = [(offered.label, name) for name, offered in SHORTLIST.items()]
    common: list[Any] = [*short_list, *shipped_tokenizers(page.settings)]
    several = not isinstance(value, str | None)
    picker = gr.Dropdown(
        [*first, *common],
        value=value,
        label=label,
        info=info,
        multiselect=several,
        max_choices=MOST_TOKENIZERS if several else None,
        allow_custom_value=True,
        interactive=True,
        elem_id=elem_id,
    )
    page.offers(picker, lambda visit: [*first, *visit.shelf.own(), *common])
    return picker


def tokenizer_upload(page: Page, picker: gr.Dropdown) -> None:
    """A folded upload box, whose tokenizer joins the shelf and is chosen in ``picker``."""
    with gr.Accordion("Upload a tokenizer", open=False):
        box = upload_box(
            page,
            "Drop a tokenizer, or browse",
            "A tokenizer.json, a .model, tiktoken ranks, tekken.json, or a folder's files or zip",
            elem_id=f"{picker.elem_id}-upload",
            multiple=True,
            command="show",
        )
        job = JobButton(page, f"{picker.elem_id}-upload", None)

    async def add(visit: Visit, upload: object, chosen: Any) -> Updates:
        files = visit.uploaded(upload)
        if not files:
            raise WorkbenchError("The upload did not arrive. Try it again.")
        visit.discard_afterwards(files[0].parents[1])
        folder = visit.scratch() / "tokenizer"
        added, guesses = [], []
        for place, name, notes in await visit.read(
            take_upload_with_notes, files, folder, visit.settings.limits.upload_bytes
        ):
            added.append(visit.shelf.add(place, name, await asyncio.to_thread(origin_of_files, place)))
            guesses += [notice(Message(f"{added[-1]}: ", note)) for note in notes]
        together = [*(one for one in chosen or () if one not in added), *added] if picker.multiselect else []
        return {
            picker: together[-MOST_TOKENIZERS:] or added[0],
            job.status: block(notice(f"Added {listed(added)}. Every tab now offers that.", "good"), *guesses),
        }

    job.runs(add, [box, picker], [], fills=[picker])
    job.starts_on(box.upload)
