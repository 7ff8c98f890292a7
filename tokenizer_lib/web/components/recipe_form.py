"""The controls for a recipe. An option that is left empty or automatic follows the kind."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import gradio as gr

from tokenizer_lib.corpus.samples import SAMPLES
from tokenizer_lib.errors import LimitError, RecipeError
from tokenizer_lib.options import options_of
from tokenizer_lib.recipe import KINDS, Recipe, Roles
from tokenizer_lib.recipe.presets import DESCRIPTIONS, PRESETS, Start
from tokenizer_lib.recipe.templates import pair_template_for
from tokenizer_lib.render.parts.html import hint
from tokenizer_lib.web.components.form import KIND_CHOICES, control, given_in, typed_form
from tokenizer_lib.web.page import Page

EVERY_KIND = "every"

_OPTIONS = options_of(Recipe)
_KINDS = [*KIND_CHOICES, ("Try every kind", EVERY_KIND)]
_ADVICE = {
    **{name: kind.advice for name, kind in KINDS.items()},
    EVERY_KIND: "Pick it to train the subword and superword kinds, and keep the best.",
}
# The opening sample is too small to fill the usual size.
_SAMPLE_SIZE = 4_000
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
    "roles": {"lines": 1},
    "chat_template": {"max_lines": 10},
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


def main_controls() -> dict[str, Any]:
    with gr.Row():
        return {
            "kind": control(_OPTIONS["kind"], choices=_KINDS, elem_id="train-kind", min_width=170, scale=3),
            "vocab_size": control(_OPTIONS["vocab_size"], value=_SAMPLE_SIZE, elem_id="train-size", scale=2),
        }


def size_follows_corpus(page: Page, size: gr.Number, corpus: gr.Dropdown) -> None:
    """The visitor's own text gets the size that the command would use, unless they have chosen one."""
    settled = gr.Textbox("", visible=False, elem_id="train-size-settled")
    script = f"""(size, corpus, settled) => {{
        const same = workbench.unchanged();
        if (settled || size !== {_SAMPLE_SIZE} || workbench.wasEdited("{size.elem_id}")) return [same, "yes"];
        return {json.dumps(list(SAMPLES))}.includes(corpus) ? [same, same] : [{Recipe.vocab_size}, "yes"];
    }}"""
    page.in_browser([size.change, corpus.change], script, [size, corpus, settled], [size, settled])


def kind_advice(page: Page, kind: gr.Dropdown) -> None:
    """Draws the line that says when to pick the chosen kind."""
    lines = {name: hint(advice) for name, advice in _ADVICE.items()}
    shown = gr.HTML(lines[kind.value], padding=False, elem_id="train-kind-advice")
    page.in_browser([kind.change], f"(kind) => [{json.dumps(lines)}[kind]]", [kind], [shown])


def more_controls(page: Page, main: Mapping[str, Any]) -> dict[str, Any]:
    """Draws the rare options, and returns them together with ``main``."""
    preset = control(options_of(Start)["preset"], info=_ABOUT_PRESETS, elem_id="train-preset")
    controls = dict(main)
    for names in _ROWS:
        with gr.Row():
            for name in names:
                info = _OPTIONS[name].help if name in _EXPLAINED else None
                controls[name] = control(_OPTIONS[name], elem_id=f"train-{name}", info=info, **_LOOKS.get(name, {}))

    # A list also reports a change when a reload restores it, so the preset that was last filled in is noted.
    applied = gr.Textbox(preset.value, visible=False, elem_id="train-preset-applied")
    forms = {name: form_of(recipe) for name, recipe in PRESETS.items()}
    forms[preset.value] = form_of(Recipe())
    fills = {
        name: [name, gr.update(info=DESCRIPTIONS.get(name, _ABOUT_PRESETS)), *(form[field] for field in controls)]
        for name, form in forms.items()
    }
    unchanged = f"Array.from({{ length: {len(controls) + 2} }}, workbench.unchanged)"
    script = f"(name, applied) => (name === applied ? {unchanged} : {json.dumps(fills)}[name])"
    page.in_browser([preset.change], script, [preset, applied], [applied, preset, *controls.values()])
    return controls | {"preset": preset}


def check_for_hosting(form: Mapping[str, Any]) -> None:
    """A recipe is checked on the event loop, and each of these words against all the special tokens."""
    for name in ("special_tokens", "whole_tokens", "template", "pair_template"):
        if len((form[name] or "").split()) > _MOST_HOSTED_WORDS:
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
