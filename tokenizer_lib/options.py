"""An option is declared once, as a field of a dataclass. Its flag, its control and its keyword follow from that.

``cli/flags.py`` makes the flags, ``web/components/form.py`` the controls, and ``workflows/repeat.py`` the words of the
command that repeats a result.
"""

import dataclasses
import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from types import UnionType
from typing import Any, TypeVar, get_args

Function = TypeVar("Function", bound=Callable[..., Any])

_KEY = "option"


@dataclass(frozen=True)
class Option:
    label: str
    """What the page calls it."""
    help: str
    metavar: str | None = None
    group: str | None = None
    """Its heading in ``--help``."""
    flag: str = ""
    """By default its name, with dashes."""
    choices: Collection[str] = ()
    unset: str = ""
    """What None stands for, in a word such as "automatic" or "any"."""
    example: str = ""
    negatable: bool = False
    """Whether the switch also has a ``--no-`` form."""
    repeated: bool = False
    """Typed as several texts: a flag that is given again and again, or a box with one a line."""
    parse: Callable[[Any], Any] | None = None
    """From what was typed to the value."""
    spell: Callable[[Any], Any] | None = None
    """The reverse of ``parse``."""

    # These come from the field.
    name: str = ""
    default: Any = None
    typed_as: type = str

    def parsed(self, typed: Any) -> Any:
        if self.parse:
            return self.parse(typed)
        return tuple(typed) if self.repeated else typed

    def spelt(self, value: Any) -> Any:
        return self.spell(value) if self.spell else value


def option(default: Any, declared: Option) -> Any:
    """A dataclass field that users can set: ``seed: int = option(0, Option("Seed", "For dropout."))``."""
    return dataclasses.field(default=default, metadata={_KEY: declared})


def options_of(*owners: Any) -> dict[str, Option]:
    """The declared options of some dataclasses, by name."""
    found = {}
    for field in (field for owner in owners for field in dataclasses.fields(owner) if _KEY in field.metadata):
        declared: Option = field.metadata[_KEY]
        flag = declared.flag or "--" + field.name.replace("_", "-")
        # ``int | None`` is typed as a number, and so is each item of a repeated ``Sequence[int]``.
        types = get_args(field.type) if isinstance(field.type, UnionType) or declared.repeated else (field.type,)
        typed_as = next((number for number in (bool, int, float) if number in types and not declared.parse), str)
        found[field.name] = replace(declared, name=field.name, flag=flag, default=field.default, typed_as=typed_as)
    return found


def keywords_from(*owners: Any) -> Callable[[Function], Function]:
    """For a function that passes its ``**keywords`` on to these dataclasses: make ``help`` show their fields."""

    def show_them(function: Function) -> Function:
        signature = inspect.signature(function)
        own = {name: one for name, one in signature.parameters.items() if one.kind is not one.VAR_KEYWORD}
        passed_on = {
            name: one.replace(kind=one.KEYWORD_ONLY)
            for owner in owners
            for name, one in inspect.signature(owner).parameters.items()
            if name not in own
        }
        vars(function)["__signature__"] = signature.replace(parameters=[*own.values(), *passed_on.values()])
        meanings = [f"{name}: {one.help}" for name, one in options_of(*owners).items() if name in passed_on]
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", *meanings]).strip()
        return function

    return show_them
