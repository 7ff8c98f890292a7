"""DataFrames that are safe to print, and that a notebook draws as the page does."""

from collections.abc import Sequence
from typing import Any, Literal

import pandas as pd

from tokenizer_lib.display import Displayed
from tokenizer_lib.visible import terminal_safe

View = Literal["scores", "health", "stages", "merges", "learning", "next best", "ids", "runtimes"]


class TextTable(pd.DataFrame):  # type: ignore[misc]
    """For cells with users' text. pandas prints an escape character as it is, and a terminal obeys it."""

    def __repr__(self) -> str:
        return terminal_safe(super().__repr__())


class ResultTable(Displayed, TextTable):
    """What is derived from it is a plain DataFrame. Once changed in place, it is also shown as one."""

    # pandas keeps these attributes apart from the columns, and pickles them.
    _metadata = ["view", "verdict", "backdrop", "as_made"]  # noqa: RUF012

    view: View
    verdict: tuple[str, ...]
    backdrop: Any
    """What the view draws besides the rows. Unlike ``attrs``, pandas writes it into no Parquet file."""
    as_made: pd.DataFrame

    def _repr_html_(self) -> str:
        unchanged = hasattr(self, "as_made") and self.equals(self.as_made)
        shown: str = super()._repr_html_() if unchanged else pd.DataFrame._repr_html_(self)
        return shown


def result_table(
    table: pd.DataFrame, view: View, verdict: Sequence[str] = (), *, backdrop: object = None
) -> ResultTable:
    result = ResultTable(table, copy=True)
    result.attrs, result.view, result.verdict, result.as_made = table.attrs, view, tuple(verdict), table
    result.backdrop = backdrop
    return result
