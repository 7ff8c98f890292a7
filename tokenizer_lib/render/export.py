"""An export or a push: how it was read back, and how to load it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from markupsafe import Markup

from tokenizer_lib.errors import Message
from tokenizer_lib.export import Export, FormatChoice, Pushed
from tokenizer_lib.export.formats import find_format
from tokenizer_lib.render.parts.html import (
    block,
    button_row,
    code_block,
    folded,
    heading,
    hint,
    joined,
    lead,
    notice,
    plain,
)
from tokenizer_lib.render.parts.terminal import Shown, line
from tokenizer_lib.wording import counted, listed
from tokenizer_lib.workflows.export import ExportRun, PushRun


@dataclass(frozen=True)
class ExportView:
    """The download goes between the two."""

    verdict: Markup
    details: Markup


def export_view(run: ExportRun) -> ExportView:
    request, out = run.request, run.request.out
    details = [
        heading(f"Unzip it as {out.argument}, and load it" if out.path.is_dir() else "Load it"),
        code_block(run.snippet.rstrip()),
        _javascript_html(run.javascript),
        folded("The same from the command line", code_block(run.command)),
    ]
    name = request.tokenizer.name or request.tokenizer.argument
    return ExportView(
        _verdict(f"{name} is ready for {find_format(run.export.format).library}", run.export), joined(details)
    )


def export_html(export: Export) -> Markup:
    verdict = _verdict(f"{export.path} is ready for {find_format(export.format).library}", export)
    return verdict + code_block(export.snippet.rstrip()) + _javascript_html(export.javascript)


def _javascript_html(snippet: str | None) -> Markup:
    return folded("In JavaScript", code_block(snippet.rstrip())) if snippet else Markup()


def push_html(run: PushRun) -> Markup:
    return pushed_html(run.pushed)


def pushed_html(pushed: Pushed) -> Markup:
    link = Markup('<a class="tw-download" href="{}" target="_blank" rel="noopener">Open it on the Hub</a>')
    return block(
        _verdict(f"Pushed to {pushed.repo}, which is {_visibility(pushed)}", pushed),
        button_row(link.format(pushed.url)),
        code_block(pushed.snippet.rstrip()),
    )


def able_first(choices: Sequence[FormatChoice]) -> list[FormatChoice]:
    return sorted(choices, key=lambda choice: bool(choice.refusal))


def refusals_html(choices: Sequence[FormatChoice], chosen: str) -> Markup:
    refused = [choice for choice in choices if choice.refusal]
    reasons = (hint(Markup("<b>{}.</b> {}").format(choice.title, plain(choice.refusal))) for choice in refused)
    return block(
        *(notice(choice.refusal or "") for choice in refused if choice.name == chosen),
        folded(f"Why {counted(len(refused), 'format')} cannot hold it", *reasons),
    )


def terminal_export(export: Export) -> Shown:
    wrote = f"Wrote {listed(export.files)} to {export.path}." if export.path.is_dir() else f"Wrote {export.path}."
    javascript = ["", *export.javascript.splitlines()] if export.javascript else []
    return [line(wrote), *_how_to_load(export), *(line(code, "dim") for code in javascript)]


def terminal_push(pushed: Pushed) -> Shown:
    return [line(f"Pushed to {pushed.url} ({_visibility(pushed)})."), *_how_to_load(pushed)]


def terminal_formats(choices: Sequence[FormatChoice]) -> Shown:
    return [
        line(Message(f"{choice.name:<15}no   ", choice.refusal), "dim")
        if choice.refusal
        else line(f"{choice.name:<15}yes  {choice.title}")
        for choice in able_first(choices)
    ]


def _verdict(outcome: str, result: Export | Pushed) -> Markup:
    agrees = result.read_back.agrees
    sentence = f"{outcome}." if agrees else f"{outcome}, but some texts get other ids."
    tone: Literal["good", "warn"] = "good" if _is_whole(result) else "warn"
    return lead(sentence, result.read_back.summary, tone=tone) + joined(map(hint, result.notes))


def _is_whole(result: Export | Pushed) -> bool:
    return result.read_back.agrees and not result.read_back.changed_settings


def _how_to_load(result: Export | Pushed) -> Shown:
    summary = line(result.read_back.summary, "green" if _is_whole(result) else "yellow")
    return [summary, line(), *(line(code, "cyan") for code in result.snippet.splitlines())]


def _visibility(pushed: Pushed) -> str:
    return "private" if pushed.private else "public"
