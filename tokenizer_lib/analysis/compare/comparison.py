"""Score any set of tokenizers on one corpus."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from tokenizer_lib.analysis.compare import verdicts
from tokenizer_lib.analysis.compare.conversations import ChatTally, tally_conversations
from tokenizer_lib.analysis.compare.phrases import has_phrases
from tokenizer_lib.analysis.compare.prices import Price, prices_by_name
from tokenizer_lib.analysis.inspect.reachability import unreachable_ids
from tokenizer_lib.analysis.result_table import result_table
from tokenizer_lib.analysis.scores import formulas
from tokenizer_lib.analysis.scores.bootstrap import Saving, saving_interval
from tokenizer_lib.analysis.scores.chat_counts import template_to_lend
from tokenizer_lib.analysis.scores.formulas import ratio
from tokenizer_lib.analysis.scores.glossary import SCORES
from tokenizer_lib.analysis.scores.inputs import Tokenizers, by_name, fair_text
from tokenizer_lib.analysis.scores.tally import Tally, tally
from tokenizer_lib.corpus import Corpus, as_corpus, conversations_in
from tokenizer_lib.display import Displayed, short_repr
from tokenizer_lib.errors import Setting, WorkbenchError
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.settings import DEFAULT_CONTEXT_LENGTH
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.chat.template import Messages
from tokenizer_lib.wording import counted, listed

Documents = Iterable[str] | Iterable[Messages]
"""Texts, or conversations."""

_LENGTH_BINS = 40
_WITHOUT_TEMPLATE = ("bytes_per_token", "floor")


@dataclass(frozen=True)
class Comparison(Displayed):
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
    corpus: Corpus
    """The text that was scored."""
    chat: ChatTally | None = None
    """Only for conversations. Then ``lengths`` is NaN where a template rejects one."""
    with_phrases: tuple[str, ...] = ()
    """The tokenizers of a superword kind."""

    def __repr__(self) -> str:
        return short_repr(self, self.verdict)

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
        sentences, tokens = verdicts.verdict(self.scores, self.scope, self.saving), self.scores["tokens"]
        best = str(tokens.index[0])
        if best in self.with_phrases and (tokens.drop(list(self.with_phrases)) > tokens[best]).any():
            sentences.append(has_phrases(best))
        if self.chat and self.chat.unused:
            sentences.append(f"The rows also hold {self.chat.unused}, which no prompt takes.")
        return sentences

    def saving(self, name: str, against: str) -> Saving:
        """The share of the tokens of ``against`` that ``name`` saves, with its bootstrap interval."""
        return _saving(self.lengths, name, against)

    def length_distribution(self) -> pd.DataFrame:
        """For lengths in even steps, the share of documents that take at most so many tokens. The last row has all."""
        every = np.nan_to_num(self.lengths.to_numpy())
        usual = max(int(np.quantile(every, 0.99, axis=0).max()), 1)
        step = math.ceil(usual / _LENGTH_BINS)
        limits = np.union1d(np.arange(0, usual + step, step), int(every.max()))
        shares = {
            name: np.searchsorted(np.sort(lengths), limits, "right") / len(lengths)
            for name, lengths in self.lengths.items()
        }
        return pd.DataFrame(shares, index=pd.Index(limits, name="length"))


def compare(
    tokenizers: Tokenizers,
    texts: Documents,
    *,
    baseline: str | None = None,
    context_length: int = DEFAULT_CONTEXT_LENGTH,
    basic: bool = False,
    held_out: bool = True,
    price: Price | None = None,
    borrow_template: Tokenizer | str | None = None,
    progress: Progress | bool = silent,
) -> pd.DataFrame:
    """A table of scores indexed by name: exact tokenizers first, then by tokens. ``glossary.SCORES`` explains each.

    Savings and agreement are against ``baseline``, by default the first one given. ``basic`` is faster: it only
    counts tokens and checks that the text comes back, with no intervals and no search for unreachable entries.
    If ``texts`` is what one of them trained on, its held-out part is scored unless ``held_out`` is false.
    ``attrs["notes"]`` says so either way. A ``price`` per million tokens, one for all or one by name, adds the cost.

    Conversations are counted whole, under each tokenizer's chat template. One that has none can ``borrow_template``
    from another, or "chatml". ``attrs`` then has ``over_context``, ``rejected``, ``problems`` and ``left_out``.
    """
    comparison = full_comparison(
        tokenizers,
        texts,
        baseline=baseline,
        context_length=context_length,
        basic=basic,
        held_out=held_out,
        price=price,
        borrow_template=borrow_template,
        progress=progress,
    )
    return result_table(comparison.scores, "scores", () if basic else comparison.sentences)


def full_comparison(
    tokenizers: Tokenizers,
    texts: Documents,
    *,
    baseline: str | None = None,
    context_length: int = DEFAULT_CONTEXT_LENGTH,
    basic: bool = False,
    held_out: bool = True,
    price: Price | None = None,
    borrow_template: Tokenizer | str | None = None,
    progress: Progress | bool = silent,
) -> Comparison:
    """``compare``, with the verdict, the notes and each document's length. Every score comes from here."""
    named, conversations = by_name(tokenizers), conversations_in(texts)
    corpus = as_corpus(cast(Iterable[str], texts)) if conversations is None else conversations.corpus
    lent = template_to_lend(borrow_template)
    baseline = next(iter(named)) if baseline is None else baseline
    if baseline not in named:
        raise WorkbenchError(f"The baseline {baseline!r} is not among those compared. Pick {listed(named, 'or')}.")
    if context_length < 1:
        raise WorkbenchError(Setting("context_length"), f" is {context_length}. A context length is at least 1 token.")
    if lent and conversations is None:
        raise WorkbenchError(
            Setting("borrow_template"), " is for conversations. Read them whole (", Setting("chat", True), ")."
        )
    prices = prices_by_name(price, named)
    text = fair_text(named, corpus, held_out=held_out)
    with reporting(progress) as report:
        totals = tally(named, text.corpus, report)
        chat = (
            None
            if conversations is None
            else tally_conversations(named, conversations, text, lent, context_length, report)
        )
        rows = {name: basic_scores(tokenizer, name, totals) for name, tokenizer in named.items()}
        for name, tokenizer in named.items() if not (basic or chat) else ():
            report(Step(f"Checking the vocabulary of {name}"))
            rows[name] |= _further_scores(tokenizer, name, totals)
    agreement = _agreement(totals)
    lengths = (
        chat.lengths if chat else pd.DataFrame({name: totals.tokenizers[name].lengths for name in named}, copy=False)
    )
    for name in named:
        if chat:
            about_text = {key: value for key, value in rows[name].items() if key not in _WITHOUT_TEMPLATE}
            rows[name] = about_text | chat.scores[name] | _length_scores(lengths, name, baseline, context_length)
            rows[name]["over_context"] = int((lengths[name] > context_length).sum())
        elif not basic:
            rows[name] |= _length_scores(lengths, name, baseline, context_length)
            rows[name]["boundary_agreement"] = agreement.loc[name, baseline]
        if name in prices:
            rows[name]["cost"] = rows[name]["tokens"] * prices[name] / 1e6
    scores = ranked(rows, _comparable_tokens(lengths))
    notes = tuple(dict.fromkeys([*text.notes, *(chat.notes if chat else verdicts.notes(totals)), *text.reading.notes]))
    scores.attrs["notes"] = list(notes)
    if chat:
        scores.attrs |= {name: table.to_dict("records") for name, table in chat.tables(context_length).items()}
    phrases = tuple(name for name, tokenizer in named.items() if tokenizer.traits.phrases)
    return Comparison(
        scores, lengths[scores.index], agreement, baseline, context_length, text.unit, notes, text.corpus, chat, phrases
    )


def _comparable_tokens(lengths: pd.DataFrame) -> dict[str, float] | None:
    """Where a template rejects conversations, the tokens of those that all can count."""
    if not lengths.isna().any(axis=None):
        return None
    counted_by_all = lengths.dropna(axis=1, how="all").dropna()
    return {str(name): float(tokens) for name, tokens in counted_by_all.sum().items()} if len(counted_by_all) else None


def ranked(rows: Mapping[str, Mapping[str, Any]], tokens: Mapping[str, float] | None = None) -> pd.DataFrame:
    """By class first and then by tokens, so that no tokenizer wins by losing text. Equals share a rank."""
    keys = {name: (verdicts.catches(row), (tokens or {}).get(name, row["tokens"])) for name, row in rows.items()}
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


def _saving(lengths: pd.DataFrame, name: str, against: str) -> Saving:
    """On the documents that both can count."""
    ours, theirs = lengths[name].to_numpy(), lengths[against].to_numpy()
    both = ~np.isnan(ours + theirs)
    return saving_interval(ours[both], theirs[both])


def _length_scores(every: pd.DataFrame, name: str, baseline: str, context_length: int) -> dict[str, Any]:
    lengths = every[name].dropna().to_numpy()
    if not len(lengths):
        return dict.fromkeys(("saving", "median_length", "p95_length", "max_length", "over_context_share"), math.nan)
    saving = Saving(0.0, math.nan, math.nan) if name == baseline else _saving(every, name, baseline)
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
