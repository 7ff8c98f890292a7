"""The page while it is being built: how tabs wire their events, and reach one another.

The server remembers nothing about a browser tab. A form lives in the tab (``forms.js``), and comes whole with each
event. A result lies on disk under an id (``state/results.py``), and each of its buttons sends that id.
"""

import json
import logging
import zlib
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import gradio as gr
from markupsafe import Markup

from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.render.parts.html import block, notice
from tokenizer_lib.web.server.site import Site
from tokenizer_lib.web.state.visit import Visit

Updates = Mapping[Any, Any]
"""Components, each with its new value or a ``gr.update(...)``."""
Handler = Callable[..., Awaitable[Updates]]
"""``async def handler(visit, *input values)``."""
Inputs = Sequence[Any] | Mapping[str, Any]
"""Components. The values of a mapping arrive as one dict, under the same keys. A mapping may hold others."""

_FAULT = "Something went wrong on our side, and it has been logged. Your work is safe: try again."
_CONTROLS = (gr.Textbox, gr.Number, gr.Slider, gr.Checkbox, gr.CheckboxGroup, gr.Radio, gr.Dropdown)
_EVENT_KEYS = ("action", "value", "result", "run", "replaces", "again")


class Page:
    def __init__(self, site: Site, blocks: gr.Blocks) -> None:
        self.site = site
        self.settings = site.settings
        self.shared: dict[str, Any] = {}
        """What other tabs use, under names such as "inspect.tokenizer"."""
        self.handed_over: list[Any] = []
        """The controls that a result in another tab may fill in."""
        self.upload_boxes: list[gr.HTML] = []
        self.opened: list[Any] = []
        """The triggers for opening the tab and the view that are being drawn."""
        self._blocks = blocks
        self._within: dict[str, str] = {}
        self._first: dict[str, str] = {}
        self._groups: dict[str, gr.Tabs] = {}
        self._signals: list[gr.HTML] = []
        self._choices: dict[gr.Component, Callable[[Visit], Sequence[Any]]] = {}
        self._later: list[Callable[[], None]] = []
        self._signal = self.signal("workbench.pageSignal(trigger)")
        self.ready = self._signal.submit
        """The trigger for a page that has been opened, and has its form back."""
        self.stock = self._signal
        """Its value changes with the visitor's tokenizers and corpora."""

    # Tabs and views

    @contextmanager
    def tabs(self, group: str) -> Iterator[None]:
        """The group "tabs" is the page's own. A tab's views form a group under its name."""
        classes = [] if group == "tabs" else ["tw-views"]
        with gr.Tabs(elem_id=group, elem_classes=classes, overflow_behavior="wrap") as self._groups[group]:
            yield

    @contextmanager
    def tab(self, group: str, title: str) -> Iterator[None]:
        name = title.lower().replace(" ", "-")
        with gr.Tab(title, id=name, elem_id=f"{name}-tab" if group == "tabs" else f"{group}-{name}-view") as tab:
            if group == "tabs":
                heading = Markup('<h2 class="tw">{}</h2>').format(title)
                gr.HTML(str(heading), apply_default_css=False, elem_classes="tw-for-screen-readers")
            self.in_browser([tab.select], f"() => workbench.opened('{group}', '{name}')")
            self._first.setdefault(group, name)
            self._within[group] = name
            self.opened = [*self.opened, tab.select]
            yield
            self.opened = self.opened[:-1]
            del self._within[group]

    def while_open(self, triggers: Sequence[Any]) -> Any:
        """A trigger for the view that is being drawn: it fires as that opens, and for ``triggers`` while it is open."""
        name, places = json.dumps(len(self._signals)), json.dumps(self._within)
        signal = self.signal(f"workbench.signals[{name}] = trigger")
        script = f"() => workbench.signalIfOpen({name}, {places}, {json.dumps(self._first)})"
        self.in_browser([*triggers, *self.opened, self.ready], script)
        return signal.submit

    def go_to(self, tab: str, view: str | None = None) -> Updates:
        """A handler that returns this needs ``groups`` among its outputs."""
        within = {self._groups[tab]: gr.update(selected=view)} if view else {}
        return {self._groups["tabs"]: gr.update(selected=tab), **within}

    @property
    def groups(self) -> list[gr.Tabs]:
        return list(self._groups.values())

    # Events

    def on(
        self,
        triggers: Sequence[Any],
        handler: Handler,
        inputs: Inputs = (),
        outputs: Sequence[Any] = (),
        *,
        message: gr.HTML | None = None,
        **options: Any,
    ) -> Any:
        """Wire a quick handler. An error of the visitor's is shown in ``message``, which may be its result area."""

        async def event(request: gr.Request, data: gr.EventData, sign_in: gr.OAuthToken | None, *values: Any) -> Any:
            token = sign_in.token if sign_in else None
            visit = Visit(self.site, request.headers, signed_in=token, event=_details_of(data))
            try:
                updates = await visit.attend(handler(visit, *_arguments(inputs, values)))
            except Exception as error:
                if message is None:
                    raise
                updates = {message: error_html(error)}
            updates = {**({message: ""} if message else {}), **updates}
            return finished(updates) or (gr.skip() if outputs else None)

        wiring = {
            "fn": event,
            "inputs": components_of(inputs),
            "outputs": list(dict.fromkeys([*outputs, *([message] if message else [])])),
            # Gradio's queue looks for new events only every 50 ms, which is longer than most of these take.
            "queue": False,
            # Gradio would check a list's value against the choices that it knows of. The handlers check the files.
            "preprocess": False,
            "postprocess": False,
            "trigger_mode": "always_last",
        }
        return _listen(triggers, wiring | options)

    def typing(self, triggers: Sequence[Any], handler: Handler, inputs: Sequence[Any], areas: Sequence[Any]) -> None:
        """Like ``on``, for what runs at every key. It goes by a route of our own, at a third of Gradio's cost."""

        async def respond(visit: Visit, values: Sequence[Any]) -> list[str]:
            try:
                updates = await handler(visit, *values)
            except Exception as error:
                updates = {areas[0]: error_html(error)}
            return [str(updates.get(area, "")) for area in areas]

        name = areas[0].elem_id.replace("-", "_")
        self.site.typing_handlers[name] = respond
        script = f"(...values) => workbench.typed('{name}', values.slice(0, {len(inputs)}), {len(areas)})"
        self.in_browser(triggers, script, inputs, areas)

    def in_browser(self, triggers: Sequence[Any], js: str, inputs: Inputs = (), outputs: Sequence[Any] = ()) -> Any:
        """Wire a script that gets the inputs' values and returns a list for the outputs.

        One control fills in another this way, so that no late answer of the server's overwrites what has been typed.
        """
        wiring = {"fn": None, "js": js, "inputs": components_of(inputs), "outputs": list(outputs)}
        return _listen(triggers, wiring | {"trigger_mode": "multiple"})

    def signal(self, script: str) -> gr.HTML:
        """An unseen element that hands its ``trigger`` to a script. It lies outside the tabs, which are drawn late."""
        self._signals.append(gr.HTML("", html_template="", js_on_load=script, render=False))
        return self._signals[-1]

    def offers(self, picker: gr.Component, choices: Callable[[Visit], Sequence[Any]]) -> None:
        """Keep a dropdown's choices up to date with what the visitor makes in any tab."""
        self._choices[picker] = choices

    def later(self, wire: Callable[[], None]) -> None:
        """Wire something once every tab has been drawn, when ``shared`` is complete."""
        self._later.append(wire)

    def finish(self) -> None:
        with gr.Column(elem_classes="tw-unseen"):
            for signal in self._signals:
                signal.render()  # type: ignore[no-untyped-call]
        for wire in self._later:
            wire()
        self._wire_form()
        self.on([self.ready, self._signal.edit], self._take_stock, [self.stock], [self.stock, *self._choices])

    async def _take_stock(self, visit: Visit, known: object) -> Updates:
        tokenizers = [visit.shelf.find(name) for name in visit.shelf.own()]
        corpora = [upload.id for upload in visit.uploads.corpora()]
        stock = str(zlib.crc32(ascii([tokenizers, corpora]).encode())) if tokenizers or corpora else ""
        if stock == known:
            return {}
        return {self.stock: stock, **{one: gr.update(choices=choices(visit)) for one, choices in self._choices.items()}}

    def _wire_form(self) -> None:
        """Every control is saved in the browser tab as it changes, and comes back from there after a reload."""
        drawn = self._blocks.blocks.values()
        controls = [*(one for one in drawn if isinstance(one, _CONTROLS)), *self.upload_boxes]
        # Gradio sets its outputs one by one. An unseen note about a control must be back before that one changes.
        controls.sort(key=lambda one: one.visible is not False or not isinstance(one, gr.Textbox))
        named = {one.elem_id or f"{place} {one.label}": one for place, one in enumerate(controls)}
        # Gradio searches the whole page for each input and trigger of an event, so each view is saved by itself.
        views: dict[tuple[gr.Tab, ...], dict[str, Any]] = {}
        for name, one in named.items():
            views.setdefault(_tabs_around(one), {})[name] = one
        for tabs, view in views.items():
            # A control that has not been drawn yet fires no event when another tab fills it in.
            changes = [*(one.change for one in view.values()), *(tab.select for tab in tabs)]
            self.in_browser(changes, f"(...values) => workbench.saveForm({json.dumps(list(view))}, values)", view)
        names, groups = json.dumps(list(named)), json.dumps(list(self._groups))
        restore = f"(...values) => workbench.restoreForm({names}, values, {groups})"
        restored = self.in_browser([self._blocks.load], restore, controls, [*controls, *self.groups])
        self.in_browser([restored.then], "() => workbench.formIsBack()")


def _tabs_around(part: Any) -> tuple[gr.Tab, ...]:
    outer = _tabs_around(part.parent) if part.parent else ()
    return (*outer, part) if isinstance(part, gr.Tab) else outer


def _listen(triggers: Sequence[Any], wiring: Mapping[str, Any]) -> Any:
    """``gr.on`` cannot take another event's ``.then`` as a trigger, so such a one must come alone."""
    # With progress only hidden, Gradio would still tell every output of every earlier event about each new one.
    unseen = {"api_visibility": "private", "show_progress": "hidden", "show_progress_on": []}
    wiring = {**unseen, "concurrency_limit": None, **wiring}
    return triggers[0](**wiring) if len(triggers) == 1 else gr.on(list(triggers), **wiring)


def _details_of(data: gr.EventData | None) -> dict[str, str]:
    """What our scripts sent along with the event. Gradio's own events have none of it."""
    try:
        return {key: value for key in _EVENT_KEYS if isinstance(value := getattr(data, key, None), str)}
    except TypeError:
        return {}


def components_of(inputs: Inputs) -> list[Any]:
    parts = inputs.values() if isinstance(inputs, Mapping) else inputs
    return [one for part in parts for one in (components_of(part) if isinstance(part, Mapping) else [part])]


def _arguments(inputs: Inputs, values: Sequence[Any]) -> Sequence[Any]:
    remaining = iter(values)

    def filled(part: Any) -> Any:
        return {key: filled(inner) for key, inner in part.items()} if isinstance(part, Mapping) else next(remaining)

    return [filled(inputs)] if isinstance(inputs, Mapping) else list(map(filled, inputs))


def finished(updates: Updates) -> dict[Any, Any]:
    """Gradio's JSON writer takes plain strings only, and ``Markup`` is a subclass."""
    return {component: str(value) if isinstance(value, str) else value for component, value in updates.items()}


def error_html(error: Exception) -> str:
    if not isinstance(error, WorkbenchError):
        logging.getLogger(__name__).error("A handler failed", exc_info=error)
    return block(notice(error.message if isinstance(error, WorkbenchError) else _FAULT, "bad"))
