"""From a corpus to its word counts, here or on a cluster."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from tokenizer_lib import settings
from tokenizer_lib.corpus import Corpus, Mix, as_corpus
from tokenizer_lib.corpus.census import take_census
from tokenizer_lib.errors import CorpusError, Message, RecipeError
from tokenizer_lib.progress import Progress, naming, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.training.counts.cluster import count_on_cluster
from tokenizer_lib.training.counts.threads import Counting, count_here
from tokenizer_lib.training.counts.word_counts import WordCounts, add_counts
from tokenizer_lib.training.settling import read_for, settle_recipe
from tokenizer_lib.words.cutting import word_cutting
from tokenizer_lib.words.ordering import byte_order, selected


def count_words(
    corpus: Corpus | Iterable[str],
    recipe: Recipe | None = None,
    *,
    progress: Progress | bool = silent,
    scheduler: str | None = None,
) -> WordCounts:
    """The words that the recipe's normalizer and pre-tokenizer make of a corpus, and how often.

    ``scheduler`` is the address of a Dask cluster whose workers can read the corpus's files.
    """
    recipe = recipe or Recipe()
    if not recipe.traits.learns_from_counts:
        twin = recipe.traits.alternative
        raise RecipeError(f"{recipe.kind} learns from the text itself, not from word counts. Pick {twin}.")
    corpus = read_for(recipe, as_corpus(corpus))
    recipe, chosen = settle_recipe(recipe, corpus)
    with reporting(progress) as report:
        counts = count_cut_words(
            corpus, word_cutting(recipe), recipe.documents_for_words, progress=report, scheduler=scheduler
        )
    return replace(counts, notes=(*chosen, *counts.notes))


def count_cut_words(
    corpus: Corpus | Iterable[str],
    cutting: str,
    min_documents: int = 1,
    *,
    progress: Progress = silent,
    scheduler: str | None = None,
) -> WordCounts:
    """Like ``count_words``, for any normalizer and pre-tokenizer: see ``cutting_of``."""
    corpus = as_corpus(corpus)
    if isinstance(corpus, Mix):
        return in_shares(corpus, count_each_source(corpus, cutting, min_documents, progress, scheduler))
    census = take_census(corpus)
    witnesses = 0 if min_documents == 1 else min_documents
    counting = Counting(cutting, witnesses, by_lines=census.by_lines and witnesses > 0)
    if scheduler is None:
        words, documents, fingerprint, notes = count_here(corpus, counting, progress, threads=settings.current().cores)
    else:
        words, documents, fingerprint, notes = count_on_cluster(corpus, counting, scheduler, progress)
    if not len(words.counts):
        raise CorpusError(f"There are no words to learn from in {corpus.name}. Give a corpus with some text in it.")
    order = byte_order(words)
    kept = documents.take(order, axis=0) if witnesses else None
    return WordCounts(*selected(words, order), cutting, (fingerprint,), notes, witnesses=kept, census=census)


def count_each_source(
    mixed: Mix, cutting: str, min_documents: int, progress: Progress, scheduler: str | None
) -> dict[str, WordCounts]:
    counts = {}
    for name, source in mixed.sources.items():
        try:
            counts[name] = count_cut_words(
                source, cutting, min_documents, progress=naming(progress, name), scheduler=scheduler
            )
        except CorpusError as error:
            raise CorpusError(f"{name}: ", error.message) from error
    return counts


def in_shares(mixed: Mix, counts: Mapping[str, WordCounts]) -> WordCounts:
    """The counts of a mix from those of its sources. No text is read twice, however often it counts."""
    weights = mixed.balance.weights({name: own.fingerprint()["bytes"] for name, own in counts.items()})
    notes = tuple(Message(f"{name}: ", note) for name, own in counts.items() for note in own.notes)
    return replace(add_counts(list(counts.values()), list(weights.values())), notes=notes)
