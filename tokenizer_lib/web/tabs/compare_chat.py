"""Compare's Chat view: write a few messages, and see the prompt that each tokenizer's template makes of them."""

import json
from collections.abc import Sequence
from typing import Any

from tokenizer_lib.corpus.formats.chat_messages import Conversation
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.options import options_of
from tokenizer_lib.recipe.chat_markers import CHATML
from tokenizer_lib.render.parts.html import block, empty_state, joined
from tokenizer_lib.render.parts.token_view import SHOWN_CHARACTERS
from tokenizer_lib.web.components.form import control
from tokenizer_lib.web.components.live_splits import live_rows
from tokenizer_lib.web.components.result import result_area
from tokenizer_lib.web.components.tokenizer_picker import tokenizer_picker
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.parts import PagePart, card, draw, fill_buttons, fold, side_by_side, tag, text_box
from tokenizer_lib.web.state.sources import TokenizerRef
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.workflows.prompts import run_prompts
from tokenizer_lib.workflows.requests.judging import PromptRequest

NO_TEMPLATE = "none"

_OPTIONS = options_of(PromptRequest)
_ROLES = ("system", "user", "assistant", "tool")
_OPENING = [
    ["system", "You answer in one sentence."],
    ["user", "Why is the sky blue?"],
    ["assistant", "Air scatters blue light more than red."],
]
_CHAT_MODELS = ["Qwen/Qwen3-0.6B", "HuggingFaceTB/SmolLM2-135M-Instruct", "gpt-4o"]
_LOCALLY = "tokenizer-workbench show TOKENIZER --conversation FILE"
_TOOLS_EXAMPLE = '[{"type": "function", "function": {"name": "weather", "parameters": {}}}]'


def chat_view(page: Page, tokenizers: PagePart) -> None:
    with side_by_side() as (left, right):
        with left, card():
            editor = _editor()
            reply = control(_OPTIONS["add_generation_prompt"], "chat-reply")
            with fold("Tools, and a template to borrow"):
                tools = text_box("chat-tools", "Tools, as JSON", placeholder=_TOOLS_EXAMPLE, lines=2)
                lender = template_picker(page, CHATML, elem_id="chat-lender")
            draw(fill_buttons(tokenizers, {"Try three chat models": _CHAT_MODELS}))
        with right:
            view = result_area("chat-prompts", "Writing the prompts…")

    async def write(visit: Visit, form: dict[str, Any]) -> Updates:
        conversation = _conversation(visit, form["messages"], form["tools"])
        if not conversation:
            return {view: block(empty_state("Type a message to see the prompt that each tokenizer makes of it."))}
        borrowed = await lender_from(visit, form["lender"])

        def request(refs: Sequence[TokenizerRef]) -> PromptRequest:
            return PromptRequest(refs, conversation, form["reply"], borrowed, shown=SHOWN_CHARACTERS)

        return {view: await live_rows(visit, form["tokenizers"], run_prompts, request)}

    form = {"tokenizers": tokenizers, "messages": editor, "reply": reply, "tools": tools, "lender": lender}
    page.follow(write, {**form, "stock": page.stock}, view)
    page.script("scrolledToTheEnd", area=view)


def template_picker(page: Page, value: str, *, elem_id: str) -> PagePart:
    """``lender_from`` opens what it holds."""
    first, info = [("None", NO_TEMPLATE), ("ChatML", CHATML)], "For a tokenizer that has no chat template."
    return tokenizer_picker(page, _OPTIONS["borrow_template"].label, value, elem_id=elem_id, info=info, first=first)


async def lender_from(visit: Visit, choice: object) -> TokenizerRef | str | None:
    if not choice or choice == NO_TEMPLATE:
        return None
    return CHATML if choice == CHATML else await visit.tokenizer(choice)


def _editor() -> PagePart:
    """``static/forms.js`` draws a row for each message from this template."""
    roles = tag("select", joined(tag("option", role) for role in _ROLES))
    message = tag("div", roles + tag("textarea", rows=1, placeholder="Add a message"), class_="tw-message")
    part = PagePart("chat-messages", _OPENING, list)
    draw(tag("div", tag("template", message), id=part.id, class_="tw-column", data_part="messages"), part)
    return part


def _conversation(visit: Visit, typed: Sequence[Sequence[str]], typed_tools: str) -> Conversation:
    visit.check_typed("".join(text for _, text in typed), _LOCALLY)
    messages = [{"role": str(role), "content": text} for role, text in typed if text]
    try:
        tools = json.loads(visit.check_typed(typed_tools, _LOCALLY).strip() or "[]")
    except (ValueError, RecursionError) as error:
        raise WorkbenchError(f"The tools are not valid JSON: {error}. Write them as in {_TOOLS_EXAMPLE}.") from error
    return Conversation(messages, (tools if isinstance(tools, list) else [tools]) or None, row=1)
