"""A vocabulary as a table to search and filter, with how often a corpus uses each entry."""

import functools
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from tokenizer_lib.analysis.entries import ENTRY_TYPES, entry_type, pieces_by_id
from tokenizer_lib.analysis.model_tables import once_per_tokenizer
from tokenizer_lib.analysis.reachability import unreachable_ids, why_unreachable
from tokenizer_lib.analysis.scoring.tally import id_counts
from tokenizer_lib.corpus import as_corpus
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.spelling import readable
from tokenizer_lib.wording import listed

USES = ("all", "used", "unused", "unreachable")
ORDERS = ("id", "frequent", "rare", "longest", "text")

_SORT_KEYS = {
    "frequent": ("count", False),
    "rare": ("count", True),
    "longest": ("bytes", False),
    "text": ("text", True),
}
_SCRIPT_NAMES = {"CJK": "Han", "IDEOGRAPHIC": "Han", "KATAKANA-HIRAGANA": "Katakana", "MODIFIER": ""}


def vocabulary(
    tokenizer: Tokenizer, texts: Iterable[str] | None = None, *, progress: Progress = silent
) -> pd.DataFrame:
    """One row an id: readable ``text``, ``piece``, ``type``, ``script``, ``bytes``, and why it is ``unreachable``.

    With ``texts`` there is also ``count``, the number of times that they use the entry.
    """
    progress(Step("Reading the vocabulary"))
    table = _entries(tokenizer).copy()
    if texts is not None:
        counts = pd.Series(id_counts(tokenizer, as_corpus(texts), progress))
        table.insert(2, "count", counts.reindex(table.index, fill_value=0))
    return table


@dataclass(frozen=True, kw_only=True)
class VocabularyFilter:
    """Which rows of ``vocabulary`` to keep, and in what order."""

    search: str = ""
    """Part of an entry's text, in any case; or a whole piece, or an id. Exact matches come first."""
    regex: bool = False
    type: str | None = None
    script: str | None = None
    use: str = "all"
    min_bytes: int = 0
    order: str = "id"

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

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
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
        if self.order != "id":
            column, ascending = _SORT_KEYS[self.order]
            table = table.sort_values(column, ascending=ascending, kind="stable")
        return self._found(table) if self.search else table

    def _found(self, table: pd.DataFrame) -> pd.DataFrame:
        texts = table["text"].tolist()
        if self.regex:
            pattern = re.compile(self.search)
            return table.loc[[pattern.search(text) is not None for text in texts]]
        wanted = self.search.casefold()
        folded = pd.Series([text.casefold() for text in texts], table.index, dtype="str")
        exact = (folded.str.strip() == wanted.strip()) | (table["piece"] == self.search)
        if re.fullmatch(r"[0-9]{1,10}", self.search):
            exact |= table.index == int(self.search)
        holding = folded.str.contains(wanted, regex=False)
        if wanted != wanted.strip():
            exact &= holding
        return pd.concat([table[exact], table[holding & ~exact]])


def type_summary(table: pd.DataFrame) -> pd.DataFrame:
    """For each type in a ``vocabulary`` table: its entries, the unreachable ones and, with a corpus, the unused."""
    flags = {"entries": True, "unreachable": table["unreachable"] != ""}
    if "count" in table:
        flags["unused"] = table["count"] == 0
    sums = pd.DataFrame(flags).groupby(table["type"]).sum()
    return sums.loc[[name for name in ENTRY_TYPES if name in sums.index]]


@once_per_tokenizer
def _entries(tokenizer: Tokenizer) -> pd.DataFrame:
    reasons = {token_id: why_unreachable(tokenizer, token_id) for token_id in unreachable_ids(tokenizer)}
    true_bytes, added = tokenizer.spelling.true_bytes, tokenizer.added_tokens
    rows = []
    for token_id, piece in pieces_by_id(tokenizer).items():
        raw = piece.encode() if token_id in added else true_bytes(piece)
        text, sort = readable(raw), entry_type(tokenizer, token_id, raw)
        script = next(filter(None, map(_script, text)), "") if sort in ("word", "word part", "mixed") else ""
        rows.append((token_id, text, piece, sort, script, len(raw), reasons.get(token_id, "")))
    return pd.DataFrame(rows, columns=["id", "text", "piece", "type", "script", "bytes", "unreachable"]).set_index("id")


@functools.cache
def _script(character: str) -> str:
    """A letter's Unicode name starts with its script, once styles such as full width are folded away."""
    if unicodedata.category(character) not in ("Lu", "Ll", "Lt", "Lm", "Lo", "Mn", "Mc"):
        return ""
    first = unicodedata.name(unicodedata.normalize("NFKC", character)[0], "").partition(" ")[0]
    return "" if first in ("COMBINING", "VARIATION", "SPACE") else _SCRIPT_NAMES.get(first, first.title())
