"""The Inspect tab's work. A survey is slow and runs once; searching reads the table that it leaves behind."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from markupsafe import Markup

from tokenizer_lib.analysis.health import check
from tokenizer_lib.analysis.inspect.ids import explain_ids
from tokenizer_lib.analysis.inspect.merge_steps import merge_steps
from tokenizer_lib.analysis.inspect.next_best import next_best_splits
from tokenizer_lib.analysis.inspect.stages import stages
from tokenizer_lib.analysis.inspect.vocabulary import type_summary, vocabulary
from tokenizer_lib.analysis.inspect.vocabulary_filter import VocabularyFilter
from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.progress import Progress
from tokenizer_lib.render import inspection
from tokenizer_lib.render.parts.html import block, notice
from tokenizer_lib.render.parts.tables import csv_bytes
from tokenizer_lib.web.tasks.refs import CorpusRef, TokenizerRef


@dataclass(frozen=True)
class Subject:
    tokenizer: TokenizerRef
    corpus: CorpusRef | None = None
    up_to: tuple[str, ...] | None = None


class Survey(NamedTuple):
    subject: Subject
    vocabulary_file: Path
    scripts: list[str]
    overview: Markup
    health: Markup
    health_csv: bytes


def survey(subject: Subject, vocabulary_file: Path, *, progress: Progress) -> Survey:
    tokenizer, name = subject.tokenizer.open(), subject.tokenizer.name
    corpus = subject.corpus.open() if subject.corpus else None
    entries = vocabulary(tokenizer, corpus, progress=progress)
    health = check(tokenizer, corpus, up_to=subject.up_to, progress=progress)
    entries.to_parquet(vocabulary_file)
    return Survey(
        subject,
        vocabulary_file,
        [script for script in entries["script"].value_counts().index if script],
        inspection.vocabulary_overview(name, type_summary(entries), health),
        inspection.health_view(name, health),
        csv_bytes(health),
    )


def search(vocabulary_file: Path, wanted: VocabularyFilter) -> Markup:
    return inspection.vocabulary_matches(wanted.apply(_entries(vocabulary_file)))


def search_csv(vocabulary_file: Path, wanted: VocabularyFilter) -> bytes:
    return csv_bytes(wanted.apply(_entries(vocabulary_file)))


def follow(ref: TokenizerRef, text: str) -> tuple[Markup, Markup | None]:
    """The stages, and the model's steps. A word too long to step through still has its stages."""
    through_stages = inspection.stages_view(stages(ref.open(), text))
    try:
        steps = _steps(ref, text)
    except TokenizerError as error:
        return through_stages, block(notice(str(error)))
    draw = inspection.next_best_view if "place" in steps else inspection.merges_view
    return through_stages, draw(steps) if len(steps) else None


def stages_csv(ref: TokenizerRef, text: str) -> bytes:
    return csv_bytes(stages(ref.open(), text))


def steps_csv(ref: TokenizerRef, text: str) -> bytes:
    return csv_bytes(_steps(ref, text))


def decode(ref: TokenizerRef, pasted: str) -> Markup:
    return inspection.ids_view(explain_ids(ref.open(), pasted))


def ids_csv(ref: TokenizerRef, pasted: str) -> bytes:
    return csv_bytes(explain_ids(ref.open(), pasted))


def _steps(ref: TokenizerRef, text: str) -> pd.DataFrame:
    tokenizer = ref.open()
    return next_best_splits(tokenizer, text) if tokenizer.model_type == "Unigram" else merge_steps(tokenizer, text)


@lru_cache(maxsize=2)
def _entries(vocabulary_file: Path) -> pd.DataFrame:
    return pd.read_parquet(vocabulary_file)
