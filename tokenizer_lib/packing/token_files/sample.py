"""A short look at what was written: the start of the first document, its end with EOS, and what follows."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from tokenizer_lib.packing.token_files.formats import EncodedRows
from tokenizer_lib.tokenizer import Tokenizer

GAP = " … "

_START, _END, _NEXT, _AROUND_ANSWER = 24, 16, 8, 12


class Stretch(NamedTuple):
    text: str
    kind: str
    """One of "text", "special" and "gap"."""
    learnt: bool = False
    """Only for conversations."""


class Sampler:
    def __init__(self) -> None:
        self._tokens: dict[int, tuple[int, bool]] = {}
        """By place in the split, the id and whether it is learnt."""
        self._seen, self._first_end = 0, 0

    def add(self, rows: EncodedRows) -> None:
        if self._first_end and self._seen >= self._first_end + _NEXT:
            return
        wanted = [range(_START)]
        if not self._first_end and rows.closes.any():
            end = int(rows.offsets[rows.closes.argmax() + 1])
            self._first_end = self._seen + end
            if rows.learnt is not None and rows.learnt[:end].any():
                answer = self._seen + int(rows.learnt.argmax())
                wanted.append(range(answer - _AROUND_ANSWER, answer + _AROUND_ANSWER))
        if self._first_end:
            wanted[0] = range(min(_START, self._first_end))
            wanted.append(range(self._first_end - _END, self._first_end + _NEXT))
        learnt = np.zeros(len(rows.ids), np.bool_) if rows.learnt is None else rows.learnt
        for place in (place for places in wanted for place in places if 0 <= place - self._seen < len(rows.ids)):
            self._tokens[place] = int(rows.ids[place - self._seen]), bool(learnt[place - self._seen])
        self._seen += len(rows.ids)

    def stretches(self, tokenizer: Tokenizer) -> tuple[Stretch, ...]:
        special = set(tokenizer.special_tokens.values())
        found: list[Stretch] = []
        for _, run in groupby(enumerate(sorted(self._tokens)), lambda pair: pair[1] - pair[0]):
            tokens = [self._tokens[place] for _, place in run]
            for (is_special, learnt), group in groupby(tokens, lambda token: (token[0] in special, token[1])):
                text = b"".join(tokenizer.token_bytes(token_id) for token_id, _ in group).decode(errors="ignore")
                found.append(Stretch(text, "special" if is_special else "text", learnt))
            found.append(Stretch(GAP, "gap"))
        return tuple(found[:-1] if self._seen - 1 in self._tokens else found)
