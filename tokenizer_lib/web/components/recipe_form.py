"""The controls for a recipe. An option that is left empty or automatic follows the kind."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from tokenizer_lib.errors import LimitError, RecipeError
from tokenizer_lib.options import options_of
from tokenizer_lib.recipe import KINDS, Recipe, Roles
from tokenizer_lib.recipe.presets import DESCRIPTIONS, PRESETS, Start
from tokenizer_lib.recipe.templates import pair_template_for
from tokenizer_lib.render.parts.html import block, hint
from tokenizer_lib.web.components.form import KIND_CHOICES, control, given_in, typed_form
from tokenizer_lib.web.page import Page
from tokenizer_lib.web.parts import PagePart, area, row

EVERY_KIND = "every"

_OPTIONS = options_of(Recipe)
_KINDS = [*KIND_CHOICES, ("Try every kind", EVERY_KIND)]
_ADVICE = {
    **{name: kind.advice for name, kind in KINDS.items()},
    EVERY_KIND: "Pick it to train the subword and superword kinds, and keep the best.",
}
_ABOUT_PRESETS = "Fills in the options, which you can then change."
_MOST_HOSTED_WORDS = 1_000
_ROWS = (
    ("lowercase", "strip_accents"),
    ("bert_cleanup", "split_digits"),
    ("merge_across_spaces",),
    ("splitting", "unicode_form"),
    ("pattern",),
    ("replacements",),
    ("special_tokens",),
    ("whole_tokens",),
    ("reserved",),
    ("roles",),
    ("template",),
    ("pair_template",),
    ("chat_template",),
    ("min_frequency", "character_coverage"),
    ("max_token_length",),
    ("min_documents",),
    ("byte_fallback",),
)
_LOOKS: dict[str, dict[str, Any]] = {
    "chat_template": {"lines": 1},
    "character_coverage": {"step": 0.0001},
}
# Their labels alone tell a stranger too little.
_EXPLAINED = (
    "bert_cleanup",
    "pattern",
    "whole_tokens",
    "reserved",
    "roles",
    "template",
    "min_documents",
    "byte_fallback",
)


def main_controls(page: Page) -> dict[str, PagePart]:
    """Kind and size, and under them the line that says when to pick that kind."""
    with row("tw-wide-first"):
        kind = control(_OPTIONS["kind"], "train-kind", choices=_KINDS)
        size = control(_OPTIONS["vocab_size"], "train-size")
    advice = {name: block(hint(line)) for name, line in _ADVICE.items()}
    page.script("showFor", choice=kind, area=area("train-kind-advice"), html=advice)
    return {"kind": kind, "vocab_size": size}


def more_controls(page: Page, main: Mapping[str, PagePart]) -> dict[str, PagePart]:
    """Draws the rare options, and returns them together with ``main``."""
    preset = control(options_of(Start)["preset"], "train-preset")
    about = {preset.value: _ABOUT_PRESETS, **DESCRIPTIONS}
    html = {name: block(hint(line)) for name, line in about.items()}
    page.script("showFor", choice=preset, area=area("train-preset-about"), html=html)
    controls = dict(main)
    for names in _ROWS:
        with row():
            for name in names:
                info = _OPTIONS[name].help if name in _EXPLAINED else None
                controls[name] = control(_OPTIONS[name], f"train-{name}", info=info, **_LOOKS.get(name, {}))
    forms = {name: form_of(recipe) for name, recipe in {preset.value: Recipe(), **PRESETS}.items()}
    fills = {name: {part.id: form[field] for field, part in controls.items()} for name, form in forms.items()}
    page.script("fillFor", choice=preset, fills=fills)
    return controls | {"preset": preset}


def check_for_hosting(form: Mapping[str, Any]) -> None:
    """A recipe is checked on the event loop, and each of these words against all the special tokens."""
    for name in ("special_tokens", "whole_tokens", "template", "pair_template"):
        if len(form[name].split()) > _MOST_HOSTED_WORDS:
            raise LimitError(
                f"This page takes up to {_MOST_HOSTED_WORDS:,} special tokens, and as many words in a template. "
                "On your own machine, run: tokenizer-workbench train --help"
            )


def recipe_fields(form: Mapping[str, Any]) -> dict[str, Any]:
    """Those that the visitor has set, and always the size."""
    if not form["vocab_size"]:
        raise RecipeError("Give a vocabulary size, such as 8000.")
    given = {name: value for name, value in given_in(form, _OPTIONS).items() if value != []}
    return {"vocab_size": form["vocab_size"], **given}


def form_of(recipe: Recipe) -> dict[str, Any]:
    """What merely follows from the kind is left open, so that picking another kind still makes sense."""
    usual = Recipe(kind=recipe.kind)
    values = {name: value for name in _OPTIONS if (value := getattr(recipe, name)) != getattr(usual, name)}
    if not recipe.leaves_splitting_open:
        values["splitting"] = recipe.splitting
    usual_roles = asdict(Roles.from_usual_names(recipe.special_tokens))
    values["roles"] = {role: token for role, token in asdict(recipe.roles).items() if usual_roles[role] != token}
    if recipe.pair_template == pair_template_for(recipe.template):
        values.pop("pair_template", None)
    return typed_form({**values, "kind": recipe.kind}, _OPTIONS)
