"""Small pieces of HTML that the page and the report share.

Build HTML with ``Markup("<b>{}</b>").format(text)``, which escapes whatever is not ``Markup`` already.
"""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Literal

from markupsafe import Markup, escape

from tokenizer_lib.render.parts.setting_names import with_labels
from tokenizer_lib.visible import terminal_safe

Tone = Literal["good", "warn", "bad", "plain"]

_SIGNS = {"good": "✓", "warn": "!", "bad": "✕", "plain": ""}


def joined(parts: Iterable[str]) -> Markup:
    return Markup("").join(parts)


def plain(text: object) -> Markup:
    """A user's text, with control characters shown instead of obeyed."""
    return (
        text
        if isinstance(text, Markup)
        else escape(terminal_safe(with_labels(text) if isinstance(text, str) else str(text)))
    )


def lead(sentence: str, *details: str, tone: Tone = "plain") -> Markup:
    """The one sentence that a result opens with, and any that explain it."""
    return Markup('<div class="tw-lead tw-{}"><p class="tw-verdict">{}</p>{}</div>').format(
        tone, plain(sentence), joined(Markup("<p>{}</p>").format(plain(detail)) for detail in details if detail)
    )


def heading(text: str) -> Markup:
    return Markup('<h3 class="tw-heading">{}</h3>').format(plain(text))


def hint(text: str) -> Markup:
    return Markup('<p class="tw-hint">{}</p>').format(plain(text))


def notice(text: str, tone: Tone = "warn") -> Markup:
    role = "alert" if tone == "bad" else "note"
    return Markup('<p class="tw-notice tw-{}" role="{}">{}</p>').format(tone, role, plain(text))


def empty_state(text: str) -> Markup:
    """What to do next, where a result will appear."""
    return Markup('<p class="tw-empty">{}</p>').format(plain(text))


def badge(text: str, tone: Tone = "plain") -> Markup:
    return Markup('<span class="tw-badge tw-{}" data-sign="{}">{}</span>').format(tone, _SIGNS[tone], plain(text))


def fidelity_badge(fidelity: str) -> Markup:
    """For "exact", "changes text" and "loses text", and for longer phrases that start the same way."""
    return badge(fidelity, "good" if fidelity == "exact" else "bad" if fidelity.startswith("loses") else "warn")


def figures(pairs: Iterable[tuple[str, str]]) -> Markup:
    """A row of labelled headline figures."""
    items = (Markup("<div><dt>{}</dt><dd>{}</dd></div>").format(plain(label), plain(value)) for label, value in pairs)
    return Markup('<dl class="tw-figures">{}</dl>').format(joined(items))


def code_block(code: str) -> Markup:
    return Markup(
        '<div class="tw-code"><pre><code>{}</code></pre><button type="button" class="tw-copy">Copy</button></div>'
    ).format(plain(code))


def folded(summary: str, *content: str) -> Markup:
    return Markup('<details class="tw-fold"><summary>{}</summary>{}</details>').format(plain(summary), joined(content))


def block(*content: str) -> Markup:
    """The outermost element of a result, which carries the styles and the spacing."""
    return Markup('<div class="tw">{}</div>').format(joined(content))


@cache
def bundle(suffix: Literal[".css", ".js"]) -> str:
    """Every style sheet, or every script, in ``static``."""
    folder = files("tokenizer_lib.render") / "static"
    chosen = sorted((file for file in folder.iterdir() if file.name.endswith(suffix)), key=lambda file: file.name)
    return "\n".join(file.read_text(encoding="utf-8") for file in chosen)


def action(label: str, name: str, value: object = "", *, primary: bool = False) -> Markup:
    """A button inside a result, which the page's handler knows by ``name`` and ``value``."""
    return Markup('<button type="button" class="tw-action{}" data-action="{}" data-value="{}">{}</button>').format(
        (" tw-primary" if primary else ""), name, value, plain(label)
    )


def button_row(*buttons: str) -> Markup:
    return Markup('<div class="tw-buttons">{}</div>').format(joined(buttons))
