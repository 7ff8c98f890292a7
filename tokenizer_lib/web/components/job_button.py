"""Long work on the page: its button, its progress, and its result. ``static/jobs.js`` is the other half.

A press starts a run and returns at once. The browser follows the run by its id, also after a reload, and then asks
for what it drew.
"""

import asyncio
import json
import shutil
from collections.abc import Sequence
from typing import Any

import gradio as gr
from markupsafe import Markup

from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.render.parts.html import action, block, plain
from tokenizer_lib.web.page import Handler, Inputs, Page, Updates, components_of, error_html, finished
from tokenizer_lib.web.server.runs import Ending
from tokenizer_lib.web.state.results import StoredResult
from tokenizer_lib.web.state.visit import Visit


class JobButton:
    """Draws the button, unless ``label`` is None, and under it the place for progress and errors.

    ``name`` is unique on the page. The button has the id ``NAME-button``, and the status area ``NAME-status``.
    """

    def __init__(self, page: Page, name: str, label: str | None, *, primary: bool = True) -> None:
        self._page = page
        self._name = name
        self._script = f"workbench.job({json.dumps(name)})"
        self._areas: dict[str, Any] = {}
        self._outputs: dict[str, Any] = {}
        self._actions: list[str] = []
        if label:
            variant: Any = "primary" if primary else "secondary"
            gr.Button(label, variant=variant, elem_id=f"{name}-button", elem_classes="tw-job-button")
        self.status = gr.HTML(
            js_on_load=f"{self._script}.paint()",
            apply_default_css=False,
            elem_id=f"{name}-status",
            elem_classes=["tw-area", "tw-status"],
        )
        self.shown = page.signal(f"{self._script}.attach(trigger, props, watch)")
        """Its value is the id of the result on show."""

    def runs(self, handler: Handler, form: Inputs, areas: Sequence[gr.HTML], *, fills: Sequence[Any] = ()) -> None:
        """A press runs ``handler`` on the form as it stands, once the uploads that it names have arrived.

        ``areas`` show the result, again after a reload. ``fills`` are controls that it may set, once. All need an id.
        """
        self._form = form
        self._areas = {str(area.elem_id): area for area in areas}
        self._outputs = {**self._areas, **{control.elem_id: control for control in fills}}
        self._starts(self.shown.submit, handler, form)
        drawn = self._page.on([self.shown.apply], self._draw, outputs=[self.shown, *self._outputs.values()])
        self._page.in_browser([drawn.then], f"() => {self._script}.drawn()")

    def acts(self, handler: Handler, *actions: str) -> None:
        """These buttons inside a result start a run too. ``handler`` gets what that result carries, and no form."""

        async def act(visit: Visit) -> Updates:
            return await handler(visit, pressed_result(visit))

        self._actions += actions
        self._starts(self.shown.edit, act, ())

    def follows(self, triggers: Sequence[Any], *, only_in: str | None = None, done_at_start: bool = False) -> None:
        """Run by itself whenever the form has changed. ``only_in`` names the tab that must be open for that."""
        options = {"onlyIn": only_in}
        if done_at_start:
            options["done"] = json.dumps([one.value for one in components_of(self._form)], separators=(",", ":"))
        script = f"(...values) => {self._script}.formChanged(values, {json.dumps(options)})"
        self._page.in_browser(triggers, script, self._form)

    def starts_on(self, trigger: Any) -> None:
        self._page.in_browser([trigger], f"() => {self._script}.restart()")

    def _starts(self, trigger: Any, handler: Handler, form: Inputs) -> None:
        async def start(visit: Visit, *values: Any) -> Updates:
            runs, owner = self._page.site.runs, visit.workspace.folder
            runs.cancel(owner, visit.event.get("replaces", ""))
            runs.start(owner, visit.event.get("run", ""), self._run(visit, handler, values), lambda: _progress(visit))
            return {}

        waiting = f"(...values) => {self._script}.afterUploads(values)"
        started = self._page.on([trigger], start, form, js=waiting, trigger_mode="multiple")
        self._page.in_browser([started.then], f"() => {self._script}.started()")

    async def _run(self, visit: Visit, handler: Handler, values: Sequence[Any]) -> Ending:
        try:
            if not visit.known:
                raise WorkbenchError("The page's script has not run. Reload the page, and allow scripts on it.")
            await asyncio.to_thread(self._page.site.workspaces.reserve, visit.workspace)
            updates = finished(await visit.attend(handler(visit, *values)))
            status = updates.pop(self.status, "")
            result = visit.new_result
            ending = Ending(status, self._by_id(updates, result), is_result=result is not None)
            if result:
                result.finish(ending)
            visit.new_result = None
            return ending
        except Exception as error:
            return Ending(error_html(error))
        finally:
            if visit.new_result:
                shutil.rmtree(visit.new_result.folder, ignore_errors=True)

    def _by_id(self, updates: Updates, result: StoredResult | None) -> dict[str, Any]:
        by_id = {component.elem_id: value for component, value in updates.items()}
        if result:
            frame = Markup('<div class="tw-result" data-job="{}" data-result="{}" data-actions="{}">{}</div>')
            for name in by_id.keys() & self._areas.keys():
                html = Markup(by_id[name])
                by_id[name] = str(frame.format(self._name, result.folder.name, " ".join(self._actions), html))
        return by_id

    async def _draw(self, visit: Visit) -> Updates:
        """``again`` is for a result that was on show before a reload. The form has come back by itself then."""
        name = visit.event.get("run", "")
        if stored := StoredResult.find(visit.workspace, name):
            ending = stored.ending
        else:
            run = self._page.site.runs.attend(visit.workspace.folder, name)
            ending = run.task.result() if run and run.task.done() and not run.task.cancelled() else None
        if ending is None:
            return {}
        places = self._areas if visit.event.get("again") else self._outputs
        updates = {places[key]: value for key, value in ending.updates.items() if key in places}
        return {**updates, self.shown: name if stored else ""}


def pressed_result(visit: Visit) -> Any:
    """What the result that holds the pressed button carries."""
    made_from = visit.made_from(visit.event.get("result"))
    if made_from is None:
        raise WorkbenchError("That result is not here any more. Make it again from the form.")
    return made_from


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
