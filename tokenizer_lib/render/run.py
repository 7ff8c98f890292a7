"""The result of training: its verdict, its scores, its size curve and its command."""

from dataclasses import dataclass
from typing import NamedTuple

from markupsafe import Markup

from tokenizer_lib.options import options_of
from tokenizer_lib.render.parts.html import Tone, action, button_row, code_block, folded, heading, hint, joined, lead
from tokenizer_lib.render.parts.tables import csv_links, meanings_html, table_html
from tokenizer_lib.render.parts.terminal import Shown, line, terminal_table
from tokenizer_lib.render.parts.terminal_splits import terminal_splits
from tokenizer_lib.render.parts.token_view import token_view
from tokenizer_lib.render.rare_entries import rare_entries_html, terminal_rare_entries
from tokenizer_lib.render.scores import columns
from tokenizer_lib.render.size_curve import curve_html, kinds_html, sweep_verdict, terminal_curve
from tokenizer_lib.render.size_slider import size_slider
from tokenizer_lib.render.sources import sources_html, terminal_sources
from tokenizer_lib.wording import byte_size, counted
from tokenizer_lib.workflows.every_kind import EveryKind
from tokenizer_lib.workflows.requests.training import TrainRequest
from tokenizer_lib.workflows.train.from_counts import CountRun
from tokenizer_lib.workflows.train.scoring import Run
from tokenizer_lib.workflows.train.verdict import Outcome

COMMON_WORDS = 10

_TONES: dict[Outcome, Tone] = {"better": "good", "worse": "warn", "mixed": "plain"}
_COLUMNS = columns("tokenizer", "tokens", "bytes_per_token", "fidelity", "vocab_size")


@dataclass(frozen=True)
class RunView:
    name: str
    kind: str
    verdict: Markup
    slider: Markup
    instant_sizes: list[int]
    """Those at which ``split_at`` can split a text."""
    details: Markup
    """It may have the buttons "curve", "model" and "size"."""
    example: str
    held_out: bool
    suggests_extending: bool


class KindsView(NamedTuple):
    """The comparison of the kinds, which stays above the winner at any size."""

    verdict: Markup
    details: Markup


def run_view(run: Run) -> RunView:
    tables = {"Scores": run.scores, "Sources": run.sources, "Size curve": run.curve.table if run.curve else None}
    details = [
        _scores_html(run),
        _curve_html(run),
        rare_entries_html(run.rarest_entries),
        csv_links({title: table for title, table in tables.items() if table is not None}),
        heading("Repeat this run"),
        code_block(run.command),
    ]
    return RunView(
        name=run.tokenizer.name,
        kind=run.tokenizer.kind,
        verdict=_verdict_html(run),
        slider=size_slider(run),
        instant_sizes=run.size_range.sizes if run.size_range and run.size_range.instant else [],
        details=joined(details),
        example=run.example,
        held_out=run.holdout is not None,
        suggests_extending=run.verdict.needs_more_tokens,
    )


def every_kind_view(tried: EveryKind) -> tuple[RunView, KindsView]:
    kinds = KindsView(sweep_verdict(tried.sweep), kinds_html(tried.sweep) + heading("The winner"))
    return run_view(tried.run), kinds


def run_html(run: Run) -> Markup:
    """All of it in one piece, with no button that needs the page."""
    parts = [_verdict_html(run), token_view(run.example_splits), _scores_html(run)]
    if run.curve:
        parts.append(curve_html(run.curve, run.tokenizer.vocab_size))
    parts.append(rare_entries_html(run.rarest_entries))
    return joined([*parts, folded("The same from the command line", code_block(run.command))])


def terminal_run(run: Run) -> Shown:
    shown: Shown = [line(run.verdict.sentence, "bold"), *map(line, run.notes), line()]
    shown += [*terminal_splits(run.example_splits), line(), terminal_table(run.scores, _COLUMNS)]
    shown += terminal_sources(run.sources)
    if run.curve:
        shown += [line(), *terminal_curve(run.curve)]
    rare = terminal_rare_entries(run.rarest_entries)
    return [*shown, line(), *rare] if rare else shown


def terminal_count(run: CountRun) -> Shown:
    counts, read, file = run.counts, run.counts.fingerprint(), run.request.out.path
    return [
        line(
            f"Counted {counted(counts.total, 'word')}, {len(counts):,} of them distinct, "
            f"in {counted(read['documents'], run.unit)} ({byte_size(read['bytes'])})."
        ),
        line(f"Most common: {', '.join(repr(word[:20]) for word, _ in counts.most_common(COMMON_WORDS))}"),
        line(f"Saved {file} ({byte_size(file.stat().st_size)})."),
    ]


def _verdict_html(run: Run) -> Markup:
    return lead(run.verdict.sentence, *run.notes, tone=_TONES[run.verdict.outcome])


def _scores_html(run: Run) -> Markup:
    table = table_html(run.scores, _COLUMNS, label="Scores")
    return joined([table, folded("What the scores mean", meanings_html(_COLUMNS)), sources_html(run.sources)])


def _curve_html(run: Run) -> Markup:
    if run.curve is None:
        if run.holdout is None:
            return hint("A size curve needs held-out text. Give a larger corpus to see which size suits it.")
        asking = action("Draw the size curve", "curve")
        offer = button_row(asking, hint("This kind is trained again at each size."))
        return joined([heading("Which size?"), offer, _model_field(run)])
    return Markup('<div class="tw" data-answers="curve model">{}</div>').format(
        curve_html(run.curve, run.tokenizer.vocab_size, _model_field(run))
    )


def _model_field(run: Run) -> Markup:
    """``web/static/sizes.js`` hands what is typed to the button."""
    if run.tokenizer.traits.baseline:
        return Markup()
    option, curve = options_of(TrainRequest)["model_parameters"], run.curve
    typed = option.spelt(curve.for_model.parameters) if curve and curve.for_model else ""
    buttons = [action("Advise", "model", typed)]
    if curve and typed and curve.advice.firm and curve.suggested_size != run.tokenizer.vocab_size:
        buttons.append(action(f"Take {curve.suggested_size:,}", "size", curve.suggested_size))
    return Markup(
        '<div class="tw-field tw-model-size"><label for="model-size">{}</label>'
        '<input id="model-size" type="text" value="{}" placeholder="Such as {}" maxlength="30" autocomplete="off" '
        'spellcheck="false" aria-describedby="model-size-help">{}<p id="model-size-help" class="tw-info">{}</p></div>'
    ).format(option.label, typed, option.example, button_row(*buttons), option.help)
