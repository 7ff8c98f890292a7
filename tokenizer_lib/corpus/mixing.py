"""Several named sources as one corpus, each with its share of the bytes."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

from tokenizer_lib.corpus.blocks import CHUNK_BYTES, STOP, at_least, documents_in, joined
from tokenizer_lib.corpus.corpus import Corpus, as_corpus
from tokenizer_lib.corpus.formats.chat_documents import TAKEN_APART
from tokenizer_lib.corpus.memory import Copy
from tokenizer_lib.corpus.mix_options import Balance, MixOrigin
from tokenizer_lib.corpus.reading import Reading, Source
from tokenizer_lib.corpus.summary import Summary
from tokenizer_lib.errors import CorpusError, Message
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.wording import listed

MOST_GROWTH = 10
"""As text, a mix is at most so many times the size of its sources. Past that, the plentiful ones are sampled."""
_MESSAGES_ONLY = "Each message of these conversations is a document, with no chat template."


def mix(
    sources: Mapping[str, Iterable[str]],
    *,
    shares: Mapping[str, float] | None = None,
    temperature: float | None = None,
) -> "Mix":
    """One corpus of several: ``mix({"en": a, "et": b}, shares={"en": 0.7, "et": 0.3})``.

    ``shares`` are of the bytes. A ``temperature`` T gives each source a share in proportion to its size to the power
    1/T. With neither, each counts as it is. A source that is short of its share counts several times.
    """
    if not isinstance(sources, Mapping):
        raise CorpusError(
            f'The sources of a mix go by name, but got a {type(sources).__name__}. Give {{"en": a, "et": b}}.'
        )
    balance = Balance(shares=shares, temperature=temperature)
    corpora = {}
    for name, documents in sources.items():
        if isinstance(documents, Mix):
            raise CorpusError(f"The source {name} is a mix itself. Give its sources along with the others.")
        try:
            corpora[name] = as_corpus(documents)
        except CorpusError as error:
            raise CorpusError(f"{name}: ", error.message) from error
    return Mix(corpora, balance)


class Mix(Corpus):
    """Its documents are those of each source in turn, repeated as that source's share needs. Make one with ``mix``.

    Its fingerprint and its summary count each document once.
    """

    def __init__(self, sources: Mapping[str, Corpus], balance: Balance | None = None) -> None:
        self.sources = dict(sources)
        self.balance = balance or Balance()
        origin = MixOrigin(sources={name: one.origin for name, one in sources.items()}, balance=self.balance)
        units = {one.unit for one in sources.values()}
        unit = units.pop() if len(units) == 1 else "document"
        super().__init__(_InTurn(self.sources, self.balance), name=origin.name, unit=unit, origin=origin)

    def as_running_text(self) -> Corpus | None:
        return self._with_each(Corpus.as_running_text)

    def as_plain_lines(self) -> Corpus | None:
        return self._with_each(Corpus.as_plain_lines)

    def as_read_unasked(self) -> Corpus | None:
        return self._with_each(Corpus.as_read_unasked)

    def _with_each(self, reading_of: Callable[[Corpus], Corpus | None]) -> "Mix | None":
        others = {name: other for name, source in self.sources.items() if (other := reading_of(source))}
        return Mix(self.sources | others, self.balance) if others else None

    def has_vowel_signs(self) -> bool:
        return any(source.has_vowel_signs() for source in self.sources.values())

    def __repr__(self) -> str:
        return f"<Corpus, a mix of {', '.join(map(repr, self.sources))}>"

    def sizes(self, progress: Progress = silent) -> dict[str, int]:
        """The bytes of each source."""
        return _sizes(self.sources, progress)

    def streamed_bytes(self, progress: Progress = silent) -> int:
        sizes = self.sizes(progress)
        return round(sum(times * sizes[name] for name, times in _repeats(sizes, self.balance).items()))

    def fingerprint(self, progress: Progress | bool = silent) -> dict[str, Any]:
        """The totals, and each source's own with its ``weight``, as added word counts have them. It holds no name."""
        sources = []
        with reporting(progress) as report:
            for name, weight in self.balance.weights(self.sizes(report)).items():
                own = self.sources[name].fingerprint()
                sources.append(own if weight == 1 else {**own, "weight": weight})
        hashed = " ".join(f"{source['sha256']}*{source.get('weight', 1)}" for source in sources)
        totals = {key: sum(source[key] for source in sources) for key in ("documents", "bytes")}
        return {"sha256": hashlib.sha256(hashed.encode()).hexdigest(), **totals, "sources": sources}

    def summary(self, progress: Progress | bool = silent) -> Summary:
        with reporting(progress) as report:
            parts = [source.summary(report) for source in self.sources.values()]
        return Summary(
            name=self.name,
            unit=self.unit,
            documents=sum(part.documents for part in parts),
            bytes=sum(part.bytes for part in parts),
            files=sum(part.files for part in parts),
            formats=tuple(dict.fromkeys(name for part in parts for name in part.formats)),
            encodings=tuple(dict.fromkeys(name for part in parts for name in part.encodings)),
            encoding_guessed=any(part.encoding_guessed for part in parts),
            column=", ".join(dict.fromkeys(part.column for part in parts if part.column)) or None,
            columns=(),
            skipped=dict(sum((Counter(part.skipped) for part in parts), Counter()).most_common()),
            notes=self.notes,
            first_documents=tuple(chain.from_iterable(part.first_documents[:1] for part in parts)),
        )

    @property
    def notes(self) -> tuple[str, ...]:
        notes = [note for name, source in self.sources.items() for note in source_notes(name, source.notes)]
        if chats := [name for name, source in self.sources.items() if source.origin.options.chat]:
            notes.append(f"In a mix, the conversations of {listed(chats)} are plain text, with no chat template.")
        return tuple(notes)


def source_notes(name: str, notes: Iterable[str]) -> list[str]:
    """A mix cannot keep conversations whole, so it does not advise that."""
    return [Message(f"{name}: ", _MESSAGES_ONLY if note == TAKEN_APART else note) for note in notes]


def sources_of(corpus: Corpus) -> dict[str, Corpus]:
    """A corpus that is no mix is its own only source."""
    return corpus.sources if isinstance(corpus, Mix) else {corpus.name: corpus}


def weighted_blocks(corpus: Corpus, progress: Progress) -> Iterator[tuple[Corpus, Iterator[bytes]]]:
    """The corpus's blocks, source by source."""
    if not isinstance(corpus, Mix):
        yield corpus, corpus.utf8_blocks(progress)
        return
    for name, times in _repeats(corpus.sizes(), corpus.balance).items():
        progress(Step(f"Reading {name}"))
        yield corpus.sources[name], at_least(CHUNK_BYTES, _repeated(corpus.sources[name], times))


@dataclass(frozen=True)
class _InTurn:
    sources: Mapping[str, Corpus]
    balance: Balance

    def blocks(self, reading: Reading) -> Iterator[bytes]:
        if self.balance.keeps_sizes:  # then no source has to be measured first
            return chain.from_iterable(source.utf8_blocks(least_bytes=1) for source in self.sources.values())
        repeats = _repeats(_sizes(self.sources), self.balance)
        return chain.from_iterable(_repeated(self.sources[name], times) for name, times in repeats.items())

    def parts(self, target_bytes: int) -> list[Source]:
        if not self.balance.keeps_sizes:
            return [self]
        # Each part stays a corpus, and so keeps its own source's way with broken rows.
        parts = ((name, part) for name, source in self.sources.items() for part in source.parts(target_bytes))
        return [_InTurn({name: part}, self.balance) for name, part in parts]


def _sizes(sources: Mapping[str, Corpus], progress: Progress = silent) -> dict[str, int]:
    return {name: source.fingerprint(progress)["bytes"] for name, source in sources.items()}


def _repeats(sizes: Mapping[str, int], balance: Balance) -> dict[str, float]:
    weights = balance.weights(sizes)
    growth = sum(weights[name] * size for name, size in sizes.items()) / max(sum(sizes.values()), 1)
    return {name: weight / max(1, growth / MOST_GROWTH) for name, weight in weights.items()}


def _repeated(source: Corpus, times: float) -> Iterator[bytes]:
    """2.5 times is all of it twice, and then an evenly spread half."""
    whole, part = divmod(times, 1)
    kept = Copy()

    def once() -> Iterable[bytes]:
        if kept:
            return kept
        blocks = source.utf8_blocks(least_bytes=1)
        return kept.recording(blocks) if times > 1 else blocks

    yield from at_least(CHUNK_BYTES, chain.from_iterable(once() for _ in range(int(whole))))
    if part:
        yield from _even_share(once(), part, take_first=not whole or part >= 0.5)


def _even_share(blocks: Iterable[bytes], share: float, *, take_first: bool) -> Iterator[bytes]:
    """A document is taken whenever bytes are owed. Its own length has no say, or short ones would be favoured."""
    owed = float(take_first)
    for block in blocks:
        taken = []
        for document in documents_in(block):
            if document == STOP:
                taken.append(document)
                continue
            if owed > 0:
                taken.append(document)
                owed -= len(document)
            owed += share * len(document)
        if taken:
            yield joined(taken)
