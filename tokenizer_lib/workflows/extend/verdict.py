"""An extension's result in sentences."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from tokenizer_lib.adapting.extension.borrowing import Borrowed
from tokenizer_lib.adapting.extension.extending import Extension
from tokenizer_lib.adapting.extension.options import ExtensionOptions
from tokenizer_lib.adapting.extension.terms import Term
from tokenizer_lib.analysis.compare.comparison import Comparison
from tokenizer_lib.analysis.compare.verdicts import treatment
from tokenizer_lib.analysis.scores.formulas import LOSES_TEXT
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.wording import counted, listed, percent

_NAMED_SPECIAL_TOKENS = 12


def verdict(extension: Extension, name: str, comparison: Comparison | None, scope: str) -> str:
    base, added = extension.base.name, counted(len(extension.tokens), "new token")
    if not extension.tokens and extension.options.all_special_tokens:
        return f"{base} now has the special tokens that you asked for, and needed no new id."
    if not extension.tokens:
        return f"No token was added to {base}."
    if comparison is None and all(token.special for token in extension.tokens):
        return f"{base} has {counted(len(extension.tokens), 'new special token')}."
    if comparison is None:
        return f"{base} has {added}; give a corpus to see the saving."
    before, after = comparison.scores.loc[base], comparison.scores.loc[name]
    share = comparison.saving(name, base).share
    if before["tokens"] == after["tokens"] or not before["tokens"]:
        gain = "as many tokens as before"
    else:
        gain = f"{percent(abs(share))} {'fewer' if share > 0 else 'more'} tokens"
    if before["fidelity"] == LOSES_TEXT and after["lost_share"] < before["lost_share"]:
        now, earlier = percent(after["lost_share"]), percent(before["lost_share"])
        text = (
            f"and still loses {now} of the text"
            if now == earlier
            else f"and loses {now} of the text instead of {earlier}"
        )
    else:
        text = f"and {('still ' if treatment(after) == treatment(before) else '')}{treatment(after)}"
    return f"With {added}, {base} needs {gain} on {scope}, {text}."


def about_terms(terms: Sequence[Term]) -> str:
    outcomes: Counter[str] = Counter(term.outcome for term in terms)
    phrases = {"added": "became one token", "already one token": "needed nothing new", "refused": "cannot be one token"}
    parts = [f"{outcomes[outcome]:,} {phrase}" for outcome, phrase in phrases.items() if outcome in outcomes]
    return f"Of {counted(len(terms), 'term')}, {listed(parts)}."


def about_special_tokens(request: ExtensionOptions, extended: Tokenizer) -> str:
    old_names = {new: old for old, new in dict(request.rename).items()}
    phrases = []
    for token in request.all_special_tokens[:_NAMED_SPECIAL_TOKENS]:
        facts = [f"id {extended.token_to_id(token)}", *([f"was {old_names[token]}"] if token in old_names else [])]
        facts += [f"role {role}" for role, holder in dict(request.roles).items() if holder == token]
        phrases.append(f"{token} ({', '.join(facts)})")
    if more := len(request.all_special_tokens) - len(phrases):
        phrases.append(f"{more:,} more")
    untrained = " A renamed token keeps its rows in the model, which need training." if old_names else ""
    return f"Special tokens: {listed(phrases)}.{untrained}"


def about_borrowed(borrowed: Borrowed, base: str) -> str:
    unusable = f" {base} cannot hold {borrowed.unusable:,} of the new ones as one token." if borrowed.unusable else ""
    return (
        f"Of {counted(borrowed.entries, 'entry', 'entries')} of {borrowed.name}, {base} already has "
        f"{borrowed.already_there:,}, and {borrowed.new:,} {'is' if borrowed.new == 1 else 'are'} new.{unusable}"
    )


def about_general_text(general: pd.DataFrame) -> str:
    totals = general.sum()
    change = totals["tokens_after"] / max(totals["tokens_before"], 1) - 1
    total = f"{percent(abs(change))} {'more' if change > 0 else 'fewer'} tokens" if change else "as many tokens"
    longer = f"{totals['longer']:,}" if totals["longer"] else "none"
    gets = "gets" if totals["longer"] <= 1 else "get"
    return f"General text needs {total}, and {longer} of {counted(totals['documents'], 'sample text')} {gets} longer."
