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
from tokenizer_lib.training.counts import WordCounts, count_words
from tokenizer_lib.training.ladder import Ladder, MergeLadder, RetrainingLadder, UnigramLadder, round_sizes
from tokenizer_lib.training.library_trainers import USUAL_MARKS, word_marks
from tokenizer_lib.wording import listed

ENGINES = ("workbench", "tokenizers", "sentencepiece")


def train(
    corpus: Iterable[str] | WordCounts,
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
    corpus: Iterable[str] | WordCounts,
    recipe: Recipe,
    *,
    largest: int | None = None,
    engine: str | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Ladder:
    """Do the work that all sizes share. ``learn(corpus, recipe).at(size)`` is ``train`` at that size.

    With ``largest``, the round sizes up to that one are learnt in the same run, as a size curve needs them.
    """
    engine = choose_engine(recipe, engine)
    if engine != "workbench":
        return _on_library(corpus, recipe, engine, scheduler, progress)
    if isinstance(corpus, WordCounts):
        counts = corpus
        counts.check_fits(recipe)
    else:
        counts = count_words(corpus, recipe, progress=progress, scheduler=scheduler)
    provenance = Provenance(engine=engine, corpus=counts.fingerprint())
    ladder = (UnigramLadder if recipe.kind == "unigram" else MergeLadder)(recipe, provenance, counts)
    ladder.prepare([recipe.vocab_size, *(round_sizes(recipe, largest) if largest else ())], progress=progress)
    return ladder


def choose_engine(recipe: Recipe, engine: str | None) -> str:
    able, what = ["workbench", "tokenizers"], str(recipe.kind)
    if recipe.kind in SENTENCEPIECE_KINDS:
        able = ["sentencepiece"]
    elif word_marks(recipe) != (USUAL_MARKS if recipe.kind == "wordpiece" else {}):
        able, what = ["tokenizers"], "a vocabulary that marks the edges of words as this one does"
    if engine is not None:
        check_choice("engine", engine, ENGINES)
        if engine not in able:
            raise RecipeError(f"The {engine} engine cannot train {what}. Pick {listed(able, 'or')}.")
    return engine or able[0]


def _on_library(
    corpus: Iterable[str] | WordCounts, recipe: Recipe, engine: str, scheduler: str | None, progress: Progress
) -> Ladder:
    if isinstance(corpus, WordCounts) or scheduler is not None:
        unable = "cannot use a cluster" if scheduler is not None else "learns from text, not from word counts"
        fix = "Use the workbench engine." if engine == "tokenizers" else "Pick char-bpe or unigram."
        raise RecipeError(f"The trainer of {engine} {unable}. {fix}")
    documents = as_corpus(corpus)
    if not any(map(str.strip, documents)):
        raise CorpusError("The corpus holds no words to learn from. Give one with some text in it.")
    return RetrainingLadder(recipe, Provenance(engine=engine, corpus=documents.fingerprint(progress)), None, documents)
