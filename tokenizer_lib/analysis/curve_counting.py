"""Count the tokens of one text under many sizes of one recipe, cheaply.

The sizes share their pipeline, so the text is cut into words once, and each size only encodes the distinct words.
Fidelity takes a whole comparison, which is run again only when a size gives another number of unknown tokens.
"""

from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.analysis.comparison import compare
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.spelling import to_byte_alphabet
from tokenizer_lib.training.counts import count_cut_words, cutting_of


class Score(NamedTuple):
    tokens: int
    fidelity: str
    floor: int


class HeldOutWords:
    def __init__(self, documents: list[str]) -> None:
        self._documents = documents
        self._by_count: dict[int, list[str]] = {}
        self._by_unknowns: dict[int, Score] = {}

    def score(self, tokenizer: Tokenizer) -> Score:
        """Every tokenizer given to one of these must have the same pipeline."""
        only_specials = len(tokenizer.added_tokens) == len(tokenizer.special_tokens)
        if tokenizer.sentencepiece_model is not None or not only_specials:
            return self._compared(tokenizer)
        tokens, unknowns = self._count(tokenizer)
        if unknowns not in self._by_unknowns:
            self._by_unknowns[unknowns] = self._compared(tokenizer)
        return self._by_unknowns[unknowns]._replace(tokens=tokens)

    def _compared(self, tokenizer: Tokenizer) -> Score:
        row = compare([tokenizer], self._documents, basic=True, held_out=False).iloc[0]
        return Score(int(row["tokens"]), row["fidelity"], int(row["floor"]))

    def _count(self, tokenizer: Tokenizer) -> tuple[int, int]:
        if not self._by_count:
            counts = count_cut_words(self._documents, cutting_of(tokenizer.library))
            byte_level = counts.byte_level
            for word, count in counts.items():
                self._by_count.setdefault(count, []).append(to_byte_alphabet(word.encode()) if byte_level else word)
        # Words of equal count go in together, as few long rows, because a row costs more than a word.
        rows = [
            (count, words[first : first + 2000])
            for count, words in self._by_count.items()
            for first in range(0, len(words), 2000)
        ]
        bare = LibraryTokenizer(tokenizer.library.model)
        encodings = bare.encode_batch_fast([words for _, words in rows], is_pretokenized=True)
        times = np.array([count for count, _ in rows])
        unknown_id = tokenizer.unknown_id
        unknowns = [0 if unknown_id is None else encoding.ids.count(unknown_id) for encoding in encodings]
        return int(times @ [len(encoding) for encoding in encodings]), int(times @ unknowns)
