"""Options that belong together, declared once as a dataclass and shared between commands."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any

import typer


def option(panel: str, flag: str, metavar: str | None, help_text: str) -> Any:
    """One option of a group, under the heading ``panel`` in the help."""
    return typer.Option(flag, metavar=metavar, help=help_text, rich_help_panel=panel, show_default=False)


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter, and hand ``command`` the filled-in dataclass."""
    parameters: list[inspect.Parameter] = []
    groups: dict[str, type] = {}
    for parameter in inspect.signature(command).parameters.values():
        if isinstance(parameter.annotation, type) and dataclasses.is_dataclass(parameter.annotation):
            groups[parameter.name] = parameter.annotation
            parameters += inspect.signature(parameter.annotation).parameters.values()
        else:
            parameters.append(parameter)

    @functools.wraps(command)
    def flat(**values: Any) -> None:
        filled = {
            name: group(**{field.name: values.pop(field.name) for field in dataclasses.fields(group)})
            for name, group in groups.items()
        }
        command(**values, **filled)

    keywords = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in parameters]
    flat.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    flat.__annotations__ = {parameter.name: parameter.annotation for parameter in keywords}
    return flat
