"""BPE: merge the neighbours of the lowest rank, the leftmost first, until none can merge.

The symbols are a linked list. ``tokenizers`` lists the pairs that merge, and a symbol is an id. SentencePiece merges
any two that spell a piece, and a symbol is a node of the trie. A long word keeps its offers in a heap,
as rank << 32 | symbol.
"""

import numpy as np

from tokenizer_lib.kernels.compiled import kernel, prefetch, step
from tokenizer_lib.kernels.raw_bytes import Bytes, Numbers
from tokenizer_lib.words.arrays import Rows
from tokenizer_lib.words.heap import pop, push
from tokenizer_lib.words.models.tables import (
    ID_BITS,
    ModelTables,
    Scratch,
    Tokens,
    character_end,
    has_byte_pieces,
    put,
    put_unknown,
)
from tokenizer_lib.words.table import Spans
from tokenizer_lib.words.trie import NONE, ROOT, expect, look_up, value_at, walk

_FEW = 32
"""Up to this many symbols, looking at every offer is quicker than a heap, whose branches are mispredicted."""
_NO_OFFER = np.uint64(1 << 63)


@kernel
def merge_ids(trie: Numbers, merges: Spans, prefix_bytes: int, ids: Rows) -> None:
    """Fill three rows: the ids of each merge's left part, of its right part, and of what they make."""
    text, starts, ends = merges
    for rank in range(ids.shape[1]):
        left = walk(trie, ROOT, text, starts[2 * rank], ends[2 * rank])
        start, end = starts[2 * rank + 1], ends[2 * rank + 1]
        ids[0, rank] = value_at(trie, left)
        ids[1, rank] = value_at(trie, walk(trie, ROOT, text, start, end))
        ids[2, rank] = value_at(trie, walk(trie, left, text, start + prefix_bytes, end))


@step
def encode_bpe(model: ModelTables, word: Bytes, scratch: Scratch, tokens: Tokens, count: int) -> int:
    if model.ignores_merges:
        whole = value_at(model.trie, walk(model.trie, ROOT, word, 0, len(word)))
        if whole != NONE:
            return put(tokens, count, whole, len(word))
    size = _first_nodes(model, word, scratch) if model.sentencepiece else _first_ids(model, word, scratch)
    merge_symbols(model, word, scratch, size)
    symbol = start = 0
    while symbol < size:
        piece, end = scratch.pieces[symbol], scratch.ends[symbol]
        if model.sentencepiece:
            piece = value_at(model.trie, piece)
        if model.sentencepiece and piece == NONE:
            count = put_unknown(model, word, start, end, tokens, count)
        else:
            count = put(tokens, count, piece, end)
        symbol, start = scratch.after[symbol], end
    return count


@step
def _first_nodes(model: ModelTables, word: Bytes, scratch: Scratch) -> int:
    size = start = 0
    while start < len(word):
        end = character_end(model, word, start)
        size = add_symbol(scratch, size, walk(model.trie, ROOT, word, start, end), end - start)
        start = end
    return size


@step
def _first_ids(model: ModelTables, word: Bytes, scratch: Scratch) -> int:
    """As in the library, an unknown token waits for the next known character, so byte pieces can overtake it."""
    size = start = unknown_bytes = 0
    while start < len(word) and len(model.first_ids):
        size, start = add_symbol(scratch, size, model.first_ids[word[start]], 1), start + 1
    inner = walk(model.trie, ROOT, model.prefix, 0, len(model.prefix))
    while start < len(word):
        end = character_end(model, word, start)
        node = walk(model.trie, inner if start else ROOT, word, start, end)
        piece = value_at(model.trie, walk(model.trie, node, model.suffix, 0, len(model.suffix) * (end == len(word))))
        if piece == NONE and has_byte_pieces(model, word, start, end):
            for place in range(start, end):
                size = add_symbol(scratch, size, model.byte_ids[word[place]], 1)
        else:
            if unknown_bytes and (piece != NONE or not model.fuses_unknown):
                size, unknown_bytes = add_symbol(scratch, size, model.unknown_id, unknown_bytes), 0
            if piece != NONE:
                size = add_symbol(scratch, size, piece, end - start)
            elif not model.drops_unknown:
                unknown_bytes += end - start
        start = end
    return add_symbol(scratch, size, model.unknown_id, unknown_bytes) if unknown_bytes else size


@step
def add_symbol(scratch: Scratch, size: int, piece: int, length: int) -> int:
    scratch.pieces[size], scratch.ends[size] = piece, length + (scratch.ends[size - 1] if size else 0)
    scratch.before[size], scratch.after[size] = size - 1, size + 1
    return size + 1


@step
def merge_symbols(model: ModelTables, word: Bytes, scratch: Scratch, size: int) -> None:
    for symbol in range(size):
        _expect_offer(model, scratch, symbol, size)
    for symbol in range(size):
        _offer(model, word, scratch, symbol, size)
    while True:
        left = _best_offer(scratch, size)
        if left == NONE:
            return
        offer, right = scratch.offers[left], scratch.after[left]
        scratch.pieces[left] = offer & 0xFFFFFFFF if model.sentencepiece else model.merged[offer >> 32]
        scratch.ends[left] = scratch.ends[right]
        scratch.after[left], scratch.before[scratch.after[right]] = scratch.after[right], left
        scratch.offers[right] = NONE
        _expect_offer(model, scratch, left, size)
        for symbol in (scratch.before[left], left):
            if symbol != NONE:
                _offer(model, word, scratch, symbol, size)


@step
def _best_offer(scratch: Scratch, size: int) -> int:
    """The symbol that merges next with the one after it, or NONE."""
    if size <= _FEW:
        best = np.uint64(_NO_OFFER)
        for symbol in range(size):
            best = min(best, np.uint64(scratch.offers[np.uint64(symbol)] >> 32 << 32 | symbol))
        return NONE if best == _NO_OFFER else int(np.int64(best) & 0xFFFFFFFF)
    while scratch.heap[0]:
        key = pop(scratch.heap)
        if scratch.offers[key & 0xFFFFFFFF] >> 32 == key >> 32:  # otherwise one of the two has merged since
            return key & 0xFFFFFFFF
    return NONE


@step
def _expect_offer(model: ModelTables, scratch: Scratch, left: int, size: int) -> None:
    """A large vocabulary's ranks do not fit in the processor's cache, so the waits for them are overlapped."""
    if not model.sentencepiece and scratch.after[left] < size:
        expect(model.ranks, scratch.pieces[left] << ID_BITS | scratch.pieces[scratch.after[left]])


@step
def _offer(model: ModelTables, word: Bytes, scratch: Scratch, left: int, size: int) -> None:
    """Note how ``left`` and the next symbol would merge, as rank << 32 | node; only SentencePiece has a node."""
    right = scratch.after[left]
    scratch.offers[left] = NONE
    if right == size:
        return
    if model.sentencepiece:
        merged = walk(model.trie, scratch.pieces[left], word, scratch.ends[left], scratch.ends[right])
        piece = value_at(model.trie, merged)
        rank = NONE if piece == NONE else model.ranks[piece]
    else:
        rank = look_up(model.ranks, scratch.pieces[left] << ID_BITS | scratch.pieces[right])
        merged = 0
        prefetch(model.merged, max(rank, 0))
    scratch.offers[left] = rank << 32 | merged
    if size > _FEW and rank != NONE:
        push(scratch.heap, rank << 32 | left)
