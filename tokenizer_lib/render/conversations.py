"""What a comparison of conversations adds: who wrote the tokens, and the conversations that do not fit."""

from markupsafe import Markup

from tokenizer_lib.analysis.compare.comparison import Comparison
from tokenizer_lib.analysis.compare.conversations import OTHER_SHARE, SHARES, ChatTally
from tokenizer_lib.render.parts.html import folded, heading, joined
from tokenizer_lib.render.parts.tables import Column, table_html
from tokenizer_lib.render.parts.terminal import Shown, line, terminal_table
from tokenizer_lib.render.scores import columns
from tokenizer_lib.wording import counted

_SHARES = (*dict.fromkeys(SHARES.values()), OTHER_SHARE)
_LENGTHS = ("median_length", "p95_length", "max_length", "over_context")
_PLACE = [Column("file", "File"), Column("row", "Row"), Column("tokenizer", "Tokenizer")]
_LEFT_OUT = [Column(name, name.title()) for name in ("tokenizer", "field", "texts", "characters")]
_SHOWN_ROWS = 20


def conversations_html(comparison: Comparison, chat: ChatTally) -> Markup:
    scores, too_long = comparison.scores, chat.longer_than(comparison.context_length)
    parts = [
        heading("Who wrote the tokens"),
        table_html(scores, _share_columns(comparison), label="Shares of the tokens"),
    ]
    if len(too_long):
        table = table_html(
            too_long, [*_PLACE, Column("tokens", "Tokens")], label="Over the context length", most=_SHOWN_ROWS
        )
        parts.append(folded(_too_long_in_words(comparison, chat), table))
    if len(chat.rejected):
        table = table_html(chat.rejected, [*_PLACE, Column("reason", "Reason")], label="Rejected", most=_SHOWN_ROWS)
        parts.append(folded("Conversations that a template rejects", table))
    if len(chat.left_out):
        table = table_html(chat.left_out, _LEFT_OUT, label="Left out", most=_SHOWN_ROWS)
        parts.append(folded("Text that reaches no prompt, by field", table))
    if len(chat.problems):
        shown = [*_PLACE[:2], Column("problem", "Has"), _PLACE[2]]
        table = table_html(chat.problems, shown, label="Problems for training", most=_SHOWN_ROWS)
        parts.append(folded("Conversations with a problem for training", table))
    return joined(parts)


def terminal_conversations(comparison: Comparison, chat: ChatTally) -> Shown:
    scores = comparison.scores
    shown: Shown = [
        terminal_table(scores, _share_columns(comparison)),
        line(),
        terminal_table(scores, columns("tokenizer", *_LENGTHS)),
        line(),
    ]
    if scores["over_context"].any():
        shown.append(line(f"{_too_long_in_words(comparison, chat)}. List them with --csv FILE --table over-context."))
    if len(chat.rejected):
        shown.append(line("List the rejected ones with --csv FILE --table rejected."))
    if len(chat.left_out):
        shown.append(line("List what reaches no prompt with --csv FILE --table left-out."))
    if len(chat.problems):
        shown.append(line("List the rows with a problem for training with --csv FILE --table problems."))
    return shown


def _share_columns(comparison: Comparison) -> list[Column]:
    return columns("tokenizer", "template", *(share for share in _SHARES if share in comparison.scores))


def _too_long_in_words(comparison: Comparison, chat: ChatTally) -> str:
    too_long = int((chat.lengths > comparison.context_length).any(axis=1).sum())
    under = " under at least one tokenizer" if len(comparison.scores) > 1 else ""
    return (
        f"{counted(too_long, 'conversation is', 'conversations are')} over {comparison.context_length:,} tokens{under}"
    )
