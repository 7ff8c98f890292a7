"""The table of runtimes. What is only known is marked so, and never reads as measured."""

from typing import Any

import pandas as pd
from markupsafe import Markup

from tokenizer_lib.analysis.result_table import ResultTable
from tokenizer_lib.errors import Message
from tokenizer_lib.render.parts.html import Tone, badge, block, code_block, folded, heading, hint, joined, lead, plain
from tokenizer_lib.render.parts.setting_names import with_flags
from tokenizer_lib.render.parts.tables import Column, records, table_html
from tokenizer_lib.render.parts.terminal import Shown, line
from tokenizer_lib.workflows.verify import VerifyRun

Row = dict[str, Any]

_COLOURS = {"good": "green", "bad": "red", "warn": "yellow", "plain": "dim"}


def verify_html(run: VerifyRun) -> Markup:
    return block(runtimes_html(run.table), folded("The same from the command line", code_block(run.command)))


def runtimes_html(table: ResultTable) -> Markup:
    return lead(*table.verdict, tone="good" if _is_good(table) else "warn") + _table_html(table, "tw-measured")


def known_html(run: VerifyRun) -> Markup:
    key = hint("This is what is known of this tokenizer. Nothing is measured until you press Verify.")
    parts = [heading("Where it runs"), key, _table_html(run.table)]
    return Markup('<div class="tw tw-known-runtimes">{}</div>').format(joined(parts))


def terminal_runtimes(table: ResultTable) -> Shown:
    first, *others = table.verdict
    shown: Shown = [line(first, "bold green" if _is_good(table) else "bold yellow"), *map(line, others), line()]
    width = max(map(len, table.index)) + 2
    for row in records(table):
        findings = [Message(f"{label}: " if label else "", text) for label, text in _findings(row)] or [Message()]
        opening = line(f"{row['runtime']:<{width}}") + line(f"{row['status']:<11}", _COLOURS[_tone(row)])
        shown += [opening + line(findings[0]), *(line(Message(" " * (width + 11), text)) for text in findings[1:])]
    return shown


def _is_good(table: ResultTable) -> bool:
    return bool(table.attrs["passed"] and table["measured"].any())


def _table_html(table: pd.DataFrame, kind: str = "") -> Markup:
    def findings(row: Row) -> Markup:
        lines = (Markup("{} {}").format(badge(label) if label else "", plain(text)) for label, text in _findings(row))
        return joined(Markup('<div class="tw-finding">{}</div>').format(one) for one in lines)

    columns = [
        Column("runtime", "Runtime"),
        Column("status", "Ids", html=lambda row: badge(row["status"], _tone(row))),
        Column("cause", "Details", html=findings),
    ]
    return Markup('<div class="tw-runtimes {}">{}</div>').format(kind, table_html(table, columns, label="Runtimes"))


def _tone(row: Row) -> Tone:
    if row["measured"]:
        return "good" if row["status"] == "same" else "bad"
    return "warn" if row["known_limit"] else "plain"


def _findings(row: Row) -> list[tuple[str, str]]:
    """Each with how it was found."""
    found = []
    if row["example"] is not None:
        counts = (
            f"{row['differing_texts']:,} of {row['texts']:,} texts and {row['differing_probes']:,} of {row['probes']:,}"
        )
        example = f"{row['example']!r:.80} gives {row['runtime_ids']} instead of {row['ids']}"
        found.append(("Measured", f"{counts} probes differ. For example, {example}."))
    elif row["status"] == "same":
        found.append(("Measured", f"{row['texts']:,} texts and {row['probes']:,} probes."))
    found.append(("Measured" if row["measured"] else "Known", row["cause"]))
    # Only the command line can be given another Python, so the page too names its flag.
    found += [("Known", row["known_limit"]), ("", with_flags(row["how_to_get"]))]
    return [(label, text) for label, text in found if text]
