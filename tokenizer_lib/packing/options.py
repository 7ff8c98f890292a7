"""Everything that decides what ``pack`` writes."""

import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, NamedTuple

from tokenizer_lib import settings
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.files import PathLike

if TYPE_CHECKING:
    from tokenizer_lib.tokenizer import Tokenizer

SIDES = {"src": "source", "tgt": "target"}
USUAL: dict[str, Any] = {"kind": "sentencepiece-bpe", "vocab_size": 32_000, "coverage": 0.999, "dropout": 0.1}
"""What holds where an option is None, as far as the kind allows it."""

_LEAST = {
    "min_length": 0,
    "max_length": 1,
    "max_gap": 0,
    "tokens_per_batch": 1,
    "lines_per_fragment": 1,
    "batches_per_shard": 1,
    "seed": 0,
}
_CLEANING = ("min_length", "max_length", "max_gap", "max_ratio", "drop_identical", "drop_duplicates", "save_dropped")


class PackError(WorkbenchError):
    """Files cannot be packed as asked, or shards cannot be read."""


class SideOptions(NamedTuple):
    """One side's own options, with those for both sides filled in. None still means "the usual"."""

    tokenizer: "Tokenizer | PathLike | None"
    kind: str | None
    vocab_size: int | None
    coverage: float | None
    dropout: float | None
    right_to_left: bool
    add_missing_tokens: bool


@dataclass(frozen=True, kw_only=True)
class PackOptions:
    """An option that starts with ``src_`` or ``tgt_`` overrides its namesake for that side."""

    tokenizer: "Tokenizer | PathLike | None" = None
    """A Tokenizer, a file, a folder or a Hub id. A side without one gets one trained on its text."""
    shared_tokenizer: bool = False
    kind: str | None = None
    vocab_size: int | None = None
    coverage: float | None = None
    byte_fallback: bool = False
    split_digits: bool = False
    merge_across_spaces: bool = False
    dropout: float | None = None
    """0.1 for SentencePiece BPE, the only kind that has it, unless given."""
    add_missing_tokens: bool = False
    """Give a tokenizer that lacks a pad, BOS or EOS token one, after its last id."""

    src_tokenizer: "Tokenizer | PathLike | None" = None
    src_kind: str | None = None
    src_vocab_size: int | None = None
    src_coverage: float | None = None
    src_dropout: float | None = None
    src_right_to_left: bool = False
    src_add_missing_tokens: bool = False

    tgt_tokenizer: "Tokenizer | PathLike | None" = None
    tgt_kind: str | None = None
    tgt_vocab_size: int | None = None
    tgt_coverage: float | None = None
    tgt_dropout: float | None = None
    tgt_right_to_left: bool = False
    tgt_add_missing_tokens: bool = False

    clean: bool = False
    min_length: int = 1
    max_length: int = 512
    """Lengths count BOS and EOS."""
    max_gap: int | None = None
    max_ratio: float | None = None
    drop_identical: bool = False
    drop_duplicates: bool = False
    save_dropped: bool = False

    tokens_per_batch: int = 16_000
    lines_per_fragment: int = 1_000_000
    batches_per_shard: int = 1_000
    prefix: str = "parallel"
    jobs: int = -1
    """-1 is every core, -2 all but one, and so on."""
    seed: int = 0
    encoding: str | None = None

    def __post_init__(self) -> None:
        for field in fields(self):
            if (value := getattr(self, field.name)) is not None or field.default is not None:
                _check_value(field.name, value, is_switch=field.default is False)
                if isinstance(value, Real) and not isinstance(value, bool):  # NumPy's numbers do not go into JSON
                    object.__setattr__(self, field.name, int(value) if isinstance(value, Integral) else float(value))
        if self.clean and self.min_length > self.max_length:
            raise PackError(
                f"min_length ({self.min_length:,}) is above max_length ({self.max_length:,}), "
                "so no pair could be kept. Change one of them."
            )

    @staticmethod
    def of(given: Mapping[str, Any]) -> "PackOptions":
        names = [field.name for field in fields(PackOptions)]
        for name in given.keys() - set(names):
            close = difflib.get_close_matches(name, names, n=1)
            hint = f"Did you mean {close[0]}?" if close else "See PackOptions for those it has."
            raise PackError(f"pack has no option {name!r}. {hint}")
        return PackOptions(**{name: value for name, value in given.items() if value is not None})

    def side(self, side: str) -> SideOptions:
        values: dict[str, Any] = {}
        for name in SideOptions._fields:
            own = getattr(self, f"{side}_{name}")
            values[name] = getattr(self, name, own) if own is None or own is False else own
        return SideOptions(**values)

    def changed_values(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        return {field.name: value for field in fields(self) if (value := getattr(self, field.name)) != field.default}

    @property
    def idle_cleaning(self) -> list[str]:
        """Cleaning options that were set although nothing is cleaned."""
        return [] if self.clean else [name for name in _CLEANING if name in self.changed_values()]

    @property
    def workers(self) -> int:
        return self.jobs if self.jobs > 0 else max(1, settings.current().cores + 1 + self.jobs)


def _check_value(name: str, value: Any, *, is_switch: bool) -> None:
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    number = isinstance(value, Real) and not isinstance(value, bool)
    if is_switch:
        fits, wanted = isinstance(value, bool), "true or false"
    elif name in _LEAST or name.endswith("vocab_size"):
        least = _LEAST.get(name, 1)
        fits, wanted = whole and least <= value < 2**62, f"a whole number of {least} or more"
    elif name.endswith("dropout"):
        fits, wanted = number and 0 <= value <= 1, "a chance from 0 to 1, such as 0.1"
    elif name.endswith("coverage"):
        fits, wanted = number and 0 < value <= 1, "a share above 0 and up to 1, such as 0.999"
    elif name == "max_ratio":
        fits, wanted = number and 1 <= value < 2**62, "a number of 1 or more, such as 2.5"
    elif name == "jobs":
        fits, wanted = whole and value != 0, "a number of jobs, -1 for every core, or -2 for all but one"
    elif name == "prefix":
        fits = isinstance(value, str) and len(value.encode(errors="replace")) < 200
        fits = fits and re.fullmatch(r"\w[\w.+-]*", value) is not None
        wanted = "a short file name of letters, digits, dots and dashes, such as en-fr"
    else:
        return
    if not fits:
        raise PackError(f"{name} is {value!r}. Give {wanted}.")
