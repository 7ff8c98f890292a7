"""How much of their vocabularies tokenizers share."""

from itertools import combinations

import pandas as pd

from tokenizer_lib.analysis.scoring.formulas import ratio
from tokenizer_lib.analysis.scoring.inputs import Tokenizers, by_name
from tokenizer_lib.tokenizer import Tokenizer


def vocabulary_overlap(tokenizers: Tokenizers) -> pd.DataFrame:
    """A row for every two tokenizers. Entries match by their bytes: ``Ġthe``, ``▁the`` and BERT's ``the`` agree."""
    entries = {name: _true_entries(tokenizer) for name, tokenizer in by_name(tokenizers).items()}
    rows = []
    for first, second in combinations(entries, 2):
        ours, theirs = entries[first], entries[second]
        shared = len(ours & theirs)
        shares = (ratio(shared, len(ours)), ratio(shared, len(theirs)), ratio(shared, len(ours) + len(theirs) - shared))
        rows.append((first, second, shared, *shares))
    columns = ["first", "second", "shared", "share_of_first", "share_of_second", "jaccard"]
    return pd.DataFrame(rows, columns=columns).set_index(["first", "second"])


def _true_entries(tokenizer: Tokenizer) -> set[bytes]:
    left_out = {*tokenizer.special_tokens.values(), tokenizer.unknown_id}
    added, true_bytes = tokenizer.added_tokens, tokenizer.spelling.true_bytes
    return {
        piece.encode() if token_id in added else true_bytes(piece)
        for piece, token_id in tokenizer.get_vocab().items()
        if token_id not in left_out
    }
