"""How much each source of a mix counts, and how a command asks for the mix again."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from tokenizer_lib.corpus.options import Origin
from tokenizer_lib.errors import CorpusError, Setting
from tokenizer_lib.options import Option, option
from tokenizer_lib.wording import listed

GROUP = "Mix"
SAMPLE_PREFIX, DATASET_PREFIX = "sample:", "dataset:"
"""A command names a source that is no file as ``sample:code`` or ``dataset:Salesforce/wikitext``."""

_MOST_WEIGHT = 1e12


def named_values(typed: Iterable[str], setting: str, example: str) -> list[tuple[str, str]]:
    """``["en=a.txt"]`` is ``[("en", "a.txt")]``."""
    pairs = []
    for text in typed:
        name, _, value = text.partition("=")
        if not name.strip() or not value:
            raise CorpusError(Setting(setting), f" has {text[:60]!r}. Give a name, = and a value, such as {example}.")
        pairs.append((name.strip(), value))
    return pairs


def _spelt(number: float) -> str:
    return repr(number).removesuffix(".0")


def _shares(typed: Iterable[str]) -> dict[str, float]:
    shares = {}
    for name, number in named_values(typed, "shares", "en=0.7"):
        if name in shares:
            raise CorpusError(Setting("shares"), f" has {name} twice. Give each source one share.")
        try:
            shares[name] = float(number)
        except ValueError:
            raise CorpusError(f"The share of {name} is {number[:20]!r}. Give a number, such as 0.7.") from None
    return shares


@dataclass(frozen=True, kw_only=True)
class Balance:
    """Shares or a temperature. With neither, each source counts as it is."""

    shares: Mapping[str, float] | None = option(
        None,
        Option(
            "Shares",
            "A source's share of the bytes. Only their ratios matter.",
            "NAME=X",
            GROUP,
            flag="--share",
            example="en=0.7",
            repeated=True,
            parse=_shares,
            spell=lambda shares: [f"{name}={_spelt(share)}" for name, share in shares.items()],
        ),
    )
    temperature: float | None = option(
        None,
        Option(
            "Temperature",
            "In place of shares: 1 keeps the sources' sizes, and a higher one evens them out.",
            "T",
            GROUP,
            unset="none",
            spell=_spelt,
        ),
    )

    def __post_init__(self) -> None:
        if self.shares is not None and self.temperature is not None:
            both = (Setting("shares"), " and ", Setting("temperature"))
            raise CorpusError(*both, " each say how much the sources count. Give one of them.")
        if self.temperature is not None:
            if not _is_above_zero(self.temperature):
                raise CorpusError(
                    Setting("temperature"), f" is {self.temperature!r}. Give a number above 0, such as 3."
                )
            object.__setattr__(self, "temperature", float(self.temperature))
        if self.shares is not None:
            if not isinstance(self.shares, Mapping):
                raise CorpusError(Setting("shares"), ' goes by name. Give a mapping, such as {"en": 0.7, "et": 0.3}.')
            for name, share in self.shares.items():
                if not _is_above_zero(share):
                    raise CorpusError(
                        f"The share of {name} is {share!r}. Give a number above 0, or leave that source out."
                    )
            object.__setattr__(self, "shares", {name: float(share) for name, share in self.shares.items()})

    @property
    def keeps_sizes(self) -> bool:
        return self.shares is None and self.temperature in (None, 1)

    def weights(self, sizes: Mapping[str, int]) -> dict[str, float]:
        """How many times each source counts, given their bytes. The least is 1, so that no text goes unused.

        >>> Balance(shares={"en": 0.5, "et": 0.5}).weights({"en": 900, "et": 300})
        {'en': 1.0, 'et': 3.0}
        """
        if self.keeps_sizes:
            return dict.fromkeys(sizes, 1.0)
        if empty := [name for name, size in sizes.items() if not size]:
            raise CorpusError(f"No text is left to learn from in {listed(empty)}. Leave it out of the mix.")
        # As logarithms, since a low temperature would overflow.
        logs = {name: self._log_share(name, size) - math.log(size) for name, size in sizes.items()}
        least = min(logs.values())
        if not max(logs.values()) - least <= math.log(_MOST_WEIGHT):
            raise CorpusError("One source would count over a trillion times as often as another. Mix them more evenly.")
        return {name: round(math.exp(log - least), 6) for name, log in logs.items()}

    def shares_of(self, sizes: Mapping[str, int]) -> dict[str, float]:
        """Each source's share of the bytes, once it is weighted. They add up to 1."""
        weighted = {name: weight * sizes[name] for name, weight in self.weights(sizes).items()}
        total = sum(weighted.values()) or 1
        return {name: size / total for name, size in weighted.items()}

    def _log_share(self, name: str, size: int) -> float:
        return math.log(self.shares[name]) if self.shares else math.log(size) / (self.temperature or 1)


@dataclass(frozen=True, kw_only=True)
class MixOrigin(Origin):
    sources: Mapping[str, Origin] = field(default_factory=dict, hash=False)
    balance: Balance = field(default_factory=Balance, hash=False)

    def __post_init__(self) -> None:
        if not self.sources:
            raise CorpusError("A mix has no sources. Give some, each with a name.")
        for name in self.sources:
            if not isinstance(name, str) or not name or name != name.strip() or "=" in name:
                raise CorpusError(f"{name!r} cannot name a source. Give a word without = in it, such as en.")
        if self.balance.shares is not None:
            check_names("shares", self.balance.shares, self.sources)

    @property
    def name(self) -> str:
        return f"the mix of {listed(self.sources) if len(self.sources) <= 3 else f'{len(self.sources)} sources'}"


def check_names(setting: str, given: Collection[str], sources: Collection[str]) -> None:
    """A setting that goes by source must name all of them, and no others."""
    if unknown := [str(name) for name in given if name not in sources]:
        raise CorpusError(Setting(setting), f" names {listed(unknown)}, but the sources are {listed(sources)}.")
    if missing := [name for name in sources if name not in given]:
        raise CorpusError(Setting(setting), f" has nothing for {listed(missing)}. Give it for every source.")


def _is_above_zero(number: Any) -> bool:
    return isinstance(number, Real) and not isinstance(number, bool) and 0 < float(number) < math.inf
