"""The columns and opening sentences of the Inspect tables, which the page and the terminal share."""

import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from tokenizer_lib.render.parts.html import plain
from tokenizer_lib.render.parts.tables import Column
from tokenizer_lib.visible import with_visible_whitespace
from tokenizer_lib.wording import counted, percent

if TYPE_CHECKING:
    from pandas import DataFrame


def legible(text: str) -> str:
    """Every character can be seen: " a\\u200b" is "·a‹U+200B›"."""
    return "".join(
        f"‹U+{ord(character):04X}›" if not character.isprintable() else character
        for character in with_visible_whitespace(text)
    )


def spelled_out(text: str) -> str:
    """For an example beside its result: also tells a combining accent from a composed one, and shows emptiness."""
    marked = (f"‹U+{ord(one):04X}›" if unicodedata.combining(one) else one for one in legible(text))
    return "".join(marked) or "(nothing)"


def barred(parts: Sequence[str]) -> str:
    return "│".join(map(legible, parts)) or "(nothing)"


def _id_list(ids: Sequence[int | None]) -> str:
    return " ".join("?" if token_id is None else str(token_id) for token_id in ids)


def _chip(record: dict[str, Any]) -> str:
    return Markup('<span class="tw-chip tw-c0">{}</span>').format(plain(legible(record["text"])))


_ID = Column("id", "Id", str)
_TEXT = Column("text", "Text", legible, "What the entry stands for. · is a space, and \\xe2 a lone byte.", _chip)
_PIECE = Column("piece", "Piece", legible, "How the vocabulary file spells it.")
_TYPE = Column(
    "type", "Type", meaning="A word has a space at its edge, a word part has none, and a phrase spans words."
)
_WORD = Column("word", "Word", legible)
_PARTS = Column("parts", "Parts", barred)
_IDS = Column("ids", "Ids", _id_list)

STAGE_COLUMNS = (
    Column("stage", "Stage"),
    Column("steps", "Made of"),
    Column("changed", "Changed"),
    Column("parts", "Result", barred),
    _IDS,
)
MERGE_COLUMNS = (_WORD, Column("step", "Step"), Column("action", "Action"), Column("rank", "Rank"), _PARTS, _IDS)
SPLIT_COLUMNS = (
    _WORD,
    Column("place", "Place"),
    Column("score", "Score"),
    Column("probability", "Probability", percent),
    _PARTS,
    _IDS,
)
ID_COLUMNS = (_ID, _TEXT, _PIECE, _TYPE)


def vocabulary_columns(table: "DataFrame") -> list[Column]:
    columns = [_ID, _TEXT, _PIECE]
    if "count" in table:
        columns.append(Column("count", "Count", meaning="How often it is a token of the encoded corpus."))
    if "merged_further" in table:
        meaning = "How often it is only a step towards a longer entry. That is why an early merge can count 0."
        columns.append(Column("merged_further", "Merged further", meaning=meaning))
    columns += [_TYPE, Column("script", "Script"), Column("bytes", "Bytes")]
    if (table["unreachable"] != "").any():
        columns.append(Column("unreachable", "Unreachable", meaning="Why no text encodes to it."))
    return columns


def vocabulary_sentence(name: str, summary: "DataFrame") -> str:
    """From the table that ``type_summary`` gives."""
    totals = summary.sum()
    sentence = f"{name} has {counted(int(totals['entries']), 'entry', 'entries')}"
    if totals["unreachable"]:
        sentence += f", {totals['unreachable']:,} of them unreachable"
    if "unused" not in totals:
        return f"{sentence}."
    used = int(totals["entries"] - totals["unused"])
    return f"{sentence}. The corpus uses {used:,} ({percent(used / totals['entries'])})."


def matches_sentence(matches: int) -> str:
    if not matches:
        return "No entry matches. Shorten the search, or clear a filter."
    return f"{counted(matches, 'entry matches', 'entries match')}."
