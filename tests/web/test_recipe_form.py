import pytest

import tokenizer_lib as tl
from tokenizer_lib.recipe import KINDS
from tokenizer_lib.recipe.presets import PRESETS
from tokenizer_lib.web.components.recipe_form import check_for_hosting, form_of, recipe_fields


def recipe_from(form):
    return tl.Recipe(**recipe_fields(form))


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_comes_back_from_the_form_unchanged(preset):
    assert recipe_from(form_of(PRESETS[preset])) == PRESETS[preset]


@pytest.mark.parametrize("kind", KINDS)
def test_untouched_options_follow_the_kind(kind):
    assert recipe_from(form_of(tl.Recipe()) | {"kind": kind}) == tl.Recipe(kind=kind)


@pytest.mark.parametrize("typed", [{"replacements": "a->b"}, {"roles": "pad"}, {"vocab_size": None}])
def test_a_mistyped_option_is_refused(typed):
    with pytest.raises(tl.RecipeError):
        recipe_from(form_of(tl.Recipe()) | typed)


@pytest.mark.parametrize("typed", ["[DRUG]\n<|a,b|>", "[DRUG], <|a,b|>", "[DRUG],<|a,b|>,", "[DRUG],\r\n <|a,b|>"])
def test_commas_between_names_are_no_part_of_them(typed):
    form = form_of(tl.Recipe()) | {"special_tokens": typed, "roles": "eos=[DRUG], pad=<|a,b|>"}
    recipe = recipe_from(form | {"whole_tokens": "<think>, </think> },"})
    assert (recipe.special_tokens, recipe.whole_tokens) == (("[DRUG]", "<|a,b|>"), ("<think>", "</think>", "},"))
    assert (recipe.roles.eos, recipe.roles.pad) == recipe.special_tokens


def test_a_hosted_page_bounds_the_special_tokens():
    form = form_of(tl.Recipe())
    check_for_hosting(form | {"special_tokens": "<a> " * 1000})
    with pytest.raises(tl.LimitError, match="up to 1,000 special tokens"):
        check_for_hosting(form | {"special_tokens": "<a> " * 1001})
