"""Encode superwords in two passes, so that each distinct word is still worked on once.

BPE always takes the merge of the lowest rank. Until the first merge that joins a word to the space after it, the words
of a stretch therefore do not touch each other. So each word is encoded once with the early merges, and only the late
ones run over the stretch, which by then is a few tokens long.
"""

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.kernels.compiled import kernel
from tokenizer_lib.kernels.raw_bytes import Numbers
from tokenizer_lib.words.models.bpe import add_symbol, merge_symbols
from tokenizer_lib.words.models.known_words import KnownWords, WordTokens, longest_of
from tokenizer_lib.words.models.memory import append
from tokenizer_lib.words.models.tables import ModelTables, Scratch, put
from tokenizer_lib.words.table import Spans

_BLANK = ord(" ")


def early_merges(merges: Spans) -> int:
    """How many come before the first that joins two words. The spans are left, right, left, right and so on."""
    joins = (merges.text[merges.ends[::2] - 1] != _BLANK) & (merges.text[merges.starts[1::2]] == _BLANK)
    return int(np.argmax(np.append(joins, True)))


class KnownPhrases(KnownWords):
    """Its words are stretches. ``early`` is the same byte-level BPE with only its early merges."""

    def __init__(self, model: ModelTables, early: ModelTables) -> None:
        super().__init__(model, in_parts=False)
        self._words = KnownWords(early, in_parts=False)

    def write(self, words: Spans, written: WordTokens, running_sum: NDArray[np.float64]) -> bool:
        starts, ends = np.empty((2, words.ends[-1] - words.starts[0] + 1), np.int64)
        found = _find_words(words, starts, ends)
        parts = Spans(words.text, starts[:found], ends[:found])
        early = WordTokens.room(parts, 0, with_ends=True)
        self._words.write(parts, early, running_sum)  # every byte has an id
        _join_words(self._model, words, early, Scratch.for_bytes(longest_of(words)), written)
        return True


@kernel
def _find_words(stretches: Spans, starts: Numbers, ends: Numbers) -> int:
    text, found = stretches.text, 0
    for stretch in range(len(stretches.starts)):
        starts[found] = stretches.starts[stretch]
        for place in range(stretches.starts[stretch] + 1, stretches.ends[stretch]):
            ends[found] = starts[found + 1] = place
            found += (text[place] == _BLANK) & (text[place - 1] != _BLANK)
        ends[found] = stretches.ends[stretch]
        found += 1
    return found


@kernel
def _join_words(model: ModelTables, stretches: Spans, early: WordTokens, scratch: Scratch, written: WordTokens) -> None:
    word = count = written.firsts[0] = 0
    for stretch in range(len(stretches.starts)):
        text = stretches.text[stretches.starts[stretch] : stretches.ends[stretch]]
        size = 0
        while not size or scratch.ends[size - 1] < len(text):
            done = 0
            for token in range(early.firsts[word], early.firsts[word + 1]):
                size = add_symbol(scratch, size, early.tokens.ids[token], early.tokens.ends[token] - done)
                done = early.tokens.ends[token]
            word += 1
        merge_symbols(model, text, scratch, size)
        symbol = left = 0
        while symbol < size:
            left = put(scratch.tokens, left, scratch.pieces[symbol], scratch.ends[symbol])
            symbol = scratch.after[symbol]
        count = written.firsts[stretch + 1] = append(scratch.tokens, left, written.tokens, count)
