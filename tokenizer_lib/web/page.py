"""The page while it is being built: how tabs wire their events, and reach one another."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

import gradio as gr

from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.render.parts.html import block, notice
from tokenizer_lib.web.server.site import Site
from tokenizer_lib.web.state.visit import Visit

Updates = Mapping[Any, Any]
"""Components, each with its new value or a ``gr.update(...)``."""
Handler = Callable[..., Awaitable[Updates]]
"""``async def handler(visit, *input values)``."""
Inputs = Sequence[Any] | Mapping[str, Any]
"""Components. The values of a mapping arrive as one dict, under the same keys."""

_FAULT = "Something went wrong on our side, and it has been logged. Your work is safe: try again."


class Page:
    def __init__(self, site: Site, blocks: gr.Blocks) -> None:
        self.site = site
        self.settings = site.settings
        self.loaded = blocks.load
        """The trigger for a page that has just been opened."""
        self.tabs: Any = None
        self.tab: dict[str, gr.Tab] = {}
        self.shared: dict[str, Any] = {}
        """Components that other tabs fill in, under names such as "extend.base"."""
        self.changes: list[Any] = []
        """Triggers after which the visitor may have a new corpus or tokenizer."""
        self.self_restoring: list[gr.Component] = []
        """Controls that bring their own value back after a reload."""
        self._choices: dict[gr.Component, Callable[[Visit], Sequence[Any]]] = {}
        self._restorers: list[Handler] = []
        self._restored: list[Any] = []
        self._later: list[Callable[[], None]] = []

    def on(
        self,
        triggers: Sequence[Any],
        handler: Handler,
        inputs: Inputs = (),
        outputs: Sequence[Any] = (),
        *,
        message: gr.HTML | None = None,
        unchecked: bool = False,
    ) -> Any:
        """Wire a quick handler. An error of the visitor's is shown in ``message``, which may be its result area.

        ``unchecked`` is for typing: values skip Gradio's conversions, each of which is a trip to another thread.
        """

        async def respond(visit: Visit, *values: Any) -> Updates:
            try:
                updates = await visit.attend(handler(visit, *values))
            except Exception as error:
                if message is None:
                    raise
                updates = {message: error_html(error)}
            return self.with_choices(visit, {**({message: ""} if message else {}), **updates})

        async def event(request: gr.Request, data: gr.EventData, sign_in: gr.OAuthToken | None, *values: Any) -> Any:
            return await respond(self.visit(request, data, sign_in), *arguments(inputs, values)) or gr.skip()

        # Gradio's queue looks for new events only every 50 ms, which is longer than most of these take.
        everything = [*outputs, *([message] if message else [])]
        conversions = {"preprocess": not unchecked, "postprocess": not unchecked}
        return self.listen(triggers, event, inputs, everything, queue=False, trigger_mode="always_last", **conversions)

    def listen(
        self, triggers: Sequence[Any], event: Any, inputs: Inputs, outputs: Sequence[Any], **options: Any
    ) -> Any:
        """``gr.on`` cannot take another event's ``.then`` as a trigger, so such a one must come alone."""
        wiring: dict[str, Any] = {
            "fn": event,
            "inputs": components_of(inputs),
            "outputs": list(dict.fromkeys(outputs)),
            "api_visibility": "private",
            "show_progress": "hidden",
            "concurrency_limit": None,
            **options,
        }
        return triggers[0](**wiring) if len(triggers) == 1 else gr.on(list(triggers), **wiring)

    def visit(self, request: gr.Request, data: gr.EventData | None, sign_in: gr.OAuthToken | None) -> Visit:
        return Visit(self.site, request.headers, signed_in=sign_in.token if sign_in else None, event=_pressed(data))

    def offers(self, picker: gr.Component, choices: Callable[[Visit], Sequence[Any]]) -> None:
        """Keep a dropdown's choices up to date with what the visitor makes in any tab."""
        self._choices[picker] = choices

    def with_choices(self, visit: Visit, updates: Updates) -> dict[Any, Any]:
        """A dropdown can show a new value only if its choices arrive along with it."""
        return finished(
            {
                component: gr.update(value=value, choices=self._choices[component](visit))
                if component in self._choices and not isinstance(value, dict)
                else value
                for component, value in updates.items()
            }
        )

    def restores(self, handler: Handler, outputs: Sequence[Any]) -> None:
        """Bring something back when the page opens. All of these share one request."""
        self._restorers.append(handler)
        self._restored += outputs

    def later(self, wire: Callable[[], None]) -> None:
        """Wire something once every tab has been drawn, when ``shared`` is complete."""
        self._later.append(wire)

    def finish(self) -> None:
        for wire in self._later:
            wire()

        async def refresh(visit: Visit) -> Updates:
            return {picker: gr.update(choices=choices(visit)) for picker, choices in self._choices.items()}

        async def restore(visit: Visit) -> Updates:
            parts = await asyncio.gather(*(handler(visit) for handler in [refresh, *self._restorers]))
            return {component: value for part in parts for component, value in part.items()}

        self.on([self.loaded], restore, outputs=[*self._choices, *self._restored])
        for trigger in self.changes:
            self.on([trigger], refresh, outputs=list(self._choices))


def _pressed(data: gr.EventData | None) -> dict[str, Any]:
    """The button inside a result that set the event off. Other events have no such data."""
    try:
        return {"action": data.action, "value": data.value} if data else {}
    except (AttributeError, TypeError):
        return {}


def components_of(inputs: Inputs) -> list[Any]:
    return list(inputs.values() if isinstance(inputs, Mapping) else inputs)


def arguments(inputs: Inputs, values: Sequence[Any]) -> Sequence[Any]:
    return [dict(zip(inputs, values, strict=True))] if isinstance(inputs, Mapping) else values


def finished(updates: Updates) -> dict[Any, Any]:
    """Gradio's JSON writer takes plain strings only, and ``Markup`` is a subclass."""
    return {component: str(value) if isinstance(value, str) else value for component, value in updates.items()}


def error_html(error: Exception) -> str:
    if not isinstance(error, WorkbenchError):
        logging.getLogger(__name__).error("A handler failed", exc_info=error)
    return block(notice(error.message if isinstance(error, WorkbenchError) else _FAULT, "bad"))
