"""What the tokens cost, at prices that the user gives. Prices change, so none is shipped."""

import math
from collections.abc import Collection, Iterable, Mapping
from numbers import Real

from tokenizer_lib.errors import Setting, WorkbenchError
from tokenizer_lib.wording import listed

Price = float | Mapping[str, float]
"""Per million tokens: one for all, or one for each tokenizer that has one."""


def parse_prices(typed: Iterable[str]) -> Price:
    """``["2.5"]`` is 2.5, and ``["gpt-4o=2.5"]`` is ``{"gpt-4o": 2.5}``."""
    prices = {}
    for one in typed:
        name, _, number = one.rpartition("=")
        try:
            prices[name.strip()] = float(number)
        except ValueError:
            raise WorkbenchError(
                Setting("price"), f" is {one[:60]!r}. Give a bare number with a point, such as 2.50."
            ) from None
    if "" in prices and len(prices) > 1:
        raise WorkbenchError(
            Setting("price"), " takes one number for all, or NAME=NUMBER for each. Give only one kind."
        )
    return prices.get("", prices)


def spell_prices(price: Price) -> list[str]:
    return [f"{name}={one}" for name, one in price.items()] if isinstance(price, Mapping) else [str(price)]


def prices_by_name(price: Price | None, names: Collection[str]) -> dict[str, float]:
    if price is None:
        return {}
    prices: dict[str, object] = dict(price) if isinstance(price, Mapping) else dict.fromkeys(names, price)
    checked = {}
    for name, one in prices.items():
        if name not in names:
            raise WorkbenchError(
                Setting("price"), f" names {name!r}, which is not compared. Name {listed(names, 'or')}."
            )
        if not isinstance(one, Real) or not 0 <= float(one) < math.inf:
            raise WorkbenchError(Setting("price"), f" is {one!r}. Give a number of 0 or more, such as 2.50.")
        checked[name] = float(one)
    return checked
