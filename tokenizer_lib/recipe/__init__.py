"""Everything that decides a training run, and the pipeline that it builds."""

from tokenizer_lib.recipe.fields import UNICODE_FORMS
from tokenizer_lib.recipe.kinds import KINDS, SPLITTINGS, Kind
from tokenizer_lib.recipe.recipe import Recipe
from tokenizer_lib.recipe.roles import Roles

__all__ = ["KINDS", "SPLITTINGS", "UNICODE_FORMS", "Kind", "Recipe", "Roles"]
