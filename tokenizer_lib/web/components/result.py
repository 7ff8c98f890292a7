"""The area that shows a result."""

import gradio as gr
from markupsafe import Markup

from tokenizer_lib.render.parts.html import block, empty_state

_REPORT_BUTTONS = """
element.addEventListener("click", (event) => {
  const button = event.target.closest("[data-action]");
  if (button) trigger("select", { action: button.dataset.action, value: button.dataset.value });
});
"""


def result_area(empty: str = "", *, html: str = "", elem_id: str | None = None) -> gr.HTML:
    """``empty`` says what to do next. Its ``select`` event fires for a ``render.html.action`` button inside it."""
    first = block(empty_state(empty)) if empty else html
    return gr.HTML(
        str(first), js_on_load=_REPORT_BUTTONS, apply_default_css=False, elem_id=elem_id, elem_classes="tw-area"
    )


def section(title: str, explanation: str = "") -> None:
    """The heading of a part of a tab."""
    text = Markup('<div class="tw tw-section"><h2>{}</h2><p class="tw-hint">{}</p></div>').format(title, explanation)
    result_area(html=text)
