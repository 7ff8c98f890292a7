"""What every learner is: one training run, from which a tokenizer of any size can be taken."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from tokenizer_lib.corpus import Corpus, Mix
from tokenizer_lib.corpus.census import Census
from tokenizer_lib.display import short_repr
from tokenizer_lib.errors import RecipeError
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.tokenizer import Provenance, Tokenizer
from tokenizer_lib.training.assembly import reserved_pieces
from tokenizer_lib.training.counts import WordCounts, count_cut_words
from tokenizer_lib.training.counts.counting import count_each_source, in_shares
from tokenizer_lib.training.document_rule import census_of
from tokenizer_lib.words.cutting import word_cutting

LARGEST_UNASKED = 256_000


class TrainingData:
    """What a learner can ask for: the word counts, the text, or both."""

    def __init__(self, given: Corpus | WordCounts, recipe: Recipe, scheduler: str | None, progress: Progress) -> None:
        self._recipe, self._scheduler, self.progress = recipe, scheduler, progress
        self._text = given if isinstance(given, Corpus) else None
        self._counts = given if isinstance(given, WordCounts) else None

    def counts(self) -> WordCounts:
        if self._counts is None:
            cutting = word_cutting(self._recipe)
            self._counts = count_cut_words(
                self.text(),
                cutting,
                self._recipe.documents_for_words,
                progress=self.progress,
                scheduler=self._scheduler,
            )
        self._counts.check_fits(self._recipe)
        return self._counts

    def counts_by_source(self) -> dict[str, WordCounts]:
        """For a mix. Ask before ``counts``, which then reads nothing again."""
        mixed = self.text()
        assert isinstance(mixed, Mix)
        cutting, documents = word_cutting(self._recipe), self._recipe.documents_for_words
        own = count_each_source(mixed, cutting, documents, self.progress, self._scheduler)
        self._counts = in_shares(mixed, own)
        return own

    def text(self) -> Corpus:
        if self._text is None:
            raise RecipeError(f"{self._recipe.kind} learns from text, not from word counts. Give it the corpus.")
        return self._text

    def census(self) -> Census:
        return census_of(self.text()) if self._counts is None else self._counts.census

    def fingerprint(self) -> dict[str, object]:
        """After a cluster's count this machine has not read the text, so it is that of the counts."""
        if self._counts is not None and (self._text is None or self._scheduler is not None):
            return self._counts.fingerprint()
        return self.text().fingerprint(self.progress)


class Ladder(ABC):
    """``ladder.at(size)`` is the very file that training at that size gives. Get one from ``learn``. Picklable.

    A subclass takes what it needs from the training data when it is made, and keeps nothing else.
    """

    def __init__(self, recipe: Recipe, data: TrainingData) -> None:
        self.recipe = recipe
        self.provenance = Provenance()
        """What every size shares. Replace it to record, say, a held-out rule."""
        self.largest: int | None = None
        """The largest size to offer on a curve, or None for no limit."""
        self.counts: WordCounts | None = None
        """None where the learner reads the text itself."""

    def __repr__(self) -> str:
        return short_repr(self, f"{self.recipe.kind}, by default {self.recipe.vocab_size:,} entries")

    @property
    def instant(self) -> bool:
        """Whether another size costs a moment rather than a training run."""
        return self.counts is not None

    def at(self, size: int | None = None, *, progress: Progress | bool = silent) -> Tokenizer:
        """The tokenizer of at most ``size`` entries; by default, of the recipe's size."""
        recipe = self.recipe if size is None else replace(self.recipe, vocab_size=size)
        with reporting(progress) as report:
            return self._build(recipe, report)

    def prepare(self, sizes: Sequence[int], *, progress: Progress = silent) -> None:  # noqa: B027
        """Learn all of these sizes in one run, where the kind allows it."""

    def prepare_up_to(self, largest: int | None, progress: Progress) -> None:
        """The recipe's size, and the round ones up to ``largest``, at which a curve then stops."""
        self.largest = largest
        self.prepare(
            [self.recipe.vocab_size, *(round_sizes(self.recipe, largest) if largest else ())], progress=progress
        )

    def tokens_by_size(self, documents: Sequence[str], sizes: Sequence[int]) -> dict[int, int] | None:
        """For a kind that can count them without building each tokenizer. The keys are the sizes that it reaches."""
        return None

    @abstractmethod
    def _build(self, recipe: Recipe, progress: Progress) -> Tokenizer: ...

    def _provenance(self, recipe: Recipe, notes: tuple[str, ...] = ()) -> Provenance:
        return replace(self.provenance, recipe=recipe, notes=notes + self.provenance.notes)


def curve_top(vocab_size: int) -> int:
    """How far a curve looks past the size that was asked for."""
    return max(vocab_size, min(4 * vocab_size, LARGEST_UNASKED))


def round_sizes(recipe: Recipe, largest: int) -> list[int]:
    """500, 1,000, 2,000 and so on, doubling: the sizes that a curve shows. A small ``largest`` starts lower."""
    doubling = (125 * 2**power for power in range(18))
    least = max(2 * len(reserved_pieces(recipe)), min(largest // 16, 1000), 300 if recipe.traits.byte_level else 0)
    return [size for size in doubling if least <= size <= largest]
