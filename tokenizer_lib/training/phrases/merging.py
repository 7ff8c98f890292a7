"""The second stage of ``superword-bpe``: merges that go on over the edges of words.

The stretches are encoded with the first stage's merges exactly as the finished file will encode them, and the same
learner goes on from there. So no entry is learnt twice, and some text encodes to each.
"""

from dataclasses import replace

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
from tokenizer_lib.training.phrases.rules import PhraseRules
from tokenizer_lib.training.phrases.stretches import Stretches, in_blocks
from tokenizer_lib.words.byte_alphabet import from_byte_alphabet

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
    entries = [""] * reserved  # no stretch is split into these
    entries += map(library.id_to_token, range(reserved, library.get_vocab_size()))
    pieces = list(map(from_byte_alphabet, entries))
    tokens = _encoded(stretches, library)
    learner = MergeLearner(
        tokens.ids.view(np.int32),
        tokens.offsets,
        stretches.words.counts,
        list(map(len, pieces)),
        max_length=recipe.max_token_length,
        witnesses=stretches.witnesses,
    )
    del tokens
    rules, merges = PhraseRules(recipe), list[tuple[str, str]]()
    while len(merges) < most:
        pair = learner.next_pair()
        if pair is None or pair.count < recipe.min_frequency:
            break
        piece = pieces[pair.left] + pieces[pair.right]
        if (learner.offer_is_widespread() or rules.may_be_rare(piece)) and not rules.forbid(piece):
            learner.merge()
            merges.append((entries[pair.left], entries[pair.right]))
            entries.append("".join(merges[-1]))
            pieces.append(piece)
            if len(merges) % _REPORT_EVERY == 0:
                progress(Step(_STAGE, len(merges), most, "merges"))
    progress(Step(_STAGE, len(merges), len(merges), "merges"))
    return merges


def _encoded(stretches: Stretches, library: LibraryTokenizer) -> TokenIds:
    library.normalizer = None  # they are normalised already
    return Tokenizer(library).encode_corpus(Corpus(Blocks(tuple(in_blocks(stretches.words))), name="the stretches"))
