"""Other ways to encode the same text: BPE dropout, Unigram sampling and right-to-left order."""

import hashlib
import math
import secrets
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, TypedDict, Unpack

from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.recipe.kinds import Kind, kinds_that


class VariationOptions(TypedDict, total=False):
    dropout: float | None
    """SentencePiece BPE: the chance that a merge is skipped. 0.1 is usual."""
    alpha: float | None
    """SentencePiece Unigram: draw a split with its probability raised to this power. Lower is wilder."""
    seed: int | None
    """Without one, every call draws anew."""
    first_row: int
    """The position of the batch's first text in a longer run, so that the result does not depend on batch size."""
    right_to_left: bool
    """Reverse the ids before the special tokens go on."""


@dataclass(frozen=True)
class Variation:
    dropout: float | None = None
    alpha: float | None = None
    seed: int | None = None
    first_row: int = 0
    right_to_left: bool = False

    @staticmethod
    def checked(kind: Kind, **options: Unpack[VariationOptions]) -> "Variation":
        if strangers := sorted(options.keys() - VariationOptions.__annotations__.keys()):
            raise TokenizerError(
                f"encode has no option {strangers[0]}. For padding, truncation or tensors, call the tokenizer itself."
            )
        given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
        variation = Variation(**{"seed": secrets.randbits(63), **given})
        variation._check_numbers()
        if variation.dropout and kind.sampling != "dropout":
            raise TokenizerError(_refusal("BPE dropout", kind, "dropout"))
        if variation.alpha is not None and kind.sampling != "alpha":
            raise TokenizerError(_refusal("Unigram sampling", kind, "alpha"))
        return variation

    @property
    def is_random(self) -> bool:
        return bool(self.dropout) or self.alpha is not None

    def seed_of(self, text: str, row: int, part: int) -> int:
        """64 bits that depend on nothing but the seed, the text and its place."""
        key = f"{self.seed} {self.first_row + row} {part} {text}"
        return int.from_bytes(hashlib.blake2b(key.encode(), digest_size=8).digest())

    def _check_numbers(self) -> None:
        if self.dropout is not None and not (isinstance(self.dropout, Real) and 0 <= self.dropout <= 1):
            raise TokenizerError(f"dropout is {self.dropout!r}. Give a chance from 0 to 1, such as 0.1.")
        if self.alpha is not None and not (isinstance(self.alpha, Real) and 0 <= self.alpha < math.inf):
            raise TokenizerError(f"alpha is {self.alpha!r}. Give a number from 0 up, such as 0.1.")
        for name in ("seed", "first_row"):
            if not isinstance(getattr(self, name), Integral):
                raise TokenizerError(f"{name} is {getattr(self, name)!r}. Give a whole number.")


def _refusal(method: str, kind: Kind, sampling: str) -> str:
    able = kinds_that(lambda other: other.sampling == sampling)
    instead = f", or give this one {kind.sampling}=0.1" if kind.sampling else ""
    return f"{method} needs a {able} tokenizer, but this one is {kind.name}. Train one of that kind{instead}."
