"""Encode a portion of stretches, and lay its tokens out as arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from operator import attrgetter, ne
from typing import Any

import numpy as np

from tokenizer_lib.analysis.scores.characters import Flags, Numbers, edges_of, sums_between, times_covered
from tokenizer_lib.analysis.scores.safe_cuts import ANCHOR, needs_anchor
from tokenizer_lib.analysis.scores.stretches import Portion
from tokenizer_lib.internals import is_failure, without_post_processor
from tokenizer_lib.recipe.pipeline import SPACE_MARK
from tokenizer_lib.tokenizer import Segment, Tokenizer
from tokenizer_lib.tokenizer.encoders.dropped_characters import drops_characters
from tokenizer_lib.tokenizer.segments import Located, build_segments


@dataclass(frozen=True)
class EncodedPortion:
    """Stretch ``i`` has the tokens from ``edges[i]`` to ``edges[i + 1]``. Offsets point into ``Texts.codes``."""

    ids: Numbers
    starts: Numbers
    ends: Numbers
    opens_pre_token: Flags
    edges: Numbers


class OffsetEncoder:
    """Encodes with no template, and with special-token text as ordinary text."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.special_ids = frozenset(tokenizer.special_tokens.values())
        self._bare = without_post_processor(tokenizer.library)
        self._bare.encode_special_tokens = True
        self._needs_anchor = needs_anchor(tokenizer)
        self._drops_characters = drops_characters(tokenizer.library)

    def place(self, portion: Portion) -> EncodedPortion:
        anchored = portion.continues & self._needs_anchor
        texts = self._anchored(portion) if anchored.any() else list(portion.texts.strings)
        ids, offsets, pre_tokens, lengths = self._encode(texts)
        edges = edges_of(lengths)
        opens = np.append(np.diff(pre_tokens, prepend=-1) != 0, False)
        opens[edges] = True
        anchor_tokens = anchored * len(self._anchor_ids) if anchored.any() else 0
        own = np.arange(len(ids)) >= np.repeat(edges[:-1] + anchor_tokens, lengths)
        lengths = lengths - anchor_tokens
        first_characters = np.repeat(portion.texts.edges[:-1], lengths)
        shift = first_characters - np.repeat(anchored * len(ANCHOR), lengths)
        starts = np.maximum(offsets[0::2][own] + shift, first_characters)
        ends = np.maximum(offsets[1::2][own] + shift, starts)
        return EncodedPortion(ids[own], starts, ends, opens[:-1][own], edges_of(lengths))

    def changed(self, portion: Portion, placed: EncodedPortion) -> Flags:
        """Which stretches do not come back as they were."""
        ids, continues = placed.ids.tolist(), portion.continues.tolist()
        anchor_ids = self._anchor_ids if any(continues) else []
        rows = [
            anchor_ids + ids[first:after] if anchored else ids[first:after]
            for anchored, (first, after) in zip(continues, pairwise(placed.edges.tolist()), strict=True)
        ]
        anchor, *decoded = self.tokenizer.library.decode_batch([anchor_ids, *rows], skip_special_tokens=False)
        return np.fromiter(map(ne, decoded, self._anchored(portion, anchor)), bool, len(rows))

    def doubtful_splits(self, portion: Portion, placed: EncodedPortion) -> Iterator[tuple[int, list[Segment]]]:
        """The stretches with an unknown id, a special id or a character that no token covers. No other loses text."""
        texts = portion.texts
        odd_ids = [token_id for token_id in (*self.special_ids, self.tokenizer.unknown_id) if token_id is not None]
        doubtful = sums_between(np.isin(placed.ids, odd_ids), placed.edges) > 0
        uncovered = texts.visible & (times_covered(placed.starts, placed.ends, len(texts.codes)) == 0)
        doubtful[texts.text_at(np.flatnonzero(uncovered))] = True
        for stretch in np.flatnonzero(doubtful).tolist():
            yield stretch, self._segments(portion, placed, stretch)

    def _segments(self, portion: Portion, placed: EncodedPortion, stretch: int) -> list[Segment]:
        tokens, origin = slice(*placed.edges[stretch : stretch + 2]), portion.texts.edges[stretch]
        ids = placed.ids[tokens].tolist()
        offsets = zip((placed.starts[tokens] - origin).tolist(), (placed.ends[tokens] - origin).tolist(), strict=True)
        return build_segments(
            portion.texts.strings[stretch],
            Located(ids, list(offsets)),
            list(map(self._bare.id_to_token, ids)),
            unknown_id=self.tokenizer.unknown_id,
            special_ids=self.special_ids,
        )

    @cached_property
    def _anchor_ids(self) -> list[int]:
        return self.tokenizer.encode(ANCHOR, add_special_tokens=False, special_as_text=True)

    @staticmethod
    def _anchored(portion: Portion, anchor: str = ANCHOR) -> list[str]:
        rows = zip(portion.texts.strings, portion.continues.tolist(), strict=True)
        return [anchor + text if continues else text for text, continues in rows]

    def _encode(self, texts: list[str]) -> tuple[Numbers, Numbers, Numbers, Numbers]:
        """Ids, offsets (start, end, start, ...), each token's pre-token number, and each text's token count."""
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
        if by_sentencepiece:
            return ids, offsets, np.cumsum(self._starts_word[ids]), lengths
        return ids, offsets, np.fromiter(chain.from_iterable(map(attrgetter("word_ids"), rows)), np.int64), lengths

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
        firsts = {text[0] for text in texts if text} if normalizer and self._needs_anchor else set()
        vanishing = {first for first in firsts if not normalizer.normalize_str(first)}
        return [text for text in texts if text[:1] in vanishing] if vanishing else []

    def _comes_back(self, character: str) -> bool:
        return character in self.tokenizer.library.decode(self._bare.encode(character).ids)

    @cached_property
    def _starts_word(self) -> Flags:
        """SentencePiece has no pre-tokenizer, but unless it was told otherwise, no piece spans the start of a word."""
        pieces = list(self.tokenizer.get_vocab())
        spans_words = any(SPACE_MARK in piece.lstrip(SPACE_MARK) for piece in pieces)
        return np.array([not spans_words and piece.startswith(SPACE_MARK) for piece in pieces])
