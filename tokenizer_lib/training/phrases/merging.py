"""The second stage of ``superword-bpe``: merges that go on over the edges of words.

The stretches are encoded with the first stage's merges exactly as the finished file will encode them, and the same
learner goes on from there. So no entry is learnt twice, and some text encodes to each.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from tokenizers import Tokenizer as LibraryTokenizer
from tokenizers import models

from tokenizer_lib.corpus import Corpus
from tokenizer_lib.corpus.memory import Blocks
from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.pipeline import build_pipeline
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.encoders.corpus_encoder import TokenIds
from tokenizer_lib.training.merges import LearntMerges, MergeLearner
from tokenizer_lib.training.phrases.rules import LEAST_DOCUMENTS, PhraseRules
from tokenizer_lib.training.phrases.stretches import Stretches, add_witness, in_blocks
from tokenizer_lib.words.byte_alphabet import from_byte_alphabet, to_byte_alphabet
from tokenizer_lib.words.compiled import kernel
from tokenizer_lib.words.table import Numbers

FIRST_STAGE_SHARE = 0.7
"""Of the merges. From 0.2 to 0.8, the tokens on WikiText, Linux's documentation and Debian's handbook hardly change."""

_STAGE = "Learning phrases"
_REPORT_EVERY = 500


def merge_phrases(
    first: LearntMerges, stretches: Stretches, recipe: Recipe, size: int, progress: Progress
) -> LearntMerges:
    """The merges of ``first`` that the recipe's size allots, and then merges over stretches up to ``size`` entries."""
    room = recipe.vocab_size - first.smallest_size
    start = min(first.smallest_size + round(FIRST_STAGE_SHARE * room), first.largest_size)
    later = further_merges(first.model_at(start), stretches, recipe, size - start, progress)
    return replace(first, merges=(*first.merges[: start - first.smallest_size], *later))


def further_merges(
    model: models.Model, stretches: Stretches, recipe: Recipe, most: int, progress: Progress
) -> list[tuple[str, str]]:
    """Split the stretches with a byte-level model, and join its most frequent neighbours as far as the rules allow."""
    progress(Step(_STAGE, 0, most, "merges"))
    library, reserved = build_pipeline(recipe, model), len(recipe.added_tokens)
    pieces = [b""] * reserved  # no stretch is split into these
    pieces += (from_byte_alphabet(library.id_to_token(one)) for one in range(reserved, library.get_vocab_size()))
    learner = _StretchLearner(_encoded(stretches, library), stretches, pieces, recipe.max_token_length)
    rules, merges = PhraseRules(recipe), list[tuple[str, str]]()
    while len(merges) < most:
        pair = learner.next_pair()
        if pair is None or pair.count < recipe.min_frequency:
            break
        left, right = pieces[pair.left], pieces[pair.right]
        widespread = pair.count >= LEAST_DOCUMENTS and learner.offer_is_widespread()
        if (widespread or rules.is_within_a_word(left + right)) and not rules.forbid(left + right):
            learner.merge()
            merges.append((to_byte_alphabet(left), to_byte_alphabet(right)))
            pieces.append(left + right)
            if len(merges) % _REPORT_EVERY == 0:
                progress(Step(_STAGE, len(merges), most, "merges"))
    progress(Step(_STAGE, len(merges), len(merges), "merges"))
    return merges


def _encoded(stretches: Stretches, library: LibraryTokenizer) -> TokenIds:
    library.normalizer = None  # they are normalised already
    return Tokenizer(library).encode_corpus(Corpus(Blocks(tuple(in_blocks(stretches.words))), name="the stretches"))


class _StretchLearner(MergeLearner):
    """The stretches are in the learner's own order already, so a gap has the number of the token after it."""

    def __init__(self, tokens: TokenIds, stretches: Stretches, pieces: list[bytes], longest: int) -> None:
        lengths = list(map(len, pieces))
        super().__init__(tokens.ids.view(np.int32), tokens.offsets, stretches.words.counts, lengths, max_length=longest)
        self._offsets, self._witnesses = tokens.offsets, stretches.witnesses

    def offer_is_widespread(self) -> bool:
        """Whether the pair on offer stands in ``LEAST_DOCUMENTS`` distinct documents."""
        state, pair = self._state, self._state.pairs[self._offered]
        places = state.places[pair["first"] : pair["first"] + pair["size"]]
        found = np.zeros(LEAST_DOCUMENTS, np.uint64)
        _gather_witnesses(places, state.gaps, self._offered, self._offsets, self._witnesses, found)
        return bool(found[-1])


@kernel
def _gather_witnesses(places: Any, gaps: Any, pair: int, offsets: Numbers, witnesses: Any, found: Any) -> None:
    """Fill ``found`` with the documents of the stretches that still hold the pair."""
    for gap in places:
        if gaps[gap] == pair:
            stretch, after = 0, len(offsets) - 1
            while after - stretch > 1:
                middle = (stretch + after) // 2
                stretch, after = (middle, after) if offsets[middle] <= gap else (stretch, middle)
            for document in witnesses[stretch]:
                add_witness(found, document)
            if found[-1]:
                return
