"""The controls for a recipe. An option that is left empty or automatic follows the kind."""

from collections.abc import Mapping
from typing import Any

import gradio as gr

from tokenizer_lib.errors import LimitError, RecipeError
from tokenizer_lib.recipe import KINDS, SPLITTINGS, UNICODE_FORMS, Recipe, Roles
from tokenizer_lib.recipe.presets import DESCRIPTIONS, PRESETS
from tokenizer_lib.recipe.templates import pair_template_for
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.state.visit import Visit

_NONE, _AUTOMATIC = "none", "automatic"
_ABOUT_PRESETS = "Fills in the options, which you can then change."
_FALLBACKS = {_AUTOMATIC: None, "on": True, "off": False}
_MOST_HOSTED_WORDS = 1_000
_SWITCHES = {
    "lowercase": "Lowercase",
    "strip_accents": "Strip accents",
    "bert_cleanup": "BERT's clean-up",
    "split_digits": "Single digits",
    "merge_across_spaces": "Merge across spaces",
}


def main_controls() -> dict[str, Any]:
    kinds = [(traits.title, kind) for kind, traits in KINDS.items()]
    with gr.Row():
        return {
            "kind": gr.Dropdown(kinds, label="Kind", filterable=False, elem_id="train-kind", min_width=170, scale=3),
            "vocab_size": gr.Number(
                Recipe.vocab_size, label="Vocabulary size", precision=0, elem_id="train-size", min_width=130, scale=2
            ),
        }


def more_controls(page: Page, main: Mapping[str, Any]) -> dict[str, Any]:
    """Draws the rare options, and returns them together with ``main``."""
    preset = gr.Dropdown([_NONE, *PRESETS], label="Preset", info=_ABOUT_PRESETS, elem_id="train-preset")
    controls = {
        **main,
        "switches": gr.CheckboxGroup([(label, name) for name, label in _SWITCHES.items()], label="Text"),
    }
    with gr.Row():
        controls["splitting"] = gr.Dropdown([_AUTOMATIC, *SPLITTINGS], label="Word splitting", min_width=130)
        controls["unicode_form"] = gr.Dropdown([_NONE, *UNICODE_FORMS], label="Unicode form", min_width=130)
    controls["replacements"] = gr.Textbox(label="Replacements", placeholder="old=>new, one a line", lines=2)
    for name, label, example in (
        ("special_tokens", "Special tokens", "The kind's own, or such as <unk> <pad>"),
        ("roles", "Roles", "By their usual names, or such as pad=<p>"),
        ("template", "Template", "The kind's own, or such as <s> A </s>"),
        ("pair_template", "Pair template", "Like the template, or such as <s> A </s> B </s>"),
    ):
        controls[name] = gr.Textbox(label=label, placeholder=example, max_lines=1)
    with gr.Row():
        controls["min_frequency"] = gr.Number(0, label="Minimum frequency", precision=0, min_width=130)
        controls["max_token_length"] = gr.Number(0, label="Longest token (0 is usual)", precision=0, min_width=130)
    with gr.Row():
        controls["character_coverage"] = gr.Number(1, label="Character coverage", step=0.0001, min_width=130)
        controls["byte_fallback"] = gr.Dropdown(list(_FALLBACKS), label="Byte fallback", min_width=130)

    async def use_preset(visit: Visit, name: str) -> Updates:
        filled = {controls[field]: value for field, value in form_of(PRESETS.get(name, Recipe())).items()}
        return {**filled, preset: gr.update(info=DESCRIPTIONS.get(name, _ABOUT_PRESETS))}

    page.on([preset.input], use_preset, [preset], [*controls.values(), preset])
    return controls


def check_for_hosting(form: Mapping[str, Any]) -> None:
    """A recipe is checked on the event loop, and each of these words against all the special tokens."""
    for name in ("special_tokens", "template", "pair_template"):
        if len((form[name] or "").split()) > _MOST_HOSTED_WORDS:
            raise LimitError(
                f"This page takes up to {_MOST_HOSTED_WORDS:,} special tokens, and as many words in a template. "
                "On your own machine, run: tokenizer-workbench train --help"
            )


def recipe_from(form: Mapping[str, Any]) -> Recipe:
    if not form["vocab_size"]:
        raise RecipeError("Give a vocabulary size, such as 8000.")
    lines = [line for line in (form["replacements"] or "").splitlines() if line.strip()]
    fields = {
        **{name: name in (form["switches"] or ()) for name in _SWITCHES},
        **{name: form[name] or None for name in ("template", "pair_template", "max_token_length")},
        "splitting": None if form["splitting"] == _AUTOMATIC else form["splitting"],
        "unicode_form": None if form["unicode_form"] == _NONE else form["unicode_form"],
        "replacements": [_parted(line, "=>", "A replacement") for line in lines],
        "special_tokens": (form["special_tokens"] or "").split() or None,
        "roles": dict(_parted(word, "=", "A role") for word in (form["roles"] or "").split()),
        "min_frequency": form["min_frequency"] or 0,
        "character_coverage": float(1 if form["character_coverage"] is None else form["character_coverage"]),
        "byte_fallback": _FALLBACKS.get(form["byte_fallback"]),
    }
    return Recipe.from_dict({"kind": form["kind"], "vocab_size": form["vocab_size"], **fields})


def form_of(recipe: Recipe) -> dict[str, Any]:
    """What merely follows from the kind is left open, so that picking another kind still makes sense."""
    usual = Recipe(kind=recipe.kind)

    def unusual(name: str) -> Any:
        return None if getattr(recipe, name) == getattr(usual, name) else getattr(recipe, name)

    usual_roles = Roles.from_usual_names(recipe.special_tokens).assigned()
    roles = [f"{role}={token}" for role, token in recipe.roles.assigned().items() if usual_roles.get(role) != token]
    return {
        "kind": recipe.kind,
        "vocab_size": recipe.vocab_size,
        "switches": [name for name in _SWITCHES if getattr(recipe, name)],
        "splitting": unusual("splitting") or _AUTOMATIC,
        "unicode_form": recipe.unicode_form or _NONE,
        "replacements": "\n".join(map("=>".join, recipe.replacements)),
        "special_tokens": " ".join(unusual("special_tokens") or ()),
        "roles": " ".join(roles),
        "template": unusual("template") or "",
        "pair_template": "" if recipe.pair_template == pair_template_for(recipe.template) else recipe.pair_template,
        "min_frequency": recipe.min_frequency,
        "max_token_length": unusual("max_token_length") or 0,
        "character_coverage": recipe.character_coverage,
        "byte_fallback": next(word for word, value in _FALLBACKS.items() if value is unusual("byte_fallback")),
    }


def _parted(text: str, joint: str, what: str) -> tuple[str, str]:
    before, found, after = text.partition(joint)
    if not found:
        raise RecipeError(f"{what} needs {joint} between its two parts, and {text[:60]!r} has none.")
    return before, after
