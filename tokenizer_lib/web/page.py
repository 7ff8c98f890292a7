"""The page while it is being built: how tabs wire their parts to handlers, and reach one another.

The server remembers nothing about a browser tab. A form lives in the tab (``static/parts.js``), and comes whole with
each event (``static/events.js``). A result lies on disk under an id, and each of its buttons sends that id.
"""

import logging
import zlib
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from markupsafe import Markup

from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.render.parts.html import block, joined, notice
from tokenizer_lib.web.parts import Choices, PagePart, PartChange, draw, inside, tag, unseen
from tokenizer_lib.web.server.site import Site
from tokenizer_lib.web.state.visit import Visit

Updates = Mapping[PagePart, Any]
"""Parts, each with its new value or a ``PartChange``."""
Handler = Callable[..., Awaitable[Updates]]
"""``async def handler(visit, *values of the form)``."""
Form = Sequence[PagePart] | Mapping[str, Any]
"""The values of a mapping arrive as one dict, under the same keys. A mapping may hold others."""

_FAULT = "Something went wrong on our side, and it has been logged. Your work is safe: try again."


class Page:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.settings = site.settings
        self.shared: dict[str, Any] = {}
        """What other tabs use, under names such as "inspect.tokenizer"."""
        self.scripts: list[dict[str, Any]] = []
        self.stock = unseen("stock", saved=False)
        """Its value changes with the visitor's tokenizers and corpora."""
        self._view: dict[str, str] = {}
        self._groups: dict[str, PagePart] = {}
        self._choices: dict[PagePart, Callable[[Visit], Choices]] = {}
        self.handle("stock", self._take_stock, [self.stock])

    # Tabs and views

    def tabs(self, group: str, views: Mapping[str, Callable[[], object]]) -> None:
        """``views`` has a function that draws each. The group "tabs" is the page's own; a tab's is named after it.

        A view's HTML waits in a template until it is first opened.
        """
        names = {title: title.lower().replace(" ", "-") for title in views}
        ids = {name: f"{name}-tab" if group == "tabs" else f"{group}-{name}-view" for name in names.values()}
        part = self._groups[group] = PagePart(group, next(iter(ids)))
        buttons = (
            tag("button", title, type="button", role="tab", value=name, aria_controls=ids[name])
            for title, name in names.items()
        )
        with inside("div", id=group, class_="tw-tabs" if group == "tabs" else "tw-views", data_part="tabs"):
            draw(tag("div", joined(buttons), role="tablist"), part)
            for title, name in names.items():
                self._view[group] = name
                panel = {"id": ids[name], "role": "tabpanel", "aria_label": title, "hidden": True}
                with inside("div", class_="tw-column", **panel), inside("template"):
                    if group == "tabs":
                        draw(tag("h2", title, class_="tw-for-screen-readers"))
                    views[title]()
        del self._view[group]

    def go_to(self, tab: str, view: str | None = None) -> Updates:
        return {self._groups["tabs"]: tab, **({self._groups[tab]: view} if view else {})}

    # Events

    def follow(
        self, handler: Handler, form: Form, message: PagePart | None, *, changes: Sequence[PagePart] = ()
    ) -> None:
        """Run a quick handler whenever the form has changed, while the view that is being drawn is open.

        ``message`` shows its errors, and is emptied otherwise. With ``changes``, only those parts count as a change.
        """
        name = self.handle(message.id if message else handler.__name__, handler, form, message)
        inputs = parts_of(form)
        self.script("follow", name=name, inputs=inputs, changes=changes or inputs, message=message)

    def on_press(self, where: Sequence[PagePart], handler: Handler, form: Form, message: PagePart) -> None:
        """Run a quick handler for an ``action`` button in one of these areas, or for Enter in one of these boxes."""
        name = self.handle(f"{where[0].id}-pressed", handler, form, message)
        self.script("onPress", name=name, where=where, inputs=parts_of(form), message=message)

    def script(self, function: str, /, **options: Any) -> None:
        """Have the browser call ``workbench.scripts[function](options)`` once. Parts arrive as their ids.

        One control fills in another this way, so that no late answer of the server's overwrites what has been typed.
        """
        self.scripts.append({"function": function, "view": dict(self._view), **_with_ids(options)})

    def handle(self, wanted: str, handler: Handler, form: Form, message: PagePart | None = None) -> str:
        """Serve a handler at ``events/NAME``, and return that name."""

        async def respond(visit: Visit, values: Mapping[str, object]) -> dict[str, Any]:
            try:
                updates = await visit.attend(handler(visit, *arguments(form, values)))
            except Exception as error:
                shown = error_html(error)
                updates = {message: shown} if message else {}
            return as_json({message: "", **updates} if message else updates)

        name = wanted if wanted not in self.site.handlers else f"{wanted}-{len(self.site.handlers)}"
        self.site.handlers[name] = respond
        return name

    def offers(self, picker: PagePart, choices: Callable[[Visit], Choices]) -> None:
        """Keep a list's choices up to date with what the visitor makes in any tab."""
        self._choices[picker] = choices

    async def _take_stock(self, visit: Visit, known: str) -> Updates:
        tokenizers = [visit.shelf.find(name) for name in visit.shelf.own()]
        corpora = [upload.id for upload in visit.uploads.corpora()]
        stock = str(zlib.crc32(ascii([tokenizers, corpora]).encode())) if tokenizers or corpora else ""
        if stock == known:
            return {}
        return {
            self.stock: stock,
            **{one: PartChange(choices=choices(visit)) for one, choices in self._choices.items()},
        }


def parts_of(form: Form) -> list[PagePart]:
    parts = form.values() if isinstance(form, Mapping) else form
    return [one for part in parts for one in (parts_of(part) if isinstance(part, Mapping) else [part])]


def arguments(form: Form, values: Mapping[str, object]) -> list[Any]:
    """A handler's arguments, from the browser's values by id. A part that is not among them has its first value."""

    def filled(part: PagePart | Mapping[str, Any]) -> Any:
        if isinstance(part, Mapping):
            return {key: filled(inner) for key, inner in part.items()}
        return part.checked(values.get(part.id, part.value))

    return [filled(form)] if isinstance(form, Mapping) else list(map(filled, form))


def as_json(updates: Updates) -> dict[str, dict[str, Any]]:
    return {
        part.id: {key: new for key, new in asdict(update).items() if new is not None}
        if isinstance(update, PartChange)
        else {"value": update}
        for part, update in updates.items()
    }


def error_html(error: Exception) -> Markup:
    if not isinstance(error, WorkbenchError):
        logging.getLogger(__name__).error("A handler failed", exc_info=error)
    return block(notice(error.message if isinstance(error, WorkbenchError) else _FAULT, "bad"))


def _with_ids(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _with_ids(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_with_ids, value))
    return value.id if isinstance(value, PagePart) else value
