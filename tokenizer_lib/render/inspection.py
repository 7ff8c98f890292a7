"""The inside of a tokenizer, as pictures for the page and as lines for the terminal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from markupsafe import Markup
from pandas import DataFrame

from tokenizer_lib.analysis.health.checks import ALL_MEANINGS, verdict
from tokenizer_lib.render.inspection_tables import (
    ID_COLUMNS,
    legible,
    matches_sentence,
    spelled_out,
    vocabulary_columns,
    vocabulary_sentence,
)
from tokenizer_lib.render.parts.charts import Bar, bar_chart
from tokenizer_lib.render.parts.html import Tone, badge, block, folded, heading, hint, joined, lead, plain
from tokenizer_lib.render.parts.tables import csv_bytes, records, table_html
from tokenizer_lib.render.parts.terminal import Shown, line, terminal_table
from tokenizer_lib.render.parts.token_view import COLOURS
from tokenizer_lib.wording import counted, listed, percent
from tokenizer_lib.workflows.inspect import Health, Inspection, Listing, Survey

Record = dict[str, Any]

ROWS_SHOWN = 200
_WORDS_SHOWN = 24
_STEPS_SHOWN = 60
_CHIPS_SHOWN = 400
# The result of the other checks is text, whose spacing matters.
_CHECKS_WITH_REMARKS = ("unreachable entries", "ids", "private entries")
_STYLES = {"pass": "green", "warn": "yellow", "fail": "bold red"}
_TONES: dict[str, Tone] = {"pass": "good", "warn": "warn", "fail": "bad"}


@dataclass(frozen=True)
class SurveyView:
    overview: Markup
    health: Markup
    health_csv: bytes
    scripts: list[str]


def survey_view(survey: Survey) -> SurveyView:
    listing, health, types = survey.listing, survey.health, survey.listing.types
    bars = []
    for row in records(types):
        unused = f", {row['unused']:,} unused" if row.get("unused") else ""
        bars.append(Bar(row["type"], row["entries"], f"{row['entries']:,}{unused}"))
    opening = lead(vocabulary_sentence(listing.name, types), verdict("It", health.table))
    return SurveyView(
        block(opening, bar_chart([("", bars)])),
        health_view(health.verdict, health.table),
        csv_bytes(health.table),
        [script for script in listing.entries["script"].value_counts().index if script],
    )


def table_csv(result: Listing | Inspection) -> bytes:
    return csv_bytes(result.table)


def steps_view(steps: Inspection) -> Markup | None:
    if steps.table.empty:
        return None
    return next_best_view(steps.table) if steps.weighs_splits else merges_view(steps.table)


def terminal_listing(listing: Listing, *, most: int) -> Shown:
    shown: Shown = [line(vocabulary_sentence(listing.name, listing.types), "bold")]
    if len(listing.table) < len(listing.entries):
        shown.append(line(matches_sentence(len(listing.table))))
    if len(listing.table):
        shown.append(terminal_table(listing.table, vocabulary_columns(listing.table), most=most))
    return shown


def terminal_health(health: Health) -> Shown:
    shown: Shown = []
    for row in records(health.table):
        shown += [
            line(f"{row['status'].upper()}  {row['check']}", _STYLES[row["status"]]),
            line(f"      {row['finding']}"),
        ]
        if row["example"] is not None:
            shown.append(line(f"      Example: {spelled_out(row['example'])}  ->  {shown_result(row)}"))
    return [*shown, line(), line(health.verdict, "bold")]


def vocabulary_matches(listing: Listing) -> Markup:
    table = listing.table
    drawn = table_html(table, vocabulary_columns(table), label="Vocabulary", most=ROWS_SHOWN) if len(table) else ""
    return block(hint(matches_sentence(len(table))), drawn)


def stages_view(stages: Inspection) -> Markup:
    return stages_html(stages.table)


def stages_html(table: DataFrame) -> Markup:
    rows = records(table)
    words, tokens = (len(table.loc[stage, "parts"]) for stage in ("pre-tokenizer", "template"))
    outcome = "comes back changed" if rows[-1]["changed"] else "comes back exactly"
    sentence = f"The text becomes {counted(words, 'pre-token')} and {counted(tokens, 'token')}, and {outcome}."
    return block(
        lead(sentence, tone="warn" if rows[-1]["changed"] else "plain"),
        Markup('<ol class="tw-stages">{}</ol>').format(joined(map(_stage, rows))),
    )


def _stage(row: Record) -> Markup:
    idle = not row["changed"] and row["stage"] not in ("text", "model", "decoder")
    return Markup('<li class="{}"><div><b>{}</b> <span class="tw-hint">{}</span></div>{}</li>').format(
        "tw-idle" if idle else "",
        row["stage"].capitalize(),
        plain(row["steps"]),
        hint("No change.") if idle else _chips(row),
    )


def merges_view(table: DataFrame) -> Markup:
    """Each word's steps, with a slider that walks through them."""
    words = list(_distinct_words(table))
    merges = int((table["action"] == "merge").sum())
    matches = int((table["action"] == "longest match").sum())
    if matches:
        sentence = f"WordPiece takes the longest entry that fits, from the left: {counted(matches, 'step')} here."
    else:
        sentence = f"{counted(merges, 'merge builds', 'merges build')} this text, the lowest rank always first."
    return block(lead(sentence), _cards([_stepper(rows[:_STEPS_SHOWN], rows) for rows in words[:_WORDS_SHOWN]], words))


def _stepper(shown: Sequence[Record], rows: Sequence[Record]) -> Markup:
    shown = [*shown[:-1], rows[-1]]
    steps = (
        Markup('<li><span class="tw-hint">{}</span>{}</li>').format(
            f"rank {row['rank']:,}" if row["action"] == "merge" else row["action"],
            _chips(row, made=row["position"] if isinstance(row["position"], int) else -1, numbered=row is rows[-1]),
        )
        for row in shown
    )
    slider = Markup('<input type="range" min="0" max="{0}" value="{0}" aria-label="Step through {1}">').format(
        len(shown) - 1, legible(rows[0]["word"])
    )
    left_out = len(rows) - len(shown)
    return Markup('<section class="tw-word tw-stepper"><header><b>{}</b>{}</header><ol>{}</ol>{}</section>').format(
        _bdi(rows[0]["word"]),
        slider if len(shown) > 1 else "",
        joined(steps),
        hint(f"{counted(left_out, 'step before the last is', 'steps before the last are')} only in the CSV.")
        if left_out
        else "",
    )


def next_best_view(table: DataFrame) -> Markup:
    words = list(_distinct_words(table))
    sentence = "Unigram scores every way to split a word, and takes the best."
    closest = min(words, key=lambda rows: rows[0]["probability"], default=None)
    detail = ""
    if closest and len(closest) > 1:
        word, share = legible(closest[0]["word"].strip()), percent(closest[0]["probability"])
        detail = f"The closest call is {word}, whose best split has {share} of the probability."
    return block(lead(sentence, detail), _cards(list(map(_rivals, words[:_WORDS_SHOWN])), words))


def _rivals(rows: Sequence[Record]) -> Markup:
    splits = (
        Markup('<li><span class="tw-odds" style="--share:{:.3f}" title="Score {:.2f}">{}</span>{}</li>').format(
            row["probability"], row["score"], percent(row["probability"]), _chips(row, numbered=row["place"] == 1)
        )
        for row in rows
    )
    return Markup('<section class="tw-word"><header><b>{}</b></header><ol>{}</ol></section>').format(
        _bdi(rows[0]["word"]), joined(splits)
    )


def ids_view(ids: Inspection) -> Markup:
    return ids_html(ids.table)


def ids_html(table: DataFrame) -> Markup:
    row = {"parts": table["text"].tolist(), "pieces": table["piece"].tolist(), "ids": table["id"].tolist()}
    return block(
        heading(f"{counted(len(table), 'id')} as text"),
        Markup('<p class="tw-decoded">{}</p>').format(plain(table.attrs["text"])),
        _chips(row),
        folded("Each id", table_html(table, ID_COLUMNS, label="Ids", most=ROWS_SHOWN)),
    )


def health_view(sentence: str, table: DataFrame) -> Markup:
    worst = next(status for status in ("fail", "warn", "pass") if (table["status"] == status).any())
    counts = listed(f"{number} {status}" for status, number in table["status"].value_counts().items())
    return block(
        lead(sentence, tone=_TONES[worst]),
        Markup('<ul class="tw-checks" aria-label="{}">{}</ul>').format(counts, joined(map(_check, records(table)))),
    )


def _check(row: Record) -> Markup:
    example = Markup("")
    if row["example"] is not None:
        example = Markup(
            '<p class="tw-example">Example <code>{}</code> <span aria-label="gives">→</span> <code>{}</code></p>'
        )
        example = example.format(spelled_out(row["example"]), shown_result(row))
    return Markup("<li>{}<div><b>{}</b><p>{}</p>{}{}</div></li>").format(
        badge(row["status"], _TONES[row["status"]]),
        row["check"].capitalize(),
        plain(row["finding"]),
        example,
        hint(f"To pass: {ALL_MEANINGS[row['check']]}") if row["status"] != "pass" else "",
    )


def shown_result(row: Record) -> str:
    return str(row["result"]) if row["check"] in _CHECKS_WITH_REMARKS else spelled_out(row["result"])


def _distinct_words(table: DataFrame) -> Iterator[list[Record]]:
    seen = set()
    for _, group in groupby(records(table), lambda row: row["word_number"]):
        rows = list(group)
        if rows[0]["word"] not in seen:
            seen.add(rows[0]["word"])
            yield rows


def _cards(cards: Sequence[Markup], words: Sequence[object]) -> Markup:
    more = (
        hint(f"These are the first {len(cards)} of {len(words):,} distinct words.") if len(words) > len(cards) else ""
    )
    return Markup('<div class="tw-words">{}</div>{}').format(joined(cards), more)


def _chips(row: Record, *, made: int | None = None, numbered: bool = True) -> Markup:
    """With ``made``, only the part at that place is coloured."""
    ids = row["ids"] or [None] * len(row["parts"])
    chips = [
        Markup('<span class="tw-chip {}" title="{}">{}{}</span>').format(
            f"tw-c{place % COLOURS}" if made is None else "tw-made" if place == made else "",
            legible(piece) if token_id is None else f"id {token_id}, piece {legible(piece)}",
            _bdi(part),
            Markup("<small>{}</small>").format(token_id) if numbered and token_id is not None else "",
        )
        for place, part, piece, token_id in zip(range(_CHIPS_SHOWN), row["parts"], row["pieces"], ids, strict=False)
    ]
    if left_out := len(ids) - len(chips):
        chips.append(Markup('<span class="tw-hint">and {:,} more</span>').format(left_out))
    return Markup('<div class="tw-chips">{}</div>').format(joined(chips) or hint("Nothing is left."))


def _bdi(text: str) -> Markup:
    return Markup("<bdi>{}</bdi>").format(legible(text))
