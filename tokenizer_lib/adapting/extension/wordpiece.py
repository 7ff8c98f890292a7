"""Growing WordPiece: a new entry joins the model's own vocabulary, where the longest match wins.

A word that is an entry still matches whole, so "statin" cannot break up "devastating".
"""

from tokenizer_lib.adapting.extension.vocabulary import Run, Split, Struck, Vocabulary
from tokenizer_lib.tokenizer import Tokenizer


class WordPieceVocabulary(Vocabulary):
    def __init__(self, base: Tokenizer, struck: Struck) -> None:
        super().__init__(base, struck)
        self._prefix = base.spelling.continuation_prefix or ""
        self._pieces = set(self.model_json["vocab"])

    def split(self, word: str) -> Split:
        """Empty for a word so long that the model gives up on it."""
        return self._longest_matches(word, "") if len(word) <= self.model.max_input_chars_per_word else ()

    def split_with(self, run: Run, word: str, split: Split) -> Split:
        piece = self.piece(run)
        letters = self.letters(piece)
        start = 0
        for old in split:
            if word.startswith(letters, start) and (start > 0) == (letters != piece or not self._prefix):
                return self._longest_matches(word, piece)
            start += len(old) - (len(self._prefix) if start else 0)
        return split if self._prefix else self._longest_matches(word, piece)

    def piece(self, run: Run) -> str:
        return run[0] + "".join(piece.removeprefix(self._prefix) for piece in run[1:])

    def letters(self, piece: str) -> str:
        return piece.removeprefix(self._prefix) or piece

    def add(self, run: Run) -> None:
        super().add(run)
        self._pieces.add(self.piece(run))

    def keep_first(self, number: int) -> None:
        while len(self.new) > number:
            self._pieces.remove(self.new.popitem()[0])

    def base_split(self, word: str) -> Split:
        split = tuple(token.value for token in self.model.tokenize(word))
        return () if split == (self.model.unk_token,) else split

    def _parts(self, piece: str) -> tuple[int, ...]:
        if self.has(piece):
            return super()._parts(piece)
        return () if self.base.unknown_id is None else (self.base.unknown_id,)

    def _longest_matches(self, word: str, extra: str) -> Split:
        split: list[str] = []
        start, prefix, pieces = 0, "", self._pieces
        if self.letters(word) != word:  # a continuation on its own, such as "##itis"
            start, prefix = len(self._prefix), self._prefix
        while start < len(word):
            for end in range(len(word), start, -1):
                piece = prefix + word[start:end]
                if piece in pieces or piece == extra:
                    break
            split.append(piece)
            start, prefix = end, self._prefix
        return tuple(split)
