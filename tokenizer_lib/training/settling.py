"""Settle what a recipe leaves open, from the text or the counts. Every way to train or to count comes through here."""

import copy
from typing import TYPE_CHECKING, NamedTuple

from tokenizer_lib.corpus import Corpus
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.kinds import MARKING_SPACES, Splitting
from tokenizer_lib.words.cutting import word_cutting

if TYPE_CHECKING:
    from tokenizer_lib.training.counts import WordCounts

KEEPING_VOWEL_SIGNS: Splitting = "o200k"
"""A pattern that cuts words at vowel signs sets Hindi a floor that no merge gets below."""

_CUTTING_AT_VOWEL_SIGNS = ("gpt2", "gpt4")
_AS_GPT_4O = "words were split as GPT-4o does (o200k), which keeps each vowel sign with its letter."


class Settled(NamedTuple):
    recipe: Recipe
    chosen: tuple[str, ...] = ()
    """A sentence for each choice that differs from the kind's own."""


def read_for(recipe: Recipe, corpus: Corpus) -> Corpus:
    if not (recipe.plain_lines and (plain := copy.copy(corpus.as_plain_lines()))):
        return corpus
    plain.chosen = ("The text was read in plain lines, as the recipe says.",)
    return plain


def settle_recipe(recipe: Recipe, given: "Corpus | WordCounts", *, parity: bool = False) -> Settled:
    if not recipe.leaves_splitting_open:
        return Settled(recipe)
    if not isinstance(given, Corpus):
        others = (recipe.changed(splitting=splitting) for splitting in _splittings_for(recipe))
        if counted := next((other for other in others if word_cutting(other) == given.cutting), None):
            return Settled(counted, (f"The splitting is {counted.splitting}, with which the words were counted.",))
    elif parity:
        return Settled(recipe.changed(splitting=KEEPING_VOWEL_SIGNS), (f"To be fair to all scripts, {_AS_GPT_4O}",))
    elif recipe.splitting in _CUTTING_AT_VOWEL_SIGNS and given.has_vowel_signs():
        return Settled(recipe.changed(splitting=KEEPING_VOWEL_SIGNS), (f"For this text, {_AS_GPT_4O}",))
    return Settled(recipe)


def _splittings_for(recipe: Recipe) -> list[Splitting]:
    """The others that its kind has, and that its whole tokens allow."""
    refused = MARKING_SPACES if recipe.whole_tokens else ()
    return [splitting for splitting in recipe.traits.splittings[1:] if splitting not in refused]
