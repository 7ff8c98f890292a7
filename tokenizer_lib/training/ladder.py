"""One training run, from which a tokenizer of any size can be taken."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

from tokenizer_lib.corpus import Corpus
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.tokenizer import Provenance, Tokenizer
from tokenizer_lib.training.library_trainers import train_with_tokenizers
from tokenizer_lib.training.sentencepiece_trainer import train_with_sentencepiece


@dataclass
class Ladder(ABC):
    """``ladder.at(size)`` is the very file that training at that size gives. Get one from ``learn``. Picklable."""

    recipe: Recipe
    provenance: Provenance
    """What every size shares. Replace it to record, say, a held-out rule."""

    instant = False
    """Whether a size costs a moment rather than a training run."""

    def at(self, size: int | None = None, *, progress: Progress = silent) -> Tokenizer:
        """The tokenizer of at most ``size`` entries; by default, of the recipe's size."""
        recipe = self.recipe if size is None else replace(self.recipe, vocab_size=size)
        return self._build(replace(self.provenance, recipe=recipe), progress)

    @abstractmethod
    def _build(self, provenance: Provenance, progress: Progress) -> Tokenizer: ...


@dataclass
class RetrainingLadder(Ladder):
    """The libraries' trainers keep nothing between runs, so each size reads the corpus again."""

    corpus: Corpus

    def _build(self, provenance: Provenance, progress: Progress) -> Tokenizer:
        trainer = train_with_sentencepiece if provenance.engine == "sentencepiece" else train_with_tokenizers
        return trainer(self.corpus, provenance, progress)
