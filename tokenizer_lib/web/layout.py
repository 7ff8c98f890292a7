"""The whole page: its head, its five tabs and its foot."""

import asyncio
from functools import partial
from typing import Any

from markupsafe import Markup

from tokenizer_lib.render.parts.html import action, block, button_row, hint, notice
from tokenizer_lib.web import asset
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.parts import area, draw, drawing, inside, unseen
from tokenizer_lib.web.server.site import Site
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.web.tabs import adapt, compare, inspect, pack, train
from tokenizer_lib.wording import duration

TITLE = "Tokenizer Workbench"
TABS = {"Train": train, "Compare": compare, "Inspect": inspect, "Adapt": adapt, "Pack": pack}


def build_page(site: Site) -> dict[str, Any]:
    """Gives ``site`` its handlers, and returns what ``workbench.start`` needs in the browser."""
    with drawing() as drawn:
        page = Page(site)
        _head()
        page.tabs("tabs", {title: partial(tab.build, page) for title, tab in TABS.items()})
        _foot(page)
    parts = {name: {"value": part.value, "saved": part.saved, **part.look} for name, part in drawn.parts.items()}
    return {"html": str(drawn.html), "parts": parts, "scripts": page.scripts}


def _head() -> None:
    head = Markup(
        '<header class="tw tw-head">{}<div><h1>{}</h1>'
        "<p>Make a tokenizer for your own text, and find out whether it beats the one you have.</p></div></header>"
    )
    draw(head.format(Markup(asset("icon.svg")), TITLE))


def _foot(page: Page) -> None:
    settings = page.settings
    kept = f"deleted {duration(settings.limits.keep_seconds)} after your last visit"
    if settings.hosted:
        promise = (
            "Only this browser can list your files and tokenizers, but anyone to whom you give a download link can "
            f"fetch that file. All of it is {kept}."
        )
        loss = "your uploads, tokenizers and results, and stops your jobs. What you have downloaded or pushed stays."
    else:
        promise = f"Your tokenizers are saved in {settings.saved_folder}. Uploads and results are {kept}."
        loss = f"your uploads and results, and stops your jobs. The tokenizers in {settings.saved_folder} stay."
    token_box = Markup(
        '<details class="tw-fold"><summary>Hub token</summary><label class="tw-token"><span class="tw-hint">'
        "For gated or private repos, and for pushing. It stays in this tab, and is never stored or logged.</span>"
        '<input id="hub-token" type="password" autocomplete="off" placeholder="hf_…"></label></details>'
    )
    at_rest = block(button_row(hint(promise), action("Delete my work", "ask")))
    asking = block(notice(f"This deletes {loss}"), button_row(action("Delete it", "delete"), action("Keep it", "keep")))
    with inside("div", id="foot"):
        draw(block(token_box))
        keeping = area("keeping", at_rest)
    trouble, deleted = area("keeping-trouble"), unseen("deleted", saved=False)

    async def answer(visit: Visit) -> Updates:
        if visit.event.get("action") != "delete":
            return {keeping: asking if visit.event.get("action") == "ask" else at_rest}
        await page.site.runs.cancel_all(visit.workspace.folder)
        await asyncio.to_thread(visit.workspace.delete)
        return {deleted: "yes"}

    page.on_press([keeping], answer, (), trouble)
    page.script("startAfreshOn", deleted=deleted)
