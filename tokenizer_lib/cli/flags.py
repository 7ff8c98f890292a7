"""Flags that follow from declared options, and groups of flags that several commands share.

A command's parameter ``Annotated[Given, FlagsOf(Recipe)]`` becomes a flag for each option of ``Recipe``, and receives
those that were given. A parameter that is a dataclass becomes the flags of its fields, and receives one filled in.
"""

import dataclasses
import functools
import inspect
import shlex
from collections.abc import Callable, Collection, Mapping
from contextvars import ContextVar
from typing import Annotated, Any

import typer

from tokenizer_lib.options import Option, options_of
from tokenizer_lib.wording import listed

Given = dict[str, Any]
"""Options by name. One whose flag was left out is not among them."""

OPENED = "a tokenizer to open"
"""Marks an argument, which gives its command the flag --pattern."""
PATTERNS: ContextVar[Mapping[str, str]] = ContextVar("patterns")
"""What that flag gave, by the tokenizer as it was typed."""
_PATTERN = Option(
    "Pattern",
    "For a rank file or a GGUF file: gpt2, gpt4, o200k, kimi or a regular expression. "
    "Among several tokenizers, give it as TOKENIZER=PATTERN.",
    "PATTERN",
    flag="--pattern",
    repeated=True,
)


class FlagsOf:
    def __init__(self, *owners: type, only: Collection[str] | None = None) -> None:
        self.options = [one for name, one in options_of(*owners).items() if only is None or name in only]


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer wants it, with one parameter for each flag."""

    keywords = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in _flattened(command)]
    if opened := [one.name for one in keywords if OPENED in getattr(one.annotation, "__metadata__", ())]:
        keywords.append(_parameter("patterns", _PATTERN))

    @functools.wraps(command)
    def flat(**values: Any) -> None:
        typed = [one for name in opened for one in ([values[name]] if isinstance(values[name], str) else values[name])]
        PATTERNS.set(_by_tokenizer(values.get("patterns") or [], typed))
        command(**_arguments(command, values))

    vars(flat)["__signature__"] = inspect.Signature(keywords)
    flat.__annotations__ = {parameter.name: parameter.annotation for parameter in keywords}
    return flat


def _by_tokenizer(patterns: list[str], tokenizers: list[str]) -> dict[str, str]:
    """A pattern may hold = itself, so what stands before one is a name only if that tokenizer was typed."""
    found: dict[str, str] = {}
    for pattern in patterns:
        named = {name: pattern[len(name) + 1 :] for name in tokenizers if pattern.startswith(f"{name}=")}
        found |= named or dict.fromkeys(tokenizers, pattern)
    return found


def _flattened(function: Callable[..., Any]) -> list[inspect.Parameter]:
    flat = []
    for parameter in inspect.signature(function).parameters.values():
        if flags := _flags_of(parameter):
            flat += [_parameter(f"{parameter.name}_{option.name}", option) for option in flags.options]
        elif dataclasses.is_dataclass(parameter.annotation) and callable(parameter.annotation):
            flat += _flattened(parameter.annotation)
        else:
            flat.append(parameter)
    return flat


def _arguments(function: Callable[..., Any], values: dict[str, Any]) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if flags := _flags_of(parameter):
            typed = ((option, values[f"{name}_{option.name}"]) for option in flags.options)
            arguments[name] = {option.name: option.parsed(value) for option, value in typed if value not in (None, [])}
        elif dataclasses.is_dataclass(parameter.annotation) and callable(parameter.annotation):
            arguments[name] = parameter.annotation(**_arguments(parameter.annotation, values))
        else:
            arguments[name] = values[name]
    return arguments


def _flags_of(parameter: inspect.Parameter) -> FlagsOf | None:
    return next((mark for mark in getattr(parameter.annotation, "__metadata__", ()) if isinstance(mark, FlagsOf)), None)


def _parameter(name: str, option: Option) -> inspect.Parameter:
    flag = f"{option.flag}/--no-{option.flag.removeprefix('--')}" if option.negatable else option.flag
    declared = typer.Option(
        flag,
        metavar=option.metavar,
        help=_help(option),
        rich_help_panel=option.group,
        show_default=False,
    )
    item: Any = option.typed_as
    annotation = Annotated[(list[item] if option.repeated else item) | None, declared]  # type: ignore[valid-type]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _help(option: Option) -> str:
    sentences = [option.help]
    if option.choices:
        sentences.append(f"One of {listed(option.choices, 'or')}.")
    if option.example:
        sentences.append(f"Such as `{shlex.quote(option.example)}`.")
    if option.repeated:
        sentences.append("Repeatable.")
    default = option.unset or ("" if option.default in (None, ()) or option.typed_as is bool else option.default)
    if default != "":
        sentences.append(f"Default: {default}.")
    return " ".join(sentences)
