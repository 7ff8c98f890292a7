"""Look inside one tokenizer: its vocabulary, its health, its stages, how it builds a word, and what ids mean."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from tokenizer_lib.analysis.health.checks import check, verdict
from tokenizer_lib.analysis.inspect.ids import explain_ids
from tokenizer_lib.analysis.inspect.merge_steps import merge_steps
from tokenizer_lib.analysis.inspect.next_best import next_best_splits
from tokenizer_lib.analysis.inspect.stages import stages
from tokenizer_lib.analysis.inspect.vocabulary import type_summary, vocabulary
from tokenizer_lib.analysis.inspect.vocabulary_filter import VocabularyFilter
from tokenizer_lib.errors import Setting, TokenizerError
from tokenizer_lib.files import new_file
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.workflows.requests.judging import (
    CheckRequest,
    IdsRequest,
    StagesRequest,
    StepsRequest,
    SurveyRequest,
    VocabularyRequest,
)
from tokenizer_lib.workflows.result import Result


@dataclass(frozen=True)
class Listing(Result[VocabularyRequest]):
    entries: pd.DataFrame
    table: pd.DataFrame
    """The entries that were asked for."""

    @property
    def name(self) -> str:
        return str(self.entries.attrs["name"])

    @property
    def types(self) -> pd.DataFrame:
        return type_summary(self.entries)


@dataclass(frozen=True)
class Health(Result[CheckRequest]):
    name: str
    table: pd.DataFrame

    @property
    def verdict(self) -> str:
        return verdict(self.name, self.table)

    @property
    def passed(self) -> bool:
        return not self.table["status"].isin(["fail", "warn"] if self.request.strict else ["fail"]).any()

    def to_dict(self) -> dict[str, Any]:
        return {"tokenizer": self.name, "passed": self.passed, "verdict": self.verdict, "checks": self.table}


@dataclass(frozen=True)
class Survey(Result[SurveyRequest]):
    listing: Listing
    health: Health


@dataclass(frozen=True)
class Inspection(Result[StagesRequest | StepsRequest | IdsRequest]):
    table: pd.DataFrame

    @property
    def weighs_splits(self) -> bool:
        """Whether these steps are a Unigram's rival splits, and not merges or matches."""
        return "place" in self.table


def run_vocabulary(request: VocabularyRequest, progress: Progress = silent) -> Listing:
    if request.memo and request.memo.exists():
        entries = _remembered(request.memo)
    else:
        tokenizer = request.tokenizer.open()
        entries = vocabulary(tokenizer, request.corpus.open() if request.corpus else None, progress=progress)
        entries.attrs["name"] = tokenizer.name
        if request.memo:
            with new_file(request.memo, overwrite=True) as draft:
                entries.to_parquet(draft)
    return Listing(request, entries, request.wanted.apply(entries))


def run_check(request: CheckRequest, progress: Progress = silent) -> Health:
    tokenizer, corpus = request.tokenizer.open(), request.corpus.open() if request.corpus else None
    table = check(tokenizer, corpus, up_to=request.up_to, context_length=request.context_length, progress=progress)
    return Health(request, tokenizer.name, table)


def run_survey(request: SurveyRequest, progress: Progress = silent) -> Survey:
    listing = run_vocabulary(request.vocabulary(VocabularyFilter()), progress)
    return Survey(request, listing, run_check(request.check, progress))


def run_stages(request: StagesRequest, progress: Progress = silent) -> Inspection:
    return Inspection(request, stages(request.tokenizer.open(), request.text))


def run_steps(request: StepsRequest, progress: Progress = silent) -> Inspection:
    if request.splits < 1:
        raise TokenizerError(Setting("splits"), f" is {request.splits}. Ask for at least 1.")
    tokenizer = request.tokenizer.open()
    if tokenizer.model_type == "Unigram":
        return Inspection(request, next_best_splits(tokenizer, request.text, splits=request.splits))
    return Inspection(request, merge_steps(tokenizer, request.text))


def run_ids(request: IdsRequest, progress: Progress = silent) -> Inspection:
    return Inspection(request, explain_ids(request.tokenizer.open(), request.ids))


@lru_cache(maxsize=2)
def _remembered(memo: Path) -> pd.DataFrame:
    return pd.read_parquet(memo)
