"""Whole comparisons, with all that the page and the report draw: no tokenizer is needed to show one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from tokenizer_lib.analysis.compare.comparison import DEFAULT_CONTEXT_LENGTH, Comparison, compare_on
from tokenizer_lib.analysis.compare.costly_words import costliest_of
from tokenizer_lib.analysis.compare.differences import Differences, differences_of
from tokenizer_lib.analysis.compare.languages import LanguageComparison, full_language_comparison
from tokenizer_lib.analysis.scores.inputs import Tokenizers, by_name, check_top, fair_text
from tokenizer_lib.analysis.scores.word_costs import word_costs
from tokenizer_lib.corpus import Corpus, aligned_sample, as_corpus
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.workflows.command import command_line, folder_name
from tokenizer_lib.workflows.corpus_arguments import corpus_arguments
from tokenizer_lib.workflows.splits import SplitRow, split_row

SHOWN_DOCUMENTS = 3
"""In favour of each side. Their splits are most of a report's size."""
_SHOWN_CHARACTERS = 400


@dataclass(frozen=True)
class Study:
    sources: pd.DataFrame
    """Each tokenizer's kind, size, and Hub repo and revision if it has them."""
    splits: dict[tuple[str, str], SplitRow]
    """By tokenizer name and text, for every example that is shown."""
    corpus_name: str = ""
    comparison: Comparison | None = None
    differences: list[Differences] = field(default_factory=list)
    """The baseline against each of the others, best first."""
    costly_words: dict[str, pd.DataFrame] = field(default_factory=dict)
    languages: LanguageComparison | None = None
    first_sentences: dict[str, str] = field(default_factory=dict)
    command: str = ""

    def rows(self, text: str, names: Iterable[str]) -> list[SplitRow]:
        return [self.splits[name, text] for name in names]

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table that it holds, the main one first."""
        tables: dict[str, pd.DataFrame] = {}
        if self.comparison is not None:
            tables |= {"scores": self.comparison.scores, "document lengths": self.comparison.length_distribution()}
            tables["worst words"] = pd.concat(self.costly_words, names=["tokenizer"])
        if self.comparison is not None and self.differences:
            for title, part in (("word gains", "words"), ("document gains", "documents"), ("gains by kind", "kinds")):
                pairs = {(one.first, one.second): getattr(one, part) for one in self.differences}
                tables[title] = pd.concat(pairs, names=["first", "second"])
            tables["overlap"] = pd.concat([one.overlap for one in self.differences])
            tables["agreement"] = self.comparison.agreement
        if self.languages is not None:
            tables |= {"languages": self.languages.costs, "language summary": self.languages.summary}
        return tables


def study_corpus(
    tokenizers: Tokenizers,
    texts: Iterable[str],
    *,
    baseline: str | None = None,
    context_length: int = DEFAULT_CONTEXT_LENGTH,
    top: int = 10,
    held_out: bool = True,
    progress: Progress = silent,
) -> Study:
    """The scores, the words that each tokenizer splits worst, and why each differs from the baseline."""
    check_top(top)
    named, corpus = by_name(tokenizers), as_corpus(texts)
    text = fair_text(named, corpus, held_out=held_out)
    comparison = compare_on(named, text, baseline=baseline, context_length=context_length, progress=progress)
    costs, place = word_costs(list(named.values()), text.corpus, progress), list(named).index
    progress(Step("Finding examples"))
    costly = {name: costliest_of(named[name], costs.of(place(name)), text.corpus, top) for name in named}
    wanted = [(name, example) for name, table in costly.items() for example in table["example"]]
    explained = []
    for other in comparison.scores.index.drop(comparison.baseline):
        pair = {name: named[name] for name in (comparison.baseline, other)}
        explained.append(differences_of(pair, comparison, costs.of(*map(place, pair)), text.corpus, top))
        examples = [*explained[-1].words["example"], *shown_documents(explained[-1])["text"]]
        wanted += [(name, example) for name in pair for example in examples]
    return Study(tokenizer_sources(named), _splits(named, wanted), corpus.name, comparison, explained, costly)


def study_languages(
    tokenizers: Tokenizers,
    texts: Mapping[str, Iterable[str]] | None = None,
    *,
    reference: str | None = None,
    progress: Progress = silent,
) -> Study:
    """What each language costs, with its first sentence as each tokenizer splits it."""
    named = by_name(tokenizers)
    corpora = {language: as_corpus(one) for language, one in texts.items()} if isinstance(texts, Mapping) else texts
    languages = full_language_comparison(named, corpora, reference=reference, progress=progress)
    firsts = {language: next(iter(sentences)) for language, sentences in (corpora or aligned_sample()).items()}
    splits = _splits(named, [(name, sentence) for name in named for sentence in firsts.values()])
    return Study(tokenizer_sources(named), splits, languages=languages, first_sentences=firsts)


def shown_documents(differences: Differences) -> pd.DataFrame:
    documents = differences.documents
    return documents.groupby(documents["gain"] > 0).head(SHOWN_DOCUMENTS)


def corpus_command(
    study: Study, named: Mapping[str, Tokenizer], corpus: Corpus, typed: Sequence[str] = (), *, held_out: bool = True
) -> str:
    """The command that writes this study's report."""
    sources = dict(zip(named, tokenizer_arguments(named, typed), strict=True))
    words = [*sources.values(), *corpus_arguments(corpus, file_flag="--corpus")]
    if study.comparison and study.comparison.baseline != next(iter(named)):
        words += ["--baseline", sources[study.comparison.baseline]]
    if study.comparison and study.comparison.context_length != DEFAULT_CONTEXT_LENGTH:
        words += ["--context-length", str(study.comparison.context_length)]
    return command_line("compare", *words, *["--whole-corpus"] * (not held_out), "--report", "report.html")


def tokenizer_arguments(tokenizers: Mapping[str, Tokenizer], typed: Sequence[str] = ()) -> list[str]:
    """The words that open these tokenizers again. One from the Hub is pinned to the revision that was used."""
    local = dict(zip(tokenizers, dict.fromkeys(typed), strict=False))
    return [
        f"{one.provenance.hub_repo}@{one.provenance.hub_commit}"
        if one.provenance.hub_repo and one.provenance.hub_commit
        else local.get(name, f"./{folder_name(name)}")
        for name, one in tokenizers.items()
    ]


def tokenizer_sources(named: Mapping[str, Tokenizer]) -> pd.DataFrame:
    rows = [(one.kind, one.vocab_size, one.provenance.hub_repo, one.provenance.hub_commit) for one in named.values()]
    return pd.DataFrame(rows, pd.Index(named, name="tokenizer"), ["kind", "vocab_size", "hub_repo", "hub_revision"])


def _splits(named: Mapping[str, Tokenizer], wanted: Iterable[tuple[str, str]]) -> dict[tuple[str, str], SplitRow]:
    return {
        (name, text): split_row(named[name], text, name=name, special_as_text=True, shown=_SHOWN_CHARACTERS)
        for name, text in dict.fromkeys(wanted)
    }
