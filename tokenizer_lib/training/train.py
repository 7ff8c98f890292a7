"""``train`` and ``learn``: from a corpus and a recipe to a tokenizer."""

from collections.abc import Iterable
from typing import Any

from tokenizer_lib.corpus import as_corpus
from tokenizer_lib.errors import CorpusError, RecipeError
from tokenizer_lib.files import PathLike
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.recipe import SENTENCEPIECE_KINDS, Recipe
from tokenizer_lib.recipe.checks import check_choice
from tokenizer_lib.tokenizer import Provenance, Tokenizer
from tokenizer_lib.training.choice import choose_recipe
from tokenizer_lib.training.ladder import Ladder, RetrainingLadder

ENGINES = ("workbench", "tokenizers", "sentencepiece")


def train(
    corpus: Iterable[str],
    *,
    recipe: Recipe | PathLike | None = None,
    preset: str | None = None,
    like: Tokenizer | PathLike | None = None,
    engine: str | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    **recipe_fields: Any,
) -> Tokenizer:
    """Learn a tokenizer from all of ``corpus``: a Corpus, any iterable of str, or WordCounts.

    Start from a ``recipe``, a ``preset`` or the pipeline of a tokenizer that it should be ``like``, or from none.
    Any field of ``Recipe``, such as ``kind`` or ``vocab_size``, changes that start.
    """
    chosen = choose_recipe(recipe=recipe, preset=preset, like=like, **recipe_fields)
    return learn(corpus, chosen, engine=engine, scheduler=scheduler, progress=progress).at(progress=progress)


def learn(
    corpus: Iterable[str],
    recipe: Recipe,
    *,
    engine: str | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Ladder:
    """Do the work that all sizes share. ``learn(corpus, recipe).at(size)`` is ``train`` at that size."""
    engine = choose_engine(recipe, engine)
    documents = as_corpus(corpus)
    if not any(map(str.strip, documents)):
        raise CorpusError("The corpus holds no text to learn from. Give it some.")
    return RetrainingLadder(recipe, Provenance(engine=engine, corpus=documents.fingerprint()), documents)


def choose_engine(recipe: Recipe, engine: str | None) -> str:
    able = ("sentencepiece",) if recipe.kind in SENTENCEPIECE_KINDS else ("tokenizers",)
    if engine is not None:
        check_choice("engine", engine, ENGINES)
        if engine not in able:
            raise RecipeError(f"The {engine} engine cannot train {recipe.kind}. Pick {' or '.join(able)}.")
    return engine or able[0]
