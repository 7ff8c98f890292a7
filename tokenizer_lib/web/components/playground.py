"""Type a text and see up to six tokenizers split it."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlencode

import gradio as gr

from tokenizer_lib.hub.names import DEFAULT_RIVAL
from tokenizer_lib.options import options_of
from tokenizer_lib.render.parts.html import action, block, button_row, code_block, hint
from tokenizer_lib.web.components.form import control
from tokenizer_lib.web.components.live_splits import OPENING_TEXT, live_splits, opening_view, shipped_pair
from tokenizer_lib.web.components.result import result_area
from tokenizer_lib.web.components.tokenizer_picker import tokenizer_picker, tokenizer_upload
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.wording import listed
from tokenizer_lib.workflows.requests.judging import SplitRequest

EXAMPLES = {
    "Medicine": "Hepatotoxicity was observed in 12.5% of the patients given acetaminophen (4 g/day).",
    "Code": "def total(prices):\n    if not prices:\n        return 0.0\n    return sum(p * 1.19 for p in prices)",
    "Languages": "Tere hommikust! नमस्ते दुनिया। 今天天气很好。 Доброе утро!",
    "Arabic": "صباح الخير، كيف حالك اليوم؟",
    "Oddities": "naïve cafe\u0301 🦩 x² ﬁ 1234567 <|endoftext|> [MASK]",
}
MOST_LINK_CHARACTERS = 600
"""Percent-encoded, this many of any script stay within the 8 kB that servers allow an address."""


def playground(page: Page) -> gr.Dropdown:
    """Returns its picker, whose tokenizers the rest of the tab scores."""
    shipped = shipped_pair(page.settings)
    opening = [shipped[0], DEFAULT_RIVAL, "google-bert/bert-base-uncased"]
    with gr.Column(elem_classes="tw-card", elem_id="playground"):
        tokenizers = tokenizer_picker(page, "Tokenizers", opening, elem_id="compare-tokenizers")
        text = gr.Textbox(OPENING_TEXT, label="Text", lines=2, max_lines=10, elem_id="compare-text")
        examples = result_area(html=block(button_row(hint("Try:"), *(action(name, name) for name in EXAMPLES))))
    view = result_area(html=opening_view(page.settings), elem_id="compare-splits")
    with gr.Row(elem_classes="tw-inline"):
        as_text = control(options_of(SplitRequest)["special_as_text"], container=False, elem_id="compare-as-text")
        share = gr.Button("Link to this", size="sm", scale=0, min_width=120)
    link = result_area(elem_id="compare-link")
    tokenizer_upload(page, tokenizers)

    async def split(visit: Visit, chosen: list[str], typed: str, special_as_text: bool) -> Updates:
        if visit.workspace.folder.exists() and chosen != visit.workspace.recall("playground"):
            visit.workspace.remember("playground", chosen)
        splits = await live_splits(visit, chosen, typed, special_as_text=special_as_text, stand_in=shipped[1])
        return {view: splits, link: ""}

    async def use_example(visit: Visit) -> Updates:
        return {text: EXAMPLES.get(str(visit.event.get("action")), OPENING_TEXT)}

    async def make_link(visit: Visit, chosen: list[str], typed: str) -> Updates:
        private = [name for name in visit.shelf.own() if name in chosen]
        address = link_to(visit.page_address, typed[:MOST_LINK_CHARACTERS], [n for n in chosen if n not in private])
        remarks = [f"It leaves out {listed(private)}, which only you have."] if private else []
        if len(typed) > MOST_LINK_CHARACTERS:
            remarks.append(f"It holds the first {MOST_LINK_CHARACTERS:,} characters.")
        return {link: block(code_block(address), hint(" ".join(["Anyone with this link sees the text.", *remarks])))}

    async def arrive(visit: Visit) -> Updates:
        if linked := read_link(visit.query):
            return {text: linked[0], tokenizers: linked[1] or opening, page.tabs: gr.update(selected="compare")}
        return {}

    async def offer_own(visit: Visit, chosen: list[str]) -> Updates:
        """The visitor's newest tokenizer takes the shipped one's place, until they choose for themselves."""
        if chosen != opening:
            return {}
        remembered: Any = visit.workspace.recall("playground", opening)
        newest = visit.workspace.recall("train-result")
        return {tokenizers: remembered if remembered != opening else [newest or opening[0], *opening[1:]]}

    inputs = [tokenizers, text, as_text]
    page.on([text.change, tokenizers.change, as_text.change], split, inputs, [view, link], unchecked=True)
    page.on([examples.select], use_example, outputs=[text])
    page.on([share.click], make_link, [tokenizers, text], [link])
    page.on([page.loaded], arrive, outputs=[text, tokenizers, page.tabs])

    def wire_tab() -> None:
        offered = page.on([page.tab["compare"].select], offer_own, [tokenizers], [tokenizers])
        page.on([offered.then], split, inputs, [view, link])

    page.later(wire_tab)
    return tokenizers


def link_to(page_address: str, text: str, tokenizers: Sequence[str]) -> str:
    query = urlencode({"tokenizers": ",".join(tokenizers), "text": text}, safe="/,@", errors="replace")
    return f"{page_address.partition('?')[0]}?{query}"


def read_link(query: Mapping[str, str]) -> tuple[str, list[str]] | None:
    if "text" not in query:
        return None
    return query["text"], [name for name in query.get("tokenizers", "").split(",") if name]
