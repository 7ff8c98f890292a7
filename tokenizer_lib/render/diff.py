"""What changed from one tokenizer to another."""

import pandas as pd
from markupsafe import Markup

from tokenizer_lib.analysis.compare.diff import Diff
from tokenizer_lib.render.parts.html import Tone, hint, joined, lead
from tokenizer_lib.render.parts.tables import Column, table_html
from tokenizer_lib.render.parts.terminal import Shown, line, terminal_table
from tokenizer_lib.visible import with_visible_whitespace
from tokenizer_lib.wording import listed

_SHOWN_ENTRIES, _SHOWN_PARTS = 5, 30
_TONES: dict[str, tuple[Tone, str]] = {"same": ("good", "green"), "adds": ("warn", "yellow"), "breaks": ("bad", "red")}


def diff_html(found: Diff, *, judged: bool = True) -> Markup:
    """Unrelated tokenizers are expected to differ, so a comparison leaves the verdict uncoloured."""
    parts = [lead(found.verdict, found.evidence, tone=_TONES[found.status][0] if judged else "plain")]
    for caption, table, columns in _tables(found):
        parts += [hint(caption), table_html(table, columns, label=caption, most=_SHOWN_PARTS)]
    return joined(parts)


def terminal_diff(found: Diff) -> Shown:
    shown: Shown = [line(found.verdict, f"bold {_TONES[found.status][1]}"), line(found.evidence)]
    for caption, table, columns in _tables(found):
        shown += [line(), line(caption), terminal_table(table, columns, most=_SHOWN_PARTS)]
    return shown


def _tables(found: Diff) -> list[tuple[str, pd.DataFrame, list[Column]]]:
    tables = []
    if len(found.entries):
        groups = found.entries.groupby("change", sort=False)
        first, counts = groups.head(_SHOWN_ENTRIES), listed(f"{size:,} {how}" for how, size in groups.size().items())
        rest = " These are the first of each." if len(first) < len(found.entries) else ""
        names = [Column("change", "Change"), Column("entry", "Entry", with_visible_whitespace)]
        ids = [Column("old_id", f"Id in {found.old}", str), Column("new_id", f"Id in {found.new}", str)]
        tables.append((f"Entries: {counts}.{rest}", first, names + ids))
    if len(found.changes):
        caption = "The files differ in these parts, to no effect that was found." if found.same else "Other parts:"
        columns = [Column("part", "Part"), Column("old", found.old), Column("new", found.new)]
        tables.append((caption, found.changes, columns))
    return tables
