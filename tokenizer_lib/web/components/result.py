"""The area that shows a result."""

from markupsafe import Markup

from tokenizer_lib.render.parts.html import action, block, button_row, empty_state, plain
from tokenizer_lib.web.parts import PagePart, area
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.workflows.repeat import folder_name


def result_area(elem_id: str, what_to_do: str) -> PagePart:
    return area(elem_id, block(empty_state(what_to_do)))


def with_csv_button(table: Markup, name: str) -> Markup:
    """For a table that changes with each key, and whose file is made only when it is asked for."""
    return block(table, button_row(action("Download CSV", "csv", name)))


def csv_at_once(visit: Visit, content: bytes, stem: str) -> Markup:
    return visit.result.download(content, f"{folder_name(stem)}.csv", "CSV", at_once=True)


def about(*facts: str) -> Markup:
    """What a result came from, since the form may have changed since."""
    return Markup('<p class="tw-hint tw-about">{}</p>').format(plain(" · ".join(facts)))
