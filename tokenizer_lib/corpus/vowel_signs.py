"""Whether a text has many vowel signs that are characters of their own, as Hindi, Thai and vowelled Arabic do."""

from collections import Counter
from dataclasses import dataclass
from unicodedata import category

from tokenizer_lib.corpus.reading import LOOK_AHEAD_BYTES

_LEAST_SHARE = 0.02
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
        sample = b"".join(block[start : start + _SLICE_BYTES] for start in range(0, len(block), step))
        text, weight = sample.decode(errors="ignore"), len(block) / len(sample)
        self.characters += weight * len(text)
        if not text.isascii():
            self.marks += weight * sum(count for one, count in Counter(text).items() if category(one)[0] == "M")
        return True
