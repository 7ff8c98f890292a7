"""What the results of Train and Adapt share: a new tokenizer, its download, and a box to try it in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import gradio as gr
from markupsafe import Markup

from tokenizer_lib.render.parts.html import action, block, hint, lead
from tokenizer_lib.web.components.job_button import JobButton, pressed_result
from tokenizer_lib.web.components.live_splits import OPENING_TEXT, live_splits
from tokenizer_lib.web.components.result import result_area
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.server.work import as_one_file
from tokenizer_lib.web.state.shelf import HeldName
from tokenizer_lib.web.state.sources import TokenizerRef
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.workflows.sources import Place

_Rows = Callable[[Any, str | None], Sequence[TokenizerRef | str]]
"""Whose splits to show, given what the result on show carries and what the other picker holds."""
_GoOn = Callable[[str, Any], Updates]
"""A tab's answer to a button of its own in the verdict, or nothing."""


@dataclass(frozen=True)
class NewTokenizer:
    ref: TokenizerRef
    """The result's own copy, which outlasts whatever becomes of the one in the visitor's list."""
    origin: str

    @staticmethod
    def saved(visit: Visit, out: Place, slot: HeldName) -> tuple["NewTokenizer", Markup]:
        """Put what a workflow wrote into the visitor's list and into the result. Also returns its download."""
        archive, name = as_one_file(out.path), visit.shelf.fill(slot, out.path)
        own_copy = out.path.rename(visit.result.folder / "tokenizer")
        link = visit.result.download(archive, f"{name}.zip", "Download", primary=True)
        return NewTokenizer(TokenizerRef(name, name, own_copy), slot.origin), link

    def in_the_list(self, visit: Visit) -> str:
        """Its name there now. If it has been replaced or deleted, it is put back."""
        return visit.shelf.name_of(self.origin) or visit.shelf.add(self.ref.path, self.ref.name, self.origin)


def next_steps() -> list[Markup]:
    return [action("Inspect or export", "inspect"), action("Keep in my list", "keep")]


def offer_newest(page: Page, picker: gr.Dropdown) -> Any:
    """As its tab opens, the tokenizer on show in Train takes the first place in ``picker``.

    It does so only while that place holds what the page itself put there, so a visitor's own choice stands.
    Returns the event.
    """
    first = picker.value[0] if picker.multiselect else picker.value
    offered = gr.Textbox(first, visible=False, elem_id=f"{picker.elem_id}-offered")

    async def offer(visit: Visit, chosen: Any, last_offer: str, result_id: str) -> Updates:
        shown = visit.made_from(result_id)
        newest = visit.shelf.name_of(shown.made.origin) if shown else None
        names = list(chosen or ()) if picker.multiselect else [chosen]
        if newest is None or newest == last_offer:
            return {}
        if newest in names:
            return {offered: newest}
        if names[:1] != [last_offer]:
            return {}
        return {offered: newest, picker: [newest, *names[1:]] if picker.multiselect else newest}

    return page.on(page.opened, offer, [picker, offered, page.shared["train.result"]], [offered, picker])


class Outcome:
    """The right-hand column of a tab. What the job's result carries must have a ``NewTokenizer`` as ``made``."""

    def __init__(self, page: Page, name: str, invitation: Sequence[str], first_splits: str = "") -> None:
        self._page = page
        self.verdict = result_area(html=block(lead(*invitation)), elem_id=f"{name}-verdict")
        self.remark = result_area(elem_id=f"{name}-remark")
        self.text = gr.Textbox(
            OPENING_TEXT, label="Try any text", max_lines=6, elem_id=f"{name}-text", elem_classes="tw-bare"
        )
        self.splits = result_area(html=first_splits, elem_id=f"{name}-splits")
        self.details = result_area(elem_id=f"{name}-details")
        self.areas = [self.verdict, self.remark, self.details]
        self.fills = [self.text, self.splits]

    def wire(self, job: JobButton, other: gr.Dropdown, rows: _Rows, go_on: _GoOn | None = None) -> None:
        page = self._page

        async def split(visit: Visit, text: str, choice: str | None, shown: str) -> Updates:
            return {self.splits: await live_splits(visit, rows(visit.made_from(shown), choice), text, stand_in=True)}

        async def act(visit: Visit) -> Updates:
            made_from = pressed_result(visit)
            if go_on and (updates := go_on(visit.event.get("action", ""), made_from)):
                return dict(updates)
            name = made_from.made.in_the_list(visit)
            if visit.event.get("action") == "keep":
                visit.shelf.keep(name)
                return {
                    self.remark: block(
                        hint(f"{name} stays in your list. The next one that you make will not replace it.")
                    )
                }
            return {**page.go_to("inspect"), page.shared["inspect.tokenizer"]: name}

        def wire_buttons() -> None:
            targets = [*page.handed_over, *page.groups]  # in this order, so that a tab opens on its new values
            acted = page.on([self.verdict.select], act, outputs=targets, message=self.remark)
            page.in_browser([acted.then], "() => workbench.takeStock()")

        triggers = [self.text.change, page.while_open([other.change, job.shown.change])]
        page.typing(triggers, split, [self.text, other, job.shown], [self.splits])
        page.later(wire_buttons)

    async def example(self, visit: Visit, tokenizers: Sequence[TokenizerRef], text: str, label: str) -> Updates:
        return {
            self.remark: "",
            self.text: gr.update(value=text, label=f"{label}, or type your own"),
            self.splits: await live_splits(visit, tokenizers, text),
        }


def base_and_result(shown: Any, base: str | None) -> list[TokenizerRef | str]:
    """Whose splits to show. ``shown`` is what a result of Extend or Trim carries, if there is one."""
    if shown:
        return [shown.request.base, shown.made.ref]
    return [base] if base else []
