"""Encode each distinct word once, and copy its ids to wherever it stands.

A ``WordTable`` numbers the words. Word ``i`` has the tokens from ``firsts[i]`` to ``firsts[i + 1]``.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.words.arrays import grown
from tokenizer_lib.words.block import BREAK, END_BYTE, FIRST_MARKER, Block, coded_id
from tokenizer_lib.words.compiled import eight_bytes, kernel, prefetch, put_eight_bytes, step
from tokenizer_lib.words.models.bpe import encode_bpe
from tokenizer_lib.words.models.tables import BPE, UNIGRAM, WORDPIECE, ModelTables, Scratch, Tokens, character_end, put
from tokenizer_lib.words.models.unigram import encode_unigram, safe_sum, sum_after
from tokenizer_lib.words.table import Bytes, Numbers, Spans, WordTable
from tokenizer_lib.words.trie import NONE, ROOT, longest_match, value_at, walk

# Past either, the table starts again. A larger one would make memory grow with the corpus.
MOST_WORDS, MOST_BYTES = 200_000, 4_000_000
ROOMY = 4
_SLACK = 4
_AHEAD = 16


class Gathered(NamedTuple):
    """Document ``i`` has the tokens from ``edges[i]`` to ``edges[i + 1]``. The rest is only for a traced block."""

    ids: NDArray[np.int32]
    edges: Numbers
    starts: Numbers
    ends: Numbers
    """Of each token, in characters."""
    opens: NDArray[np.bool_]
    """Whether a token is the first of a pre-token."""


class _Known(NamedTuple):
    firsts: Numbers
    tokens: Tokens
    sentencepiece: bool
    in_parts: bool


class KnownWords:
    """For one thread at a time. ``in_parts`` says that the words are smaller than the pipeline's pre-tokens."""

    def __init__(self, model: ModelTables, *, in_parts: bool) -> None:
        self._model, self._in_parts = model, in_parts
        self.room = 1
        """How many times the usual limits the table may reach."""
        self._forget()

    def gather(self, block: Block, words: Iterable[Spans]) -> Gathered | None:
        """None if only the library can do the block: the model has no id for a word, or no place for a token."""
        document_ends = np.flatnonzero(block.text == END_BYTE)
        traced = len(block.origins) > 0
        places = np.empty(0, np.int64)
        found = Gathered(np.empty(0, np.int32), np.zeros(len(document_ends) + 1, np.int64), places, places, places > 0)
        count = document = 0
        running_sum = 0.0
        for spans in words:
            # No token is shorter than a byte.
            most = int(spans.ends[-1] - spans.starts[0]) + len(self._model.opening) * len(spans.starts) + _SLACK
            if count + most > len(found.ids):
                found = _with_room(found, count, max(count + most, 2 * count, len(block.text) + _SLACK), traced)
            numbers = self._numbers(spans)
            if self._model.sentencepiece and self._model.method == UNIGRAM:
                running_sum = self._split_ties(spans, numbers, running_sum)
            known = _Known(self._firsts, self._tokens, self._model.sentencepiece, self._in_parts)
            if traced and not _place(block, spans, numbers, known, found, count):
                return None
            count, document = _gather(spans.starts, numbers, known, document_ends, found, count, document)
        found.edges[document + 1 :] = count
        if self._model.unknown_id == NONE and found.ids[:count].min(initial=0) == NONE:
            return None
        return Gathered(
            found.ids[:count].copy(), found.edges, found.starts[:count], found.ends[:count], found.opens[:count]
        )

    def _forget(self) -> None:
        self._table = WordTable()
        self._firsts, self._safe_sums = np.zeros(1, np.int64), np.zeros(1)
        self._tokens = Tokens(np.empty(_SLACK, np.int32), np.empty(_SLACK, np.uint32))

    def _numbers(self, spans: Spans) -> Numbers:
        if len(self._table) > self.room * MOST_WORDS or self._table.text_bytes > self.room * MOST_BYTES:
            self._forget()
        known = len(self._table)
        numbers = self._table.add(spans)
        if len(self._table) > known:
            self._encode(self._table.since(known), known)
        return numbers

    def _encode(self, new: Spans, first: int) -> None:
        scratch = self._room_for(new, first)
        _encode_words(self._model, new, scratch, self._tokens, self._firsts[first:], self._safe_sums[first:])

    def _split_ties(self, spans: Spans, numbers: Numbers, running_sum: float) -> float:
        """A word that is split where it stands gets a number past the table's, which lasts until the next call."""
        scratch = self._room_for(spans, len(self._table))
        known = _Known(self._firsts, self._tokens, True, self._in_parts)
        return _split_ties(
            self._model, spans, numbers, running_sum, known, self._safe_sums[: len(self._table)], scratch
        )

    def _room_for(self, words: Spans, first: int) -> Scratch:
        """To encode these words under the numbers from ``first`` on."""
        lengths = words.ends - words.starts + len(self._model.opening)
        if (size := first + len(lengths) + 1) > len(self._firsts):
            self._firsts, self._safe_sums = grown(self._firsts, 2 * size), grown(self._safe_sums, 2 * size)
        used = int(self._firsts[first])
        if (size := used + int(lengths.sum()) + _SLACK) > len(self._tokens.ids):
            self._tokens = Tokens(*(grown(array[:used], 2 * size) for array in self._tokens))
        return Scratch.for_bytes(int(lengths.max()))


def _with_room(found: Gathered, count: int, size: int, traced: bool) -> Gathered:
    def moved(array: NDArray[Any]) -> NDArray[Any]:
        larger = np.empty(size, array.dtype)
        larger[:count] = array[:count]
        return larger

    if traced:
        return Gathered(moved(found.ids), found.edges, moved(found.starts), moved(found.ends), moved(found.opens))
    return found._replace(ids=moved(found.ids))


@kernel
def _encode_words(
    model: ModelTables, words: Spans, scratch: Scratch, tokens: Tokens, firsts: Numbers, safe_sums: NDArray[np.float64]
) -> None:
    for number in range(len(words.starts)):
        word, first = words.text[words.starts[number] : words.ends[number]], firsts[number]
        if word[0] >= FIRST_MARKER:
            firsts[number + 1] = put(tokens, first, coded_id(word), len(word))
            continue
        opened = scratch.word[: _write_opened(model.opening, word, scratch.word)]
        firsts[number + 1] = _encode_word(model, opened, scratch, tokens, first)
        if model.sentencepiece and model.method == UNIGRAM:
            safe_sums[number] = safe_sum(model, len(opened), scratch)
        for token in range(first, firsts[number + 1]):
            tokens.ends[token] = max(tokens.ends[token] + len(word) - len(opened), 0)


@kernel
def _split_ties(
    model: ModelTables,
    spans: Spans,
    numbers: Numbers,
    running_sum: float,
    known: _Known,
    safe_sums: NDArray[np.float64],
    scratch: Scratch,
) -> float:
    firsts, spare = known.firsts, len(safe_sums)
    for word in range(len(numbers)):
        start, number = spans.starts[word], numbers[word]
        if start == 0 or spans.text[start - 1] == END_BYTE:
            running_sum = 0.0
        if abs(running_sum) < safe_sums[number]:
            running_sum = sum_after(model, running_sum, known.tokens.ids[firsts[number] : firsts[number + 1]])
        else:
            text = spans.text[start : spans.ends[word]]
            firsts[spare + 1] = encode_unigram(model, text, running_sum, scratch, known.tokens, firsts[spare])
            running_sum, numbers[word], spare = scratch.scores[len(text)], spare, spare + 1
    return running_sum


@step
def _write_opened(opening: Bytes, word: Bytes, room: Bytes) -> int:
    same = 0
    while same < min(len(opening), len(word)) and word[same] == opening[same]:
        same += 1
    added = 0 if same == len(opening) else len(opening)
    for place in range(added + len(word)):
        room[place] = opening[place] if place < added else word[place - added]
    return added + len(word)


@step
def _encode_word(model: ModelTables, word: Bytes, scratch: Scratch, tokens: Tokens, count: int) -> int:
    if model.method == BPE:
        return encode_bpe(model, word, scratch, tokens, count)
    if model.method == UNIGRAM:
        return encode_unigram(model, word, 0.0, scratch, tokens, count)
    if model.method == WORDPIECE:
        return _encode_wordpiece(model, word, tokens, count)
    whole = value_at(model.trie, walk(model.trie, ROOT, word, 0, len(word)))
    return put(tokens, count, model.unknown_id if whole == NONE else whole, len(word))


@step
def _encode_wordpiece(model: ModelTables, word: Bytes, tokens: Tokens, first: int) -> int:
    """The longest piece each time. Where there is none, the whole word is unknown."""
    characters = start = 0
    while start < len(word):
        characters, start = characters + 1, character_end(model, word, start)
    inner = walk(model.trie, ROOT, model.prefix, 0, len(model.prefix))
    count, start = first, 0
    while start < len(word):
        piece, start = longest_match(model.trie, inner if start else ROOT, word, start)
        if piece == NONE or characters > model.longest_word:
            return put(tokens, first, model.unknown_id, len(word))
        count = put(tokens, count, piece, start)
    return count


@kernel
def _gather(
    starts: Numbers, numbers: Numbers, known: _Known, document_ends: Numbers, found: Gathered, count: int, document: int
) -> tuple[int, int]:
    """Return how many tokens there are now, and the document of the last word."""
    firsts, ids = known.firsts, known.tokens.ids
    for word in range(len(numbers)):
        while starts[word] > document_ends[np.uint64(document)]:
            document += 1
            found.edges[np.uint64(document)] = count
        if word + 2 * _AHEAD < len(numbers):
            prefetch(firsts, numbers[np.uint64(word + 2 * _AHEAD)])
            prefetch(ids, firsts[np.uint64(numbers[np.uint64(word + _AHEAD)])])
        first, after = firsts[np.uint64(numbers[word])], firsts[np.uint64(numbers[word] + 1)]
        # Four ids are copied whatever the word has, because a branch on its length would be mispredicted.
        put_eight_bytes(found.ids, count, eight_bytes(ids, first))
        put_eight_bytes(found.ids, count + 2, eight_bytes(ids, first + 2))
        for token in range(_SLACK, after - first, 2):
            put_eight_bytes(found.ids, count + token, eight_bytes(ids, first + token))
        count += after - first
    return count, document


@kernel
def _place(block: Block, spans: Spans, numbers: Numbers, known: _Known, found: Gathered, count: int) -> bool:
    """Return whether the tokens cover their words.

    A token of SentencePiece reaches to where the next byte came from, and so takes in what was deleted.
    """
    firsts, tokens, sentencepiece, in_parts = known
    whole = True
    for word in range(len(numbers)):
        start = left = right = spans.starts[word]
        opens = not in_parts or start == 0 or block.text[start - 1] >= BREAK
        for token in range(firsts[np.uint64(numbers[word])], firsts[np.uint64(numbers[word] + 1)]):
            end = start + tokens.ends[np.uint64(token)]
            if end > right:
                left, right = right, end
            place, last = np.uint64(count), right if sentencepiece else max(right - 1, left)
            found.starts[place], found.opens[place] = block.origins[np.uint64(left)], opens
            found.ends[place] = block.origins[np.uint64(last)] + (not sentencepiece)
            count, opens = count + 1, False
        whole &= right == spans.ends[word]
    return whole
