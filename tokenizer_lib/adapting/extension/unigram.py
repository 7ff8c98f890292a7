"""Growing Unigram: a new piece scores just above the old pieces that spell it.

So it wins where the base chose those very pieces, and cannot outbid the split of an unrelated word.
"""

import math

from tokenizer_lib.adapting.extension.vocabulary import NewToken, Run, Split, Struck, Vocabulary
from tokenizer_lib.tokenizer import Tokenizer

# For each token saved. SentencePiece adds scores up in single precision, so it needs the larger lead.
LEAD = 1e-7
SENTENCEPIECE_LEAD = 0.004
_MOST_PIECES = 40
_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


class UnigramVocabulary(Vocabulary):
    def __init__(self, base: Tokenizer, struck: Struck) -> None:
        super().__init__(base, struck)
        self._scores: dict[str, float] = dict(self.model_json["vocab"])
        self._rarest = min((self._scores.get(character, 0.0) for character in self._characters), default=-20.0)
        self._base_splits: dict[str, Split] = {}
        self._endings: set[str] = set()

    def split(self, word: str) -> Split:
        return self._fewest_pieces(word, "") if self.new else self._remembered_split(word)

    def split_with(self, run: Run, word: str, split: Split) -> Split:
        return self._fewest_pieces(word, self.piece(run))

    def stretches(self, word: str) -> list[str]:
        """Cut between two pieces, where the best split of each part is that part of the best split."""
        if len(word) <= _MOST_PIECES:
            return [word]
        split = self.base_split(word)
        return ["".join(split[start : start + _MOST_PIECES]) for start in range(0, len(split), _MOST_PIECES)]

    def _token(self, run: Run, piece: str) -> NewToken:
        # "▁5" + "." and "▁" + "5." would tie, and rounding would pick. An uneven share of a lead picks instead.
        leads = len(run) - 1 + 0.4 * (len(self.new) * _GOLDEN_RATIO % 1)
        lead = leads * (LEAD if self.base.sentencepiece_model is None else SENTENCEPIECE_LEAD)
        score = math.fsum(self._scores[part] for part in run) + lead if len(run) > 1 else self._rarest
        self._scores[piece] = score
        self._endings.update(piece[start:] for start in range(len(piece)))
        return NewToken(piece, self.parts(run), score=score)

    def _remembered_split(self, word: str) -> Split:
        if word not in self._base_splits:
            self._base_splits[word] = self.base_split(word)
        return self._base_splits[word]

    def _fewest_pieces(self, word: str, extra: str) -> Split:
        """The model's choice: the shortest way to cover the base's split with new pieces."""
        old, new, endings = self._remembered_split(word), self.new, self._endings
        fewest, last_starts = [0], [0]
        for end, piece in enumerate(old):
            count, chosen = fewest[end] + 1, end
            for start in range(end - 1, -1, -1):
                piece = old[start] + piece
                if piece not in endings and not extra.endswith(piece):
                    break  # which keeps the work linear in the word's length
                if (piece in new or piece == extra) and fewest[start] < count:
                    count, chosen = fewest[start] + 1, start
            fewest.append(count)
            last_starts.append(chosen)
        split, end = [], len(old)
        while end:
            split.append("".join(old[last_starts[end] : end]))
            end = last_starts[end]
        return tuple(reversed(split))
