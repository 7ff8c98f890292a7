"""The merges and scores inside a model. Reading them takes up to a second, so each is read once."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from tokenizers import models

from tokenizer_lib.internals import Json, from_json, json_of
from tokenizer_lib.recipe.pipeline import SPACE_MARK
from tokenizer_lib.tokenizer import Tokenizer, sentencepiece_proto

Table = TypeVar("Table")


def once_per_tokenizer(read: Callable[[Tokenizer], Table]) -> Callable[[Tokenizer], Table]:
    """A cache that does not keep a tokenizer alive."""
    tables: WeakKeyDictionary[Tokenizer, Table] = WeakKeyDictionary()

    @functools.wraps(read)
    def cached(tokenizer: Tokenizer) -> Table:
        if tokenizer not in tables:
            tables[tokenizer] = read(tokenizer)
        return tables[tokenizer]

    return cached


class Merges(NamedTuple):
    ranks: dict[tuple[str, str], int]
    unmerged: models.Model
    """The same model without merges, which gives the symbols that a word starts from."""


@dataclass(frozen=True)
class PieceScores:
    of_piece: dict[str, float]
    """Only the pieces that are matched in text."""
    byte_fallback: bool
    user_defined: frozenset[str] = frozenset()
    span_words: bool = False

    @functools.cached_property
    def longest(self) -> int:
        return max(map(len, self.of_piece))

    @functools.cached_property
    def worst(self) -> float:
        return min(self.of_piece.values())

    @functools.cached_property
    def ranks(self) -> dict[str, int]:
        """Each piece's place by score, from 0. Pieces of equal score share a place."""
        places = {score: place for place, score in enumerate(sorted(set(self.of_piece.values()), reverse=True))}
        return {piece: places[score] for piece, score in self.of_piece.items()}


@once_per_tokenizer
def bpe_merges(tokenizer: Tokenizer) -> Merges:
    model = json_of(tokenizer.library.model)
    unmerged: Json = {"model": model | {"merges": [], "ignore_merges": False, "dropout": None}}
    ranks = {(left, right): rank for rank, (left, right) in enumerate(model["merges"])}
    return Merges(ranks, from_json(unmerged).model)


@once_per_tokenizer
def unigram_scores(tokenizer: Tokenizer) -> PieceScores:
    if tokenizer.sentencepiece_model is not None:
        return sentencepiece_pieces(tokenizer)
    model = json_of(tokenizer.library.model)
    return PieceScores(dict(model["vocab"]), model["byte_fallback"])


@once_per_tokenizer
def sentencepiece_pieces(tokenizer: Tokenizer) -> PieceScores:
    proto = sentencepiece_proto.parse_model(tokenizer.sentencepiece_model or b"")
    scores = sentencepiece_proto.matched_scores(proto)
    inner_space = re.compile(f"[^{SPACE_MARK}]{SPACE_MARK}")
    return PieceScores(
        scores,
        proto.trainer_spec.byte_fallback,
        frozenset(sentencepiece_proto.user_defined_pieces(proto)),
        span_words=SPACE_MARK not in scores or any(map(inner_space.search, scores)),
    )
