"""The rarest long entries of a new vocabulary, for its maker to read before it is shared."""

from collections.abc import Sequence

from markupsafe import Markup

from tokenizer_lib.render.parts.html import folded, hint, plain
from tokenizer_lib.render.parts.terminal import Shown, line

_TITLE = "Rarest long entries"
_ABOUT = "A vocabulary holds words of its text. Look here for names and keys before you share it."
_IN_A_TERMINAL = 12


def rare_entries_html(entries: Sequence[str]) -> Markup:
    if not entries:
        return Markup("")
    shown = Markup(", ").join(Markup("<bdi>{}</bdi>").format(plain(entry)) for entry in entries)
    return folded(_TITLE, hint(_ABOUT), Markup("<p>{}</p>").format(shown))


def terminal_rare_entries(entries: Sequence[str]) -> Shown:
    return [line(f"{_TITLE}: {', '.join(map(repr, entries[:_IN_A_TERMINAL]))}")] if entries else []
