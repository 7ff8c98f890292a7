"""One Recipe from a starting point and some changes."""

import os
from dataclasses import fields
from typing import Any

from tokenizer_lib.errors import RecipeError
from tokenizer_lib.files import PathLike
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.checks import check_choice, check_field_names
from tokenizer_lib.recipe.presets import PRESETS
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.training.like import recipe_like
from tokenizer_lib.wording import listed


def choose_recipe(
    *,
    recipe: Recipe | PathLike | None = None,
    preset: str | None = None,
    like: Tokenizer | PathLike | None = None,
    **changes: Any,
) -> Recipe:
    starts = [name for name, given in (("recipe", recipe), ("preset", preset), ("like", like)) if given is not None]
    if len(starts) > 1:
        raise RecipeError(f"{listed(starts)} each give a whole recipe. Give one of them, and change its fields.")
    check_field_names(changes, [field.name for field in fields(Recipe)])
    if preset is not None:
        check_choice("preset", preset, PRESETS)
        start = PRESETS[preset]
    elif like is not None:
        start = recipe_like(like)
    elif recipe is not None:
        if not isinstance(recipe, Recipe | str | os.PathLike):
            raise RecipeError(f"recipe is a {type(recipe).__name__}. Give a Recipe, or the path of a saved one.")
        start = recipe if isinstance(recipe, Recipe) else Recipe.load(recipe)
    else:
        return Recipe(**changes)
    return start.changed(**changes) if changes else start
