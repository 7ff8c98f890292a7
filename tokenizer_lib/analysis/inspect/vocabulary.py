"""A vocabulary as a table to search and filter, with how often a corpus uses each entry."""

from collections.abc import Iterable

import pandas as pd

from tokenizer_lib.analysis.inspect.merge_steps import times_merged_further
from tokenizer_lib.analysis.inspect.reachability import unreachable_ids, why_unreachable
from tokenizer_lib.analysis.inspect.vocabulary_filter import ENTRY_TYPES
from tokenizer_lib.analysis.result_table import TextTable
from tokenizer_lib.analysis.scores.tally import id_counts
from tokenizer_lib.corpus import as_corpus
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.entries import entry_type, pieces_by_id
from tokenizer_lib.tokenizer.model_tables import once_per_tokenizer
from tokenizer_lib.tokenizer.phrases import is_phrase
from tokenizer_lib.tokenizer.scripts import script_of
from tokenizer_lib.tokenizer.spelling import readable

_WITH_LETTERS = ("word", "word part", "phrase", "mixed")


def vocabulary(
    tokenizer: Tokenizer, texts: Iterable[str] | None = None, *, progress: Progress | bool = silent
) -> pd.DataFrame:
    """One row an id: readable ``text``, ``piece``, ``type``, ``script``, ``bytes``, and why it is ``unreachable``.

    With ``texts`` there is also ``count``, the number of times that they use the entry. A BPE's early merges often
    count 0, so ``merged_further`` has the times that an entry is a step towards a longer one.
    """
    with reporting(progress) as report:
        report(Step("Reading the vocabulary"))
        table = _entries(tokenizer).copy()
        if texts is not None:
            counts = pd.Series(id_counts(tokenizer, as_corpus(texts), report))
            table.insert(2, "count", counts.reindex(table.index, fill_value=0))
            if (further := times_merged_further(tokenizer, table["count"].to_dict())) is not None:
                table.insert(3, "merged_further", [further[token_id] for token_id in table.index])
    return TextTable(table)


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
        if sort == "mixed" and is_phrase(raw.decode()):
            sort = "phrase"
        script = next(filter(None, map(script_of, text)), "") if sort in _WITH_LETTERS else ""
        rows.append((token_id, text, piece, sort, script, len(raw), reasons.get(token_id, "")))
    return pd.DataFrame(rows, columns=["id", "text", "piece", "type", "script", "bytes", "unreachable"]).set_index("id")
