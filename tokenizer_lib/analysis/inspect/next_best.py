"""The splits that a Unigram model weighs for each word, best first."""

import heapq
from typing import NamedTuple

import numpy as np
import pandas as pd

from tokenizer_lib.analysis.inspect.model_words import Word, model_words
from tokenizer_lib.analysis.result_table import result_table
from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.entries import entry_text, spelled_text
from tokenizer_lib.tokenizer.model_tables import PieceScores, unigram_scores
from tokenizer_lib.tokenizer.sentencepiece_proto import UNKNOWN_PENALTY
from tokenizer_lib.tokenizer.spelling import BYTE_PIECES

_COLUMNS = ["word_number", "word", "place", "score", "probability", "parts", "pieces", "ids"]


class _ScoredSplit(NamedTuple):
    score: float
    pieces: tuple[str, ...]


def next_best_splits(tokenizer: Tokenizer, text: str, *, splits: int = 5) -> pd.DataFrame:
    """Up to ``splits`` rows a word. Place 1 is what ``encode`` gives.

    ``score`` is the sum of the pieces' log probabilities, and ``probability`` its share among all the word's splits.
    """
    if tokenizer.model_type != "Unigram":
        raise TokenizerError(
            f"{tokenizer.name} is a {tokenizer.model_type} model, which has no scores. Use merge_steps."
        )
    if splits < 1:
        raise TokenizerError(f"{splits} splits were asked for. Ask for at least 1.")
    rows = []
    for number, word in enumerate(model_words(tokenizer, text), 1):
        shown = word.text if word.added else spelled_text(tokenizer, word.text)
        for place, (score, probability, ids) in enumerate(_weighed(tokenizer, word, splits), 1):
            parts = [entry_text(tokenizer, token_id) for token_id in ids]
            rows.append((number, shown, place, score, probability, parts, list(map(tokenizer.id_to_token, ids)), ids))
    return result_table(pd.DataFrame(rows, columns=_COLUMNS), "next best")


def _weighed(tokenizer: Tokenizer, word: Word, splits: int) -> list[tuple[float, float, list[int]]]:
    if word.added:
        return [(0.0, 1.0, word.ids)]
    scores = unigram_scores(tokenizer)
    best, log_total = _best_splits(word.text, scores, splits)
    found = [(split.score, _ids(tokenizer, split.pieces, scores)) for split in best]
    # Among splits that tie, the library's own choice goes first.
    ordered = [(best[0].score, word.ids), *(split for split in found if split[1] != word.ids)][:splits]
    return [(score, float(np.exp(score - log_total)), ids) for score, ids in ordered]


def _best_splits(word: str, scores: PieceScores, splits: int) -> tuple[list[_ScoredSplit], float]:
    """The best splits of each prefix give those of the next. Also the log of all the splits' summed probability."""
    best = [[_ScoredSplit(0.0, ())]]
    log_totals = [0.0]
    for end in range(1, len(word) + 1):
        starts = range(max(0, end - scores.longest), end)
        last = {start: scores.of_piece[word[start:end]] for start in starts if word[start:end] in scores.of_piece}
        last.setdefault(end - 1, scores.worst - UNKNOWN_PENALTY)
        longer = (
            _ScoredSplit(split.score + score, (*split.pieces, word[start:end]))
            for start, score in last.items()
            for split in best[start]
        )
        best.append(heapq.nlargest(splits, longer))
        log_totals.append(float(np.logaddexp.reduce([log_totals[start] + score for start, score in last.items()])))
    return best[-1], log_totals[-1]


def _ids(tokenizer: Tokenizer, pieces: tuple[str, ...], scores: PieceScores) -> list[int]:
    ids: list[int | None] = []
    for piece in pieces:
        if piece in scores.of_piece:
            ids.append(tokenizer.token_to_id(piece))
        elif scores.byte_fallback and tokenizer.spelling.byte_pieces:
            ids += [tokenizer.token_to_id(BYTE_PIECES[byte]) for byte in piece.encode()]
        elif ids[-1:] != [tokenizer.unknown_id]:
            ids.append(tokenizer.unknown_id)
    return [token_id for token_id in ids if token_id is not None]
