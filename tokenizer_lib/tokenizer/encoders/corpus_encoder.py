"""Encodes many texts into one flat array of ids."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from tokenizer_lib.tokenizer.tokenizer import Tokenizer


@dataclass(frozen=True, eq=False)
class TokenIds:
    """The ids of many texts. Those of text ``i`` are ``ids[offsets[i] : offsets[i + 1]]``."""

    ids: NDArray[np.uint32]
    offsets: NDArray[np.int64]
    notes: tuple[str, ...] = ()
    """Says why, if the texts went through the slower library."""


def encode_corpus(tokenizer: "Tokenizer", texts: Iterable[str]) -> TokenIds:
    rows = tokenizer.encode_batch(texts, add_special_tokens=False, special_as_text=True)
    offsets = np.cumsum([0, *map(len, rows)], dtype=np.int64)
    return TokenIds(np.fromiter(chain.from_iterable(rows), np.uint32, int(offsets[-1])), offsets)
