"""Growing BPE: a new merge ranks after every old one, so it can only join what the base left apart.

A word of three or more pieces can instead become one entry under ``ignore_merges``, which looks a whole word up
before merging and so spends no entries on the steps between.
"""

from collections.abc import Iterator
from itertools import pairwise

from tokenizer_lib.adapting.extension.vocabulary import NewToken, Run, Split, Struck, Vocabulary
from tokenizer_lib.adapting.extension.words import PreTokenizer
from tokenizer_lib.internals import copy_of
from tokenizer_lib.tokenizer import Tokenizer


class BpeVocabulary(Vocabulary):
    def __init__(self, base: Tokenizer, struck: Struck, cutter: PreTokenizer, *, merges_only: bool) -> None:
        super().__init__(base, struck)
        if self.model.dropout:
            self.model = copy_of(base.library).model
            self.model.dropout = None
        self._prefix = base.spelling.continuation_prefix or ""
        self._suffix = base.spelling.word_end_suffix or ""
        self._ranks: dict[Run, int] = {}
        looks_words_up = cutter.cuts_at_spaces and base.sentencepiece_model is None and not self._suffix
        self.whole_words = looks_words_up and not merges_only and not self._lookup_changes_old_words(cutter)

    def split(self, word: str) -> Split:
        if word in self.new and self.whole_words:
            return (word,)
        split = self.base_split(word)
        while self._ranks and (pairs := [pair for pair in pairwise(split) if pair in self._ranks]):
            split = self._merged(split, min(pairs, key=self._ranks.__getitem__))
        return split

    def split_with(self, run: Run, word: str, split: Split) -> Split:
        if len(run) == 2:
            return self._merged(split, run)
        return (word,) if split == run and len(run) > 2 else split

    def runs(self, split: Split) -> Iterator[Run]:
        yield from pairwise(split)
        if self.whole_words and len(split) > 2:
            yield split

    def next_step(self, split: Split, *, whole_word: bool) -> Run | None:
        if whole_word and self.whole_words:
            return split
        # The longest pair first: it is the least likely to occur in other words.
        pairs = sorted(pairwise(split), key=lambda pair: -len(self.piece(pair)))
        return next(filter(self.accepts, pairs), None)

    def piece(self, run: Run) -> str:
        return run[0] + "".join(piece.removeprefix(self._prefix) for piece in run[1:])

    def letters(self, piece: str) -> str:
        return piece.removeprefix(self._prefix).removesuffix(self._suffix) or piece

    def keep_first(self, number: int) -> None:
        while len(self.new) > number:
            self._ranks.pop(self.new.popitem()[1].merge or (), None)

    def _token(self, run: Run, piece: str) -> NewToken:
        if len(run) != 2:
            return NewToken(piece, self.parts(run))
        self._ranks[run] = len(self._ranks)
        return NewToken(piece, self.parts(run), (run[0], run[1]))

    def base_split(self, word: str) -> Split:
        if self._prefix or self._suffix:
            split = tuple(token.value for token in self.model.tokenize(word))
            return split if self.piece(split or ("",)) == word + self._suffix else ()
        return super().base_split(word)

    def _merged(self, split: Split, pair: Run) -> Split:
        left, right = pair
        if left not in split:
            return split
        merged: list[str] = []
        for piece in split:
            if piece == right and merged and merged[-1] == left:
                merged[-1] = self.piece(pair)
            else:
                merged.append(piece)
        return tuple(merged)

    def _lookup_changes_old_words(self, cutter: PreTokenizer) -> bool:
        """``ignore_merges`` would wake an entry that the merges never reach, and the model has never seen those."""
        if self.model_json.get("ignore_merges"):
            return False
        for piece in self.old_ids:
            if len(piece) > 1 and len(self.model.tokenize(piece)) > 1:
                texts = {self.text(piece), piece}
                if any(piece in cutter.pre_tokens(before + text) for text in texts for before in ("", "a", "1", "\n")):
                    self.notes.append(
                        f"Only merges were added: whole words would change how {self.base.name} splits {piece!r}."
                    )
                    return True
        return False
