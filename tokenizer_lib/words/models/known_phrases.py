"""Encode superwords in two passes, so that each distinct word is still worked on once.

BPE always takes the merge of the lowest rank. Until the first merge that joins a word to the space after it, the words
of a stretch therefore do not touch each other. So each word is encoded once with the early merges, and only the late
ones run over the stretch, which by then is a few tokens long.
"""

import numpy as np

from tokenizer_lib.words.compiled import kernel
from tokenizer_lib.words.models.bpe import add_symbol, merge_symbols
from tokenizer_lib.words.models.known_words import KnownWords
from tokenizer_lib.words.models.tables import ModelTables, Scratch, Tokens, put
from tokenizer_lib.words.table import Numbers, Spans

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

    def _encode(self, new: Spans, first: int) -> None:
        edges = np.empty(new.ends[-1] - new.starts[0] + 1, np.int64)
        edges = edges[: _find_edges(new, edges)]
        words = self._words
        numbers = words._numbers(Spans(new.text, edges[:-1], edges[1:]))
        scratch = self._room_for(new, first)
        _join_words(
            self._model, new, numbers, words._firsts, words._tokens, scratch, self._tokens, self._firsts[first:]
        )


@kernel
def _find_edges(stretches: Spans, edges: Numbers) -> int:
    """Where each word starts, and where the last one ends. The stretches lie end to end."""
    text, starts, ends = stretches
    found = 0
    for stretch in range(len(starts)):
        edges[found] = starts[stretch]
        found += 1
        for place in range(starts[stretch] + 1, ends[stretch]):
            edges[found] = place
            found += (text[place] == _BLANK) & (text[place - 1] != _BLANK)
    edges[found] = ends[-1]
    return found + 1


@kernel
def _join_words(
    model: ModelTables,
    stretches: Spans,
    numbers: Numbers,
    word_firsts: Numbers,
    word_tokens: Tokens,
    scratch: Scratch,
    tokens: Tokens,
    firsts: Numbers,
) -> None:
    word = 0
    for stretch in range(len(stretches.starts)):
        text = stretches.text[stretches.starts[stretch] : stretches.ends[stretch]]
        size = 0
        while not size or scratch.ends[size - 1] < len(text):
            done = 0
            for token in range(word_firsts[numbers[word]], word_firsts[numbers[word] + 1]):
                size = add_symbol(scratch, size, word_tokens.ids[token], word_tokens.ends[token] - done)
                done = word_tokens.ends[token]
            word += 1
        merge_symbols(model, text, scratch, size)
        symbol, count = 0, firsts[stretch]
        while symbol < size:
            count = put(tokens, count, scratch.pieces[symbol], scratch.ends[symbol])
            symbol = scratch.after[symbol]
        firsts[stretch + 1] = count
