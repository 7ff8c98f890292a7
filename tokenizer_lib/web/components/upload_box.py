"""A place to drop files, which go straight to the visitor's workspace."""

from typing import Literal

import gradio as gr
from markupsafe import Markup

from tokenizer_lib.web.page import Page

_TEMPLATE = Markup(
    '<label class="tw tw-drop"><input type="file" aria-label="{label}" data-command="{command}"{multiple}>'
    '<b>{label}</b><span class="tw-hint">{hint}</span>'
    # The names are the visitor's text inside a template of Gradio's, so they are escaped where it fills them in.
    '<span class="tw-drop-files ${{value?.failed ? "tw-drop-failed" : ""}}" role="status">'
    '${{(value?.line ?? "").replace(/[^\\w .,-]/gu, '
    '(character) => "&#" + character.codePointAt(0) + ";")}}</span></label>'
)


def upload_box(
    page: Page,
    label: str,
    hint: str,
    *,
    elem_id: str,
    multiple: bool = False,
    command: Literal["train", "show", "languages", "pack"] = "train",
) -> gr.HTML:
    """Its ``input`` event fires as an upload begins, and ``upload`` as it ends or fails. See ``Visit.uploaded``.

    ``command`` is the one to suggest for files that are too large for the page.
    """
    template = _TEMPLATE.format(label=label, hint=hint, command=command, multiple=(" multiple" if multiple else ""))
    script = "workbench.uploadBox(element, props, trigger)"
    box = gr.HTML(None, html_template=str(template), js_on_load=script, apply_default_css=False, elem_id=elem_id)
    page.upload_boxes.append(box)
    return box
