"""What the page is drawn from: the browser's own controls, and boxes to arrange them in.

Each function adds HTML to the box that is open. ``static/parts.js`` gives each kind of part its behaviour.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup

from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.render.parts.html import joined

Choices = Sequence[str | tuple[str, str]]
"""Each is a value, or a label and a value."""


@dataclass(eq=False)
class PagePart:
    """Something on the page with a value. The browser has the value even before the part is drawn."""

    id: str
    value: Any = None
    holds: type | tuple[type, ...] = str
    saved: bool = True
    """Whether the browser tab keeps its value through a reload."""
    look: dict[str, Any] = field(default_factory=dict)
    """What a ``PartChange`` can set besides the value."""

    def checked(self, value: object) -> Any:
        if not isinstance(value, self.holds):
            raise WorkbenchError("That did not come from the page. Reload it and try again.")
        return value


@dataclass(frozen=True)
class PartChange:
    """For a handler that changes more than a part's value. What is None stays as it is."""

    value: Any = None
    choices: Choices | None = None
    label: str | None = None
    info: str | None = None
    hidden: bool | None = None


@dataclass
class Drawing:
    parts: dict[str, PagePart] = field(default_factory=dict)
    open_boxes: list[list[Markup]] = field(default_factory=lambda: [[]])

    @property
    def html(self) -> Markup:
        return joined(self.open_boxes[0])


_drawings: list[Drawing] = []


@contextmanager
def drawing() -> Iterator[Drawing]:
    _drawings.append(Drawing())
    try:
        yield _drawings[-1]
    finally:
        _drawings.pop()


def draw(html: Markup, part: PagePart | None = None) -> None:
    _drawings[-1].open_boxes[-1].append(html)
    if part:
        assert _drawings[-1].parts.setdefault(part.id, part) is part, f"Two parts are called {part.id}."


def tag(name: str, content: str | None = "", /, **attributes: object) -> Markup:
    """``tag("p", "Hi", class_="x", aria_hidden=None)`` is ``<p class="x">Hi</p>``. Without content it is not closed."""
    written = (
        Markup(' {}="{}"').format(key.rstrip("_").replace("_", "-"), "" if value is True else value)
        for key, value in attributes.items()
        if value is not None and value is not False
    )
    opening = Markup("<{}{}>").format(name, joined(written))
    return opening if content is None else opening + content + Markup("</{}>").format(name)


# Boxes


@contextmanager
def inside(name: str, /, **attributes: object) -> Iterator[None]:
    _drawings[-1].open_boxes.append([])
    yield
    draw(tag(name, joined(_drawings[-1].open_boxes.pop()), **attributes))


def column(classes: str = "", elem_id: str | None = None) -> AbstractContextManager[None]:
    return inside("div", class_=f"tw-column {classes}".strip(), id=elem_id)


def card() -> AbstractContextManager[None]:
    return column("tw-card")


def row(classes: str = "") -> AbstractContextManager[None]:
    return inside("div", class_=f"tw-fields {classes}".strip())


@contextmanager
def fold(title: str) -> Iterator[None]:
    with inside("details", class_="tw-fold"):
        draw(tag("summary", title))
        with column():
            yield


@contextmanager
def side_by_side() -> Iterator[tuple[AbstractContextManager[None], AbstractContextManager[None]]]:
    """A column for the form, and a wider one for the answer. On a phone, one is above the other."""
    with inside("div", class_="tw-columns"):
        yield column("tw-form"), column("tw-answer")


# Parts


def unseen(elem_id: str, value: Any = "", holds: type | tuple[type, ...] = str, *, saved: bool = True) -> PagePart:
    """A value that only scripts and handlers use."""
    draw(Markup(), part := PagePart(elem_id, value, holds, saved))
    return part


def area(elem_id: str, html: str = "", classes: str = "") -> PagePart:
    """A place for HTML from a handler."""
    part = PagePart(elem_id, saved=False)
    draw(tag("div", html, id=elem_id, class_=f"tw-area {classes}".strip(), data_part="area"), part)
    return part


def text_box(
    elem_id: str, label: str, value: str = "", *, lines: int = 0, placeholder: str | None = None, **look: Any
) -> PagePart:
    """With ``lines``, Enter starts a new line, and the box grows with its text."""
    shared = {"placeholder": placeholder, "spellcheck": "false", "autocomplete": "off", **_described(elem_id)}
    control = tag("textarea", rows=lines, **shared) if lines else tag("input", None, type="text", **shared)
    return _field("text", PagePart(elem_id, value), label, control, **look)


def number_box(elem_id: str, label: str, value: float, *, step: float = 1, **look: Any) -> PagePart:
    """An empty one holds None."""
    control = tag("input", None, type="number", min=0, step=step, **_described(elem_id))
    return _field("number", PagePart(elem_id, value, (int, float, type(None))), label, control, **look)


def checkbox(elem_id: str, label: str, value: bool, **look: Any) -> PagePart:
    control = tag("input", None, type="checkbox", **_described(elem_id))
    return _field("checkbox", PagePart(elem_id, value, bool), label, control, **look)


def select(elem_id: str, label: str, value: str, choices: Choices, **look: Any) -> PagePart:
    part = PagePart(elem_id, value, look={"choices": choices})
    return _field("select", part, label, tag("select", **_described(elem_id)), **look)


def picker(
    elem_id: str,
    label: str,
    value: str | list[str],
    choices: Choices,
    *,
    only_choices: bool = False,
    most: int | None = None,
    **look: Any,
) -> PagePart:
    """A list to search, which also takes what is typed. With a list as ``value`` it holds several, up to ``most``."""
    part = PagePart(elem_id, value, type(value), look={"choices": choices, "onlyChoices": only_choices, "most": most})
    typing = {"autocomplete": "off", "autocapitalize": "off", "spellcheck": "false", **_described(elem_id)}
    listing = {"aria_controls": f"{elem_id}-list", "aria_expanded": "false", "aria_autocomplete": "list"}
    typed = tag("input", None, type="text", role="combobox", **typing, **listing)
    options = tag("ul", id=f"{elem_id}-list", role="listbox", aria_label=label, tabindex=-1, hidden=True)
    control = tag("div", typed + options, class_="tw-picker") + tag("p", class_="tw-refusal", role="status")
    return _field("picker", part, label, control, **look)


def ticks(elem_id: str, label: str, value: str | list[str], choices: Choices, info: str = "") -> PagePart:
    """Boxes to tick if ``value`` is a list, and else radio buttons."""
    kind = "checkbox" if isinstance(value, list) else "radio"
    boxes = (
        tag("label", tag("input", None, type=kind, name=elem_id, value=choice) + title)
        for title, choice in (one if isinstance(one, tuple) else (one, one) for one in choices)
    )
    content = tag("legend", label) + tag("p", info, class_="tw-info") + tag("div", joined(boxes), class_="tw-ticks")
    part = PagePart(elem_id, value, type(value))
    draw(tag("fieldset", content, id=elem_id, class_="tw-field", data_part="ticks"), part)
    return part


def fill_buttons(part: PagePart, values: Mapping[str, Any]) -> Markup:
    """Each gives ``part`` the value under its label."""
    part.look["fills"] = dict(values)
    buttons = (tag("button", label, type="button", data_fills=part.id) for label in values)
    return tag("div", tag("div", joined(buttons), class_="tw-buttons"), class_="tw")


def _described(elem_id: str) -> dict[str, str]:
    return {"id": f"{elem_id}-input", "aria_describedby": f"{elem_id}-info"}


def _field(
    kind: str, part: PagePart, label: str, control: Markup, info: str | None = None, hidden: bool = False
) -> PagePart:
    part.look["hidden"] = hidden
    title = tag("label", label, for_=f"{part.id}-input")
    about = tag("p", info or "", id=f"{part.id}-info", class_="tw-info")
    content = control + title + about if kind == "checkbox" else title + about + control
    draw(tag("div", content, id=part.id, class_="tw-field", data_part=kind), part)
    return part
