"""Read what a visitor gave, once, and keep it ready for every tab."""

import hashlib
import pickle
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tokenizer_lib import corpus as corpora
from tokenizer_lib.corpus import Corpus, Mix, Origin, Summary
from tokenizer_lib.corpus.formats.chat_documents import ConversationTexts
from tokenizer_lib.corpus.mix_options import Balance, MixOrigin
from tokenizer_lib.corpus.reading import Reading, Source
from tokenizer_lib.hub.rate_limit import waits_shown
from tokenizer_lib.progress import Progress
from tokenizer_lib.settings import Limits
from tokenizer_lib.web.state.sources import CorpusRef
from tokenizer_lib.workflows.repeat import command_line, corpus_arguments

_MOST_NAMED_FILES = 3


@dataclass(frozen=True, kw_only=True)
class CorpusInput:
    """One of uploaded files, pasted text, a Hub dataset or a sample."""

    files: tuple[Path, ...] = ()
    pasted: str | None = None
    dataset: dict[str, Any] = field(default_factory=dict)
    sample: str | None = None

    @property
    def command(self) -> str:
        """What to run where it is past the page's limits."""
        names = [file.name for file in self.files] if len(self.files) <= _MOST_NAMED_FILES else ["FOLDER"]
        within = {key: value for key, value in self.dataset.items() if key != "name"}
        origin = Origin(paths=tuple(names), sample=self.sample, dataset=self.dataset.get("name"), **within)
        return command_line("train", *corpus_arguments(origin), "--out", "my-tokenizer")


@dataclass(frozen=True)
class ReadCorpus:
    ref: CorpusRef
    summary: Summary


@dataclass(frozen=True)
class MixRef(CorpusRef):
    sources: Mapping[str, CorpusRef] = field(default_factory=dict, compare=False, repr=False)
    balance: Balance = field(default_factory=Balance, compare=False)

    @staticmethod
    def of(sources: Mapping[str, CorpusRef], origin: MixOrigin) -> "MixRef":
        facts = repr(([(name, source.digest) for name, source in sources.items()], origin.balance))
        digest = hashlib.sha256(facts.encode()).hexdigest()
        return MixRef(origin.name, origin, digest, sources=sources, balance=origin.balance)

    def open(self) -> Corpus:
        return Mix({name: source.open() for name, source in self.sources.items()}, self.balance)


def read_small(source: CorpusInput, options: dict[str, Any], limits: Limits) -> ReadCorpus:
    """A sample or pasted text, which travels inside its handle."""
    corpus = _open(source, options, limits, None)
    summary = corpus.summary()
    return ReadCorpus(replace(_ref(corpus, pickle.dumps(corpus)), pasted=source.pasted), summary)


def read_and_store(
    source: CorpusInput, options: dict[str, Any], folder: Path, limits: Limits, token: str | None, progress: Progress
) -> ReadCorpus:
    with waits_shown(progress):
        corpus = _open(source, options, limits, token)
        # A copy spares every later job the download, and holds no token.
        kept = _copied(corpus, folder / "documents", progress) if source.dataset else corpus
    summary = corpus.summary(progress)
    pickled = folder / "corpus.pickle"
    pickled.write_bytes(pickle.dumps(kept))
    return ReadCorpus(_ref(corpus, pickled), summary)


def sample_ref(name: str) -> CorpusRef:
    return CorpusRef(corpora.SAMPLES[name], Origin(sample=name), name)


def _ref(corpus: Corpus, pickled: Path | bytes) -> CorpusRef:
    return CorpusRef(corpus.name, corpus.origin, corpus.fingerprint()["sha256"], pickled)


@dataclass(frozen=True)
class _SavedBlocks:
    path: Path
    block_sizes: tuple[int, ...]
    notes: tuple[str, ...]

    def blocks(self, reading: Reading) -> Iterator[bytes]:
        reading.notes += self.notes
        with self.path.open("rb") as file:
            yield from map(file.read, self.block_sizes)

    def parts(self, target_bytes: int) -> list[Source]:
        return [self]


def _copied(corpus: Corpus, path: Path, progress: Progress) -> Corpus:
    """Conversations are copied whole, so that they stay conversations."""
    whole = corpus.source.whole if isinstance(corpus.source, ConversationTexts) else None
    documents = corpus if whole is None else Corpus(whole, name=corpus.name, origin=corpus.origin)
    with path.open("wb") as file:
        saved = _SavedBlocks(path, tuple(map(file.write, documents.utf8_blocks(progress))), documents.notes)
    source = saved if whole is None else ConversationTexts(saved)
    copy = Corpus(source, name=corpus.name, unit=corpus.unit, origin=corpus.origin)
    corpus.as_read_unasked()  # so that it is among those that are copied
    for name, other in corpus.other_readings.items():
        copy.other_readings[name] = _copied(other, path.with_name(f"{path.name}-{name}"), progress)
    return copy


def _open(source: CorpusInput, options: dict[str, Any], limits: Limits, token: str | None) -> Corpus:
    if source.files:
        return corpora.read_uploads(source.files, limits=limits, **options)
    if source.dataset:
        return corpora.read_dataset(**source.dataset, token=token, limits=limits, **options)
    if source.sample:
        return corpora.sample_corpus(source.sample, **options)
    return Corpus.from_text(source.pasted or "", **options)
