"""A comparison's scores as a sentence, a picture and tables."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd
from markupsafe import Markup
from rich.console import RenderableType

from tokenizer_lib.analysis.compare.comparison import Comparison
from tokenizer_lib.analysis.compare.verdicts import catches, treatment
from tokenizer_lib.analysis.scores.formulas import EXACT
from tokenizer_lib.analysis.scores.glossary import SCORES
from tokenizer_lib.render.parts.charts import Axis, Bar, Line, bar_chart, line_chart
from tokenizer_lib.render.parts.html import fidelity_badge, folded, hint, joined, lead, notice, plain
from tokenizer_lib.render.parts.tables import Column, is_missing, records, table_html
from tokenizer_lib.render.parts.terminal import Shown, line, terminal_table
from tokenizer_lib.wording import percent

_HEADLINE = ("tokenizer", "fidelity", "tokens", "cost", "bytes_per_token", "saving", "lost_share", "vocab_size")


def columns(*keys: str) -> list[Column]:
    """Scores get their title, format and meaning from the glossary. Any other key is titled by its name."""
    return [_column(key) for key in keys]


def _column(key: str) -> Column:
    if key not in SCORES:
        return Column(key, key.replace("_", " ").capitalize())
    score = SCORES[key]
    badge = (lambda row: fidelity_badge(row[key])) if key == "fidelity" else None
    return Column(key, score.title, lambda value: "–" if value == "" else score.spell(value), score.meaning, badge)


def turned(scores: pd.DataFrame) -> tuple[pd.DataFrame, list[Column]]:
    """A row for each score and a column for each tokenizer, as text. So many scores cannot stand side by side."""
    by_tokenizer = {str(place): record for place, record in enumerate(records(scores))}
    rows = [
        {"key": one.key, "score": one.title, **{place: one.text(record) for place, record in by_tokenizer.items()}}
        for one in columns(*scores.columns)
    ]
    return pd.DataFrame(rows), [Column("score", "Score"), *map(Column, by_tokenizer, scores.index)]


def scores_table(scores: pd.DataFrame) -> Markup:
    """Every column of a table from ``compare``, each explained under its name."""
    table, (_, *tokenizers) = turned(scores)

    def explained(row: Mapping[str, Any]) -> Markup:
        return Markup("<b>{}</b><small>{}</small>").format(row["score"], SCORES[row["key"]].meaning)

    def value(one: Column) -> Column:
        return Column(
            one.key,
            one.title,
            html=lambda row: fidelity_badge(row[one.key]) if row["key"] == "fidelity" else plain(row[one.key]),
        )

    shown = [Column("score", "Score", html=explained), *map(value, tokenizers)]
    return Markup('<div class="tw-scores tw-whole">{}</div>').format(table_html(table, shown, label="All scores"))


def notices(notes: Iterable[str]) -> Markup:
    return joined(map(notice, notes))


def scores_html(scores: pd.DataFrame, sentences: Sequence[str]) -> Markup:
    """The table that ``compare`` returns, which lacks the lengths of the documents."""
    return joined(
        [
            lead(*sentences) if sentences else "",
            _token_bars(scores, list(scores.index)),
            notices(scores.attrs["notes"]),
            folded("All scores, and what they mean", scores_table(scores)),
        ]
    )


def comparison_html(comparison: Comparison, order: Iterable[str], more: str = "") -> Markup:
    """``order`` gives each tokenizer its colour. ``more`` follows the chart."""
    scores, colours = comparison.scores, list(order)
    several = len(scores) > 1
    against = f"The baseline is {comparison.baseline}. " if several else ""
    context = f"The context length is {comparison.context_length:,} tokens."
    return joined(
        [
            lead(*comparison.sentences),
            _token_bars(scores, colours),
            more,
            notices(comparison.notes),
            folded("All scores, and what they mean", hint(against + context), scores_table(scores)),
            folded("Document lengths", _lengths_html(comparison, colours)),
            folded("Agreement on where to cut", _agreement_html(comparison.agreement))
            if several and not comparison.chat
            else "",
        ]
    )


def terminal_comparison(comparison: Comparison, *, everything: bool, more: Iterable[RenderableType] = ()) -> Shown:
    scores = comparison.scores
    shown: Shown = [*(line(sentence, "bold") for sentence in comparison.sentences), line()]
    if everything:
        setting = f"The baseline is {comparison.baseline}, and the context length is {comparison.context_length:,}."
        meanings = [line(f"{column.title}: {column.meaning}", "dim") for column in columns(*scores.columns)]
        return [*shown, terminal_table(*turned(scores)), line(), line(setting), line(), *meanings]
    several = len(scores) > 1
    table = terminal_table(
        scores, columns(*(key for key in _HEADLINE if key in ("tokenizer", *scores) and (several or key != "saving")))
    )
    against = f"The baseline is {comparison.baseline}. " if several else ""
    return [*shown, table, line(), *more, line(f"{against}Add --all for every score and its meaning.", "dim")]


def _token_bars(scores: pd.DataFrame, colours: Sequence[str]) -> Markup:
    bars = [
        Bar(name, row["tokens"], _bar_text(row), colours.index(name), hatched=any(catches(row)))
        for name, row in scores.iterrows()
    ]
    return bar_chart([("Tokens, fewer is better", bars)])


def _bar_text(row: Mapping[str, Any]) -> str:
    about, no_catch = ("about ", "an estimate") if row.get("template") == "estimate" else ("", EXACT)
    cost = "" if is_missing(row.get("cost")) else f", costs {SCORES['cost'].spell(row['cost'])}"
    remark = treatment(row).partition(" (")[0] if any(catches(row)) else no_catch
    return f"{about}{row['tokens']:,}{cost}, {remark}"


def _lengths_html(comparison: Comparison, order: list[str]) -> Markup:
    shares = comparison.length_distribution()
    shares = shares.iloc[:-1] if len(shares) > 2 and shares.index[-1] > 1.2 * shares.index[-2] else shares
    chart = line_chart(
        [Line(name, list(shares[name].items())) for name in order],
        Axis("Tokens in a document", from_zero=True),
        Axis("Documents that fit", from_zero=True, format=lambda share: f"{share:.0%}"),
        label="The share of documents that fit in each number of tokens",
    )
    title = f"Over {comparison.context_length:,} tokens"
    shown = [*columns("tokenizer", "median_length", "p95_length", "max_length")]
    shown.append(Column("over_context_share", title, percent, SCORES["over_context_share"].meaning))
    return chart + table_html(comparison.scores, shown, label="Document lengths")


def _agreement_html(agreement: pd.DataFrame) -> Markup:
    places = [str(place) for place in range(len(agreement))]
    shown = [*columns("tokenizer"), *map(Column, places, agreement.columns)]
    meaning = SCORES["boundary_agreement"].meaning
    return hint(meaning) + table_html(agreement.set_axis(places, axis=1), shown, label="Boundary agreement")
