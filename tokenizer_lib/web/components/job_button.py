"""Long work on the page: its button, its progress, Cancel, and its result after a reload."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from typing import Any

import gradio as gr
from markupsafe import Markup

from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.render.parts.html import action, block, hint, plain
from tokenizer_lib.web.components.result import result_area
from tokenizer_lib.web.page import Handler, Inputs, Page, Updates, arguments, components_of, error_html, finished
from tokenizer_lib.web.state.visit import Visit

_TICK_SECONDS = 0.25


class JobButton:
    """Draws the button, unless ``label`` is None, and under it the place for progress and errors.

    ``name`` is unique on the page. The status area has the id ``NAME-status``.
    """

    def __init__(self, page: Page, name: str, label: str | None, *, primary: bool = True) -> None:
        self._page = page
        self._name = name
        self._running: dict[object, asyncio.Task[Updates]] = {}
        self._kept: list[Any] = []
        variant: Any = "primary" if primary else "secondary"
        self.button = gr.Button(label, variant=variant, elem_id=f"{name}-button") if label else None
        self.status = result_area(elem_id=f"{name}-status")
        page.on([self.status.select], self._cancel)
        page.later(self._wire_restoring)

    def runs(
        self,
        handler: Handler,
        inputs: Inputs = (),
        outputs: Sequence[Any] = (),
        *,
        triggers: Sequence[Any] | None = None,
        keep: bool = True,
    ) -> Any:
        """Run ``handler`` on a click, or on ``triggers``. With ``keep``, inputs and result come back after a reload."""
        kept_inputs = [one for one in components_of(inputs) if one not in self._page.self_restoring]
        if keep:
            self._kept += [one for one in dict.fromkeys([*kept_inputs, *outputs]) if one not in self._kept]

        async def attend(visit: Visit, values: Sequence[Any]) -> Updates:
            if not visit.known:
                raise WorkbenchError("The page's script has not run. Reload the page, and allow scripts on it.")
            await asyncio.to_thread(self._page.site.workspaces.reserve, visit.workspace)
            updates = finished(await visit.attend(handler(visit, *arguments(inputs, values))))
            if keep and updates:
                self._remember(visit, {**dict(zip(components_of(inputs), values, strict=True)), **updates})
            return self._page.with_choices(visit, updates)

        async def event(
            request: gr.Request, data: gr.EventData, sign_in: gr.OAuthToken | None, *values: Any
        ) -> AsyncIterator[Updates]:
            visit = self._page.visit(request, data, sign_in)
            owner = visit.workspace.folder
            if earlier := self._running.get(owner):
                earlier.cancel()
            task = self._running[owner] = asyncio.create_task(attend(visit, values))
            # Gradio notices a closed tab only between two yields, and then closes this generator.
            try:
                while not (await asyncio.wait([task], timeout=0))[0]:
                    yield self._showing(_progress(visit), busy=True)
                    await asyncio.wait([task], timeout=_TICK_SECONDS)
                yield self._ending(task)
            finally:
                task.cancel()
                if self._running.get(owner) is task:
                    del self._running[owner]

        own = [self.status, *([self.button] if self.button else [])]
        clicks = triggers or [self.button.click]  # type: ignore[union-attr]
        running = self._page.listen(clicks, event, inputs, [*outputs, *own], trigger_mode="multiple")
        self._page.changes.append(running.then)
        return running

    def _showing(self, status: str, *, busy: bool = False) -> dict[Any, Any]:
        button = {self.button: gr.update(interactive=not busy)} if self.button else {}
        return {self.status: str(status), **button}

    def _ending(self, task: asyncio.Task[Updates]) -> Updates:
        if task.cancelled():
            return self._showing(block(hint("Cancelled.")))
        try:
            return {**self._showing(""), **task.result()}
        except Exception as error:
            return self._showing(error_html(error))

    async def _cancel(self, visit: Visit) -> Updates:
        if task := self._running.get(visit.workspace.folder):
            task.cancel()
        return {}

    def _remember(self, visit: Visit, updates: Updates) -> None:
        saved = {place: updates[component] for place, component in enumerate(self._kept) if component in updates}
        visit.workspace.remember(self._key, {**visit.workspace.recall(self._key, {}), **saved})

    @property
    def _key(self) -> str:
        return f"result-{self._name}-{len(self._kept)}"

    def _wire_restoring(self) -> None:
        async def restore(visit: Visit) -> Updates:
            return {self._kept[place]: value for place, value in visit.workspace.recall(self._key, {}).items()}

        self._page.restores(restore, self._kept)


def _progress(visit: Visit) -> Markup:
    status = visit.job.status if visit.job else None
    share = status.step.share if status and status.step else None
    return block(
        Markup(
            '<div class="tw-progress"><p role="status">{}</p>{}<progress aria-label="Progress"{}></progress></div>'
        ).format(
            plain(status or visit.stage),
            action("Cancel", "cancel"),
            "" if share is None else Markup(' value="{:.3f}"').format(share),
        )
    )
