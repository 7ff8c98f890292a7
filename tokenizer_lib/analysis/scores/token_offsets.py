"""Encode a block of documents, and lay its tokens out as arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np
from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.analysis.scores.characters import Flags, Numbers, Texts, edges_of
from tokenizer_lib.corpus.blocks import texts_in
from tokenizer_lib.internals import is_failure, without_post_processor
from tokenizer_lib.recipe.pipeline import SPACE_MARK
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.encoders.corpus_encoder import choice_for
from tokenizer_lib.tokenizer.encoders.dropped_characters import drops_characters
from tokenizer_lib.tokenizer.model_tables import once_per_tokenizer

_COST_OF_OFFSETS = 3  # the library's time with them, against ids alone


@dataclass(frozen=True)
class PlacedTokens:
    """Document ``i`` has the tokens from ``edges[i]`` to ``edges[i + 1]``. Offsets point into ``Texts.codes``."""

    ids: Numbers
    edges: Numbers
    starts: Numbers
    ends: Numbers
    opens_pre_token: Flags

    def within(self, texts: Texts) -> "PlacedTokens":
        """Of the tokens of ``texts.in_context()``, those that end in ``texts`` itself."""
        if not texts.before and not texts.after:
            return self
        start, length = len(texts.before), len(texts.codes)
        first, stop = np.searchsorted(np.maximum.accumulate(self.ends), [start, start + length], "right")
        own = slice(first if texts.before else 0, stop)
        ids, starts, ends = self.ids[own], *((places[own] - start).clip(0) for places in (self.starts, self.ends))
        return PlacedTokens(ids, np.array([0, len(ids)]), starts, ends, self.opens_pre_token[own])


class OffsetEncoder:
    """Encodes with no template, and with special-token text as ordinary text. Threads may share one."""

    def __init__(self, tokenizer: Tokenizer, corpus_bytes: int) -> None:
        self.tokenizer = tokenizer
        self._compiled = choice_for(tokenizer).encoder(tokenizer, _COST_OF_OFFSETS * corpus_bytes)
        self._starts_word = None if tokenizer.sentencepiece_model is None else _word_openers(tokenizer)
        self._drops_characters = drops_characters(tokenizer.library)

    def place(self, texts: Texts) -> PlacedTokens:
        found = self._compiled and self._compiled.encode(texts.block, traced=True)
        ids, edges, starts, ends, opens = found or self._by_library(texts)
        if self._starts_word is not None:
            opens = self._starts_word[ids]
        opens[edges[edges < len(ids)]] = True
        return PlacedTokens(ids.astype(np.int64), edges, starts, ends, opens)

    @cached_property
    def _bare(self) -> LibraryTokenizer:
        bare = without_post_processor(self.tokenizer.library)
        bare.encode_special_tokens = True
        return bare

    def _by_library(self, documents: Texts) -> tuple[Numbers, Numbers, Numbers, Numbers, Flags]:
        texts = texts_in(documents.block)
        by_sentencepiece = self.tokenizer.sentencepiece_model is not None
        try:
            rows = self.tokenizer.backend.locate(texts, True) if by_sentencepiece else self._bare.encode_batch(texts)
        except BaseException as error:
            if is_failure(error):
                self.tokenizer.split_batch(texts, special_as_text=True)  # fails too, and explains why
            raise
        id_rows = list(map(attrgetter("ids"), rows))
        lengths = np.fromiter(map(len, id_rows), np.int64, len(rows))
        ids = np.fromiter(chain.from_iterable(id_rows), np.int64)
        offset_rows = map(attrgetter("offsets"), rows) if by_sentencepiece else self._true_offsets(texts, rows)
        offsets = np.fromiter(chain.from_iterable(chain.from_iterable(offset_rows)), np.int64)
        origins = np.repeat(documents.edges[:-1], lengths)
        starts = offsets[0::2] + origins
        opens = np.zeros(len(ids), bool)
        if not by_sentencepiece:
            pre_tokens = np.fromiter(chain.from_iterable(map(attrgetter("word_ids"), rows)), np.int64)
            opens = np.diff(pre_tokens, prepend=-1) != 0
        return ids, edges_of(lengths), starts, np.maximum(offsets[1::2] + origins, starts), opens

    def _true_offsets(self, texts: list[str], rows: list[Any]) -> Iterator[list[tuple[int, int]]]:
        """The library shifts the offsets after a character that vanishes. The back end mends that, but more slowly."""
        shifted = self._maybe_shifted(texts)
        mended = dict(zip(shifted, self.tokenizer.backend.locate(shifted, True), strict=True))
        return ((mended.get(text) or row).offsets for text, row in zip(texts, rows, strict=True))

    def _maybe_shifted(self, texts: list[str]) -> list[str]:
        if self._drops_characters:
            if self.tokenizer.spelling.continuation_prefix or self.tokenizer.spelling.word_end_suffix:
                return texts  # what vanishes depends on its place in the word
            kept = set(filter(self._comes_back, set("".join(texts))))
            return [text for text in texts if not kept.issuperset(text)]
        normalizer = self._bare.normalizer
        firsts = {text[0] for text in texts if text} if normalizer else set()
        vanishing = {first for first in firsts if not normalizer.normalize_str(first)}
        return [text for text in texts if text[:1] in vanishing] if vanishing else []

    def _comes_back(self, character: str) -> bool:
        return character in self.tokenizer.library.decode(self._bare.encode(character).ids)


@once_per_tokenizer
def _word_openers(tokenizer: Tokenizer) -> Flags:
    """SentencePiece has no pre-tokenizer, but unless it was told otherwise, no piece spans the start of a word."""
    pieces = list(tokenizer.get_vocab())
    spans_words = any(SPACE_MARK in piece.lstrip(SPACE_MARK) for piece in pieces)
    return np.array([not spans_words and piece.startswith(SPACE_MARK) for piece in pieces])
