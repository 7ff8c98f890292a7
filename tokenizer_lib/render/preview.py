"""What was read from a corpus, as the page previews it."""

from markupsafe import Markup

from tokenizer_lib.corpus import Summary
from tokenizer_lib.render.parts.html import block, figures, folded, joined, notice, plain


def preview_html(summary: Summary, *, opened: bool = True) -> Markup:
    lines = (Markup('<li dir="auto">{}</li>').format(plain(document)) for document in summary.first_documents)
    first = Markup('<ul class="tw-first-lines">{}</ul>').format(joined(lines))
    facts = [(label, value) for label, value in summary.facts() if opened or label in ("Documents", "Size")]
    return block(
        Markup('<div class="tw-preview">{}</div>').format(figures(facts)),
        *map(notice, summary.notes),
        first if opened else folded("First lines", first),
    )
