"""Choose tokenizers: the visitor's own, the shipped ones, the short list, or any Hub id."""

from typing import Any

from tokenizer_lib.errors import Message, WorkbenchError
from tokenizer_lib.hub.names import SHORTLIST
from tokenizer_lib.render.parts.html import block, notice
from tokenizer_lib.web.components.job_button import JobButton
from tokenizer_lib.web.components.upload_box import upload_box
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.parts import Choices, PagePart, fold, picker
from tokenizer_lib.web.state.shelf import shipped_tokenizers
from tokenizer_lib.web.state.tokenizer_uploads import take_upload
from tokenizer_lib.web.state.visit import MOST_TOKENIZERS, Visit
from tokenizer_lib.wording import listed

_HOW_TO_PICK = "Pick from the list, or type any Hub id and press Enter."
_RECENT = 5


def tokenizer_picker(
    page: Page,
    label: str,
    value: str | list[str],
    *,
    elem_id: str,
    info: str | None = _HOW_TO_PICK,
    first: Choices = (),
) -> PagePart:
    """A list as ``value`` makes it take up to six. ``Visit.tokenizer`` or ``Visit.tokenizers`` opens what it holds.

    ``first`` are choices that come before the tokenizers. Of the visitor's own, only the newest come before the rest.
    """
    common: Choices = [*((one.label, name) for name, one in SHORTLIST.items()), *shipped_tokenizers(page.settings)]

    def choices(visit: Visit) -> Choices:
        own = list(visit.shelf.own())
        return [*first, *own[:_RECENT], *common, *own[_RECENT:]]

    part = picker(elem_id, label, value, [*first, *common], most=MOST_TOKENIZERS, info=info)
    page.offers(part, choices)
    return part


def tokenizer_upload(page: Page, chosen: PagePart) -> None:
    """A folded upload box, whose tokenizer joins the visitor's list and is picked in ``chosen``."""
    name = f"{chosen.id}-upload"
    with fold("Upload a tokenizer"):
        box = upload_box(
            "Drop a tokenizer, or browse",
            "A tokenizer.json, a .model, tiktoken ranks, tekken.json, a GGUF, or a folder's files or zip",
            elem_id=name,
            multiple=True,
            command="show",
        )
        job = JobButton(page, name, None)

    async def add(visit: Visit, upload: object, before: Any) -> Updates:
        files = visit.uploaded(upload)
        if not files:
            raise WorkbenchError("The upload did not arrive. Try it again.")
        visit.discard_afterwards(files[0].parents[1])
        folder = visit.scratch() / "tokenizer"
        added, notes = [], []
        for taken in await visit.read(take_upload, files, folder, visit.settings.limits.upload_bytes):
            added.append(visit.shelf.add(taken.folder, taken.name))
            notes += [notice(Message(f"{added[-1]}: ", note)) for note in taken.notes]
        together = list(dict.fromkeys([*before, *added])) if isinstance(before, list) else []
        if no_room := together[MOST_TOKENIZERS:]:
            notes.append(
                notice(f"{MOST_TOKENIZERS} are chosen already. Remove one to make room for {listed(no_room)}.")
            )
        return {
            chosen: together[:MOST_TOKENIZERS] or added[0],
            job.status: block(notice(f"Added {listed(added)}. Every tab now offers that.", "good"), *notes),
        }

    job.runs(add, [box, chosen], [])
    page.script("opensTokenizer", name=name)
