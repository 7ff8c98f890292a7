"""Training under ``parity``: what it needs, and its ladder."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from tokenizer_lib.corpus import Corpus, Mix, as_corpus
from tokenizer_lib.corpus.aligned import check_aligned
from tokenizer_lib.corpus.mix_options import check_names
from tokenizer_lib.errors import CorpusError, RecipeError, Setting
from tokenizer_lib.progress import Progress
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.kinds import Kind, kinds_that
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.training.counts import count_cut_words
from tokenizer_lib.training.ladder import TrainingData
from tokenizer_lib.training.learners import LEARNERS, MergeLadder
from tokenizer_lib.training.merges import LearntMerges
from tokenizer_lib.training.merges.vocabulary import learn_parity_merges
from tokenizer_lib.training.merges.watching import Watch
from tokenizer_lib.wording import listed
from tokenizer_lib.words.cutting import word_cutting

AlignedLines = Mapping[str, Iterable[str]]
"""The same sentences in each language, by the name of that language's source."""

_PARITY = Setting("parity")


def check_kind(recipe: Recipe, engine: str | None = None) -> None:
    if not _takes_parity(recipe.traits):
        raise RecipeError(_PARITY, f" cannot train {recipe.kind}. Pick {kinds_that(_takes_parity)}.")
    if engine == "tokenizers":
        raise RecipeError(_PARITY, " needs the workbench engine, which cannot train a BPE with marks such as </w>.")


def _takes_parity(kind: Kind) -> bool:
    """WordPiece is learnt by merges too, but does not split by them, so they would not tell what a language costs."""
    return LEARNERS.get(kind.name) is MergeLadder and kind.model == "BPE"


def aligned_corpora(corpus: object, parity: AlignedLines) -> dict[str, Corpus]:
    """Checked against the mix that they are to balance, and in its order."""
    if not isinstance(corpus, Mix) or len(corpus.sources) < 2:
        raise CorpusError(_PARITY, " balances the sources of a mix. Give a mix, with a source for each language.")
    if not isinstance(parity, Mapping):
        raise CorpusError(_PARITY, ' goes by source. Give a mapping, such as {"en": en_lines, "et": et_lines}.')
    check_names("parity", parity, corpus.sources)
    lines = {}
    for name in corpus.sources:
        try:
            lines[name] = as_corpus(parity[name])
        except CorpusError as error:
            raise CorpusError(f"The aligned lines of {name}: ", error.message) from error
    check_aligned(lines)
    return lines


class ParityLadder(MergeLadder):
    """Entries are learnt from the sources alone. The aligned lines only tell whose turn it is."""

    def __init__(self, recipe: Recipe, data: TrainingData, lines: Mapping[str, Corpus]) -> None:
        self._lines = {name: count_cut_words(own, word_cutting(recipe)) for name, own in lines.items()}
        self._texts = data.counts_by_source()
        super().__init__(recipe, data)

    def learn(self, recipe: Recipe, progress: Progress, watch: Watch | None = None) -> LearntMerges:
        return learn_parity_merges(self.counts, self._texts, self._lines, recipe, progress=progress, watch=watch)

    def _build(self, recipe: Recipe, progress: Progress) -> Tokenizer:
        tokenizer = super()._build(recipe, progress)
        learnt, history = self._reaching(recipe.vocab_size, progress), tokenizer.provenance
        short = [name for name, size in learnt.ran_out.items() if size < tokenizer.vocab_size]
        if not short:
            return tokenizer
        note = (
            f"Nothing was left to merge in {listed(short)}, so the later merges went to languages that were better "
            f"off. Add text there, or ask for {learnt.ran_out[short[0]]:,} entries at most."
        )
        return tokenizer.replace(provenance=replace(history, notes=(*history.notes, note)))
