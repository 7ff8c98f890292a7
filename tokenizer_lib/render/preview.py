"""What was read from a corpus."""

from markupsafe import Markup

from tokenizer_lib.corpus import Summary
from tokenizer_lib.render.parts.html import block, figures, folded, joined, notice, plain
from tokenizer_lib.render.parts.terminal import Shown, line


def preview_html(summary: Summary, *, opened: bool = True) -> Markup:
    lines = (Markup('<li dir="auto">{}</li>').format(plain(document)) for document in summary.first_documents)
    first = Markup('<ul class="tw-first-lines">{}</ul>').format(joined(lines))
    facts = [(label, value) for label, value in summary.facts() if opened or label in ("Documents", "Size")]
    return block(
        Markup('<div class="tw-preview">{}</div>').format(figures(facts)),
        *map(notice, summary.notes),
        first if opened else folded("First lines", first),
    )


def terminal_preview(summary: Summary) -> Shown:
    return [
        line(summary.name, "bold"),
        *(line(f"  {label:<10} {value}") for label, value in summary.facts()),
        line(),
        line("First documents", "bold"),
        *(line("  " + document.replace("\n", "↵")) for document in summary.first_documents),
    ]
