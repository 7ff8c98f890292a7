"""Everything that decides what ``write_tokens`` writes."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any

from tokenizer_lib.errors import PackError, Setting
from tokenizer_lib.options import Option, option
from tokenizer_lib.wording import byte_size, listed

FORMAT_NAMES = ("bin", "megatron", "parquet")
MOST_VALIDATION_BYTES = 20_000_000
"""The validation part is chosen in memory. This is millions of tokens, which is enough to measure a loss on."""

CONTEXT_LENGTH = Option(
    "Context length", "Name the conversations whose answer starts past so many tokens.", "N", unset="the model's"
)

_GROUP, _CHAT_GROUP = "Token files", "Token files of conversations"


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
        None,
        Option(
            "EOS token",
            "The special token after each document, or that ends a turn.",
            "TOKEN",
            _GROUP,
            unset="automatic",
        ),
    )
    part_tokens: int | None = option(
        None, Option("Tokens per part", "Cut the files into parts of at most so many tokens.", "N", _GROUP, unset="all")
    )
    context_length: int | None = option(None, replace(CONTEXT_LENGTH, group=_CHAT_GROUP))
    markers_as_tokens: bool = option(
        False,
        Option(
            "Read markers in messages as tokens",
            "Give a special token inside a message its id, as transformers does.",
            group=_CHAT_GROUP,
        ),
    )
    despite_checks: bool = option(
        False, Option("Write despite a faulty template", "Go on if the chat template fails a check.", group=_CHAT_GROUP)
    )
    scheduler: str | None = option(None, Option("Scheduler", "Encode on this Dask cluster.", "ADDRESS", _GROUP))

    def __post_init__(self) -> None:
        if self.format not in FORMAT_NAMES:
            raise PackError(f"{self.format!r} is not a format of token files. Choose {listed(FORMAT_NAMES, 'or')}.")
        share: object = self.validation
        if not isinstance(share, Real) or not 0 <= float(share) <= 0.5:
            raise PackError(Setting("validation"), f" is {share!r}. Give a share from 0 (none) to 0.5, such as 0.005.")
        for switch in ("bos", "markers_as_tokens", "despite_checks"):
            if not isinstance(value := getattr(self, switch), bool):
                raise PackError(Setting(switch), f" is {value!r}. Give true or false.")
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
