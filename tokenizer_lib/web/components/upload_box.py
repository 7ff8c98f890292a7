"""A place to drop files, which go straight to the visitor's workspace. ``static/uploads.js`` sends them."""

from typing import Literal

from tokenizer_lib.web.parts import PagePart, draw, tag


def upload_box(
    label: str,
    hint: str,
    *,
    elem_id: str,
    multiple: bool = False,
    command: Literal["train", "show", "languages", "pack"] = "train",
) -> PagePart:
    """``Visit.uploaded`` gives its files. ``command`` is the one to suggest for files too large for the page."""
    content = tag("input", None, type="file", aria_label=label, data_command=command, multiple=multiple)
    content += (
        tag("b", label) + tag("span", hint, class_="tw-hint") + tag("span", class_="tw-drop-files", role="status")
    )
    part = PagePart(elem_id, None, (dict, type(None)))
    draw(tag("label", content, id=elem_id, class_="tw tw-drop", data_part="upload"), part)
    return part
