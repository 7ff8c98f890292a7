"""The token view: coloured slices of the user's own text, one row a tokenizer."""

import html
from collections.abc import Sequence

from markupsafe import Markup

from tokenizer_lib.render.parts.html import fidelity_badge, hint, joined, notice, plain
from tokenizer_lib.tokenizer import Segment
from tokenizer_lib.visible import terminal_safe
from tokenizer_lib.wording import counted, listed
from tokenizer_lib.workflows.split import SplitRow, Splits, disagreements

COLOURS = 6
SHOWN_CHARACTERS = 10_000
"""A browser lays out this much in six rows without a pause."""

_TO_HTML = str.maketrans(
    {
        "&": "&amp;",
        "<": "&lt;",
        ">": "&gt;",
        " ": '<i class="tw-sp"> </i>',
        "\t": '<i class="tw-tab">\t</i>',
        "\n": '<i class="tw-nl"></i>\n',
    }
)
_LEGEND = {
    "differs": "cut differently",
    "multi": "several tokens",
    "unknown": "unknown",
    "lost": "dropped",
    "special": "special token",
    "template": "from the template",
}
_LEARNT_SWITCH = Markup(
    '<button type="button" class="tw-learnt-switch">'
    "<span>Shade what is learnt</span><span>Colour the tokens</span></button>"
)


def token_view(rows: Sequence[SplitRow]) -> Markup:
    """Rows of the same text. Pointing at a token lights the same characters in the other rows."""
    slices = [row.drawn() for row in rows]
    drawn = [_row(*parts) for parts in zip(rows, slices, disagreements(slices), strict=True)]
    body = joined(drawn)
    keys = (
        Markup('<span><span class="tw-key tw-c0 tw-{}" data-n="2">ab</span> {}</span>').format(mark, meaning)
        for mark, meaning in _LEGEND.items()
        if f' tw-{mark}"' in body or f" tw-{mark} " in body
    )
    left_out = max((row.characters_left_out for row in rows), default=0)
    end = "first" if any(row.shows_the_end for row in rows) else "last"
    return Markup(
        '<div class="tw-view{}">{}<div class="tw-legend">{}<div class="tw-switches">{}'
        '<button type="button" class="tw-ids-switch"><span>Show ids</span><span>Hide ids</span></button>'
        '<button type="button" class="tw-spaces-switch"><span>Show spaces</span><span>Hide spaces</span></button>'
        "</div></div>{}</div>"
    ).format(
        " tw-several" if len(rows) > 1 else "",
        body,
        joined(keys),
        _LEARNT_SWITCH if any(row.learnt and any(row.learnt) for row in rows) else "",
        hint(f"The {end} {counted(left_out, 'character is', 'characters are')} counted, but not drawn.")
        if left_out
        else "",
    )


def splits_view(splits: Splits) -> Markup:
    return token_view(splits.rows) + joined(notice(note, "bad") for note in splits.notes)


def _row(row: SplitRow, segments: Sequence[Segment], differs: Sequence[bool]) -> Markup:
    spans = []
    colour, learnt = 0, row.learnt_starts()
    for segment, different in zip(segments, differs, strict=True):
        spans.append(_span(row, segment, colour % COLOURS, different, segment.start in learnt))
        colour += bool(segment.ids)
    return Markup(
        '<div class="tw-row"><div class="tw-row-head"><b class="tw-name">{name}</b>'
        '<span class="tw-count">{count}</span>{badge}'
        '<button type="button" class="tw-copy-ids">{copy}</button></div>'
        '<div class="tw-tokens" dir="auto" tabindex="0" role="group" '
        'aria-label="{name}: {count}. Arrow keys step through them.">{spans}</div>{remarks}</div>'
    ).format(
        name=plain(row.name),
        count=row.count,
        remarks=joined(map(hint, [*row.remarks, *_about_wrapping(row)])),
        copy="Copy the drawn ids" if row.characters_left_out else "Copy ids",
        badge=fidelity_badge(row.fidelity),
        spans=Markup("".join(spans)),
    )


def _about_wrapping(row: SplitRow) -> list[str]:
    added = listed(dict.fromkeys(row.wrapped_in))
    return [f"These ids leave out {added}, which a model's input also has."] if added else []


def _span(row: SplitRow, segment: Segment, colour: int, differs: bool, learnt: bool) -> str:
    """Plain strings, because this runs for every token at every keystroke."""
    text, start, ids, pieces, status = segment
    content = (text if text.isprintable() else terminal_safe(text)).translate(_TO_HTML)
    place = f'data-at="{start} {start + len(text)}"'
    if not ids:
        return f'<span class="tw-t tw-{"gap" if text.isspace() else "lost"}" {place}>{content}</span>'
    classes = f"tw-t tw-c{colour}" + (" tw-differs" if differs else "") + (f" tw-{status}" if status != "plain" else "")
    if start < 0:
        classes += " tw-template"
    if learnt:
        classes += " tw-learnt"
    if len(ids) > 1:
        classes, place = classes + " tw-multi", f'{place} data-n="{len(ids)}"'
    # One line a token: its id, its bytes in hex, its piece.
    details = "\n".join(
        [
            f"{token_id} {row.token_bytes[token_id].hex()} {piece if piece.isprintable() else repr(piece)[1:-1]}"
            for token_id, piece in zip(ids, pieces, strict=True)
        ]
    )
    place += f' data-ids="{" ".join(map(str, ids))}"'
    # A line breaks before a token's own space, not after it.
    line_break = "<wbr>" if text[0] == " " else ""
    return f'{line_break}<span class="{classes}" {place} data-tokens="{html.escape(details)}">{content}</span>'
