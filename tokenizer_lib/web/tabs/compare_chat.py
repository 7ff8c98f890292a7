"""Compare's Chat view: write a few messages, and see the prompt that each tokenizer's template makes of them."""

import json
from collections.abc import Sequence
from typing import Any

import gradio as gr

from tokenizer_lib.corpus.formats.chat_shapes import Conversation
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.options import options_of
from tokenizer_lib.recipe.chat_markers import CHATML
from tokenizer_lib.render.parts.html import block, empty_state
from tokenizer_lib.render.parts.token_view import SHOWN_CHARACTERS
from tokenizer_lib.web.components.form import control
from tokenizer_lib.web.components.live_splits import live_rows
from tokenizer_lib.web.components.result import result_area, side_by_side
from tokenizer_lib.web.components.tokenizer_picker import tokenizer_picker
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.state.sources import TokenizerRef
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.workflows.prompts import run_prompts
from tokenizer_lib.workflows.requests.judging import PromptRequest

NO_TEMPLATE = "none"

_OPTIONS = options_of(PromptRequest)
_ROLES = ("system", "user", "assistant", "tool")
_OPENING = (
    ("system", "You answer in one sentence."),
    ("user", "Why is the sky blue?"),
    ("assistant", "Air scatters blue light more than red."),
    *((role, "") for role in ("user", "assistant", "user", "assistant", "user")),
)
_CHAT_MODELS = ["Qwen/Qwen3-0.6B", "HuggingFaceTB/SmolLM2-135M-Instruct", "gpt-4o"]
_LOCALLY = "tokenizer-workbench show TOKENIZER --conversation FILE"
_TOOLS_EXAMPLE = '[{"type": "function", "function": {"name": "weather", "parameters": {}}}]'


def chat_view(page: Page, tokenizers: gr.Dropdown) -> None:
    editor: list[Any] = []
    with side_by_side() as (left, right):
        with left, gr.Column(elem_classes="tw-card"):
            # A style sheet shows one empty message after the last that has text, so the editor needs no buttons.
            with gr.Column(elem_id="chat-messages"):
                for number, (role, text) in enumerate(_OPENING, 1):
                    editor += _message(number, role, text)
            reply = control(_OPTIONS["add_generation_prompt"], elem_id="chat-reply")
            with gr.Accordion("Tools, and a template to borrow", open=False):
                tools = gr.Textbox(
                    "", label="Tools, as JSON", placeholder=_TOOLS_EXAMPLE, lines=2, max_lines=8, elem_id="chat-tools"
                )
                lender = template_picker(page, CHATML, elem_id="chat-lender")
            with gr.Row(elem_classes="tw-folds"):
                example = gr.Button("Try three chat models", size="sm", elem_classes="tw-example")
        with right:
            view = result_area("Writing the prompts…", elem_id="chat-prompts")

    async def draw(
        visit: Visit, chosen: list[str], opens_reply: bool, typed_tools: str, lent: str, *typed: str
    ) -> Updates:
        conversation = _conversation(visit, typed, typed_tools)
        if not conversation:
            return {view: block(empty_state("Type a message to see the prompt that each tokenizer makes of it."))}
        borrowed = await lender_from(visit, lent)

        def request(refs: Sequence[TokenizerRef]) -> PromptRequest:
            return PromptRequest(refs, conversation, bool(opens_reply), borrowed, shown=SHOWN_CHARACTERS)

        return {view: await live_rows(visit, chosen, run_prompts, request)}

    inputs = [tokenizers, reply, tools, lender, *editor]
    chosen = page.while_open([tokenizers.change, page.stock.change])
    page.typing([*(one.change for one in inputs[1:]), chosen], draw, inputs, [view])
    page.in_browser([example.click], f"() => [{json.dumps(_CHAT_MODELS)}]", outputs=[tokenizers])


def template_picker(page: Page, value: str, *, elem_id: str) -> gr.Dropdown:
    """``lender_from`` opens what it holds."""
    first, info = [("None", NO_TEMPLATE), ("ChatML", CHATML)], "For a tokenizer that has no chat template."
    return tokenizer_picker(page, _OPTIONS["borrow_template"].label, value, elem_id=elem_id, info=info, first=first)


async def lender_from(visit: Visit, choice: object) -> TokenizerRef | str | None:
    if not choice or choice == NO_TEMPLATE:
        return None
    return CHATML if choice == CHATML else await visit.tokenizer(choice)


def _message(number: int, role: str, text: str) -> list[Any]:
    with gr.Row(elem_classes="tw-message"):
        look: dict[str, Any] = {"show_label": False, "interactive": True}
        return [
            gr.Dropdown(
                list(_ROLES),
                value=role,
                label=f"Role {number}",
                filterable=False,
                scale=0,
                min_width=122,
                elem_id=f"chat-role-{number}",
                **look,
            ),
            gr.Textbox(
                text,
                label=f"Message {number}",
                placeholder="Add a message",
                max_lines=8,
                min_width=140,
                elem_id=f"chat-text-{number}",
                **look,
            ),
        ]


def _conversation(visit: Visit, typed: Sequence[str], typed_tools: str) -> Conversation:
    texts = [visit.check_typed(text, _LOCALLY) for text in typed[1::2]]
    visit.check_typed("".join(texts), _LOCALLY)
    messages = [{"role": str(role), "content": text} for role, text in zip(typed[::2], texts, strict=True) if text]
    try:
        tools = json.loads(visit.check_typed(typed_tools, _LOCALLY).strip() or "[]")
    except (ValueError, RecursionError) as error:
        raise WorkbenchError(f"The tools are not valid JSON: {error}. Write them as in {_TOOLS_EXAMPLE}.") from error
    return Conversation(messages, (tools if isinstance(tools, list) else [tools]) or None, row=1)
