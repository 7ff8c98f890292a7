"""A model as arrays, and the tokens that it writes.

The pieces are a trie over bytes. Those of a byte-level vocabulary are spelt in their true bytes, and a byte then
counts as a character.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.kernels.compiled import step
from tokenizer_lib.kernels.raw_bytes import Bytes, Numbers
from tokenizer_lib.words.block import width
from tokenizer_lib.words.trie import NONE

BPE, UNIGRAM, WORDPIECE, WORD_LEVEL = range(4)
ID_BITS = 20
"""Two ids make one key of a hash table."""

_NO_NUMBERS = np.empty(0, np.int64)


class ModelTables(NamedTuple):
    method: int
    trie: Numbers
    unknown_id: int
    """With NONE, unknown text gives the id NONE, which leaves that text to the library."""
    byte_ids: Numbers = np.full(256, NONE, np.int64)
    """The pieces of byte fallback."""
    sentencepiece: bool = False
    byte_level: bool = False
    prefix: Bytes = np.frombuffer(b"", np.uint8)
    """Marks a piece that continues a word."""
    suffix: Bytes = np.frombuffer(b"", np.uint8)
    """Marks a piece that ends a word."""
    opening: Bytes = np.frombuffer(b"", np.uint8)
    """Goes before each word that does not start with it."""
    longest_word: int = 0
    """WordPiece: a word of more characters is unknown."""
    ranks: Numbers = _NO_NUMBERS
    """BPE: a hash table from a pair of ids to its rank. For SentencePiece, each id's rank by score."""
    merged: Numbers = _NO_NUMBERS
    """BPE: the id that each rank makes."""
    first_ids: Numbers = _NO_NUMBERS
    """BPE: each byte's id, if every word starts as just those."""
    ignores_merges: bool = False
    fuses_unknown: bool = False
    drops_unknown: bool = False
    scores: NDArray[np.float64] = np.empty(0)
    unknown_score: float = 0.0
    largest_score: float = 0.0
    """Of all those, without its sign."""


class Tokens(NamedTuple):
    ids: NDArray[np.int32]
    ends: NDArray[np.uint32]
    """In bytes from the word's start. A token starts where the last one ended, or with it if they end together."""


class Scratch(NamedTuple):
    """Room for working on one word. BPE has an item for each symbol, and Unigram for each byte."""

    word: Bytes
    pieces: Numbers
    ends: Numbers
    before: Numbers
    after: Numbers
    offers: Numbers
    heap: Numbers
    scores: NDArray[np.float64]
    runners_up: NDArray[np.float64]
    tokens: Tokens

    @staticmethod
    def for_bytes(longest: int) -> "Scratch":
        pieces, ends, before, after, offers = np.empty((5, longest + 1), np.int64)
        word, heap = np.empty(longest, np.uint8), np.zeros(3 * longest + 1, np.int64)
        scores, runners_up = np.empty((2, longest + 1))
        tokens = Tokens(np.empty(longest, np.int32), np.empty(longest, np.uint32))
        return Scratch(word, pieces, ends, before, after, offers, heap, scores, runners_up, tokens)


@step
def character_end(model: ModelTables, word: Bytes, start: int) -> int:
    return start + (1 if model.byte_level else width(word[start]))


@step
def put(tokens: Tokens, count: int, token_id: Any, end: Any) -> int:
    tokens.ids[count], tokens.ends[count] = token_id, end
    return count + 1


@step
def has_byte_pieces(model: ModelTables, word: Bytes, start: int, end: int) -> bool:
    while start < end and model.byte_ids[word[start]] != NONE:
        start += 1
    return start == end


@step
def put_unknown(model: ModelTables, word: Bytes, start: int, end: int, tokens: Tokens, count: int) -> int:
    """Write the bytes of text that no piece spells, or else one unknown token for a whole run of such text."""
    if has_byte_pieces(model, word, start, end):
        for place in range(start, end):
            count = put(tokens, count, model.byte_ids[word[place]], place + 1 if model.sentencepiece else end)
        return count
    goes_on = start > 0 and tokens.ids[count - 1] == model.unknown_id
    return put(tokens, count - goes_on, model.unknown_id, end)
