"""What the file itself holds: dead entries, gaps in its ids, and settings that were baked in."""

from collections import Counter
from itertools import pairwise

from tokenizer_lib.analysis.health.finding import Finding
from tokenizer_lib.analysis.inspect.reachability import unreachable_ids, why_unreachable
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.entries import pieces_by_id
from tokenizer_lib.tokenizer.saving import switched_on
from tokenizer_lib.wording import counted, listed, percent


def reachable_entries(tokenizer: Tokenizer) -> Finding:
    ids = unreachable_ids(tokenizer)
    if not ids:
        return Finding("pass", "Every entry can be reached.")
    reasons = Counter(why_unreachable(tokenizer, token_id) for token_id in ids)
    shortest = min(ids, key=lambda token_id: len(tokenizer.token_bytes(token_id)))
    return Finding(
        "warn",
        f"No text encodes to {counted(len(ids), 'entry', 'entries')} ({percent(len(ids) / tokenizer.vocab_size)}): "
        + "; ".join(f"for {number:,}, {reason}" for reason, number in reasons.most_common())
        + ".",
        tokenizer.id_to_token(shortest),
        f"id {shortest}: {why_unreachable(tokenizer, shortest)}",
    )


def numbering(tokenizer: Tokenizer) -> Finding:
    vocabulary, highest = tokenizer.get_vocab(), tokenizer.highest_id
    shared = [(one, other) for one, other in pairwise(vocabulary) if vocabulary[one] == vocabulary[other]]
    used = pieces_by_id(tokenizer)
    gaps = (
        f"{counted(highest + 1 - len(used), 'id')} below the highest, {highest:,}, "
        f"{'has' if len(used) == highest else 'have'} no entry, so a model needs {highest + 1:,} embedding rows."
    )
    if shared:
        one, other = sorted(shared[0])
        finding = f"{one} and {other} share the id {vocabulary[one]:,}, so one decodes as the other. Number them anew."
        return Finding("fail", finding if len(used) > highest else f"{finding} {gaps}", one, f"id {vocabulary[one]}")
    if len(used) <= highest:
        return Finding("warn", gaps)
    return Finding("pass", f"The ids run from 0 to {highest:,}.")


def baked_settings(tokenizer: Tokenizer) -> Finding:
    baked = switched_on(tokenizer)
    if not baked:
        return Finding("pass", "The file has no padding, truncation or dropout.")
    return Finding(
        "fail",
        f"The file has {listed(baked)} switched on, so other programs that open it get other ids. "
        "Save or export it from here to clear that.",
    )
