"""Search, filter and sort the table of a vocabulary."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.options import Option, option
from tokenizer_lib.wording import WHITESPACE_MARKS, listed

if TYPE_CHECKING:
    from pandas import DataFrame

ENTRY_TYPES = (
    "word",
    "word part",
    "phrase",
    "number",
    "punctuation",
    "whitespace",
    "mixed",
    "bytes",
    "special",
    "added",
)
USES = ("all", "used", "unused", "unreachable")
ORDERS = ("id", "frequent", "rare", "longest", "text", "words")
_GROUP = "Filters"
_MARKS = "".join(WHITESPACE_MARKS.values())
_SORT_KEYS = {
    "frequent": ("count", False),
    "rare": ("count", True),
    "longest": ("bytes", False),
    "text": ("text", True),
}


@dataclass(frozen=True, kw_only=True)
class VocabularyFilter:
    """Which rows of ``vocabulary`` to keep, and in what order. Exact matches of a search come first."""

    search: str = option(
        "", Option("Search", "Part of an entry's text in any case, a piece, or an id.", "TEXT", _GROUP)
    )
    regex: bool = option(
        False, Option("Search by regular expression", "Read the search as a regular expression.", group=_GROUP)
    )
    type: str | None = option(
        None, Option("Type", "Only entries of this type.", "TYPE", _GROUP, choices=ENTRY_TYPES, unset="any")
    )
    script: str | None = option(None, Option("Script", "Such as Latin, Cyrillic or Han.", "NAME", _GROUP, unset="any"))
    use: str = option("all", Option("Entries", "Which entries to list.", "WHICH", _GROUP, choices=USES))
    min_bytes: int = option(0, Option("Fewest bytes", "Only entries of at least so many bytes.", "N", _GROUP))
    order: str = option("id", Option("Order", "What comes first.", "ORDER", _GROUP, choices=ORDERS))

    def __post_init__(self) -> None:
        for name, choices in (("type", (None, *ENTRY_TYPES)), ("use", USES), ("order", ORDERS)):
            if (value := getattr(self, name)) not in choices:
                raise WorkbenchError(f"There is no {name} {value!r}. Choose {listed(filter(None, choices), 'or')}.")
        try:
            re.compile(self.search if self.regex else "")
        except (re.error, OverflowError, RecursionError) as error:
            raise WorkbenchError(
                f"{self.search[:80]!r} is not a regular expression: {error}. Correct it, or search for plain text."
            ) from error

    @property
    def needs_corpus(self) -> bool:
        return self.use in ("used", "unused") or self.order in ("frequent", "rare")

    def apply(self, table: "DataFrame") -> "DataFrame":
        if self.needs_corpus and "count" not in table:
            raise WorkbenchError("Only a corpus can tell how often an entry is used. Give one to count in.")
        table = table[table["bytes"] >= self.min_bytes]
        if self.type:
            table = table[table["type"] == self.type]
        if self.script:
            table = table[table["script"].str.lower() == self.script.lower()]
        if self.use == "unreachable":
            table = table[table["unreachable"] != ""]
        elif self.use != "all":
            table = table[(table["count"] > 0) == (self.use == "used")]
        if self.order == "words":
            # Ids begin with bytes and punctuation, and the longest entries are rules of dashes.
            words = (table["type"] == "word") & (table["text"].str.strip().str.len() > 2)
            table = table.loc[(~words).sort_values(kind="stable").index]
        elif self.order != "id":
            column, ascending = _SORT_KEYS[self.order]
            table = table.sort_values(column, ascending=ascending, kind="stable")
        return self._found(table) if self.search else table

    def _found(self, table: "DataFrame") -> "DataFrame":
        import pandas as pd  # late, because --help imports this module

        # An entry is found by its text, by that text as tables show it, and by its piece.
        texts, pieces = table["text"].tolist(), table["piece"].tolist()
        if self.regex:
            found = re.compile(self.search).search
            forms = zip(texts, (text.translate(WHITESPACE_MARKS) for text in texts), pieces, strict=True)
            return table.loc[[any(map(found, spellings)) for spellings in forms]]
        wanted = self.search.casefold().translate(WHITESPACE_MARKS)
        folded = pd.Series([text.casefold().translate(WHITESPACE_MARKS) for text in texts], table.index, dtype="str")
        exact = folded.str.strip(_MARKS) == wanted.strip(_MARKS)
        holding = folded.str.contains(wanted, regex=False)
        if wanted != wanted.strip(_MARKS):
            exact &= holding
        exact |= table["piece"] == self.search
        if self.search.startswith(("##", "Ġ", "▁")):
            holding |= table["piece"].str.startswith(self.search)
        if re.fullmatch(r"[0-9]{1,10}", self.search):
            exact |= table.index == int(self.search)
        return pd.concat([table[exact], table[holding & ~exact]])
