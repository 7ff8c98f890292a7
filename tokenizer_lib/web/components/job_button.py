"""Long work on the page: its button, its progress, and its result. ``static/jobs.js`` is the other half.

A press starts a run and returns at once. The browser follows the run by its id, also after a reload.
"""

import asyncio
import shutil
from collections.abc import Sequence
from typing import Any

from markupsafe import Markup

from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.render.parts.html import action, block, button_row, notice
from tokenizer_lib.render.parts.setting_names import with_labels
from tokenizer_lib.web.components.command_files import command_files
from tokenizer_lib.web.page import Form, Handler, Page, Updates, as_json, error_html, parts_of
from tokenizer_lib.web.parts import PagePart, area, column, draw, tag, unseen
from tokenizer_lib.web.server.runs import Ending
from tokenizer_lib.web.state.results import StoredResult
from tokenizer_lib.web.state.visit import Visit


class Question(WorkbenchError):
    """Stops a run until the visitor presses ``yes``. The next run then has ``subject`` as its event's "confirmed"."""

    def __init__(self, question: str, yes: str, subject: str) -> None:
        super().__init__(question)
        self.html = block(notice(question), button_row(action(yes, "confirm", subject)))


class JobButton:
    """Draws the button, unless ``label`` is None, and under it the place for progress and errors.

    ``name`` is unique on the page. The button has the id ``NAME-button``, and the status area ``NAME-status``.
    """

    def __init__(self, page: Page, name: str, label: str | None, *, primary: bool = True) -> None:
        self._page = page
        self._name = name
        self._areas: Sequence[PagePart] = ()
        self._actions: list[str] = []
        with column("tw-job tw-main-job" if label and primary else "tw-job"):
            if label:
                draw(tag("button", label, type="button", id=f"{name}-button", class_="tw-job-button", data_starts=name))
            self.status = area(f"{name}-status", classes="tw-status")
            """A handler may return HTML for it, or an error: the run has then failed, but its other updates count."""
        self.shown = unseen(f"{name}-shown", saved=False)
        """Its value is the id of the result on show."""

    def runs(self, handler: Handler, form: Form, areas: Sequence[PagePart]) -> None:
        """A press runs ``handler`` on the form as it stands, once the uploads that it names have arrived.

        ``areas`` show the result, again after a reload. Any other part that the handler sets is set once.
        """
        self._areas = areas
        self._page.script("job", name=self._name, inputs=parts_of(form), areas=areas)
        self._serve(self._name, handler, form)

    def acts(self, handler: Handler, *actions: str) -> None:
        """These buttons inside a result start a run too. ``handler`` gets what that result carries, and no form."""

        async def act(visit: Visit) -> Updates:
            return await handler(visit, pressed_result(visit))

        self._actions += actions
        self._serve(f"{self._name}-acts", act, ())

    def follows(self, *, done_at_start: bool = False) -> None:
        """Run by itself whenever the form has changed, while its view is open."""
        self._page.script("jobFollows", name=self._name, doneAtStart=done_at_start)

    def _serve(self, name: str, handler: Handler, form: Form) -> None:
        async def start(visit: Visit, *values: Any) -> Updates:
            runs, owner, run = self._page.site.runs, visit.workspace.folder, visit.event.get("run", "")
            if not StoredResult.find(visit.workspace, run):
                runs.start(owner, run, self._run(visit, handler, values), lambda: _progress(visit))
            return {}

        self._page.handle(name, start, form, self.status)

    async def _run(self, visit: Visit, handler: Handler, values: Sequence[Any]) -> Ending:
        try:
            if not visit.known:
                raise WorkbenchError("The page's script has not run. Reload the page, and allow scripts on it.")
            await asyncio.to_thread(self._page.site.workspaces.reserve, visit.workspace)
            updates = dict(await visit.attend(handler(visit, *values)))
            status = updates.pop(self.status, "")
            if isinstance(status, WorkbenchError):
                return Ending("failed", error_html(visit.with_local_command(status)), as_json(updates))
            if (result := visit.new_result) is None:
                return Ending("done", status, as_json(updates))
            ending = Ending("done", status, as_json(await self._as_result(visit, updates)), is_result=True)
            result.finish(ending)
            visit.new_result = None
            return ending
        except Exception as error:
            return Ending("failed", error.html if isinstance(error, Question) else error_html(error))
        finally:
            if visit.new_result:
                shutil.rmtree(visit.new_result.folder, ignore_errors=True)

    async def _as_result(self, visit: Visit, updates: dict[PagePart, Any]) -> Updates:
        """Each area learns which result it shows. The last one has the command, so the files for that go under it."""
        shown = {part: Markup(updates[part]) for part in self._areas if updates.get(part)}
        if shown:
            shown[next(reversed(shown))] += await asyncio.to_thread(command_files, visit)
        frame = {
            "data_job": self._name,
            "data_result": visit.result.folder.name,
            "data_actions": " ".join(self._actions),
        }
        return updates | {part: tag("div", html, class_="tw-result", **frame) for part, html in shown.items()}


def pressed_result(visit: Visit) -> Any:
    """What the result that holds the pressed button carries."""
    made_from = visit.made_from(visit.event.get("result"))
    if made_from is None:
        raise WorkbenchError("That result is not here any more. Make it again from the form.")
    return made_from


def _progress(visit: Visit) -> tuple[str, float | None]:
    status = visit.job.status if visit.job else None
    return with_labels(str(status or visit.stage)), status.step.share if status and status.step else None
