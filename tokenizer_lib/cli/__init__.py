"""The command line: parse, call one workflow, print. Each command is the ``command`` of its module in ``commands``."""

import atexit
import gc
import importlib
import os
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from tokenizer_lib.cli.flags import with_option_groups
from tokenizer_lib.cli.output import fail
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.version import __version__

COMMANDS = {
    "Make": ("serve", "train", "extend", "trim", "count-words", "tokenize", "pack"),
    "Judge": ("show", "compare", "differences", "languages", "sweep", "inspect", "check", "diff", "corpus"),
    "Export and share": ("export", "verify", "push", "publish-space"),
}


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"tokenizer-workbench {__version__}")
        raise typer.Exit


def _top_level(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Make a tokenizer for your own text, and find out whether it beats the one you have."""


def build_app(only: str | None = None) -> typer.Typer:
    """With ``only`` that command, if there is such a one: building the others would delay it."""
    is_known = any(only in names for names in COMMANDS.values())
    # Markdown, because Rich's markup would swallow the [CLS] in a help text.
    app = typer.Typer(
        add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode="markdown"
    )
    app.callback()(_top_level)
    for panel, names in COMMANDS.items():
        for name in (name for name in names if name == only or not is_known):
            command = importlib.import_module(f"{__name__}.commands.{name.replace('-', '_')}").command
            if isinstance(command, typer.Typer):
                app.add_typer(command, name=name, rich_help_panel=panel)
            else:
                app.command(name, rich_help_panel=panel)(with_option_groups(command))
    return app


def _without_types(command: Any) -> Any:
    """Typer's help would show ``<bool>`` beside a switch, as if it took a value."""
    for option in filter(None, [*command.params, command.get_help_option(typer.Context(command))]):
        if getattr(option, "is_flag", False):
            option.metavar = ""
    for inner in getattr(command, "commands", {}).values():
        _without_types(inner)
    return command


def main(arguments: Sequence[str] | None = None) -> None:
    os.environ.setdefault("TRANSFORMERS_NO_ADVISORY_WARNINGS", "1")
    # Imports make a million objects that all live on. Looking for garbage among them takes half a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    first = next(iter(sys.argv[1:] if arguments is None else arguments), None)
    try:
        _without_types(typer.main.get_command(build_app(first)))(arguments, prog_name="tokenizer-workbench")
    except WorkbenchError as error:
        fail(error.message)
        sys.exit(2)
