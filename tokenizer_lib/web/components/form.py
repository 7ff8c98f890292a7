"""Controls that follow from declared options, and the way from what they hold back to those options' values."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.options import Option
from tokenizer_lib.recipe import KINDS
from tokenizer_lib.web.components.job_button import Question
from tokenizer_lib.web.parts import PagePart, checkbox, number_box, select, text_box
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.wording import listed

KIND_CHOICES = [(kind.title, kind.name) for kind in KINDS.values()]

_ON_OR_OFF = {"on": True, "off": False}
# People put commas between names. One inside a name, as in <|a,b|> or the number 2,50, is left alone.
_BETWEEN_NAMES = re.compile(r"(?<=\S),(?=\s|$|[^\s,=]+=)|(?<=[]>]),(?=[\[<])")
_LIST_COMMAS = {
    **dict.fromkeys(("special_tokens", "roles", "rename", "price"), _BETWEEN_NAMES),
    "whole_tokens": re.compile(r"(?<=[]>]),(?=\s*[\[<])"),  # any text can be one, also with a comma at its end
}
_ORDINARY_WORD = re.compile(r"[^\W_]+([-,'][^\W_]+)*")


def control(option: Option, elem_id: str, **look: Any) -> PagePart:
    """It starts at the option's default. ``look`` adds to the arguments of the part, or replaces some."""
    look = {"value": _blank(option), "label": option.label, **look}
    if option.typed_as is bool and option.default is not None:
        return checkbox(elem_id, **look)
    if option.typed_as is bool or option.choices or "choices" in look:
        named = list(option.choices or (_ON_OR_OFF if option.typed_as is bool else ()))
        unset = [option.unset] if option.default is None and option.unset not in named else []
        return select(elem_id, **{"choices": [*unset, *named], **look})
    if option.typed_as in (int, float):
        if option.default is None and look["value"] == 0:
            look["label"] += f" (0 is {option.unset})"
        return number_box(elem_id, **{"step": 1 if option.typed_as is int else 0.01, **look})
    lines = int(option.repeated or option.name in _LIST_COMMAS)
    return text_box(elem_id, **{"placeholder": _placeholder(option), "lines": lines, **look})


def given_in(
    form: Mapping[str, Any], options: Mapping[str, Option], shown: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """The options that the visitor has set. ``shown`` has the starting value of any control that was given one."""
    given = {}
    for name in (name for name in options if name in form):
        option, typed = options[name], form[name]
        if typed in (None, "", [], (shown or {}).get(name, _blank(option))):
            continue
        if option.typed_as is int and not isinstance(typed, int):
            raise WorkbenchError(f"“{option.label}” is {typed}. Give a whole number.")
        if name in _LIST_COMMAS:
            typed = _LIST_COMMAS[name].sub("\n", typed)
        if option.typed_as is bool:
            given[name] = _ON_OR_OFF.get(typed, bool(typed))
        elif option.repeated and isinstance(typed, str):
            lines = (line.strip() if name in _LIST_COMMAS else line for line in typed.splitlines() if line.strip())
            given[name] = option.parsed(list(lines))
        else:
            given[name] = option.parsed(typed)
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


def ask_about_ordinary_words(visit: Visit, special_tokens: Iterable[str], instead: str) -> None:
    """``instead`` is the control that makes an ordinary word one token."""
    words = [token for token in special_tokens if _ORDINARY_WORD.fullmatch(token)]
    if words and visit.event.get("confirmed") != " ".join(words):
        raise Question(
            f"Should {listed([f'“{word}”' for word in words[:5]])} really be special? A special token is cut out of "
            "any word that holds it, and decoding can drop it. For a marker, write it like "
            f"[{words[0].upper()}]. To make a word one token, put it under “{instead}”.",
            "Yes, make it special",
            " ".join(words),
        )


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
