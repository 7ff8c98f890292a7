"""The shortest flags that give a recipe again."""

import json
from contextlib import suppress
from dataclasses import asdict, fields
from typing import Any

from tokenizer_lib.errors import RecipeError
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.presets import PRESETS


def recipe_arguments(recipe: Recipe, *, like: str | None = None) -> list[str]:
    """Kind and size, or a preset if that is shorter, and then only what differs from their defaults.

    A recipe holds no path, so ``like`` names the tokenizer or saved recipe that a borrowed pipeline came from.
    """
    if recipe.like is not None:
        with suppress(RecipeError):  # a tokenizer from elsewhere holds no recipe
            if like and (saved := Recipe.load(like)).like == recipe.like:
                return ["--recipe", like, *_flags(_fewest_changes(saved, recipe))]
        borrowed = Recipe(**recipe.like.part("fields"), like=recipe.like)
        return ["--like", like or recipe.like.source, *_flags(_fewest_changes(borrowed, recipe))]
    starts: list[tuple[list[str], Recipe | None]] = [([], None)]
    starts += [(["--preset", name], preset) for name, preset in PRESETS.items() if preset.kind == recipe.kind]
    return min((words + _flags(_fewest_changes(start, recipe)) for words, start in starts), key=len)


def _fewest_changes(start: Recipe | None, recipe: Recipe) -> dict[str, Any]:
    """Spell out everything, then leave out each part that the others already imply."""
    changes = {field.name: getattr(recipe, field.name) for field in fields(Recipe) if field.name != "like"}
    changes["roles"] = asdict(recipe.roles)
    always = ("kind", "vocab_size") if start is None else ()
    # Twice, because a template that is spelt out brings its own pair template along.
    for name in 2 * [name for name in reversed(changes) if name not in always]:
        without = {other: value for other, value in changes.items() if other != name}
        if _gives(start, without, recipe):
            changes = without
    for role in list(changes.get("roles", ())):
        without = changes | {"roles": {other: token for other, token in changes["roles"].items() if other != role}}
        if without["roles"] and _gives(start, without, recipe):
            changes = without
    return changes


def _gives(start: Recipe | None, changes: dict[str, Any], recipe: Recipe) -> bool:
    try:
        return (Recipe(**changes) if start is None else start.changed(**changes)) == recipe
    except RecipeError:
        return False


def _flags(changes: dict[str, Any]) -> list[str]:
    words: list[str] = []
    for name, value in changes.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        elif name == "roles":
            words += [word for role, token in value.items() for word in ("--role", f"{role}={token or ''}")]
        elif name == "replacements":
            words += [word for pair in list(map(_replacement, value)) or ["none"] for word in ("--replace", pair)]
        elif name == "special_tokens":
            words += [f"--{flag}", " ".join(value)]
        else:
            words += [f"--{flag}", "none" if value is None else str(value)]
    return words


def _replacement(pair: tuple[str, str]) -> str:
    plain = "=>".join(pair)
    return plain if plain.isprintable() and "=>" not in pair[0] and plain[0] != "[" else json.dumps(pair)
