"""A progress bar for a terminal or a notebook. It disappears when the work ends."""

import html
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING

from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.visible import terminal_safe

if TYPE_CHECKING:
    from rich.console import Console

# A notebook's server drops output that comes too fast.
_SECONDS_BETWEEN_UPDATES = 0.1


def reporting(progress: Progress | bool | None) -> AbstractContextManager[Progress]:
    """The callback for a public function's ``progress``. True draws a bar until the ``with`` block ends."""
    if progress is True:
        return _library_bar()
    if progress is False or progress is None:
        return nullcontext(silent)
    if not callable(progress):
        raise WorkbenchError(f"progress is {progress!r}. Give True for a progress bar, or a function of one Step.")
    return nullcontext(progress)


def _library_bar() -> AbstractContextManager[Progress]:
    """A log file cannot redraw a bar, so it gets a line for each stage."""
    from rich.console import Console

    console = Console(stderr=True, markup=False, emoji=False, highlight=False)
    if console.is_jupyter:
        return _notebook_bar()
    return terminal_bar(console) if console.is_terminal else nullcontext(_stage_lines(console))


@contextmanager
def terminal_bar(console: "Console") -> Iterator[Progress]:
    from rich import progress

    columns = (progress.SpinnerColumn(), progress.TextColumn("{task.description}", markup=False), progress.BarColumn())
    with progress.Progress(*columns, progress.TimeElapsedColumn(), console=console, transient=True) as bar:
        task = bar.add_task("Starting", total=1)

        def update(step: Step) -> None:
            bar.update(task, description=terminal_safe(str(step)), completed=min(step.share or 0, 0.999))

        yield update


@contextmanager
def _notebook_bar() -> Iterator[Progress]:
    """Plain HTML, because the bars of Rich and tqdm need ipywidgets."""
    from IPython.display import display

    output = display(_bar_bundle(Step("Starting")), raw=True, display_id=True)
    stage, drawn_at = "", 0.0

    def update(step: Step) -> None:
        nonlocal stage, drawn_at
        if step.stage != stage or time.monotonic() - drawn_at > _SECONDS_BETWEEN_UPDATES:
            stage, drawn_at = step.stage, time.monotonic()
            output.update(_bar_bundle(step), raw=True)

    try:
        yield update
    finally:
        output.update({"text/html": "", "text/plain": ""}, raw=True)


def _bar_bundle(step: Step) -> dict[str, str]:
    text = terminal_safe(str(step))
    value = "" if step.share is None else f' value="{step.share:.3f}"'
    bar = f'<label class="tex2jax_ignore mathjax_ignore"><progress{value}></progress> {html.escape(text)}</label>'
    return {"text/html": bar, "text/plain": text}


def _stage_lines(console: "Console") -> Progress:
    seen: set[str] = set()

    def update(step: Step) -> None:
        if step.stage not in seen:
            seen.add(step.stage)
            console.print(terminal_safe(step.stage), soft_wrap=True)

    return update
