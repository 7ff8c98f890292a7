"""One sentence that says whether the new tokenizer is better, and never flatters it."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

import pandas as pd

from tokenizer_lib.analysis.compare.phrases import phrases_measured
from tokenizer_lib.analysis.compare.size_advice import AMPLE_CORPUS_BYTES
from tokenizer_lib.analysis.compare.verdicts import treatment
from tokenizer_lib.analysis.scores.bootstrap import Saving
from tokenizer_lib.analysis.scores.formulas import EXACT
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.phrases import phrases_of
from tokenizer_lib.training.ladder import Ladder
from tokenizer_lib.training.learners import PhraseLadder
from tokenizer_lib.wording import byte_size, counted, percent

Outcome = Literal["better", "worse", "mixed"]

_FRACTIONS = {2: "half", 3: "a third of", 4: "a quarter of", 5: "a fifth of", 6: "a sixth of", 7: "a seventh of"}


class Verdict(NamedTuple):
    sentence: str
    outcome: Outcome
    """Only a plain win is "better": on unseen text, beyond doubt, and not bought with changed or lost text."""
    needs_more_tokens: bool = False


class Scored(NamedTuple):
    """What the tokenizers were scored on."""

    documents: int
    unit: str
    held_out: bool
    seen_by_rival: bool = False

    def __str__(self) -> str:
        if self.held_out and self.seen_by_rival:
            return f"{counted(self.documents, self.unit)} that it has not seen,"
        if self.held_out:
            return counted(self.documents, f"held-out {self.unit}")
        return f"{counted(self.documents, self.unit)} of its own training text"


def verdict_alone(scored: Scored, mine: Mapping[str, Any]) -> Verdict:
    needs = f"{counted(int(mine['tokens']), 'token')}, at {mine['bytes_per_token']:.2f} bytes each"
    return Verdict(f"On {scored} your tokenizer needs {needs}, {_joint(mine)} {treatment(mine)}.", "mixed")


def verdict_against(
    scored: Scored, mine: Mapping[str, Any], name: str, rival: Mapping[str, Any], saving: Saving
) -> Verdict:
    """``mine`` and ``rival`` are rows of a comparison."""
    level = saving.low <= 0 <= saving.high or abs(saving.share) < 0.001
    fewer, more = (not level and saving.share > 0), (not level and saving.share < 0)
    amount = f"{percent(abs(saving.share))} {'fewer' if fewer else 'more'} tokens than"
    sentence = (
        f"On {scored} your tokenizer needs {'about as many tokens as' if level else amount} {name}, "
        f"with {_size_in_words(mine['vocab_size'], rival['vocab_size'])}, {_joint(mine)} {treatment(mine)}."
    )
    if rival["fidelity"] != EXACT:
        sentence += f" {name} {('also ' if rival['fidelity'] == mine['fidelity'] else '')}{treatment(rival)}."
    if fewer and mine["fidelity"] == EXACT and scored.held_out:
        return Verdict(sentence, "better")
    return Verdict(sentence, "worse" if more and rival["fidelity"] == EXACT else "mixed", more)


def why_more_tokens(name: str, rival_size: int, size: int, corpus_bytes: int, *, grow: bool = True) -> str:
    """What we know to be different, since we cannot see the rival's corpus. ``grow`` says that more entries pay."""
    causes = []
    if corpus_bytes < AMPLE_CORPUS_BYTES:
        causes.append(f"yours learnt from only {byte_size(corpus_bytes)} of text")
    if rival_size > size:
        causes.append(f"{name} has {rival_size:,} entries to your {size:,}")
    known = f"Here {', and '.join(causes)}, so yours knows fewer whole words. " if causes else ""
    more = "on more text or with more entries" if grow else "on more text"
    return f"{known}Train {more}, or extend {name} with your corpus's own words."


def _joint(mine: Mapping[str, Any]) -> str:
    return "and" if mine["fidelity"] == EXACT else "but"


def _size_in_words(size: int, rival_size: int) -> str:
    """8,000 against 50,257 is "a sixth of its vocabulary". A fraction is used only within 6% of the truth."""
    ratio = size / rival_size
    if abs(ratio - 1) < 0.03:
        return "a vocabulary of about the same size"
    if ratio > 1:
        return (
            f"{ratio:.2g} times its vocabulary" if 1.5 <= ratio < 100 else f"a vocabulary {percent(ratio - 1)} larger"
        )
    close = next((words for parts, words in _FRACTIONS.items() if abs(ratio * parts - 1) < 0.06), None)
    return f"{close or percent(ratio) + ' of'} its vocabulary"


def with_phrases(
    verdict: Verdict, ladder: Ladder, mine: Tokenizer, rival: str | None, scores: pd.DataFrame, texts: Iterable[str]
) -> Verdict:
    """``scores`` has the rows of ``mine`` and ``rival`` on these texts. Any other kind's verdict stays as it is."""
    if not isinstance(ladder, PhraseLadder) or not phrases_of(mine):
        return verdict
    tokens, plain = scores["tokens"], len(ladder.without_phrases().encode_corpus(texts).ids)
    about = phrases_measured(int(tokens[mine.name]), plain, int(tokens[rival]) if rival else None)
    return verdict._replace(sentence=f"{verdict.sentence} {about}")
