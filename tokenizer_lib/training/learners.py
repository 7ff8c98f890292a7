"""The learner of each kind."""

from collections.abc import Sequence
from dataclasses import replace

from tokenizers import models

from tokenizer_lib.errors import CorpusError
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.checks import LARGEST_VOCABULARY
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.training import assembly
from tokenizer_lib.training.alphabet import choose_alphabet
from tokenizer_lib.training.baselines import CharacterLadder, WordLadder
from tokenizer_lib.training.counts import WordCounts, count_cut_words
from tokenizer_lib.training.ladder import Ladder, TrainingData
from tokenizer_lib.training.libraries.sentencepiece_trainer import train_with_sentencepiece
from tokenizer_lib.training.libraries.tokenizers_trainer import train_with_tokenizers
from tokenizer_lib.training.merges import LearntMerges, learn_merges
from tokenizer_lib.training.merges.watching import Watch
from tokenizer_lib.training.phrases.choosing import choose_pieces
from tokenizer_lib.training.phrases.merging import merge_phrases
from tokenizer_lib.training.phrases.stretches import read_stretches
from tokenizer_lib.training.unigram import UnigramLearner
from tokenizer_lib.wording import byte_size
from tokenizer_lib.words.witnesses import have_enough


class MergeLadder(Ladder):
    """Smaller sizes are prefixes of the merges."""

    counts: WordCounts

    def __init__(self, recipe: Recipe, data: TrainingData) -> None:
        super().__init__(recipe, data)
        self.counts = data.counts()
        self._learnt: LearntMerges | None = None

    def prepare(self, sizes: Sequence[int], *, progress: Progress = silent) -> None:
        self._reaching(max(sizes), progress)

    def tokens_by_size(self, documents: Sequence[str], sizes: Sequence[int]) -> dict[int, int] | None:
        kind = self.recipe.traits
        if not kind.byte_level or kind.phrases or self.recipe.whole_tokens or self.recipe.like:
            return None
        try:
            words = count_cut_words(documents, self.counts.cutting)
        except CorpusError:  # the normalizer has left nothing of them
            return None
        return self._reaching(max(sizes), silent).tokens_by_size(words, sizes)

    def _reaching(self, size: int, progress: Progress) -> LearntMerges:
        learnt = self._learnt
        if learnt is None or size > learnt.largest_size >= learnt.recipe.vocab_size:
            learnt = self._learnt = self.learn(replace(self.recipe, vocab_size=size), progress)
        return learnt

    def learn(self, recipe: Recipe, progress: Progress, watch: Watch | None = None) -> LearntMerges:
        """One run of the learner, which the ladder does not keep."""
        return learn_merges(self.counts, recipe, progress=progress, watch=watch)

    def _build(self, recipe: Recipe, progress: Progress) -> Tokenizer:
        learnt = self._reaching(recipe.vocab_size, progress)
        model = learnt.model_at(recipe.vocab_size)
        crowded = not recipe.traits.byte_level and recipe.vocab_size <= len(learnt.reserved) + len(learnt.alphabet)
        notes = _left_out_note(self.counts, recipe, model) if crowded else ()
        return assembly.assemble(model, self._provenance(recipe, notes))


class PhraseLadder(MergeLadder):
    """Sizes share the first stage and the stretches. The second stage starts at another merge for each size."""

    sample_bytes = 64_000_000
    """The second stage learns from an even sample of about this size, where the corpus is larger."""
    _INSTANT_BYTES = 2_000_000

    def __init__(self, recipe: Recipe, data: TrainingData) -> None:
        super().__init__(recipe, data)
        self._text_bytes = data.text().streamed_bytes()
        share = min(self.sample_bytes / self._text_bytes, 1)
        self._stretches = read_stretches(data.text(), recipe, share, data.progress)

    @property
    def instant(self) -> bool:
        return self._text_bytes <= self._INSTANT_BYTES and not self.recipe.traits.slow

    def without_phrases(self) -> Tokenizer:
        """Of the recipe's size, with ordinary merges to the end."""
        return super()._build(self.recipe, silent)

    def _build(self, recipe: Recipe, progress: Progress) -> Tokenizer:
        notes = []
        if self._text_bytes > self.sample_bytes:
            sample = byte_size(self.sample_bytes)
            notes.append(f"Phrases were learnt from an even sample of {sample}, and words from all the text.")
        if self._stretches.witnesses is not None and not have_enough(self._stretches.witnesses):
            notes.append(
                f"No phrase was learnt, because each must occur in {recipe.min_documents} distinct documents and the "
                "corpus has fewer. Make each line or paragraph a document."
            )
        return assembly.assemble(self._model(recipe, progress), self._provenance(recipe, tuple(notes)))

    def _model(self, recipe: Recipe, progress: Progress) -> models.Model:
        first = self._reaching(recipe.vocab_size, progress)
        return merge_phrases(first, self._stretches, recipe, recipe.vocab_size, progress).model_at(recipe.vocab_size)


class ShortestSplitLadder(PhraseLadder):
    """The merges only propose pieces. Each size chooses among them anew."""

    def _model(self, recipe: Recipe, progress: Progress) -> models.Model:
        return choose_pieces(self._reaching(recipe.vocab_size, progress), self._stretches, recipe, progress)


class UnigramLadder(Ladder):
    """Smaller sizes are later rounds of the pruning."""

    counts: WordCounts

    def __init__(self, recipe: Recipe, data: TrainingData) -> None:
        super().__init__(recipe, data)
        self.counts = data.counts()
        self._learner = UnigramLearner(self.counts, recipe)

    def prepare(self, sizes: Sequence[int], *, progress: Progress = silent) -> None:
        self._learner.reach(sizes, progress)

    def _build(self, recipe: Recipe, progress: Progress) -> Tokenizer:
        model = assembly.unigram_model(recipe, self._learner.pieces_at(recipe.vocab_size, progress))
        notes = _left_out_note(self.counts, recipe, model) if recipe.vocab_size < self._learner.base_size else ()
        return assembly.assemble(model, self._provenance(recipe, notes))


class _RetrainingLadder(Ladder):
    """The libraries' trainers keep nothing between runs, so each size reads the corpus again."""

    def __init__(self, recipe: Recipe, data: TrainingData) -> None:
        super().__init__(recipe, data)
        self.corpus = data.text()
        if not any(map(str.strip, self.corpus)):
            raise CorpusError("The corpus holds no words to learn from. Give one with some text in it.")


class SentencePieceLadder(_RetrainingLadder):
    def _build(self, recipe: Recipe, progress: Progress) -> Tokenizer:
        return train_with_sentencepiece(self.corpus, self._provenance(recipe), progress)


class TokenizersLadder(_RetrainingLadder):
    """Stands in for a kind's own learner under the ``tokenizers`` engine."""

    def _build(self, recipe: Recipe, progress: Progress) -> Tokenizer:
        return train_with_tokenizers(self.corpus, self._provenance(recipe), progress)


LEARNERS: dict[str, type[Ladder]] = {
    "bpe": MergeLadder,
    "char-bpe": MergeLadder,
    "wordpiece": MergeLadder,
    "unigram": UnigramLadder,
    "sentencepiece-bpe": SentencePieceLadder,
    "sentencepiece-unigram": SentencePieceLadder,
    "superword-bpe": PhraseLadder,
    "superword-unigram": ShortestSplitLadder,
    "word": WordLadder,
    "char": CharacterLadder,
}


def _left_out_note(counts: WordCounts, recipe: Recipe, model: models.Model) -> tuple[str, ...]:
    wanted = choose_alphabet(counts, replace(recipe, vocab_size=LARGEST_VOCABULARY)).characters
    return assembly.left_out_note(recipe, sum(model.token_to_id(character) is None for character in wanted))
