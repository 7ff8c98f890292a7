"""The area that shows a result."""

from collections.abc import Iterator
from contextlib import contextmanager

import gradio as gr
from markupsafe import Markup

from tokenizer_lib.render.parts.html import action, block, button_row, empty_state, plain
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.workflows.repeat import folder_name


def result_area(empty: str = "", *, html: str = "", elem_id: str | None = None) -> gr.HTML:
    """``empty`` says what to do next. Its ``select`` event fires for an ``action`` button that starts no run."""
    first = block(empty_state(empty)) if empty else html
    return gr.HTML(
        str(first),
        js_on_load="workbench.resultArea(element, trigger, watch)",
        apply_default_css=False,
        elem_id=elem_id,
        elem_classes="tw-area",
    )


def with_csv_button(table: Markup, name: str) -> Markup:
    """For a table that changes with each key, and whose file is made only when it is asked for."""
    return block(table, button_row(action("Download CSV", "csv", name)))


def csv_at_once(visit: Visit, content: bytes, stem: str) -> Markup:
    return visit.result.download(content, f"{folder_name(stem)}.csv", "CSV", at_once=True)


def about(*facts: str) -> Markup:
    """What a result came from, since the form may have changed since."""
    return Markup('<p class="tw-hint tw-about">{}</p>').format(plain(" · ".join(facts)))


@contextmanager
def side_by_side() -> Iterator[tuple[gr.Column, gr.Column]]:
    """A column for the form, and a wider one for the answer. On a phone, one is above the other."""
    with gr.Row(elem_classes="tw-columns"):
        yield gr.Column(scale=2, min_width=330), gr.Column(scale=3, min_width=330, elem_classes="tw-answer")
