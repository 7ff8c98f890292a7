"""``train`` and ``learn``: from a corpus and a recipe to a tokenizer."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from tokenizer_lib.corpus import Corpus, Mix, as_corpus
from tokenizer_lib.corpus.memory import FILE_NAMES_NOTE
from tokenizer_lib.errors import RecipeError
from tokenizer_lib.files import PathLike
from tokenizer_lib.options import keywords_from
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.checks import check_choice
from tokenizer_lib.recipe.fields import RecipeFields
from tokenizer_lib.tokenizer import Provenance, Tokenizer
from tokenizer_lib.tokenizer.provenance import ChoiceNote
from tokenizer_lib.training.counts import WordCounts
from tokenizer_lib.training.document_rule import rule_notes
from tokenizer_lib.training.ladder import Ladder, TrainingData
from tokenizer_lib.training.learners import LEARNERS, TokenizersLadder
from tokenizer_lib.training.parity import AlignedLines, ParityLadder, aligned_corpora, check_kind
from tokenizer_lib.training.settling import Settled, read_for, settle_recipe
from tokenizer_lib.training.starting_recipe import choose_recipe, rules_out_sentencepiece
from tokenizer_lib.wording import listed

ENGINES = ("workbench", "tokenizers", "sentencepiece")


@keywords_from(RecipeFields)
def train(
    corpus: Iterable[str] | WordCounts,
    *,
    recipe: Recipe | PathLike | None = None,
    preset: str | None = None,
    like: Tokenizer | PathLike | None = None,
    parity: AlignedLines | None = None,
    engine: str | None = None,
    scheduler: str | None = None,
    progress: Progress | bool = silent,
    **recipe_fields: Any,
) -> Tokenizer:
    """Learn a tokenizer from all of ``corpus``: a Corpus, any iterable of str, or WordCounts.

    Start from a ``recipe``, a ``preset`` or the pipeline of a tokenizer that it should be ``like``, or from none.
    Any field of ``Recipe``, such as ``kind`` or ``vocab_size``, changes that start.

    ``parity`` has the same sentences for each source of a mix. Each next merge then goes to the language in which they
    take the most tokens. A splitting that is left open is ``o200k`` then, and for text with many vowel signs.
    """
    by_counts = isinstance(corpus, WordCounts) or parity is not None or rules_out_sentencepiece(engine, scheduler)
    chosen = choose_recipe(recipe=recipe, preset=preset, like=like, **recipe_fields, by_counts=by_counts)
    with reporting(progress) as report:
        ladder = learn(corpus, chosen, parity=parity, engine=engine, scheduler=scheduler, progress=report)
        return ladder.at(progress=report)


def learn(
    corpus: Iterable[str] | WordCounts,
    recipe: Recipe,
    *,
    largest: int | None = None,
    parity: AlignedLines | None = None,
    engine: str | None = None,
    scheduler: str | None = None,
    progress: Progress | bool = silent,
) -> Ladder:
    """Do the work that all sizes share. ``learn(corpus, recipe).at(size)`` is ``train`` at that size.

    With ``largest``, the round sizes up to that one are learnt in the same run, and a size curve stops there.
    """
    given = corpus if isinstance(corpus, WordCounts) else read_for(recipe, as_corpus(corpus))
    if parity is not None:
        check_kind(recipe, choose_engine(recipe, engine))
    settled = settle_recipe(recipe, given, parity=parity is not None)
    with reporting(progress) as report:
        ladder = start_ladder(given, settled, parity=parity, engine=engine, scheduler=scheduler, progress=report)
        ladder.prepare_up_to(largest, report)
        return ladder


def start_ladder(
    given: Corpus | WordCounts,
    settled: Settled,
    *,
    parity: AlignedLines | None = None,
    engine: str | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Ladder:
    """The first half of ``learn``, which reads the text. A workflow settles the recipe before it holds some out."""
    recipe = replace(settled.recipe)  # a copy names its splitting, as a saved recipe does
    engine = choose_engine(recipe, engine)
    if scheduler is not None or isinstance(given, WordCounts):
        _check_counts_are_enough(recipe, engine, on_cluster=scheduler is not None)
    data = TrainingData(given, recipe, scheduler, progress)
    ladder: Ladder
    if parity is None:
        learner = TokenizersLadder if engine == "tokenizers" else LEARNERS[recipe.kind]
        ladder, balanced_on = learner(recipe, data), None
    else:
        lines = aligned_corpora(given, parity)
        ladder, balanced_on = ParityLadder(recipe, data, lines), Mix(lines).fingerprint()
    fingerprint, census = data.fingerprint(), data.census()
    names_only = isinstance(given, Corpus) and any(FILE_NAMES_NOTE in note for note in given.notes)
    notes = [
        *map(ChoiceNote, settled.chosen),
        *rule_notes(census, recipe.documents_for_words),
        *([FILE_NAMES_NOTE] if names_only else []),
    ]
    ladder.provenance = Provenance(
        engine=engine,
        corpus=fingerprint,
        parity=balanced_on,
        from_few_lines=recipe.documents_for_words > 1 and census.is_too_short,
        notes=tuple(notes),
    )
    return ladder


def choose_engine(recipe: Recipe, engine: str | None) -> str:
    able, what = recipe.traits.engines, recipe.kind
    if recipe.word_marks != recipe.traits.word_marks:
        able, what = ("tokenizers",), "a vocabulary that marks the edges of words as this one does"
    if engine is not None:
        check_choice("engine", engine, ENGINES)
        if engine not in able:
            raise RecipeError(f"The {engine} engine cannot train {what}. Pick {listed(able, 'or')}.")
    return engine or able[0]


def _check_counts_are_enough(recipe: Recipe, engine: str, *, on_cluster: bool) -> None:
    unable = "cannot use a cluster" if on_cluster else "learns from text, not from word counts"
    if engine == "tokenizers":
        raise RecipeError(f"The trainer of tokenizers {unable}. Use the workbench engine.")
    if not recipe.traits.learns_from_counts:
        raise RecipeError(f"{recipe.kind} {unable}. Pick {recipe.traits.alternative}.")
