"""Whether a text has many vowel signs that are characters of their own, as Hindi, Thai and vowelled Arabic do."""

from dataclasses import dataclass
from unicodedata import category

import numpy as np

from tokenizer_lib.corpus.reading import LOOK_AHEAD_BYTES

_LEAST_SHARE = 0.02
_FIRST_MARK = 0x300
_SLICES, _SLICE_BYTES = 256, 64
_UNSEEN, _MARK, _OTHER = range(3)
_KINDS = np.zeros(0x110000, np.uint8)  # by code point, filled in as they are met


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
            codes = codes[codes >= _FIRST_MARK]
            for code in set(codes[_KINDS.take(codes) == _UNSEEN].tolist()):
                _KINDS[code] = _MARK if category(chr(code))[0] == "M" else _OTHER
            self.marks += weight * int(np.count_nonzero(_KINDS.take(codes) == _MARK))
        return True
