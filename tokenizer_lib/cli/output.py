"""Printing. Results go to standard output; progress, notes and errors go to standard error."""

import json
import math
import sys
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import PurePath
from typing import Any

import typer
from rich.console import Console, RenderableType
from rich.text import Text

from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.progress_bar import terminal_bar
from tokenizer_lib.render.parts.setting_names import with_flags
from tokenizer_lib.render.parts.tables import is_missing, records
from tokenizer_lib.visible import terminal_safe


def say(text: str = "", *, style: str = "") -> None:
    """Print a line as it is: no markup, no control characters, no wrapping."""
    _console().print(Text(terminal_safe(with_flags(text)), style), soft_wrap=True)


def show(parts: Iterable[RenderableType]) -> None:
    """Print what ``render`` drew. Plain lines are not wrapped, so that a command can be copied."""
    console = _console()
    for part in parts:
        console.print(part, soft_wrap=isinstance(part, Text))


def note(*texts: str) -> None:
    for text in texts:
        _console(stderr=True).print(Text(terminal_safe(with_flags(text)), "yellow"), soft_wrap=True)


def fail(text: str) -> None:
    _console(stderr=True).print(Text.assemble(("Error: ", "bold red"), terminal_safe(with_flags(text))), soft_wrap=True)


def print_json(content: object) -> None:
    """A table becomes a list of records, with its index as a column if that has a name."""
    typer.echo(json.dumps(_plain(content), indent=2, allow_nan=False))


def progress_bar() -> AbstractContextManager[Progress]:
    """A ``progress`` callback, which draws only on a terminal."""
    console = _console(stderr=True)
    return terminal_bar(console) if console.is_terminal else nullcontext(silent)


def _console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    if hasattr(stream, "reconfigure"):
        stream.reconfigure(errors="backslashreplace")  # a terminal that is not UTF-8 still gets every line
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=None if stream.isatty() else 200)


def _plain(content: Any) -> object:
    if hasattr(content, "columns"):
        return _plain(records(content))
    if hasattr(content, "tolist"):
        return _plain(content.tolist())
    if hasattr(content, "_asdict"):
        return _plain(content._asdict())
    if isinstance(content, Mapping):
        return {str(key): _plain(value) for key, value in content.items()}
    if isinstance(content, list | tuple):
        return [_plain(item) for item in content]
    if isinstance(content, str):
        return with_flags(content)
    if isinstance(content, PurePath):
        return str(content)
    return None if is_missing(content) or content in (math.inf, -math.inf) else content
