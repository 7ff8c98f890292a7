"""What each language costs, as a grid of bars on one scale."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd
from markupsafe import Markup

from tokenizer_lib.analysis.compare.languages import PREMIUM_LOSS_LIMIT, LanguageComparison
from tokenizer_lib.analysis.scores.formulas import EXACT, LOSES_TEXT
from tokenizer_lib.render.parts.charts import SERIES_COLOURS
from tokenizer_lib.render.parts.html import folded, hint, joined, lead
from tokenizer_lib.render.parts.tables import Column, meanings_html, table_html
from tokenizer_lib.render.parts.terminal import Shown, line, terminal_table
from tokenizer_lib.render.parts.token_view import token_view
from tokenizer_lib.render.scores import columns, notices
from tokenizer_lib.wording import percent
from tokenizer_lib.workflows.compare import Study
from tokenizer_lib.workflows.train.from_languages import ParityRun

SUMMARY_COLUMNS = ("tokenizer", "fidelity", "tokens", "gini", "worst_language", "worst_premium", "languages_lost")


def cost_in_words(cost: Mapping[str, Any]) -> str:
    """Such as "1,200 · 2.0×", or "300 · 87% lost"."""
    premium = [] if math.isnan(cost["premium"]) else [f"{cost['premium']:.1f}×"]
    lost = [f"{percent(cost['lost_share'])} lost"] if cost["fidelity"] == LOSES_TEXT else []
    return " · ".join([f"{cost['tokens']:,}", *premium, *lost])


def grid(languages: LanguageComparison) -> tuple[pd.DataFrame, list[Column]]:
    """A row for each language and a column for each tokenizer. A cell is a row of ``costs``."""
    names, costs = languages.summary.index, languages.costs.to_dict("index")
    rows = [
        {"language": language, **{str(place): costs[language, name] for place, name in enumerate(names)}}
        for language in languages.costs.index.unique("language")
    ]
    cells = [Column(str(place), name, cost_in_words) for place, name in enumerate(names)]
    return pd.DataFrame(rows), [*columns("language"), *cells]


def grid_key(languages: LanguageComparison) -> str:
    return f"Each cell has the tokens and the premium, which is those tokens divided by the {languages.reference} ones."


def languages_html(study: Study, languages: LanguageComparison) -> Markup:
    table, (language_column, *cells) = grid(languages)
    most = languages.costs["tokens"].max() or 1

    def drawn(column: Column) -> Column:
        colour = study.sources.index.get_loc(column.title) % SERIES_COLOURS
        return Column(column.key, column.title, html=lambda row: _cell(row[column.key], colour, most))

    picture = table_html(table, [language_column, *map(drawn, cells)], label="Tokens in each language")
    summary = columns(*SUMMARY_COLUMNS)
    everything = columns("language", "tokenizer", *languages.costs.columns.drop("gini"))
    explained = {column.key: column for column in (*summary, *everything)}
    splits = (
        folded(language, token_view(study.rows(sentence, languages.summary.index)))
        for language, sentence in study.first_sentences.items()
    )
    return joined(
        [
            lead(*languages.sentences),
            Markup('<div class="tw-costs tw-whole">{}</div>').format(picture),
            hint(f"{grid_key(languages)} A hatched bar means that text is changed or lost."),
            table_html(languages.summary, summary, label="Each tokenizer over all languages"),
            notices(languages.notes),
            folded(
                "See a sentence split in each language",
                Markup('<div class="tw-nested">{}</div>').format(joined(splits)),
            ),
            folded(
                "All scores, and what they mean",
                table_html(languages.costs, everything, label="All scores by language"),
                meanings_html(list(explained.values())),
            ),
        ]
    )


def terminal_languages(languages: LanguageComparison) -> Shown:
    return [
        *(line(sentence, "bold") for sentence in languages.sentences),
        line(),
        terminal_table(*grid(languages)),
        line(),
        line(grid_key(languages), "dim"),
        line(),
        terminal_table(languages.summary, columns(*SUMMARY_COLUMNS)),
        *(line(f"{column.title}: {column.meaning}", "dim") for column in columns("gini", "languages_lost")),
    ]


def _cell(cost: Mapping[str, Any], colour: int, most: int) -> Markup:
    return Markup(
        '<span class="tw-cost{}">{}</span><span class="tw-bar tw-s{}{}" style="--share:{:.3f}"></span>'
    ).format(
        (" tw-invalid" if cost["lost_share"] > PREMIUM_LOSS_LIMIT else ""),
        cost_in_words(cost),
        colour,
        (" tw-hatched" if cost["fidelity"] != EXACT else ""),
        cost["tokens"] / most,
    )


def terminal_parity(run: ParityRun) -> Shown:
    return [line(run.verdict, "bold"), *map(line, run.notes), line()]
