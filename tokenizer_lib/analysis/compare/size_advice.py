"""Which size to take, in sentences that claim no more than the curve and the fits for a model can show."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from tokenizer_lib.analysis.compare.model_size import SizeForModel
from tokenizer_lib.analysis.scores.bootstrap import MIN_DOCUMENTS
from tokenizer_lib.wording import byte_size, counted, percent

WORTHWHILE_SAVING = 0.08
"""A rule of thumb: a doubling of the vocabulary has to save this share of the tokens."""
LEAST_HELD_OUT_BYTES = 20_000
LEAST_CORPUS_BYTES = 1_000_000
"""Samples of Python's manual below half of this flattened at 4,000 entries, where the whole does at 8,000."""
AMPLE_CORPUS_BYTES = 20_000_000
"""Less is small beside what a model, or a published tokenizer, learns from."""
COMPRESSION_ONLY = "This is about compression only: a large model can use more entries."


class SizeAdvice(NamedTuple):
    size: int
    sentences: tuple[str, ...]
    firm: bool = True
    """False if the text is too little to rely on the size."""


class Evidence(NamedTuple):
    """What a curve rests on."""

    documents: int
    held_out_bytes: int
    """Zero if the curve was scored on training text."""
    corpus_bytes: int
    exhausted: bool
    """Whether the corpus could not fill the largest size that was tried."""

    @property
    def doubt(self) -> str:
        """Why no size can be called enough, or nothing."""
        if not self.held_out_bytes:
            return "no text was held out"
        if self.corpus_bytes < LEAST_CORPUS_BYTES:
            return f"a corpus of {byte_size(self.corpus_bytes)} is too small to stand for a larger one"
        if self.documents < MIN_DOCUMENTS or self.held_out_bytes < LEAST_HELD_OUT_BYTES:
            scored = f"{counted(self.documents, 'document')}, {byte_size(self.held_out_bytes)}"
            return f"too little text was held out ({scored})"
        return ""


def advise_on_compression(tokens: Mapping[int, int], width: int, evidence: Evidence) -> SizeAdvice:
    """The smallest size from which no larger one saves ``WORTHWHILE_SAVING`` for each doubling.

    ``tokens`` has the held-out tokens at each size.
    """
    sizes, doubt = sorted(tokens), evidence.doubt
    size, largest = next(one for one in sizes if _is_flat_from(one, tokens)), sizes[-1]
    if size < largest:
        if not doubt and evidence.exhausted and largest < 2 * size:
            doubt = f"the corpus runs out at {largest:,} entries, which flattens any curve"
        larger = min((one for one in sizes if one > size), key=lambda one: abs(math.log2(one / (2 * size))))
        saving = _saving(tokens, size, larger)
        saves = f"{percent(saving)} of the tokens" if saving > 0 else "no tokens"
        claim = f"The curve flattens at {size:,} entries" if doubt else f"{size:,} entries are enough for this text"
        found = (
            f"{claim}: going on to {larger:,} saves {saves}, "
            f"and costs {_parameters((larger - size) * width)} more embedding parameters at width {width:,}."
        )
    elif evidence.exhausted:
        found = f"Take all {size:,} entries: the corpus has no more to give. For more, add text."
    elif len(sizes) == 1:
        found = f"Only one size, {size:,}, was tried. Give more sizes to see where growing stops paying."
    else:
        found = (
            f"Take {size:,} entries, the most that were tried: they still save "
            f"{percent(_saving(tokens, sizes[-2], size))} of the tokens over {sizes[-2]:,}, "
            "so a larger vocabulary may pay too."
        )
    warning = [f"Do not rely on that size: {doubt}."] if doubt and size < largest else []
    return SizeAdvice(size, (found, *warning, COMPRESSION_ONLY), firm=not warning)


def advise_for_model(tokens: Mapping[int, int], model: SizeForModel, evidence: Evidence) -> SizeAdvice:
    """The first fit's size, or as much of it as the corpus fills."""
    smallest, largest, size = min(tokens), max(tokens), model.entries
    corpus, more = byte_size(evidence.corpus_bytes), "Train on more of the text that the model will read."
    if largest < size and evidence.exhausted:
        size = largest
        if largest < model.low:
            found = [f"This corpus fills only {largest:,}: {corpus} is too little for such a model.", more]
            return SizeAdvice(size, (model.sentence, *model.notes, *found), firm=False)
        found = [f"Take {size:,}, which is all that this corpus fills."]
    elif largest < size:
        found = [f"The largest size tried is {largest:,}, so train at {size:,} to see whether this corpus fills it."]
    elif size < smallest:
        size = smallest
        found = [f"The nearest size tried is {size:,}."]
    else:
        found = [f"Take {size:,}, which this corpus fills."]
    if evidence.corpus_bytes < AMPLE_CORPUS_BYTES:
        found += [f"But the rarer entries rest on only {corpus} of text.", more]
    return SizeAdvice(size, (model.sentence, *model.notes, *found))


def advise_on_loss(lost_shares: Mapping[int, float], model: SizeForModel | None) -> SizeAdvice:
    """A baseline needs as many tokens at any size, so take the smallest of those that lose least."""
    size, smallest = min(sorted(lost_shares), key=lost_shares.__getitem__), min(lost_shares)
    loses = f"{percent(lost_shares[size])} of the text" if lost_shares[size] else "nothing"
    against = f", against {percent(lost_shares[smallest])} at {smallest:,}"
    if percent(lost_shares[size]) == percent(lost_shares[smallest]):
        against = ""
    found = (
        f"For this kind, more entries save no tokens, but can lose less text. At {size:,} it loses {loses}{against}."
    )
    no_fit = ["The fits for a model's size are for subword kinds, so they do not apply."] if model else []
    return SizeAdvice(size, (found, *no_fit))


def _is_flat_from(size: int, tokens: Mapping[int, int]) -> bool:
    return all(
        1 - (1 - max(_saving(tokens, size, larger), 0)) ** (1 / math.log2(larger / size)) < WORTHWHILE_SAVING
        for larger in tokens
        if larger > size
    )


def _saving(tokens: Mapping[int, int], smaller: int, larger: int) -> float:
    return 1 - tokens[larger] / tokens[smaller] if tokens[smaller] else 0


def _parameters(number: int) -> str:
    return f"{number / 1e6:,.1f} million" if number >= 1e6 else f"{number:,}"
