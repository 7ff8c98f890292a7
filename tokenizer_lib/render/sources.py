"""The sources of a mix: what each one gives, and what each tokenizer needs for it."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from markupsafe import Markup

from tokenizer_lib.analysis.scores.formulas import EXACT
from tokenizer_lib.render.parts.html import heading, hint, joined
from tokenizer_lib.render.parts.tables import Column, is_missing, table_html
from tokenizer_lib.render.parts.terminal import Shown, line, terminal_table
from tokenizer_lib.wording import byte_size, percent

_ABOUT_A_SOURCE = (
    Column("source", "Source"),
    Column("bytes", "Size", byte_size),
    Column("share", "Share", percent, "Its share of the bytes that are learnt from."),
    Column("weight", "Weight", lambda weight: f"{weight:,.1f}×", "How many times its text counts, to reach its share."),
)


def sources_html(scores: pd.DataFrame | None) -> Markup:
    if scores is None:
        return Markup()
    table = table_html(*_grid(scores), label="Scores by source")
    return joined([heading("Each source"), Markup('<div class="tw-whole">{}</div>').format(table), hint(_key(scores))])


def terminal_sources(scores: pd.DataFrame | None) -> Shown:
    return [] if scores is None else [line(), terminal_table(*_grid(scores)), line(_key(scores), "dim")]


def balance_html(sources: pd.DataFrame) -> Markup:
    """For a preview. ``sources`` has the bytes, the share and the weight of each."""
    return table_html(sources, _ABOUT_A_SOURCE, label="Sources")


def _key(scores: pd.DataFrame) -> str:
    key = "Under each tokenizer are its tokens, and then its bytes per token, where higher is better."
    if "weight" in scores and scores["weight"].max() > 1:
        return f"{key} The overall scores count each held-out document once, whatever the shares."
    return key


def _grid(scores: pd.DataFrame) -> tuple[pd.DataFrame, list[Column]]:
    """A row for each source and a column for each tokenizer."""
    names, cells = scores.index.unique("tokenizer"), scores.to_dict("index")
    rows = []
    for source in scores.index.unique("source"):
        first = cells[source, names[0]]
        scored = f"{first['documents']:,} {'held out' if first['held_out'] else 'trained on'}"
        own = {str(place): cells[source, name] for place, name in enumerate(names)}
        rows.append({"source": source, **first, "scored": scored, **own})
    about = [column for column in _ABOUT_A_SOURCE if column.key in rows[0]]
    costs = [_cost_column(str(place), name) for place, name in enumerate(names)]
    return pd.DataFrame(rows), [*about, Column("scored", "Documents scored"), *costs]


def _cost_column(key: str, tokenizer: str) -> Column:
    """On the page, a cell is not broken between its numbers."""
    return Column(
        key, tokenizer, _cost_in_words, html=lambda row: _cost_in_words(row[key]).replace(" · ", "\xa0·\xa0", 1)
    )


def _cost_in_words(cost: Mapping[str, Any]) -> str:
    """Such as "1,200 · 3.85", or "300 · 9.10 · loses text"."""
    per_token = [] if is_missing(cost["bytes_per_token"]) else [f"{cost['bytes_per_token']:.2f}"]
    return " · ".join([f"{cost['tokens']:,}", *per_token, *([] if cost["fidelity"] == EXACT else [cost["fidelity"]])])
