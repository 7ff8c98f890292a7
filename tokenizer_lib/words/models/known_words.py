"""Encode each distinct word once, and copy its ids to wherever it stands."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.kernels.compiled import kernel, step
from tokenizer_lib.kernels.raw_bytes import Bytes, Numbers, count_between
from tokenizer_lib.words.block import BREAK, END_BYTE, FIRST_MARKER, Block, coded_id
from tokenizer_lib.words.models.bpe import encode_bpe
from tokenizer_lib.words.models.memory import (
    BATCH,
    SLACK,
    Keys,
    Memory,
    SharedMemory,
    append,
    expect_batch,
    find,
    recall,
    recalled_safe_sum,
    remember,
)
from tokenizer_lib.words.models.tables import BPE, UNIGRAM, WORDPIECE, ModelTables, Scratch, Tokens, character_end, put
from tokenizer_lib.words.models.unigram import encode_unigram, safe_sum, sum_after
from tokenizer_lib.words.table import Spans
from tokenizer_lib.words.trie import NONE, ROOT, longest_match, value_at, walk


class Gathered(NamedTuple):
    """Document ``i`` has the tokens from ``edges[i]`` to ``edges[i + 1]``. The rest is only for a traced block."""

    ids: NDArray[np.int32]
    edges: Numbers
    starts: Numbers
    ends: Numbers
    """Of each token, in characters."""
    opens: NDArray[np.bool_]
    """Whether a token is the first of a pre-token."""


class WordTokens(NamedTuple):
    """Word ``i`` has the tokens from ``firsts[i]`` to ``firsts[i + 1]``. Their ends are kept only if asked for."""

    tokens: Tokens
    firsts: Numbers

    @staticmethod
    def room(words: Spans, opening: int, *, with_ends: bool) -> "WordTokens":
        # No token is shorter than a byte.
        most = int(words.ends[-1] - words.starts[0]) + opening * len(words.starts) + SLACK
        tokens = Tokens(np.empty(most, np.int32), np.empty(most if with_ends else 0, np.uint32))
        return WordTokens(tokens, np.empty(len(words.starts) + 1, np.int64))


class KnownWords:
    """Threads may share one. ``in_parts`` says that the words are smaller than the pipeline's pre-tokens."""

    def __init__(self, model: ModelTables, *, in_parts: bool) -> None:
        self._model, self._in_parts = model, in_parts
        self.memory = SharedMemory()

    def gather(self, block: Block, batches: Iterable[Spans]) -> Gathered | None:
        """None if only the library can do the block: the model has no id for a word, or no place for a token."""
        traced = len(block.origins) > 0
        edges = np.zeros(count_between(block.text, END_BYTE, END_BYTE) + 1, np.int64)
        parts = [_room_for_places(np.empty(0, np.int32), edges, 0)]
        count = document = done = 0
        running_sum = np.zeros(1)
        for words in filter(lambda batch: len(batch.starts), batches):
            written = WordTokens.room(words, len(self._model.opening), with_ends=traced)
            if not self.write(words, written, running_sum):
                return None
            size = int(written.firsts[-1])
            parts.append(_room_for_places(written.tokens.ids[:size], edges, size if traced else 0))
            if traced and not _place(block, words, written, self._model.sentencepiece, self._in_parts, parts[-1]):
                return None
            document = _end_documents(words, done, written.firsts, count, edges, document)
            count, done = count + size, int(words.ends[-1])
        edges[document + 1 :] = count
        ids, _, *places = zip(*parts, strict=True)
        return Gathered(np.concatenate(ids), edges, *map(np.concatenate, places))

    def write(self, words: Spans, written: WordTokens, running_sum: NDArray[np.float64]) -> bool:
        """Return whether every token has an id."""
        model, memory = self._model, self.memory.with_room()
        scratch = Scratch.for_bytes(longest_of(words) + len(model.opening))
        keys = np.empty(2 * BATCH, np.uint64)
        if model.sentencepiece and model.method == UNIGRAM:
            return _write_after_sums(model, memory, words, keys, scratch, written, running_sum)
        return _write_words(model, memory, words, keys, scratch, written)


def _room_for_places(ids: NDArray[np.int32], edges: Numbers, size: int) -> Gathered:
    return Gathered(ids, edges, np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size, np.bool_))


@kernel
def longest_of(words: Spans) -> int:
    longest = 0
    for word in range(len(words.starts)):
        longest = max(longest, words.ends[word] - words.starts[word])
    return longest


@kernel
def _write_words(
    model: ModelTables, memory: Memory, words: Spans, keys: Keys, scratch: Scratch, written: WordTokens
) -> bool:
    count = written.firsts[0] = 0
    for word in range(len(words.starts)):
        if not word & (BATCH - 1):
            expect_batch(memory, words, word, keys)
        is_known, slot = find(memory, words, word, keys)
        if is_known:
            count = recall(memory, slot, written.tokens, count)
        else:
            text = words.text[words.starts[word] : words.ends[word]]
            size = _encode_word(model, text, scratch)
            for token in range(size):
                if scratch.tokens.ids[token] == NONE:
                    return False
            remember(memory, slot, text, scratch.tokens, size, 0.0)
            count = append(scratch.tokens, size, written.tokens, count)
        written.firsts[np.uint64(word + 1)] = count
    return True


@kernel
def _write_after_sums(
    model: ModelTables,
    memory: Memory,
    words: Spans,
    keys: Keys,
    scratch: Scratch,
    written: WordTokens,
    running_sum: NDArray[np.float64],
) -> bool:
    """For SentencePiece's Unigram, where the sum of the scores before a word can settle a tie in it."""
    count = written.firsts[0] = 0
    before = running_sum[0]
    for word in range(len(words.starts)):
        if not word & (BATCH - 1):
            expect_batch(memory, words, word, keys)
        start = words.starts[word]
        text = words.text[start : words.ends[word]]
        if start == 0 or words.text[start - 1] == END_BYTE:
            before = 0.0
        is_known, slot = find(memory, words, word, keys)
        if is_known:
            after, safe = recall(memory, slot, written.tokens, count), recalled_safe_sum(memory, slot)
        else:
            size = encode_unigram(model, text, 0.0, scratch, scratch.tokens, 0)
            after, safe = append(scratch.tokens, size, written.tokens, count), safe_sum(model, len(text), scratch)
            remember(memory, slot, text, scratch.tokens, size, safe)
        if abs(before) < safe:
            before = sum_after(model, before, written.tokens.ids[count:after])
        else:
            size = encode_unigram(model, text, before, scratch, scratch.tokens, 0)
            after, before = append(scratch.tokens, size, written.tokens, count), scratch.scores[len(text)]
        count = written.firsts[np.uint64(word + 1)] = after
    running_sum[0] = before
    return True


@step
def _encode_word(model: ModelTables, word: Bytes, scratch: Scratch) -> int:
    """Into ``scratch.tokens``. Return how many they are."""
    tokens = scratch.tokens
    if word[0] >= FIRST_MARKER:
        return put(tokens, 0, coded_id(word), len(word))
    opened = scratch.word[: _write_opened(model.opening, word, scratch.word)]
    if model.method == BPE:
        size = encode_bpe(model, opened, scratch, tokens, 0)
    elif model.method == UNIGRAM:
        size = encode_unigram(model, opened, 0.0, scratch, tokens, 0)
    elif model.method == WORDPIECE:
        size = _encode_wordpiece(model, opened, tokens)
    else:
        whole = value_at(model.trie, walk(model.trie, ROOT, opened, 0, len(opened)))
        size = put(tokens, 0, model.unknown_id if whole == NONE else whole, len(opened))
    for token in range(size):
        tokens.ends[token] = max(tokens.ends[token] + len(word) - len(opened), 0)
    return size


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
def _encode_wordpiece(model: ModelTables, word: Bytes, tokens: Tokens) -> int:
    """The longest piece each time. Where there is none, the whole word is unknown."""
    characters = start = 0
    while start < len(word):
        characters, start = characters + 1, character_end(model, word, start)
    inner = walk(model.trie, ROOT, model.prefix, 0, len(model.prefix))
    count = start = 0
    while start < len(word):
        piece, start = longest_match(model.trie, inner if start else ROOT, word, start)
        if piece == NONE or characters > model.longest_word:
            return put(tokens, 0, model.unknown_id, len(word))
        count = put(tokens, count, piece, start)
    return count


@kernel
def _end_documents(words: Spans, done: int, firsts: Numbers, count: int, edges: Numbers, document: int) -> int:
    """Earlier words reached byte ``done`` and had ``count`` tokens. Return the document of the last word."""
    for word in range(len(words.starts)):
        while done < words.starts[word]:
            if words.text[np.uint64(done)] == END_BYTE:
                document += 1
                edges[np.uint64(document)] = count + firsts[word]
            done += 1
        done = words.ends[word]
    return document


@kernel
def _place(
    block: Block, words: Spans, written: WordTokens, sentencepiece: bool, in_parts: bool, found: Gathered
) -> bool:
    """Return whether the tokens cover their words.

    A token of SentencePiece reaches to where the next byte came from, and so takes in what was deleted.
    """
    whole = True
    for word in range(len(words.starts)):
        start = left = right = words.starts[word]
        opens = not in_parts or start == 0 or block.text[start - 1] >= BREAK
        for token in range(written.firsts[word], written.firsts[word + 1]):
            place = np.uint64(token)
            end = start + written.tokens.ends[place]
            if end > right:
                left, right = right, end
            last = right if sentencepiece else max(right - 1, left)
            found.starts[place], found.opens[place] = block.origins[np.uint64(left)], opens
            found.ends[place] = block.origins[np.uint64(last)] + (not sentencepiece)
            opens = False
        whole &= right == words.ends[word]
    return whole
