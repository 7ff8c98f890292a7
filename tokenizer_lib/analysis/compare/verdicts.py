"""A comparison's result in sentences. Fewer tokens bought by changing or losing text are never called a plain win."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pandas as pd

from tokenizer_lib.analysis.scores.bootstrap import Saving
from tokenizer_lib.analysis.scores.formulas import EXACT, FIDELITIES, LOSES_TEXT
from tokenizer_lib.analysis.scores.tally import Tally
from tokenizer_lib.wording import counted, listed, percent

_NEAR_FLOOR = 0.05
_MANY_CUTS_AT_MARKS = 0.1


def treatment(row: Mapping[str, Any]) -> str:
    """What a row of scores does to text: "loses nothing", "changes text (case)" or "loses 12% of the text"."""
    if row.get("template") == "none":
        return "is counted without a chat template"
    if row.get("rejected"):
        return f"rejects {counted(row['rejected'], 'conversation')}"
    if row["fidelity"] == EXACT and row.get("left_out"):
        return f"leaves out {counted(row['left_out'], 'text')} ({row['left_out_fields']})"
    if row["fidelity"] == EXACT and row.get("unused"):
        return "keeps all of the messages"
    if row["fidelity"] == EXACT:
        return "loses nothing"
    if row["fidelity"] == LOSES_TEXT:
        most = "most of the text ({})" if row["lost_share"] > 0.5 else "{} of the text"
        return "loses " + most.format(percent(row["lost_share"]))
    return f"changes text ({row['changes']})" if row["changes"] else "changes text"


def catches(row: Mapping[str, Any]) -> tuple[int, ...]:
    """What stands against a row's count, the gravest first. It is all zeros for a count that can be taken as it is."""
    incomplete = row.get("template") == "none", bool(row.get("rejected"))
    return *incomplete, FIDELITIES.index(row["fidelity"]), bool(row.get("left_out"))


def _is_incomplete(row: Mapping[str, Any]) -> bool:
    """Part of the conversations, or their template, is missing from its count."""
    return bool(row.get("template") == "none" or row.get("rejected") or row.get("left_out"))


def verdict(scores: pd.DataFrame, scope: str, saving: Callable[[str, str], Saving]) -> list[str]:
    """The best against the closest that needs no fewer tokens, and then the catch of those that need fewer."""
    best = scores.iloc[0]
    fewer = {name: _fewer_tokens(row, best, saving) for name, row in scores.iterrows()}
    cheaper = scores[[share > 0 for share in fewer.values()]]
    others = scores.iloc[1:].drop(cheaper.index)
    claim = f"needs {counted(best['tokens'], 'token')}" if best["tokens"] or "rejected" not in best else "has no count"
    if complete := [name for name, row in others.iterrows() if not _is_incomplete(row)]:
        closest = others.loc[complete, "tokens"].idxmin()
        claim = _margin(saving(best.name, closest), closest)
    sentences = [f"On {scope}, {best.name} {claim}, {'but' if any(catches(best)) else 'and'} {treatment(best)}."]
    if others.empty and not cheaper.empty and not any(catches(best)) and "template" not in best:
        sentences = [f"On {scope}, only {best.name} brings all the text back, but it needs the most tokens."]
    for name, row in cheaper.iterrows():
        where = " where both can count" if row.get("rejected") or best.get("rejected") else ""
        sentences.append(
            f"{name} needs {percent(fewer[name])} fewer tokens than {best.name}{where}, but {treatment(row)}."
        )
    sentences += [
        f"{name} {treatment(row)}." for name, row in others.iterrows() if row.get("rejected") or row.get("left_out")
    ]
    if estimated := [name for name, row in scores.iterrows() if row.get("template") == "estimate"]:
        sentences.append(f"The count for {listed(estimated)} is an estimate.")
    return sentences


def _fewer_tokens(row: "pd.Series[Any]", best: "pd.Series[Any]", saving: Callable[[str, str], Saving]) -> float:
    """The share that it saves. A total that lacks rejected conversations would flatter it."""
    if row.name != best.name and (row.get("rejected") or best.get("rejected")):
        return saving(str(row.name), str(best.name)).share
    return float(1 - row["tokens"] / best["tokens"]) if best["tokens"] else 0.0


def is_near_floor(tokens: int, floor: int) -> bool:
    return bool(0 < tokens <= (1 + _NEAR_FLOOR) * floor)


def notes(totals: Tally) -> Iterator[str]:
    yield from torn_word_notes(totals)
    for name, own in totals.tokenizers.items():
        if is_near_floor(own.lengths.sum(), own.pre_tokens) and not own.lost_characters:
            yield (
                f"{name} is at or near its floor of {own.pre_tokens:,} tokens, which is one for each word and "
                "punctuation mark. More entries would hardly help."
            )
        if own.specials_matched:
            yield (
                f"{name} matched a special token in the text {counted(own.specials_matched, 'time')}. Its model holds "
                "them as ordinary pieces, so they cannot be spelled out."
            )
    if totals.unspaced_characters and not totals.has_spaces:
        yield "Much of this text is written without spaces, so the scores that count words are left out."


def _margin(saving: Saving, rival: str) -> str:
    if not saving.share or math.isnan(saving.share):
        return f"needs as many tokens as {rival}"
    claim = f"needs {percent(saving.share)} fewer tokens than {rival}"
    if math.isnan(saving.low):
        return claim
    if saving.low <= 0:
        return f"{claim}, which may be chance"
    # With a decimal, or "23%" would lie outside "23.2% to 23.4%".
    share = percent(saving.share) if saving.share < 0.001 else f"{saving.share:.1%}"
    return f"needs {share} fewer tokens than {rival} (95% interval {saving.low:.1%} to {saving.high:.1%})"


def torn_word_notes(totals: Tally) -> Iterator[str]:
    """Why Hindi hits a floor under gpt2's pattern. Tokenizers with the same floor share a note."""
    torn: dict[int, list[str]] = {}
    for name, own in totals.tokenizers.items():
        if own.cuts_at_marks > _MANY_CUTS_AT_MARKS * own.pre_tokens:
            torn.setdefault(own.pre_tokens, []).append(name)
    words = f" for these {counted(totals.words, 'word')}" if totals.has_spaces else ""
    for floor, names in torn.items():
        parts = totals.tokenizers[names[0]].word_cut_at_marks
        yield (
            f"The pattern of {listed(names)} does not count vowel signs and other marks as letters, so it cuts words "
            f"at them before the vocabulary is consulted: {''.join(parts)} becomes {' | '.join(parts)}. That sets a "
            f"floor of {floor:,} tokens{words}, which no larger or extended "
            "vocabulary gets below. A new tokenizer with o200k splitting keeps words whole, and has a far lower floor."
        )
