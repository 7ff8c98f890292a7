"""A base's vocabulary while it grows. Each model has a subclass that says how a new piece changes a word's split.

A *split* is a word's pieces. A *run* is some neighbouring pieces of a split that one new token could replace.
A character that the base lacks stands in a split as itself, and the run of just that character adds it.
"""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from tokenizer_lib.internals import json_of
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.spelling import readable

Split = tuple[str, ...]
Run = tuple[str, ...]

LONGEST_RUN = 8
LONGEST_WORD = 300
_DIGIT = re.compile("[0-9]")


class NewToken(NamedTuple):
    piece: str
    parts: tuple[int, ...]
    """The base's ids that spell it."""
    merge: tuple[str, str] | None = None
    """For BPE. Without one, a piece of several characters is a whole-word entry."""
    score: float | None = None
    """For Unigram."""
    special: bool = False


@dataclass(frozen=True)
class Struck:
    """The tokens that must not be added."""

    loosely: frozenset[str]
    """Here "statin" strikes it with and without a space before it; " statin" only with."""
    exactly: frozenset[str]

    def __bool__(self) -> bool:
        return bool(self.loosely or self.exactly)


class Vocabulary(ABC):
    def __init__(self, base: Tokenizer, struck: Struck) -> None:
        self.base = base
        self.model = base.library.model
        self.model_json = json_of(self.model)
        self.old_ids: dict[str, int] = base.library.get_vocab()
        self.new: dict[str, NewToken] = {}
        self.struck = struck
        self.notes: list[str] = []
        self._characters = {piece for piece in self.old_ids if len(piece) == 1}
        with_digits = {piece for piece in self.old_ids if _DIGIT.search(piece) and not piece.startswith("<")}
        self._lone_digits = with_digits == set("0123456789")

    @abstractmethod
    def split(self, word: str) -> Split:
        """With the tokens added so far."""

    @abstractmethod
    def split_with(self, run: Run, word: str, split: Split) -> Split:
        """What the word's present ``split`` would become if ``run`` were added."""

    def base_split(self, word: str) -> Split:
        if self._characters.issuperset(word):
            return tuple([token.value for token in self.model.tokenize(word)])
        split: list[str] = []
        for known, characters in groupby(word, self._characters.__contains__):
            stretch = "".join(characters)
            split += self.base_split(stretch) if known else stretch
        return tuple(split)

    def stretches(self, word: str) -> list[str]:
        """The parts that a word is learnt in. Trying a token means splitting again each one that holds it."""
        return [word[start : start + LONGEST_WORD] for start in range(0, len(word), LONGEST_WORD)]

    def runs(self, split: Split) -> Iterator[Run]:
        for start in range(len(split) - 1):
            for end in range(start + 2, min(start + LONGEST_RUN, len(split)) + 1):
                yield split[start:end]
        if len(split) > LONGEST_RUN:
            yield split

    def next_step(self, split: Split, *, whole_word: bool) -> Run | None:
        """The next run to add on the way to making ``split`` one token."""
        return split

    def steps_to_one(self, word: str, *, whole_word: bool, room: float = math.inf) -> bool:
        """Add what it takes, in at most ``room`` tokens, for ``word`` to be one. If that fails, add nothing."""
        before = len(self.new)
        while (split := self.split(word)) and len(self.new) - before <= room:
            absent = next((piece for piece in split if not self.has(piece)), None)
            if len(split) == 1 and absent is None:
                return True
            run = self.next_step(split, whole_word=whole_word) if absent is None else (absent,)
            if run is None or not self.accepts(run):
                break
            self.add(run)
        self.keep_first(before)
        return False

    def piece(self, run: Run) -> str:
        return "".join(run)

    def letters(self, piece: str) -> str:
        """What a word must contain for the piece to matter to it."""
        return piece

    def text(self, piece: str) -> str:
        return readable(self.base.spelling.true_bytes(piece))

    def has(self, piece: str) -> bool:
        return piece in self.old_ids or piece in self.new

    def is_struck(self, piece: str) -> bool:
        text = self.text(piece)
        bare = text[1:] if text.startswith(" ") and text[1:2].strip() else text
        return text in self.struck.exactly or not self.struck.loosely.isdisjoint((piece, text, bare))

    def accepts(self, run: Run) -> bool:
        piece = self.piece(run)
        if self.has(piece) or (self.struck and self.is_struck(piece)):
            return False
        if "\0" in piece and self.base.sentencepiece_model is not None:
            return False  # SentencePiece would refuse the whole model
        return len(run) == 1 or (all(map(self.has, run)) and self._decodes_alike(run, piece))

    def joins_lone_digits(self, run: Run) -> bool:
        """Llama's vocabulary keeps digits apart on purpose, though its pipeline would not."""
        return self._lone_digits and len(run) > 1 and bool(_DIGIT.search("".join(run)))

    def add(self, run: Run) -> None:
        piece = self.piece(run)
        self.new[piece] = self._token(run, piece)

    def keep_first(self, number: int) -> None:
        """Take back the tokens added after that many."""
        while len(self.new) > number:
            self.new.popitem()

    def parts(self, run: Run) -> tuple[int, ...]:
        return tuple(part for piece in run for part in self._parts(piece))

    def saving(self, run: Run) -> int:
        """Tokens saved by each use. A new character counts for at least one, as it lets longer tokens form."""
        if len(run) > 1:
            return len(run) - 1
        parts = self._parts(run[0])
        brings_back_text = not parts or self.base.unknown_id in parts
        return 2 if brings_back_text else max(len(parts) - 1, 1)

    def _token(self, run: Run, piece: str) -> NewToken:
        return NewToken(piece, self.parts(run))

    def _parts(self, piece: str) -> tuple[int, ...]:
        if piece in self.old_ids:
            return (self.old_ids[piece],)
        if piece in self.new:
            return self.new[piece].parts
        return tuple(token.id for token in self.model.tokenize(piece))

    def _decodes_alike(self, run: Run, piece: str) -> bool:
        """A decoder reads some spellings as marks: a piece "<0xab>" would come back as one byte."""
        decoder = self.base.library.decoder
        return decoder is None or all(
            decoder.decode([*before, piece]) == decoder.decode([*before, *run]) for before in ([], ["a"])
        )
