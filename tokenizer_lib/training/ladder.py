"""One training run, from which a tokenizer of any size can be taken."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tokenizers import models

from tokenizer_lib.corpus import Corpus
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.checks import LARGEST_VOCABULARY
from tokenizer_lib.tokenizer import Provenance, Tokenizer
from tokenizer_lib.training import assembly
from tokenizer_lib.training.alphabet import choose_alphabet
from tokenizer_lib.training.counts import WordCounts
from tokenizer_lib.training.library_trainers import train_with_tokenizers
from tokenizer_lib.training.merges import LearntMerges, learn_merges
from tokenizer_lib.training.sentencepiece_trainer import train_with_sentencepiece
from tokenizer_lib.training.unigram import UnigramLearner


@dataclass
class Ladder(ABC):
    """``ladder.at(size)`` is the very file that training at that size gives. Get one from ``learn``. Picklable."""

    recipe: Recipe
    provenance: Provenance
    """What every size shares. Replace it to record, say, a held-out rule."""

    counts: WordCounts | None
    """None where a library's trainer reads the corpus itself."""

    @property
    def instant(self) -> bool:
        """Whether another size costs a moment rather than a training run."""
        return self.counts is not None

    def at(self, size: int | None = None, *, progress: Progress = silent) -> Tokenizer:
        """The tokenizer of at most ``size`` entries; by default, of the recipe's size."""
        recipe = self.recipe if size is None else replace(self.recipe, vocab_size=size)
        return self._build(recipe, progress)

    def prepare(self, sizes: Sequence[int], *, progress: Progress = silent) -> None:  # noqa: B027
        """Learn all of these sizes in one run, where the kind allows it."""

    @abstractmethod
    def _build(self, recipe: Recipe, progress: Progress) -> Tokenizer: ...

    def _provenance(self, recipe: Recipe, notes: tuple[str, ...] = ()) -> Provenance:
        return replace(self.provenance, recipe=recipe, notes=notes + self.provenance.notes)


@dataclass
class MergeLadder(Ladder):
    """Smaller sizes are prefixes of the merges."""

    counts: WordCounts
    _learnt: LearntMerges | None = None

    def prepare(self, sizes: Sequence[int], *, progress: Progress = silent) -> None:
        self._reaching(max(sizes), progress)

    def _reaching(self, size: int, progress: Progress) -> LearntMerges:
        learnt = self._learnt
        if learnt is None or size > learnt.largest_size >= learnt.recipe.vocab_size:
            learnt = self._learnt = learn_merges(self.counts, replace(self.recipe, vocab_size=size), progress=progress)
        return learnt

    def _build(self, recipe: Recipe, progress: Progress) -> Tokenizer:
        learnt = self._reaching(recipe.vocab_size, progress)
        model = learnt.model_at(recipe.vocab_size)
        crowded = recipe.kind != "bpe" and recipe.vocab_size <= len(learnt.reserved) + len(learnt.alphabet)
        notes = _left_out_note(self.counts, recipe, model) if crowded else ()
        return assembly.assemble(model, self._provenance(recipe, notes))


@dataclass
class UnigramLadder(Ladder):
    """Smaller sizes are later rounds of the pruning."""

    counts: WordCounts

    def __post_init__(self) -> None:
        self._learner = UnigramLearner(self.counts, self.recipe)

    def prepare(self, sizes: Sequence[int], *, progress: Progress = silent) -> None:
        self._learner.reach(sizes, progress)

    def _build(self, recipe: Recipe, progress: Progress) -> Tokenizer:
        model = assembly.unigram_model(recipe, self._learner.pieces_at(recipe.vocab_size, progress))
        notes = _left_out_note(self.counts, recipe, model) if recipe.vocab_size < self._learner.base_size else ()
        return assembly.assemble(model, self._provenance(recipe, notes))


@dataclass
class RetrainingLadder(Ladder):
    """The libraries' trainers keep nothing between runs, so each size reads the corpus again."""

    corpus: Corpus

    def _build(self, recipe: Recipe, progress: Progress) -> Tokenizer:
        trainer = train_with_sentencepiece if self.provenance.engine == "sentencepiece" else train_with_tokenizers
        return trainer(self.corpus, self._provenance(recipe), progress)


def round_sizes(recipe: Recipe, largest: int) -> list[int]:
    """500, 1,000, 2,000 and so on, doubling: the sizes that a curve shows. A small ``largest`` starts lower."""
    doubling = (125 * 2**power for power in range(18))
    least = max(2 * len(assembly.reserved_pieces(recipe)), 300 * (recipe.kind == "bpe"), min(largest // 16, 1000))
    return [size for size in doubling if least <= size <= largest]


def _left_out_note(counts: WordCounts, recipe: Recipe, model: models.Model) -> tuple[str, ...]:
    wanted = choose_alphabet(counts, replace(recipe, vocab_size=LARGEST_VOCABULARY)).characters
    return assembly.left_out_note(recipe, sum(model.token_to_id(character) is None for character in wanted))
