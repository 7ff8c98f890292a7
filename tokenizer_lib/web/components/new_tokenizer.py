"""What the results of Train and Adapt share: a new tokenizer, its download, and a box to try it in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from markupsafe import Markup

from tokenizer_lib.progress import Progress
from tokenizer_lib.render.parts.html import action, block, lead
from tokenizer_lib.web.components.job_button import JobButton, pressed_result
from tokenizer_lib.web.components.live_splits import OPENING_TEXT, live_splits
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.parts import PagePart, PartChange, area, column, text_box, unseen
from tokenizer_lib.web.server.work import as_one_file, with_size
from tokenizer_lib.web.state.sources import TokenizerRef
from tokenizer_lib.web.state.visit import Asked, Visit
from tokenizer_lib.workflows.sources import Place

View = TypeVar("View")
_GoOn = Callable[[Any], Updates]
"""A tab's answer to a button of its own in the verdict, given what the result carries."""


@dataclass(frozen=True)
class NewTokenizer:
    ref: TokenizerRef
    """The result's own copy, which outlasts whatever becomes of the one in the visitor's list."""
    download: Markup

    @staticmethod
    def saved(visit: Visit, out: Place, wanted_name: str) -> "NewTokenizer":
        """Put what a workflow wrote into the visitor's list and into the result."""
        archive, name = as_one_file(out.path), visit.shelf.add(out.path, wanted_name)
        own_copy = out.path.rename(visit.result.folder / "tokenizer")
        link = visit.result.download(archive, f"{name}.zip", "Download", primary=True)
        return NewTokenizer(TokenizerRef(name, name, own_copy), link)

    @staticmethod
    async def made_by(
        visit: Visit,
        workflow: Callable[[Asked, Progress], Any],
        request: Asked,
        draw: Callable[[Any], View],
        out: Place,
    ) -> tuple["NewTokenizer", View]:
        """Run a workflow that writes a tokenizer to ``out``. It is named after that place and its size."""
        view, size = await visit.carry_out(workflow, request, partial(with_size, draw), download=out)
        return NewTokenizer.saved(visit, out, f"{out.argument}-{size}"), view

    def in_the_list(self, visit: Visit) -> str:
        """Its name there now. If it has been deleted, it is put back."""
        return visit.shelf.add(self.ref.path, self.ref.name)


def inspect_button() -> Markup:
    return action("Inspect or export", "inspect")


def offer_newest(page: Page, picker: PagePart) -> None:
    """As its tab opens, the tokenizer on show in Train takes the first place in ``picker``.

    It does so only while that place holds what the page itself put there, so a visitor's own choice stands.
    """
    several = isinstance(picker.value, list)
    offered = unseen(f"{picker.id}-offered", picker.value[0] if several else picker.value)

    async def offer(visit: Visit, chosen: Any, last_offer: str, result_id: str) -> Updates:
        shown = visit.made_from(result_id)
        newest = visit.shelf.name_of(shown.made.ref.path) if shown else None
        names = chosen if several else [chosen]
        if newest is None or newest == last_offer:
            return {}
        if newest in names:
            return {offered: newest}
        if names[:1] != [last_offer]:
            return {}
        return {offered: newest, picker: [newest, *names[1:]] if several else newest}

    trained = page.shared["train.result"]
    page.follow(offer, [picker, offered, trained], None, changes=[trained])


class Outcome:
    """The right-hand column of a tab. What the job's result carries must have a ``NewTokenizer`` as ``made``."""

    def __init__(
        self,
        page: Page,
        name: str,
        invitation: Sequence[str],
        text: str = OPENING_TEXT,
        first_splits: str = "",
        draw_more: Callable[[], object] = lambda: None,
    ) -> None:
        self._page = page
        self.verdict = area(f"{name}-verdict", block(lead(*invitation)))
        self.remark = area(f"{name}-remark")
        with column("tw-trying"):
            self.text = text_box(f"{name}-text", "Try any text", text, lines=1)
            self.sizes = area(f"{name}-sizes")
            self.splits = area(f"{name}-splits", first_splits)
        draw_more()
        self.details = area(f"{name}-details")
        self.areas = [self.verdict, self.remark, self.sizes, self.details]
        page.script("keepsTypedText", text=self.text, typed=unseen(f"{name}-text-typed", False, bool))

    def splits_beside(self, job: JobButton, base: PagePart) -> None:
        """For Adapt: the text under the base, and under what was made of it."""

        async def split(visit: Visit, text: str, choice: str, result_id: str) -> Updates:
            shown = visit.made_from(result_id)
            chosen = [choice] if choice else []
            rows = [shown.request.base, shown.made.ref] if shown else chosen
            return {self.splits: await live_splits(visit, rows, text, stand_in=True)}

        self._page.follow(split, [self.text, base, job.shown], self.splits)

    def wire_buttons(self, **others: _GoOn) -> None:
        page = self._page

        async def act(visit: Visit) -> Updates:
            made_from = pressed_result(visit)
            if go_on := others.get(visit.event.get("action", "")):
                return go_on(made_from)
            return {page.shared["inspect.tokenizer"]: made_from.made.in_the_list(visit), **page.go_to("inspect")}

        page.on_press([self.verdict], act, (), self.remark)

    def example(self, text: str, label: str) -> Updates:
        """The browser leaves it out if the visitor has typed a text of their own."""
        return {self.remark: "", self.text: PartChange(text, label=f"{label}, or type your own")}
