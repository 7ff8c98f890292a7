"""The whole page: its head, its five tabs and its foot."""

import asyncio

import gradio as gr
from markupsafe import Markup

from tokenizer_lib.render.parts.html import action, block, button_row, hint
from tokenizer_lib.web import asset
from tokenizer_lib.web.components.result import result_area
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.server.api import add_endpoints
from tokenizer_lib.web.server.site import Site
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.web.tabs import compare, extend, inspect, pack, train
from tokenizer_lib.wording import duration

TITLE = "Tokenizer Workbench"
TABS = {"train": train, "compare": compare, "inspect": inspect, "extend": extend, "pack": pack}


def build_page(site: Site) -> gr.Blocks:
    blocks = gr.Blocks(title=TITLE, analytics_enabled=False, fill_width=True)
    with blocks:
        page = Page(site, blocks)
        _head()
        with gr.Tabs(elem_id="tabs", overflow_behavior="wrap") as page.tabs:
            for name, tab in TABS.items():
                with gr.Tab(name.title(), id=name, elem_id=f"{name}-tab") as page.tab[name]:
                    title = Markup('<h2 class="tw">{}</h2>').format(name.title())
                    gr.HTML(str(title), apply_default_css=False, elem_classes="tw-for-screen-readers")
                    tab.build(page)
        _foot(page)
        add_endpoints(site)
        page.finish()
    return blocks


def _head() -> None:
    head = Markup(
        '<header class="tw tw-head">{}<div><h1>{}</h1>'
        "<p>Make a tokenizer for your own text, and find out whether it beats the one you have.</p></div></header>"
    )
    result_area(html=head.format(Markup(asset("icon.svg")), TITLE))


def _foot(page: Page) -> None:
    limits = page.settings.limits
    kept = f"deleted {duration(limits.keep_seconds)} after your last visit"
    if page.settings.hosted:
        promise = f"Only this browser can see your files and tokenizers. They are {kept}."
    else:
        promise = f"Your tokenizers are saved in {page.settings.saved_folder}. Uploads are {kept}."
    token_box = Markup(
        '<details class="tw-fold"><summary>Hub token</summary><label class="tw-token"><span class="tw-hint">'
        "For gated or private repos, and for pushing. It stays in this tab, and is never stored or logged.</span>"
        '<input id="hub-token" type="password" autocomplete="off" placeholder="hf_…"></label></details>'
    )
    with gr.Row(elem_id="foot"):
        result_area(html=block(token_box))
        keeping = result_area(html=block(button_row(hint(promise), action("Delete my work", "delete"))))
        if page.settings.oauth:
            gr.LoginButton(size="sm", scale=0)

    async def delete(visit: Visit) -> Updates:
        await asyncio.to_thread(visit.workspace.delete)
        return {}

    page.on([keeping.select], delete).then(None, js="() => location.reload()")
