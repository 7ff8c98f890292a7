"""Score any set of tokenizers on one corpus."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tokenizer_lib.analysis.compare import verdicts
from tokenizer_lib.analysis.inspect.reachability import unreachable_ids
from tokenizer_lib.analysis.scores import formulas
from tokenizer_lib.analysis.scores.bootstrap import Saving, saving_interval
from tokenizer_lib.analysis.scores.formulas import ratio
from tokenizer_lib.analysis.scores.glossary import SCORES
from tokenizer_lib.analysis.scores.inputs import FairText, Tokenizers, by_name, fair_text
from tokenizer_lib.analysis.scores.tally import Tally, tally
from tokenizer_lib.errors import Setting, WorkbenchError
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.settings import DEFAULT_CONTEXT_LENGTH
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.wording import counted, listed

_LENGTH_BINS = 40


@dataclass(frozen=True)
class Comparison:
    """``scores`` has a row for each tokenizer, best first. ``lengths`` has each document's tokens, a column each."""

    scores: pd.DataFrame
    lengths: pd.DataFrame
    agreement: pd.DataFrame
    """Boundary agreement between every two tokenizers."""
    baseline: str
    context_length: int
    unit: str
    notes: tuple[str, ...]
    """What a reader should know: text that was trained on, a floor that holds a tokenizer back, and the like."""

    @property
    def scope(self) -> str:
        """Such as "412 held-out lines"."""
        return counted(len(self.lengths), self.unit)

    @property
    def verdict(self) -> str:
        return " ".join(self.sentences)

    @cached_property
    def sentences(self) -> list[str]:
        """The verdict: first who ranks best, then the catch of each one that needs fewer tokens."""
        return verdicts.verdict(self.scores, self.scope, self.saving)

    def saving(self, name: str, against: str) -> Saving:
        """The share of the tokens of ``against`` that ``name`` saves, with its bootstrap interval."""
        return saving_interval(self.lengths[name].to_numpy(), self.lengths[against].to_numpy())

    def length_distribution(self) -> pd.DataFrame:
        """For lengths in even steps, the share of documents that take at most so many tokens. The last row has all."""
        usual = max(int(np.quantile(self.lengths.to_numpy(), 0.99, axis=0).max()), 1)
        step = math.ceil(usual / _LENGTH_BINS)
        limits = np.union1d(np.arange(0, usual + step, step), self.lengths.to_numpy().max())
        shares = {
            name: np.searchsorted(np.sort(lengths), limits, "right") / len(lengths)
            for name, lengths in self.lengths.items()
        }
        return pd.DataFrame(shares, index=pd.Index(limits, name="length"))


def compare(
    tokenizers: Tokenizers,
    texts: Iterable[str],
    *,
    baseline: str | None = None,
    context_length: int = DEFAULT_CONTEXT_LENGTH,
    basic: bool = False,
    held_out: bool = True,
    progress: Progress = silent,
) -> pd.DataFrame:
    """A table of scores indexed by name: exact tokenizers first, then by tokens. ``glossary.SCORES`` explains each.

    Savings and agreement are against ``baseline``, by default the first one given. ``basic`` keeps to the counts and
    the fidelity, which spares the bootstrap and the search for unreachable entries. If ``texts`` is what one of them
    trained on, its held-out part is scored unless ``held_out`` is false. ``attrs["notes"]`` says so either way.
    """
    return full_comparison(
        tokenizers,
        texts,
        baseline=baseline,
        context_length=context_length,
        basic=basic,
        held_out=held_out,
        progress=progress,
    ).scores


def full_comparison(
    tokenizers: Tokenizers,
    texts: Iterable[str],
    *,
    baseline: str | None = None,
    context_length: int = DEFAULT_CONTEXT_LENGTH,
    basic: bool = False,
    held_out: bool = True,
    progress: Progress = silent,
) -> Comparison:
    """``compare``, with the verdict, the notes and each document's length beside the table."""
    named = by_name(tokenizers)
    text = fair_text(named, texts, held_out=held_out)
    return compare_on(named, text, baseline=baseline, context_length=context_length, basic=basic, progress=progress)


def compare_on(
    named: Mapping[str, Tokenizer],
    text: FairText,
    *,
    baseline: str | None = None,
    context_length: int = DEFAULT_CONTEXT_LENGTH,
    basic: bool = False,
    progress: Progress = silent,
) -> Comparison:
    baseline = next(iter(named)) if baseline is None else baseline
    if baseline not in named:
        raise WorkbenchError(f"The baseline {baseline!r} is not among those compared. Pick {listed(named, 'or')}.")
    if context_length < 1:
        raise WorkbenchError(Setting("context_length"), f" is {context_length}. A context length is at least 1 token.")
    totals = tally(named, text.corpus, progress)
    agreement = _agreement(totals)
    rows = {name: basic_scores(tokenizer, name, totals) for name, tokenizer in named.items()}
    for name, tokenizer in () if basic else named.items():
        progress(Step(f"Checking the vocabulary of {name}"))
        rows[name] |= _further_scores(tokenizer, name, totals) | _length_scores(totals, name, baseline, context_length)
        rows[name]["boundary_agreement"] = agreement.loc[name, baseline]
    scores = ranked(rows)
    notes = (*text.notes, *verdicts.notes(totals))
    scores.attrs["notes"] = list(notes)
    lengths = pd.DataFrame({name: totals.tokenizers[name].lengths for name in scores.index}, copy=False)
    return Comparison(scores, lengths, agreement, baseline, context_length, text.unit, notes)


def ranked(rows: Mapping[str, Mapping[str, Any]]) -> pd.DataFrame:
    """By class first and then by tokens, so that no tokenizer wins by losing text. Equals share a rank."""
    keys = {name: (formulas.FIDELITIES.index(row["fidelity"]), row["tokens"]) for name, row in rows.items()}
    order = sorted(keys, key=keys.__getitem__)
    records = [{"rank": 1 + sum(key < keys[name] for key in keys.values()), **rows[name]} for name in order]
    table = pd.DataFrame(records, index=pd.Index(order, name="tokenizer"))
    return table[[column for column in SCORES if column in table]]


def basic_scores(tokenizer: Tokenizer, name: str, totals: Tally) -> dict[str, Any]:
    own = totals.tokenizers[name]
    tokens = int(own.lengths.sum())
    lost_share = own.lost_characters / max(totals.visible_characters, 1)
    round_trip_share = own.exact_documents / totals.documents
    return {
        "fidelity": formulas.fidelity(lost_share, round_trip_share),
        "changes": ", ".join(own.changes.kinds),
        "tokens": tokens,
        "bytes_per_token": ratio(totals.utf8_bytes, tokens),
        "lost_share": lost_share,
        "round_trip_share": round_trip_share,
        "vocab_size": tokenizer.vocab_size,
        "floor": own.pre_tokens,
    }


def _further_scores(tokenizer: Tokenizer, name: str, totals: Tally) -> dict[str, Any]:
    own = totals.tokenizers[name]
    tokens = int(own.lengths.sum())
    words = totals.words if totals.has_spaces else 0
    return {
        "characters_per_token": ratio(totals.characters, tokens),
        "fertility": ratio(tokens, words),
        "split_word_share": ratio(own.split_words, words),
        "renyi_efficiency": formulas.renyi_efficiency(own.id_counts, tokenizer.vocab_size),
        "vocabulary_use": np.count_nonzero(own.id_counts) / tokenizer.vocab_size,
        "unreachable": len(unreachable_ids(tokenizer)),
        "specials_matched": own.specials_matched,
    }


def _length_scores(totals: Tally, name: str, baseline: str, context_length: int) -> dict[str, Any]:
    lengths = totals.tokenizers[name].lengths
    saving = Saving(0.0, math.nan, math.nan)
    if name != baseline:
        saving = saving_interval(lengths, totals.tokenizers[baseline].lengths)
    median, most, longest = np.quantile(lengths, [0.5, 0.95, 1], method="inverted_cdf").astype(int).tolist()
    return {
        "saving": saving.share,
        "saving_low": saving.low,
        "saving_high": saving.high,
        "median_length": median,
        "p95_length": most,
        "max_length": longest,
        "over_context_share": np.count_nonzero(lengths > context_length) / len(lengths),
    }


def _agreement(totals: Tally) -> pd.DataFrame:
    names, cuts = list(totals.tokenizers), totals.shared_cuts
    rows = [[formulas.boundary_f1(cuts[a, b], cuts[a, a], cuts[b, b]) for b in names] for a in names]
    return pd.DataFrame(rows, index=pd.Index(names, name="tokenizer"), columns=names)
