"""Compare tokenizers on a corpus. The result holds all that the page and the report draw, and no tokenizer."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import cast

import pandas as pd

from tokenizer_lib.analysis.compare.comparison import Comparison, Documents, full_comparison
from tokenizer_lib.analysis.compare.costly_words import costliest_of
from tokenizer_lib.analysis.compare.diff import Diff, diff
from tokenizer_lib.analysis.compare.differences import Differences, differences_of
from tokenizer_lib.analysis.compare.languages import LanguageComparison
from tokenizer_lib.analysis.scores.inputs import Tokenizers, by_name, check_top
from tokenizer_lib.analysis.scores.word_costs import word_costs
from tokenizer_lib.corpus import as_corpus, conversations_in
from tokenizer_lib.corpus.blocks import starts_in
from tokenizer_lib.display import Displayed, short_repr
from tokenizer_lib.export.read_back import texts_to_check
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.settings import DEFAULT_CONTEXT_LENGTH
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.workflows.auto_tokenizer import with_auto_tokenizer_counts
from tokenizer_lib.workflows.requests.judging import CompareRequest, LanguagesRequest
from tokenizer_lib.workflows.sources import GivenCorpus, GivenTokenizer, open_by_name, pinned
from tokenizer_lib.workflows.split import SplitRow, split_row

SHOWN_DOCUMENTS = 3
"""In favour of each side. Their splits are most of a report's size."""
_SHOWN_CHARACTERS = 400
_DIFFED_CHARACTERS = 200_000


@dataclass(frozen=True)
class Study(Displayed):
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
    request: CompareRequest | LanguagesRequest | None = None
    diffs: dict[str, Diff] = field(default_factory=dict)
    """What changed from the baseline to each of the others, by its name."""

    def __repr__(self) -> str:
        return short_repr(
            self, " ".join(part.verdict for part in (self.comparison, self.languages) if part is not None)
        )

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(note for part in (self.comparison, self.languages) if part is not None for note in part.notes)

    def rows(self, text: str, names: Iterable[str]) -> list[SplitRow]:
        return [self.splits[name, text] for name in names]

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table that it holds, the main one first."""
        tables: dict[str, pd.DataFrame] = {}
        if self.comparison is not None:
            tables |= {"scores": self.comparison.scores, "document lengths": self.comparison.length_distribution()}
        if self.comparison is not None and (chat := self.comparison.chat):
            tables |= {name.replace("_", " "): one for name, one in chat.tables(self.comparison.context_length).items()}
        if self.costly_words:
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
    texts: Documents,
    *,
    baseline: str | None = None,
    context_length: int = DEFAULT_CONTEXT_LENGTH,
    top: int = 10,
    held_out: bool = True,
    progress: Progress | bool = silent,
) -> Study:
    """The scores, the words that each tokenizer splits worst, and why each differs from the baseline."""
    sources = [GivenTokenizer.of(tokenizer, name) for name, tokenizer in by_name(tokenizers).items()]
    conversations = conversations_in(texts)
    corpus = as_corpus(cast(Iterable[str], texts)) if conversations is None else conversations.corpus
    request = CompareRequest(sources, GivenCorpus(corpus), baseline, context_length, not held_out, top=top)
    with reporting(progress) as report:
        return run_compare(request, report)


def run_compare(request: CompareRequest, progress: Progress = silent) -> Study:
    check_top(request.top)
    progress(Step("Opening the tokenizers"))
    named, corpus = open_by_name(request.tokenizers), request.corpus.open()
    sources = dict(zip(named, dict.fromkeys(request.tokenizers), strict=True))
    # A baseline or a price may name a tokenizer by its name, or as it was typed.
    typed = {source.argument: name for name, source in sources.items()}
    baseline = request.baseline if request.baseline in named else typed.get(request.baseline or "", request.baseline)

    price, lender = request.price, request.borrow_template
    if isinstance(price, Mapping):
        price = {name if name in named else typed.get(name, name): one for name, one in price.items()}
    score = partial(
        full_comparison,
        texts=corpus,
        held_out=not request.whole_corpus,
        borrow_template=lender if isinstance(lender, str | None) else lender.open(),
        progress=progress,
    )
    comparison = score(named, baseline=baseline, context_length=request.context_length, price=price)
    comparison = with_auto_tokenizer_counts(comparison, named, partial(score, basic=True), progress)

    exact = {name: pinned(named[name], source) for name, source in sources.items()}
    is_first = comparison.baseline == next(iter(named))
    again = replace(
        request,
        tokenizers=list(exact.values()),
        baseline=None if is_first else exact[comparison.baseline].argument,
        price={exact[name].argument: one for name, one in price.items()} if isinstance(price, Mapping) else price,
    )
    study = Study(tokenizer_sources(named), {}, corpus.name, comparison, command=again.command, request=request)
    if not request.explain or comparison.chat:  # the words of the messages do not explain what a template costs
        return study
    return _explained(study, comparison, named, request.top, progress)


def _explained(
    study: Study, comparison: Comparison, named: Mapping[str, Tokenizer], top: int, progress: Progress
) -> Study:
    costs, place = word_costs(list(named.values()), comparison.corpus, progress), list(named).index
    progress(Step("Finding examples"))
    costly = {name: costliest_of(named[name], costs.of(place(name)), comparison.corpus, top) for name in named}
    wanted = [(name, example) for name, table in costly.items() for example in table["example"]]
    explained, diffs = [], {}
    old = named[comparison.baseline]
    start = texts_to_check(old, starts_in(comparison.corpus.utf8_blocks(), _DIFFED_CHARACTERS)).texts
    for other in comparison.scores.index.drop(comparison.baseline):
        pair = {name: named[name] for name in (comparison.baseline, other)}
        explained.append(differences_of(pair, comparison, costs.of(*map(place, pair)), top))
        diffs[other] = diff(old.replace(name=comparison.baseline), named[other].replace(name=other), start)
        examples = [*explained[-1].words["example"], *shown_documents(explained[-1])["text"]]
        wanted += [(name, example) for name in pair for example in examples]
    return replace(study, splits=example_splits(named, wanted), differences=explained, costly_words=costly, diffs=diffs)


def shown_documents(differences: Differences) -> pd.DataFrame:
    documents = differences.documents
    return documents.groupby(documents["gain"] > 0).head(SHOWN_DOCUMENTS)


def tokenizer_sources(named: Mapping[str, Tokenizer]) -> pd.DataFrame:
    rows = [(one.kind, one.vocab_size, one.provenance.hub_repo, one.provenance.hub_commit) for one in named.values()]
    return pd.DataFrame(rows, pd.Index(named, name="tokenizer"), ["kind", "vocab_size", "hub_repo", "hub_revision"])


def example_splits(
    named: Mapping[str, Tokenizer], wanted: Iterable[tuple[str, str]]
) -> dict[tuple[str, str], SplitRow]:
    return {
        (name, text): split_row(named[name], text, name=name, special_as_text=True, shown=_SHOWN_CHARACTERS)
        for name, text in dict.fromkeys(wanted)
    }
