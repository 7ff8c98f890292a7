"""What each language costs, on text that says the same in all of them."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from tokenizer_lib.analysis.compare import verdicts
from tokenizer_lib.analysis.compare.comparison import basic_scores, ranked
from tokenizer_lib.analysis.scores import formulas
from tokenizer_lib.analysis.scores.bootstrap import saving_interval
from tokenizer_lib.analysis.scores.changes import in_order
from tokenizer_lib.analysis.scores.inputs import Tokenizers, by_name, older_reading_notes, trained_on
from tokenizer_lib.analysis.scores.tally import Tally, tally
from tokenizer_lib.corpus import Corpus, aligned_sample, as_corpus
from tokenizer_lib.corpus.aligned import check_aligned
from tokenizer_lib.corpus.recognition import learnt_sources
from tokenizer_lib.display import short_repr
from tokenizer_lib.errors import CorpusError
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.wording import counted, listed

PREMIUM_LOSS_LIMIT = 0.1
SAMPLE_NOTE = (
    "The sample sentences are model-written, and there are few of them. For a decision, use aligned text of your own."
)
_ENGLISH = re.compile(r"(en|eng|english)([-_].*)?", re.IGNORECASE)
_COLUMNS = ("tokens", "premium", "gini", "fidelity", "changes", "lost_share", "bytes_per_token", "floor")


@dataclass(frozen=True)
class LanguageComparison:
    costs: pd.DataFrame
    """A row for each language and tokenizer."""
    summary: pd.DataFrame
    """A row for each tokenizer, over all languages, best first."""
    reference: str
    sentences: list[str]
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return short_repr(self, self.verdict)

    @property
    def verdict(self) -> str:
        return " ".join(self.sentences)


def compare_languages(
    tokenizers: Tokenizers,
    texts: Mapping[str, Iterable[str]] | None = None,
    *,
    reference: str | None = None,
    progress: Progress | bool = silent,
) -> pd.DataFrame:
    """What the same sentences cost, indexed by language and tokenizer.

    ``texts`` holds the same sentences in each language, by default the bundled sample. ``premium`` is a language's
    tokens divided by those of ``reference``: English if it is there, else the first. ``gini`` is 0 if all cost alike.
    """
    with reporting(progress) as report:
        return full_language_comparison(tokenizers, texts, reference=reference, progress=report).costs


def full_language_comparison(
    tokenizers: Tokenizers,
    texts: Mapping[str, Iterable[str]] | None = None,
    *,
    reference: str | None = None,
    progress: Progress = silent,
) -> LanguageComparison:
    """``compare_languages``, with a summary of each tokenizer and the verdict."""
    named = by_name(tokenizers)
    corpora = _aligned(aligned_sample() if texts is None else texts)
    reference = _reference(list(corpora), reference)
    tallies: dict[str, Tally] = {}
    for done, (language, corpus) in enumerate(corpora.items()):
        progress(Step(f"Scoring {language}", done, len(corpora), "languages"))
        tallies[language] = tally(named, corpus, silent)
    rows = {name: _language_rows(tokenizer, name, tallies, reference) for name, tokenizer in named.items()}
    summary = ranked({name: _summary_row(name, rows[name], tallies) for name in named})
    index = pd.MultiIndex.from_product([corpora, summary.index], names=["language", "tokenizer"])
    costs = pd.DataFrame([rows[name][language] for language, name in index], index)[list(_COLUMNS)]

    lengths = {name: sum(totals.tokenizers[name].lengths for totals in tallies.values()) for name in named}
    scope = f"{counted(tallies[reference].documents, 'sentence')} in {len(corpora)} languages"
    sentences = verdicts.verdict(summary, scope, lambda one, other: saving_interval(lengths[one], lengths[other]))
    notes = [SAMPLE_NOTE] if texts is None else []
    for language, corpus in corpora.items():
        if flattered := trained_on(named, corpus):
            notes.append(f"{listed(flattered)} trained on the {language} text, which flatters the scores.")
    notes += dict.fromkeys(note for corpus in corpora.values() for note in older_reading_notes(named, corpus))
    notes += steering_notes(named, corpora)
    notes += _floor_notes(tallies)
    costs.attrs["notes"] = notes
    return LanguageComparison(costs, summary, reference, [*_evenness(summary, reference), *sentences], tuple(notes))


def check_languages(texts: object) -> None:
    if not isinstance(texts, Mapping) or len(texts) < 2:
        raise CorpusError(
            "Languages are compared on the same sentences in two or more of them. Give one text for each."
        )


def _aligned(texts: Mapping[str, Iterable[str]]) -> dict[str, Corpus]:
    check_languages(texts)
    corpora = {language: as_corpus(sentences) for language, sentences in texts.items()}
    check_aligned(corpora)
    return corpora


def steering_notes(named: Mapping[str, Tokenizer], corpora: Mapping[str, Corpus]) -> list[str]:
    """About those that were given any of these texts as ``parity``."""
    steered = [
        name
        for name, tokenizer in named.items()
        if any(learnt_sources(corpus, tokenizer.provenance.parity, None) for corpus in corpora.values())
    ]
    return [f"These very lines steered the training of {listed(steered)}, which flatters the Gini."] if steered else []


def _reference(languages: Sequence[str], asked: str | None) -> str:
    if asked is None:
        # A name such as "menu_en" holds its language as one of its words.
        within = (name for name in languages if any(map(_ENGLISH.fullmatch, re.split(r"[\W_]+", name))))
        return next(filter(_ENGLISH.fullmatch, languages), None) or next(within, languages[0])
    for language in languages:
        if language == asked or (asked not in languages and language.casefold() == asked.casefold()):
            return language
    raise CorpusError(f"The reference language {asked!r} is not among those given. Pick {listed(languages, 'or')}.")


def _language_rows(
    tokenizer: Tokenizer, name: str, tallies: Mapping[str, Tally], reference: str
) -> dict[str, dict[str, Any]]:
    rows = {language: basic_scores(tokenizer, name, totals) for language, totals in tallies.items()}
    kept = {language for language, row in rows.items() if row["lost_share"] <= PREMIUM_LOSS_LIMIT}
    gini = formulas.gini([row["tokens"] for row in rows.values()]) if len(kept) == len(rows) else math.nan
    for language, row in rows.items():
        premium = formulas.ratio(row["tokens"], rows[reference]["tokens"])
        row |= {"gini": gini, "premium": premium if {language, reference} <= kept else math.nan}
    return rows


def _summary_row(name: str, rows: Mapping[str, Mapping[str, Any]], tallies: Mapping[str, Tally]) -> dict[str, Any]:
    own = [totals.tokenizers[name] for totals in tallies.values()]
    visible = sum(totals.visible_characters for totals in tallies.values())
    lost_share = sum(one.lost_characters for one in own) / max(visible, 1)
    round_trip_share = sum(row["round_trip_share"] for row in rows.values()) / len(rows)
    premiums = {language: row["premium"] for language, row in rows.items() if not math.isnan(row["premium"])}
    worst = max(premiums, key=premiums.__getitem__, default="")
    any_row = next(iter(rows.values()))
    return {
        "fidelity": formulas.fidelity(lost_share, round_trip_share),
        "changes": ", ".join(in_order({kind for one in own for kind in one.changes.kinds})),
        "tokens": sum(row["tokens"] for row in rows.values()),
        "lost_share": lost_share,
        "vocab_size": any_row["vocab_size"],
        "gini": any_row["gini"],
        "worst_language": worst,
        "worst_premium": premiums.get(worst, math.nan),
        "languages_lost": ", ".join(key for key, row in rows.items() if row["lost_share"] > PREMIUM_LOSS_LIMIT),
    }


def _floor_notes(tallies: Mapping[str, Tally]) -> list[str]:
    """One language is explained in full, and the others are named."""
    torn = {
        language: notes for language, totals in tallies.items() if (notes := list(verdicts.torn_word_notes(totals)))
    }
    if not torn:
        return []
    first, *others = torn
    likewise = f" Words are cut in the same way in {listed(others)}." if others else ""
    return [f"{first}: {' '.join(torn[first])}{likewise}"]


def _evenness(summary: pd.DataFrame, reference: str) -> list[str]:
    ginis = summary["gini"].dropna()
    if ginis.empty:
        return []
    name = ginis.idxmin()
    row = summary.loc[name]
    if row["worst_language"] == reference:
        worst = f"no language costs more than {reference}"
    else:
        premium = f"{row['worst_premium']:.{1 if row['worst_premium'] >= 1.1 else 2}f}"
        worst = f"{row['worst_language']} costs most, {premium} times as much as {reference}"
    if len(ginis) == 1:
        return [f"Under {name}, {worst}."]
    catch = "" if row["fidelity"] == formulas.EXACT else f", but {row['fidelity']}"
    return [f"{name} comes closest to charging all languages alike{catch}: {worst}."]
