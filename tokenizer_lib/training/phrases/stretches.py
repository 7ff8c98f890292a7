"""What phrases are learnt from: the distinct stretches of a corpus, how often each occurs, and in which documents.

A stretch is a pre-token of a superword file: the text between digits, up to and with its line end.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import models

from tokenizer_lib.corpus import Corpus
from tokenizer_lib.corpus.census import take_census
from tokenizer_lib.corpus.mixing import weighted_blocks
from tokenizer_lib.kernels.raw_bytes import Bytes
from tokenizer_lib.progress import Progress
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.pipeline import build_pipeline
from tokenizer_lib.training.document_rule import census_of
from tokenizer_lib.words.block import END_BYTE
from tokenizer_lib.words.cutter import cutter_for
from tokenizer_lib.words.cutting import cutting_of
from tokenizer_lib.words.ordering import selected
from tokenizer_lib.words.table import Spans, Words
from tokenizer_lib.words.witnesses import WitnessedTable, Witnesses, words_by_document

LONGEST_STRETCH = 4096
"""In bytes. A longer one is learnt from in parts, so that a sample can also be taken from one endless line."""

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Stretches(NamedTuple):
    """The rarest come first, as ``MergeLearner`` lays them out."""

    words: Words
    witnesses: Witnesses | None
    """None where the rule on documents is off."""


def read_stretches(corpus: Corpus, recipe: Recipe, share: float, progress: Progress) -> Stretches:
    """This share of them, taken evenly from the corpus's start to its end."""
    is_off = recipe.min_documents == 1 or (not recipe.phrases_only and census_of(corpus).is_too_short)
    cutter = cutter_for(cutting_of(build_pipeline(recipe, models.BPE())))
    table, seen = WitnessedTable(0 if is_off else recipe.min_documents), 0
    for source, blocks in weighted_blocks(corpus, lambda step: progress(step._replace(stage="Collecting phrases"))):
        by_lines = not (is_off or recipe.phrases_only) and take_census(source).by_lines
        for block in blocks:
            for found, documents in words_by_document(cutter, block, by_lines=by_lines):
                text, starts, ends = _in_parts(found)
                taken = _evenly(seen, len(starts), share)
                seen += len(starts)
                table.add(Spans(text, starts[taken], ends[taken]), documents)
    words, witnesses = table.contents()
    order = np.argsort(words.counts, kind="stable")
    return Stretches(selected(words, order), None if is_off else witnesses[order])


def _evenly(first: int, number: int, share: float) -> NDArray[np.bool_]:
    """Which stretches to take. Steps of the golden ratio leave no long gap, and fall in with no rhythm of the text."""
    turns = np.arange(first, first + number, dtype=np.uint64) * _GOLDEN
    return turns <= np.uint64(min(int(share * 2**64), 2**64 - 1))


def _in_parts(spans: Spans) -> Spans:
    long = np.flatnonzero(spans.ends - spans.starts > LONGEST_STRETCH)
    if not len(long):
        return spans
    cuts = [cut for one in long for cut in _cuts(spans.text, int(spans.starts[one]), int(spans.ends[one]))]
    return Spans(spans.text, np.sort(np.append(spans.starts, cuts)), np.sort(np.append(spans.ends, cuts)))


def _cuts(text: Bytes, start: int, end: int) -> Iterator[int]:
    """Before a space where there is one, and else between two characters."""
    while end - start > LONGEST_STRETCH:
        start += text[start + 1 : start + LONGEST_STRETCH].tobytes().rfind(b" ") + 1 or LONGEST_STRETCH
        while text[start] & 0xC0 == 0x80:
            start -= 1
        yield start


def in_blocks(words: Words, block_bytes: int = 1 << 20) -> Iterator[bytes]:
    """Each stretch as a document."""
    firsts = np.searchsorted(words.offsets, np.arange(0, words.offsets[-1], block_bytes))
    for first, after in pairwise(np.unique([*firsts, len(words.counts)])):
        offsets = words.offsets[first : after + 1]
        yield np.insert(words.text[offsets[0] : offsets[-1]], offsets[1:] - offsets[0], END_BYTE).tobytes()
