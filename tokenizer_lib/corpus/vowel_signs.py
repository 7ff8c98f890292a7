"""Whether a text has many vowel signs that are characters of their own, as Hindi, Thai and vowelled Arabic do."""

from dataclasses import dataclass
from unicodedata import category

import numpy as np

from tokenizer_lib.corpus.reading import LOOK_AHEAD_BYTES

_LEAST_SHARE = 0.02
_FIRST_MARK = 0x300
_SLICES, _SLICE_BYTES = 256, 64


@dataclass
class MarkSample:
    """Estimates, from slices of each block."""

    characters: float = 0
    marks: float = 0
    size: int = 0

    @property
    def are_many(self) -> bool:
        return self.marks > _LEAST_SHARE * self.characters

    def add(self, block: bytes) -> bool:
        """False once it has seen enough."""
        if self.size >= LOOK_AHEAD_BYTES:
            return False
        self.size += len(block)
        step = max(_SLICE_BYTES, len(block) // _SLICES)
        whole = len(block) // step * step
        slices = np.frombuffer(block, np.uint8, whole).reshape(-1, step)[:, :_SLICE_BYTES]
        sample = slices.tobytes() + block[whole : whole + _SLICE_BYTES]
        text, weight = sample.decode(errors="ignore"), len(block) / len(sample)
        self.characters += weight * len(text)
        if not text.isascii():
            codes = np.frombuffer(text.encode("utf-32-le"), np.uint32)
            distinct, counts = np.unique(codes[codes >= _FIRST_MARK], return_counts=True)
            self.marks += weight * int(counts[[category(chr(code))[0] == "M" for code in distinct.tolist()]].sum())
        return True
