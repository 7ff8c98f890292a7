"""Controls that follow from declared options, and the way from what they hold back to those options' values."""

from collections.abc import Mapping
from typing import Any

import gradio as gr

from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.options import Option
from tokenizer_lib.recipe import KINDS

KIND_CHOICES = [(kind.title, kind.name) for kind in KINDS.values()]

_ON_OR_OFF = {"on": True, "off": False}


def control(option: Option, **look: Any) -> Any:
    """It starts at the option's default. ``look`` adds to Gradio's arguments, or replaces some."""
    look = {"value": _blank(option), "label": option.label, "interactive": True, **look}
    if option.typed_as is bool and option.default is not None:
        return gr.Checkbox(**look)
    look.setdefault("min_width", 130)
    if option.typed_as is bool or option.choices or "choices" in look:
        named = list(option.choices or (_ON_OR_OFF if option.typed_as is bool else ()))
        unset = [option.unset] if option.default is None and option.unset not in named else []
        return gr.Dropdown(**{"choices": [*unset, *named], "filterable": False, **look})
    if option.typed_as in (int, float):
        if option.default is None and look["value"] == 0:
            look["label"] += f" (0 is {option.unset})"
        return gr.Number(**{"precision": 0 if option.typed_as is int else None, **look})
    lines = {"lines": 2, "max_lines": 10} if option.repeated else {"max_lines": 1}
    return gr.Textbox(**{"placeholder": _placeholder(option), **lines, **look})


def given_in(
    form: Mapping[str, Any], options: Mapping[str, Option], shown: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """The options that the visitor has set. ``shown`` has the starting value of any control that was given one."""
    given = {}
    for name in (name for name in options if name in form):
        option, typed = options[name], form[name]
        if typed in (None, "", (shown or {}).get(name, _blank(option))):
            continue
        if option.typed_as is int and not isinstance(typed, int):
            raise WorkbenchError(f"“{option.label}” is {typed}. Give a whole number.")
        if option.typed_as is bool:
            given[name] = _ON_OR_OFF.get(typed, bool(typed))
        else:
            given[name] = option.parsed(
                [one for one in typed.splitlines() if one.strip()] if option.repeated else typed
            )
    return given


def typed_form(values: Mapping[str, Any], options: Mapping[str, Option]) -> dict[str, Any]:
    """The reverse: what each control holds for these values. The others are blank."""
    form = {}
    for name, option in options.items():
        value = values.get(name)
        if value is None or value == option.default:
            form[name] = _blank(option)
        elif option.typed_as is bool and option.default is None:
            form[name] = "on" if value else "off"
        else:
            form[name] = "\n".join(option.spelt(value)) if option.repeated else option.spelt(value)
    return form


def holdout_slider(option: Option, tab: str) -> gr.Slider:
    return gr.Slider(0, 0.5, option.default, step=0.01, label=option.label, elem_id=f"{tab}-holdout")


def _blank(option: Option) -> Any:
    if option.default not in (None, ()):
        return option.default
    if option.typed_as in (int, float):
        return 0
    return option.unset if option.typed_as is bool or option.choices else ""


def _placeholder(option: Option) -> str | None:
    """What an empty box means, and an example."""
    if not option.example:
        return option.unset or None
    example = f"{option.example}, one a line" if option.repeated else option.example
    return f"{option.unset.capitalize()}, or such as {example}" if option.unset else example
