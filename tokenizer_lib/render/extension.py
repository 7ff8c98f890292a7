"""An extension's report, for the page and for the terminal."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from markupsafe import Markup

from tokenizer_lib.render.adaptation import Figures, before_and_after, model_help, terminal_adaptation, tokens_title
from tokenizer_lib.render.parts import html
from tokenizer_lib.render.parts.charts import Axis, Level, Line, line_chart
from tokenizer_lib.render.parts.tables import Column, csv_bytes, csv_links, table_html
from tokenizer_lib.render.parts.terminal import Shown, terminal_table
from tokenizer_lib.render.parts.token_view import token_view
from tokenizer_lib.render.rare_entries import rare_entries_html, terminal_rare_entries
from tokenizer_lib.visible import with_visible_whitespace
from tokenizer_lib.wording import percent
from tokenizer_lib.workflows.extend.run import ExtensionReport, ExtensionRun, ExtensionScores

MOST_ROWS = 2_000
_NOTEBOOK_ROWS = 200
# Further below than this, the floor would flatten the curve, and is not what limits it.
_FLOOR_IN_VIEW = 1.5
_FLOOR = "At best, one token a word"


def _pieces(parts: Sequence[str]) -> str:
    return " │ ".join(map(with_visible_whitespace, parts))


_TOKEN_COLUMNS = (
    Column("token", "New token", with_visible_whitespace, "A dot stands for a space."),
    Column("old_split", "Old split", _pieces),
    Column("count", "Count", meaning="Its uses in the text that was learnt from; 0 if it only leads to a longer one."),
    Column("saving", "Saving", meaning="The tokens that those uses save."),
    Column("id", "Id", str),
)
_CURVE_COLUMNS = (
    Column("added", "Tokens added"),
    Column("tokens", "Tokens needed"),
    Column("saving", "Saving", percent),
)
_GENERAL_COLUMNS = (
    Column("text", "General text"),
    Column("documents", "Texts"),
    Column("tokens_before", "Tokens before"),
    Column("tokens_after", "Tokens after"),
    Column("changed", "Split differently"),
    Column("longer", "Longer"),
)
_TERM_COLUMNS = (Column("term", "Term"), Column("outcome", "Outcome"), Column("reason", "Why"))


@dataclass(frozen=True)
class ExtensionView:
    verdict: Markup
    details: Markup
    table: bytes
    """The new tokens as CSV."""
    token_texts: dict[int, str]
    example: str
    held_out: bool


def extension_view(run: ExtensionRun) -> ExtensionView:
    report = run.report
    return ExtensionView(
        verdict=extension_verdict(report),
        details=html.joined(
            [extension_tokens(report), struck_tokens(run.request.without_exactly), extension_details(report)]
        ),
        table=csv_bytes(report.tokens),
        token_texts=report.tokens["token"].to_dict(),
        example=report.example,
        held_out=report.scores is not None and report.scores.held_out,
    )


def extension_html(run: ExtensionRun) -> Markup:
    """All of it in one piece, with no button that needs the page."""
    report = run.report
    parts = [extension_verdict(report)]
    if report.splits[0].segments:
        parts.append(token_view(report.splits))
    if len(report.tokens):
        table = table_html(report.tokens, _token_columns(report), label="New tokens", most=_NOTEBOOK_ROWS)
        parts += [_curve_html(report), html.folded("New tokens", table)]
    return html.joined([*parts, extension_details(report)])


def extension_verdict(report: ExtensionReport) -> Markup:
    scores = report.scores
    gained = scores is not None and scores.held_out and scores.tokens_after < scores.tokens_before
    lead = html.lead(*report.lead, tone="good" if gained and not report.model else "plain")
    return html.joined([lead, *map(html.notice, report.warnings), html.figures(_figures(report))])


def extension_tokens(report: ExtensionReport) -> Markup:
    """The curve and the new tokens. Each has a box to tick, and the "strike" button's value is the ticked ids."""

    def box(row: dict[str, Any]) -> Markup:
        label = f"Strike out {with_visible_whitespace(row['token'])}"
        return Markup('<input type="checkbox" class="tw-strike" value="{}" aria-label="{}">').format(row["id"], label)

    if report.tokens.empty:
        return Markup("")
    columns = [Column("piece", "Strike", html=box), *_token_columns(report)]
    return html.joined(
        [
            _curve_html(report),
            html.heading("New tokens"),
            Markup('<div class="tw-striking">{}{}</div>').format(
                table_html(report.tokens, columns, label="New tokens", most=MOST_ROWS),
                html.button_row(
                    html.action("Strike out the ticked tokens", "strike"), html.hint("The next best take their places.")
                ),
            ),
        ]
    )


def struck_tokens(tokens: Sequence[str]) -> Markup:
    """A button for each, whose value is its place in ``tokens``."""
    buttons = [html.action(with_visible_whitespace(token), "restore", place) for place, token in enumerate(tokens)]
    return html.button_row(html.hint("Struck out. Press one to put it back:"), *buttons) if buttons else Markup("")


def extension_details(report: ExtensionReport) -> Markup:
    tables = {"Saving curve": report.scores.curve} if report.scores else {}
    tables |= {"Terms": pd.DataFrame(report.terms)} if report.terms else {}
    terms = table_html(tables["Terms"], _TERM_COLUMNS, label="Terms", most=MOST_ROWS) if report.terms else ""
    return html.joined(
        [
            html.folded("What became of each term", terms) if terms else "",
            rare_entries_html(report.rarest_entries),
            html.folded("Effect on general text", table_html(report.general, _GENERAL_COLUMNS, label="General text")),
            model_help(
                report,
                "The new ids need rows in the model, and those need training.",
                model_snippet(report.folder, report.base_repo),
            ),
            csv_links(tables | {"General text": report.general}),
            html.heading("Repeat this run"),
            html.code_block(report.command),
        ]
    )


def model_snippet(folder: str, repo: str | None) -> str:
    return (
        "import tokenizer_lib as tl\n"
        "from transformers import AutoModel, AutoTokenizer\n\n"
        "# AutoModel has no head. For text generation, take AutoModelForCausalLM.\n"
        f"model = AutoModel.from_pretrained({repo or 'your-model'!r})\n"
        f"extended = tl.load({folder!r})\n"
        "tl.resize_embeddings(model, extended)\n"
        "# Give your corpus too, as in tl.read_corpus('notes.txt'), for the rows to learn from it.\n"
        "tl.train_new_rows(model, extended, progress=True)\n"
        f"tokenizer = AutoTokenizer.from_pretrained({folder!r})"
    )


def terminal_extension(report: ExtensionReport, *, most: int) -> Shown:
    if report.tokens.empty:
        return terminal_adaptation(report, _figures(report), [], "")
    tables: Shown = [terminal_table(report.scores.curve, _CURVE_COLUMNS)] if report.scores else []
    tables.append(terminal_table(report.general, _GENERAL_COLUMNS))
    if most:
        tables.append(terminal_table(report.tokens, _token_columns(report), most=most))
    tables += terminal_rare_entries(report.rarest_entries)
    return terminal_adaptation(
        report, _figures(report), tables, "Add --model to give the model its new rows, and train them."
    )


def _token_columns(report: ExtensionReport) -> list[Column]:
    return [column for column in _TOKEN_COLUMNS if column.key in ("id", *report.tokens.columns)]


def _figures(report: ExtensionReport) -> Figures:
    figures = before_and_after(report)
    if report.scores:
        figures.append((_FLOOR, f"{report.scores.floor:,}"))
    return figures


def _curve_html(report: ExtensionReport) -> Markup:
    return html.heading("How many are worth adding?") + _chart(report.scores) if report.scores else Markup("")


def _chart(scores: ExtensionScores) -> Markup:
    points = list(zip(scores.curve["added"], scores.curve["tokens"], strict=True))
    gain = scores.tokens_before - scores.tokens_after
    near = scores.tokens_after - scores.floor <= _FLOOR_IN_VIEW * gain
    return line_chart(
        [Line("Extended", points)],
        Axis("Tokens added", from_zero=True),
        Axis(tokens_title(scores)),
        label=f"Tokens needed go from {scores.tokens_before:,} to {scores.tokens_after:,} as new tokens are added.",
        levels=[Level(_FLOOR, scores.floor)] if near else [],
    )
