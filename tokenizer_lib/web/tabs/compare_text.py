"""Compare's Text view: type a text and see up to six tokenizers split it."""

from collections.abc import Sequence
from urllib.parse import urlencode

from tokenizer_lib.options import options_of
from tokenizer_lib.render.parts.html import action, block, button_row, code_block, hint
from tokenizer_lib.web.components.form import control
from tokenizer_lib.web.components.live_splits import OPENING_TEXT, live_splits, opening_view
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.parts import PagePart, area, card, draw, fill_buttons, row, text_box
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


def text_view(page: Page, tokenizers: PagePart) -> None:
    with card():
        text = text_box("compare-text", "Text", OPENING_TEXT, lines=2)
        draw(fill_buttons(text, EXAMPLES))
    view = area("compare-splits", opening_view(page.settings))
    with row("tw-folds"):
        as_text = control(options_of(SplitRequest)["special_as_text"], "compare-as-text")
        share = area("compare-share", block(button_row(action("Link to this", "link"))))
    link = area("compare-link")

    async def split(visit: Visit, chosen: list[str], typed: str, special_as_text: bool, _: str) -> Updates:
        splits = await live_splits(visit, chosen, typed, special_as_text=special_as_text, stand_in=True)
        return {view: splits, link: ""}

    async def make_link(visit: Visit, chosen: list[str], typed: str, special_as_text: bool) -> Updates:
        private = [name for name in visit.shelf.own() if name in chosen]
        public = [name for name in chosen if name not in private]
        address = link_to(visit.page_address, typed[:MOST_LINK_CHARACTERS], public, special_as_text=special_as_text)
        remarks = [f"It leaves out {listed(private)}, which only you have."] if private else []
        if len(typed) > MOST_LINK_CHARACTERS:
            remarks.append(f"It holds the first {MOST_LINK_CHARACTERS:,} characters.")
        return {link: block(code_block(address), hint(" ".join(["Anyone with this link sees the text.", *remarks])))}

    page.follow(split, [tokenizers, text, as_text, page.stock], view)
    page.on_press([share], make_link, [tokenizers, text, as_text], link)


def link_to(page_address: str, text: str, tokenizers: Sequence[str], *, special_as_text: bool = False) -> str:
    """``followLink`` in ``parts.js`` reads it."""
    query = {"tokenizers": ",".join(tokenizers), **({"special": "text"} if special_as_text else {}), "text": text}
    return f"{page_address}?{urlencode(query, safe='/,@', errors='replace')}"
