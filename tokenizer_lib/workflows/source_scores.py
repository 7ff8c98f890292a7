"""Each source of a mix scored by itself, so that a large one cannot hide how the others fare."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pandas as pd

from tokenizer_lib.analysis.compare.comparison import full_comparison
from tokenizer_lib.corpus import Mix
from tokenizer_lib.corpus.recognition import by_source, rules_by_source
from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.wording import listed, percent
from tokenizer_lib.workflows.scoring_texts import first_documents

_SCORES = ["tokens", "bytes_per_token", "fidelity"]
_MANY_TIMES = 100


@dataclass(frozen=True)
class SourceScores:
    table: pd.DataFrame
    """A row for each source and tokenizer."""
    costlier: dict[str, float]
    """The sources on which the first tokenizer needs more tokens than the second beyond doubt, and by what share."""
    notes: tuple[str, ...]


def score_sources(
    tokenizers: Mapping[str, Tokenizer],
    mixed: Mix,
    fingerprint: Mapping[str, Any],
    held_out: Sequence[str],
    rule: Mapping[str, Any] | None,
    progress: Progress,
    *,
    parity: bool = False,
) -> SourceScores:
    """``held_out`` and ``rule`` are what ``hold_out`` gave for the mix. Under ``parity`` the shares had no say.

    The sizes come from its ``fingerprint``, because after a cluster's count this machine has not read it all.
    """
    whole = {name: own["bytes"] for name, own in zip(mixed.sources, by_source(fingerprint), strict=True)}
    rules, remaining = rules_by_source(mixed, rule), iter(held_out)
    sizes = {name: size - (rules[name] or {}).get("bytes", 0) for name, size in whole.items()}
    shares, weights = mixed.balance.shares_of(sizes), mixed.balance.weights(sizes)
    first, *others = tokenizers
    rows, costlier = {}, {}
    for done, (name, source) in enumerate(mixed.sources.items()):
        progress(Step(f"Scoring {name}", done, len(rules), "sources"))
        own = rules[name]
        texts = list(islice(remaining, own["documents"])) if own else first_documents(source)
        comparison = full_comparison(tokenizers, texts, basic=True, held_out=False)
        facts = {"bytes": whole[name], "documents": len(texts), "held_out": own is not None}
        balance = {} if parity else {"share": shares[name], "weight": weights[name]}
        for label in tokenizers:
            rows[name, label] = {**balance, **facts, **comparison.scores.loc[label, _SCORES]}
        if others and (saving := comparison.saving(first, others[0])).share < 0 and not saving.high >= 0:
            costlier[name] = -saving.share
    table = pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows, names=["source", "tokenizer"]))
    notes = _too_small_note(rules) if rule else []
    return SourceScores(table, costlier, (*notes, *([] if parity else _repeated_note(weights))))


def costlier_in_words(costlier: Mapping[str, float], rival: str) -> str:
    worst = max(costlier, key=costlier.__getitem__)
    if len(costlier) == 1:
        return f"But on {worst} yours needs {percent(costlier[worst])} more tokens than {rival}."
    return (
        f"But on {listed(costlier)} yours needs more tokens than {rival}, up to {percent(costlier[worst])} on {worst}."
    )


def _too_small_note(rules: Mapping[str, object]) -> list[str]:
    small = [name for name, rule in rules.items() if rule is None]
    if not small:
        return []
    return [
        f"Nothing could be held out of {listed(small)}: the text is too short or too repetitive. It is scored on "
        "training text, which flatters, and is left out of the overall scores."
    ]


def _repeated_note(weights: Mapping[str, float]) -> list[str]:
    most = max(weights, key=weights.__getitem__)
    if weights[most] < _MANY_TIMES:
        return []
    return [
        f"To reach its share, {most} counts {weights[most]:,.0f} times, so even a word that it has once can take an "
        "entry. Add text to it, or lower its share."
    ]
