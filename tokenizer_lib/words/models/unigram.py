"""Unigram: the split with the highest sum of scores.

For each byte, the scratch arrays hold the best path that ends there: its score, its last piece, and where that starts.
Ties such as those in "****" are settled by rounding, so the sums are made in each library's order and precision.

SentencePiece sums over a whole text, so a word's split can depend on the sum before it. ``safe_sum`` says up to which
sum it cannot, and past that the word is split again where it stands.
"""

from typing import Any

import numpy as np

from tokenizer_lib.kernels.compiled import step
from tokenizer_lib.kernels.raw_bytes import Bytes
from tokenizer_lib.words.models.tables import ModelTables, Scratch, Tokens, character_end, put, put_unknown
from tokenizer_lib.words.trie import NONE, ROOT, child, value_at, walk

_LARGEST_SUM = 100_000.0  # past this, SentencePiece starts its sums again from 0
# Rounding moves a float32 by 2**-24 of its size. That hits two rival paths, in two runs, and we allow twice as much.
_ROUNDING = 2.0**-21


@step
def encode_unigram(model: ModelTables, word: Bytes, before: float, scratch: Scratch, tokens: Tokens, count: int) -> int:
    """``before`` is the sum up to the word. The sum after it is left in ``scratch.scores[len(word)]``."""
    scratch.scores[0] = before
    _find_best_paths(model, word, scratch)
    end = len(word)
    while end:
        start = scratch.before[end]
        # `tokenizers` joins unknown neighbours, and then looks their text up once more.
        if scratch.pieces[end] == model.unknown_id and not model.sentencepiece:
            while start and scratch.pieces[start] == model.unknown_id:
                start = scratch.before[start]
            scratch.offers[start] = value_at(model.trie, walk(model.trie, ROOT, word, start, end))
        else:
            scratch.offers[start] = NONE if scratch.pieces[end] == model.unknown_id else scratch.pieces[end]
        scratch.after[start], end = end, start
    start = 0
    while start < len(word):
        piece, end = scratch.offers[start], scratch.after[start]
        count = put_unknown(model, word, start, end, tokens, count) if piece == NONE else put(tokens, count, piece, end)
        start = end
    return count


@step
def safe_sum(model: ModelTables, length: int, scratch: Scratch) -> float:
    """For the word just encoded: while the sum before it is smaller, no rounding can let a runner-up win."""
    lead, end = np.inf, length
    while end:
        if scratch.pieces[end] == model.unknown_id:
            return -1.0  # its ids do not tell its score
        lead, end = min(lead, scratch.scores[end] - scratch.runners_up[end]), scratch.before[end]
    return min(lead / (length * _ROUNDING), _LARGEST_SUM - 1) - length * model.largest_score


@step
def sum_after(model: ModelTables, before: float, ids: Any) -> float:
    for token_id in ids:
        before = _rounded(model, before + model.scores[np.uint64(token_id)])
    return before


@step
def _find_best_paths(model: ModelTables, word: Bytes, scratch: Scratch) -> None:
    scratch.before[: len(word) + 1] = NONE
    start = furthest = 0
    while start < len(word):
        if model.sentencepiece and abs(scratch.scores[start]) > _LARGEST_SUM:
            for place in range(furthest, start - 1, -1):
                scratch.scores[place] = _rounded(model, scratch.scores[place] - scratch.scores[start])
        second, known = character_end(model, word, start), False
        node, end = ROOT, start
        while end < len(word) and node != NONE:
            node, end = child(model.trie, node, word[np.uint64(end)]), end + 1
            piece = value_at(model.trie, node)
            if piece != NONE:
                _try_step(model, scratch, start, end, piece, model.scores[np.uint64(piece)])
                known, furthest = known or end == second, max(furthest, end)
        if not known:
            _try_step(model, scratch, start, second, model.unknown_id, model.unknown_score)
            furthest = max(furthest, second)
        start = second


@step
def _try_step(model: ModelTables, scratch: Scratch, start: int, end: int, piece: int, score: float) -> None:
    total, place = _rounded(model, score + scratch.scores[np.uint64(start)]), np.uint64(end)
    first = scratch.before[place] == NONE
    scratch.runners_up[place] = -np.inf if first else max(scratch.runners_up[place], min(total, scratch.scores[place]))
    if first or total > scratch.scores[place]:
        scratch.scores[place], scratch.before[place], scratch.pieces[place] = total, start, piece


@step
def _rounded(model: ModelTables, score: Any) -> Any:
    return np.float64(np.float32(score)) if model.sentencepiece else score
