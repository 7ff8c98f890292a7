"""Random splits of a SentencePiece model that a seed repeats.

SentencePiece salts its own generator anew in every process, so the same seed gives other ids on the next run. These
kernels draw from the same distributions with a generator of their own, and keep no state between rows.

They work on the UTF-8 bytes of normalised text. The pieces form a trie over bytes whose nodes are numbered level by
level, so that a node's children are neighbours, in the order of their bytes.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.kernels.compiled import kernel, step
from tokenizer_lib.kernels.raw_bytes import Bytes, Numbers
from tokenizer_lib.recipe.pipeline import SPACE_MARK
from tokenizer_lib.tokenizer.sentencepiece_proto import NORMAL, UNKNOWN, UNKNOWN_PENALTY, USER_DEFINED
from tokenizer_lib.tokenizer.spelling import BYTE_PIECES
from tokenizer_lib.words.heap import pop, push

Places = NDArray[np.int32]
State = NDArray[np.uint64]


NONE = -1
_FIXED = -2
_SPACE_BYTES = tuple(SPACE_MARK.encode())


class PieceTrie(NamedTuple):
    first_child: Numbers
    last_byte: Bytes
    piece_at: Numbers
    """The id that a node spells, or NONE."""
    scores: NDArray[np.float64]
    ranks: Numbers
    """0 for the highest score."""
    user_defined: NDArray[np.bool_]
    byte_ids: Numbers
    """Empty without byte fallback."""
    unknown_id: int
    unknown_score: float
    has_user_defined: bool
    spans_words: bool
    """Whether some piece has a space mark after another character."""


class _Symbols(NamedTuple):
    """Room for merging one text. Each array but the heap is indexed by the byte where a symbol starts."""

    ends: Places
    before: Places
    nodes: Places
    """_FIXED for a user-defined piece, which never merges."""
    offers: Places
    """The node of the symbol joined to the next, or NONE."""
    heap: Numbers
    """Offers as rank << 32 | start, from index 1. Index 0 counts them."""


class _Room(NamedTuple):
    symbols: _Symbols
    log_weight: NDArray[np.float64]
    ids: Numbers
    id_edges: Numbers


def index_pieces(proto: Any) -> PieceTrie:
    types = [piece.type for piece in proto.pieces]
    ids = {piece.piece: token_id for token_id, piece in enumerate(proto.pieces)}
    matched = {piece.encode(): token_id for piece, token_id in ids.items() if types[token_id] in (NORMAL, USER_DEFINED)}
    nodes = sorted({piece[:end] for piece in (b"", *matched) for end in range(len(piece) + 1)})
    nodes.sort(key=len)
    number = {prefix: node for node, prefix in enumerate(nodes)}
    children = np.bincount([number[prefix[:-1]] for prefix in nodes[1:]], minlength=len(nodes))
    scores = np.array([piece.score for piece in proto.pieces])
    return PieceTrie(
        first_child=np.concatenate([[1], 1 + np.cumsum(children)]),
        last_byte=np.array([0, *(prefix[-1] for prefix in nodes[1:])], np.uint8),
        piece_at=np.array([matched.get(prefix, NONE) for prefix in nodes], np.int64),
        scores=scores,
        ranks=np.unique(-scores, return_inverse=True)[1].astype(np.int64),
        user_defined=np.equal(types, USER_DEFINED),
        byte_ids=np.array([ids[piece] for piece in BYTE_PIECES if proto.trainer_spec.byte_fallback], np.int64),
        unknown_id=types.index(UNKNOWN),
        unknown_score=float(scores[np.equal(types, NORMAL)].min(initial=0.0)) - UNKNOWN_PENALTY,
        has_user_defined=USER_DEFINED in types,
        spans_words=any(SPACE_MARK in piece.decode().lstrip(SPACE_MARK) for piece in matched),
    )


def sample(
    pieces: PieceTrie, texts: Sequence[str], seeds: Sequence[int], *, bpe: bool, strength: float
) -> list[list[int]]:
    """``strength`` is the dropout for BPE and alpha for Unigram. The texts are already normalised."""
    encoded = [text.encode() for text in texts]
    edges = np.array([0, *accumulate(map(len, encoded))], np.int64)
    joined = np.frombuffer(b"".join(encoded), np.uint8)
    size = max(map(len, encoded), default=0) + 1
    ends, before, nodes, offers = np.empty((4, size), np.int32)
    symbols = _Symbols(ends, before, nodes, offers, np.empty(3 * size, np.int64))  # unwritten room takes no memory
    ids, id_edges = np.empty(len(joined), np.int64), np.zeros(len(edges), np.int64)
    room = _Room(symbols, np.empty(size), ids, id_edges)
    _sample_rows(pieces, joined, edges, np.array(seeds, np.uint64), bpe, strength, room)
    flat = ids[: id_edges[-1]].tolist()
    return [flat[start:end] for start, end in pairwise(id_edges.tolist())]


@kernel
def _sample_rows(
    pieces: PieceTrie, joined: Bytes, edges: Numbers, seeds: State, bpe: bool, strength: float, room: _Room
) -> None:
    """Each way leaves in ``symbols.ends``, for each byte where a token starts, where it ends."""
    symbols, log_weight, ids, id_edges = room
    for row in range(len(seeds)):
        text, state = joined[edges[row] : edges[row + 1]], seeds[row : row + 1]
        for place in range(len(text) + 1):
            symbols.ends[place] = symbols.before[place] = symbols.nodes[place] = symbols.offers[place] = NONE
        if bpe:
            symbols.heap[0] = 0
            _merge_words(pieces, text, symbols, strength, state)
        else:
            _draw_path(pieces, text, strength, state, symbols.ends, log_weight)
        id_edges[row + 1] = id_edges[row] + _write_ids(pieces, text, symbols.ends, ids[id_edges[row] :])


@step
def _merge_words(pieces: PieceTrie, text: Bytes, symbols: _Symbols, dropout: float, state: State) -> None:
    """Word by word where no piece spans words, which keeps the heap tiny. A skipped merge is never retried."""
    start, after_space, any_fixed = 0, True, pieces.has_user_defined
    while start < len(text):
        fixed_end = _user_defined_end(pieces, text, start) if any_fixed else NONE
        end = _character_end(text, start) if fixed_end == NONE else fixed_end
        is_space = end - start == 3 and (text[start], text[start + 1], text[start + 2]) == _SPACE_BYTES
        if is_space and not after_space and not pieces.spans_words:
            _take_offers(pieces, text, symbols, start, dropout, state)
        symbols.ends[start], symbols.before[end] = end, start
        symbols.nodes[start] = _walk(pieces, 0, text, start, end) if fixed_end == NONE else _FIXED
        _offer_merge(pieces, text, symbols, symbols.before[start], end)
        start, after_space = end, is_space
    _take_offers(pieces, text, symbols, start, dropout, state)


@step
def _take_offers(pieces: PieceTrie, text: Bytes, symbols: _Symbols, limit: int, dropout: float, state: State) -> None:
    while symbols.heap[0]:
        key = pop(symbols.heap)
        start = key & 0xFFFFFFFF
        node = symbols.offers[start]
        if node == NONE or pieces.ranks[pieces.piece_at[node]] != key >> 32:
            continue
        symbols.offers[start] = NONE
        if _uniform(state) < dropout:
            continue
        middle = symbols.ends[start]
        end = symbols.ends[middle]
        symbols.ends[start], symbols.nodes[start], symbols.before[end] = end, node, start
        symbols.offers[middle] = NONE
        _offer_merge(pieces, text, symbols, symbols.before[start], limit)
        _offer_merge(pieces, text, symbols, start, limit)


@step
def _offer_merge(pieces: PieceTrie, text: Bytes, symbols: _Symbols, start: int, limit: int) -> None:
    if start == NONE:
        return
    middle = symbols.ends[start]
    symbols.offers[start] = NONE
    if middle < limit and symbols.nodes[start] != _FIXED and symbols.nodes[middle] != _FIXED:
        node = _walk(pieces, symbols.nodes[start], text, middle, symbols.ends[middle])
        if node != NONE and pieces.piece_at[node] != NONE:
            symbols.offers[start] = node
            push(symbols.heap, pieces.ranks[pieces.piece_at[node]] << 32 | start)


@step
def _draw_path(pieces: PieceTrie, text: Bytes, alpha: float, state: State, ends: Places, log_weight: Any) -> None:
    """From the back, weigh all ways to finish the text and draw a first step. Any path through those is a fair draw."""
    log_weight[len(text)] = 0.0
    for start in range(len(text) - 1, -1, -1):
        log_weight[start] = -np.inf
        if _continues_character(text[start]):
            continue
        character_end, node = _character_end(text, start), 0
        for end in range(start + 1, len(text) + 1):
            node = _child(pieces, node, text[end - 1])
            if node == NONE and end > character_end:
                break
            piece = NONE if node == NONE else pieces.piece_at[node]
            if piece != NONE or end == character_end:
                weight = alpha * (pieces.unknown_score if piece == NONE else pieces.scores[piece]) + log_weight[end]
                log_weight[start] = np.logaddexp(log_weight[start], weight)
                if _uniform(state) < np.exp(weight - log_weight[start]):
                    ends[start] = end


@step
def _write_ids(pieces: PieceTrie, text: Bytes, ends: Places, ids: Numbers) -> int:
    start = written = 0
    while start < len(text):
        piece = _piece_of(pieces, text, start, ends[start])
        if piece == NONE and len(pieces.byte_ids):
            for byte in text[start : ends[start]]:
                ids[written] = pieces.byte_ids[byte]
                written += 1
        elif piece != NONE or not written or ids[written - 1] != pieces.unknown_id:  # a run of unknowns is one id
            ids[written] = pieces.unknown_id if piece == NONE else piece
            written += 1
        start = ends[start]
    return written


@step
def _user_defined_end(pieces: PieceTrie, text: Bytes, start: int) -> int:
    longest, node = NONE, 0
    for end in range(start + 1, len(text) + 1):
        node = _child(pieces, node, text[end - 1])
        if node == NONE:
            break
        if pieces.piece_at[node] != NONE and pieces.user_defined[pieces.piece_at[node]]:
            longest = end
    return longest


@step
def _piece_of(pieces: PieceTrie, text: Bytes, start: int, end: int) -> int:
    node = _walk(pieces, 0, text, start, end)
    return NONE if node == NONE else int(pieces.piece_at[node])


@step
def _walk(pieces: PieceTrie, node: int, text: Bytes, start: int, end: int) -> int:
    for place in range(start, end):
        node = _child(pieces, node, text[place])
    return node


@step
def _child(pieces: PieceTrie, node: int, byte: int) -> int:
    if node == NONE:
        return NONE
    low, high = int(pieces.first_child[node]), int(pieces.first_child[node + 1])
    while low < high:
        middle = (low + high) // 2
        if pieces.last_byte[middle] == byte:
            return middle
        low, high = (middle + 1, high) if pieces.last_byte[middle] < byte else (low, middle)
    return NONE


@step
def _character_end(text: Bytes, start: int) -> int:
    end = start + 1
    while end < len(text) and _continues_character(text[end]):
        end += 1
    return end


@step
def _continues_character(byte: int) -> bool:
    return byte & 0xC0 == 0x80


@step
def _uniform(state: State) -> float:
    """SplitMix64, as a number from 0 up to 1."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) / 2.0**53
