"""Which texts do not come back from their ids.

Decoding is far slower than joining each id's bytes, and a decoder does no more to those than take spaces away.
So the joined bytes settle most texts, and only the rest are decoded.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tokenizer_lib.tokenizer import Tokenizer

Flags = NDArray[np.bool_]

_PROBE = "the cat sat in an encyclopaedia"


class RoundTripCheck:
    def __init__(self, tokenizer: Tokenizer, highest_id: int) -> None:
        self._tokenizer = tokenizer
        pieces = [b""] * (highest_id + 1)
        for piece, token_id in tokenizer.library.get_vocab().items():
            pieces[token_id] = tokenizer.spelling.true_bytes(piece)
        self._pieces = pa.array(pieces, pa.large_binary())

        # Some tokenizers put a space before a text. Others, such as one without a decoder, do not follow the rule.
        ids = tokenizer.encode(_PROBE, add_special_tokens=False)
        spelt, decoded = b"".join(pieces[token_id] for token_id in ids), tokenizer.decode(ids).encode()
        self._opening = b" " if spelt == b" " + decoded else b""
        self._follows_rule = len(ids) > 1 and spelt.strip() == decoded.strip()

    def changed(self, texts: Sequence[str], ids: NDArray[Any], offsets: NDArray[np.int64]) -> Flags:
        changed, doubtful = np.zeros(len(texts), bool), np.ones(len(texts), bool)
        if self._follows_rule:
            changed, doubtful = self._by_joined_bytes(texts, ids, offsets)
        numbers = np.flatnonzero(doubtful)
        rows = pa.LargeListArray.from_arrays(offsets, ids).take(numbers).to_pylist()
        decoded = self._tokenizer.library.decode_batch(rows, skip_special_tokens=False)
        changed[numbers] = [text != texts[number] for number, text in zip(numbers.tolist(), decoded, strict=True)]
        return changed

    def _by_joined_bytes(
        self, texts: Sequence[str], ids: NDArray[Any], offsets: NDArray[np.int64]
    ) -> tuple[Flags, Flags]:
        """Which texts are surely changed, and which are in doubt."""
        nothing, opening = pa.scalar(b"", pa.large_binary()), pa.scalar(self._opening, pa.large_binary())
        spelt = pc.binary_join(pa.LargeListArray.from_arrays(offsets, self._pieces.take(ids)), nothing)
        given = pa.array(texts, pa.large_binary())
        exact = np.asarray(pc.equal(spelt, pc.binary_join_element_wise(opening, given, nothing)))
        if self._tokenizer.spelling.continuation_prefix:  # WordPiece's decoder takes the space out of "a ."
            exact = np.zeros(len(texts), bool)

        others = np.flatnonzero(~exact)
        spelt, given = spelt.take(others), given.take(others)
        too_short = pc.less(pc.binary_length(spelt), pc.binary_length(given))
        other_letters = pc.not_equal(pc.replace_substring(spelt, " ", ""), pc.replace_substring(given, " ", ""))
        changed = np.zeros(len(texts), bool)
        changed[others] = np.asarray(pc.or_(too_short, other_letters))
        return changed, ~exact & ~changed
