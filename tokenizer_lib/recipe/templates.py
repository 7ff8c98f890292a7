"""Templates such as ``[CLS] A [SEP] B [SEP]``, which say where special tokens go around a text.

``A`` and ``B`` (or ``$A`` and ``$B``) stand for the texts. Everything from ``B`` on has type id 1,
unless the template gives type ids itself, as in ``B:0``.
"""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from tokenizer_lib.errors import RecipeError
from tokenizer_lib.wording import listed

TEXTS = ("A", "B")


class Slot(NamedTuple):
    name: str
    type_id: int


def parse_template(template: str, special_tokens: Collection[str], *, pair: bool = False) -> list[Slot]:
    words = [_name_and_type(word, special_tokens) for word in template.split()]
    names = [name for name, _ in words]
    if stranger := next((name for name in names if name not in TEXTS and name not in special_tokens), None):
        known = f"The special tokens are {listed(special_tokens)}" if special_tokens else "There are none"
        raise RecipeError(
            f"The template {template!r} uses {stranger}, which is not a special token. {known}. "
            "Make it a special token, or put spaces between the template's parts."
        )
    if [name for name in names if name in TEXTS] != list(TEXTS[: 1 + pair]):
        wanted, example = ("A and then B, once each", "<s> A </s> B </s>") if pair else ("A once", "<s> A </s>")
        raise RecipeError(f"The template {template!r} must hold {wanted}, as in {example!r}.")
    if any(type_id is not None for _, type_id in words):
        return [Slot(name, type_id or 0) for name, type_id in words]
    second_part = names.index("B") if pair else len(names)
    return [Slot(name, int(place >= second_part)) for place, name in enumerate(names)]


def pair_template_for(template: str) -> str:
    """``[CLS] A [SEP]`` gives ``[CLS] A [SEP] B [SEP]``."""
    words = template.split()
    names = [_name_and_type(word, ())[0] for word in words]
    closing = words[names.index("A") + 1 :] if "A" in names else []
    return " ".join([*words, "B", *closing])


def post_processor_json(template: str, pair_template: str, special_ids: Mapping[str, int]) -> dict[str, object]:
    """Both templates as ``tokenizer.json`` holds them. Its own template strings cannot name a token with a colon."""
    single = parse_template(template, special_ids)
    pair = parse_template(pair_template, special_ids, pair=True)
    used = sorted({slot.name for slot in single + pair} - set(TEXTS))

    def pieces(slots: list[Slot]) -> list[dict[str, object]]:
        return [
            {"Sequence" if name in TEXTS else "SpecialToken": {"id": name, "type_id": type_id}}
            for name, type_id in slots
        ]

    return {
        "type": "TemplateProcessing",
        "single": pieces(single),
        "pair": pieces(pair),
        "special_tokens": {name: {"id": name, "ids": [special_ids[name]], "tokens": [name]} for name in used},
    }


def _name_and_type(word: str, special_tokens: Collection[str]) -> tuple[str, int | None]:
    typed = None if word in special_tokens else re.fullmatch(r"(.+):([0-9]{1,4})", word)
    name, type_id = (typed[1], int(typed[2])) if typed else (word, None)
    return (name[1:] if name in ("$A", "$B") else name), type_id
