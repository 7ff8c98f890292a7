"""Everything that decides what ``write_tokens`` writes."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

from tokenizer_lib.errors import PackError, Setting
from tokenizer_lib.options import Option, option
from tokenizer_lib.wording import byte_size, listed

FORMAT_NAMES = ("bin", "megatron", "parquet")
MOST_VALIDATION_BYTES = 20_000_000
"""The validation part is chosen in memory. This is millions of tokens, which is enough to measure a loss on."""

_GROUP = "Token files"


@dataclass(frozen=True, kw_only=True)
class TokenFileOptions:
    format: str = option(
        "bin",
        Option(
            "File format",
            "For nanoGPT, for Megatron, or for `datasets`.",
            "FORMAT",
            _GROUP,
            flag="--to",
            choices=FORMAT_NAMES,
        ),
    )
    validation: float = option(
        0.005,
        Option(
            "Validation share",
            f"The share of the text set aside for validation, up to {byte_size(MOST_VALIDATION_BYTES)}.",
            "SHARE",
            _GROUP,
        ),
    )
    bos: bool = option(False, Option("BOS before each document", "Put BOS before each document.", group=_GROUP))
    eos_token: str | None = option(
        None, Option("EOS token", "The special token after each document.", "TOKEN", _GROUP, unset="automatic")
    )
    part_tokens: int | None = option(
        None, Option("Tokens per part", "Cut the files into parts of at most so many tokens.", "N", _GROUP, unset="all")
    )
    scheduler: str | None = option(None, Option("Scheduler", "Encode on this Dask cluster.", "ADDRESS", _GROUP))

    def __post_init__(self) -> None:
        if self.format not in FORMAT_NAMES:
            raise PackError(f"{self.format!r} is not a format of token files. Choose {listed(FORMAT_NAMES, 'or')}.")
        share: object = self.validation
        if not isinstance(share, Real) or not 0 <= float(share) <= 0.5:
            raise PackError(Setting("validation"), f" is {share!r}. Give a share from 0 (none) to 0.5, such as 0.005.")
        if not isinstance(self.bos, bool):
            raise PackError(Setting("bos"), f" is {self.bos!r}. Give true or false.")
        size: object = self.part_tokens
        if size is not None and (not isinstance(size, Integral) or not 1 <= int(size) < 2**62):
            raise PackError(
                Setting("part_tokens"), f" is {size!r}. Give a whole number of 1 or more, such as 100000000."
            )

    @staticmethod
    def of(given: Mapping[str, Any]) -> "TokenFileOptions":
        names = [field.name for field in fields(TokenFileOptions)]
        if unknown := sorted(given.keys() - set(names)):
            raise PackError(f"Token files have no option {unknown[0]!r}. Their options are {listed(names)}.")
        return TokenFileOptions(**{name: value for name, value in given.items() if value not in (None, "")})
