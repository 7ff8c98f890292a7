"""Set some documents aside, so that a tokenizer is scored on text that it has not seen.

Neighbouring lines share names and topics, so runs of documents are held out, evenly spaced, and not single ones.
The choice depends on the documents alone: not on chance, the file format, or how the stream was cut into blocks.
A position here is an offset into all of a corpus's blocks laid end to end.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.corpus.blocks import END, at_least, bounds, documents_in, joined
from tokenizer_lib.corpus.corpus import Corpus, as_corpus
from tokenizer_lib.corpus.memory import Blocks, Copy, Remembered, Replay, Strings
from tokenizer_lib.corpus.reading import Reading, Source
from tokenizer_lib.errors import CorpusError
from tokenizer_lib.progress import Progress, Step, silent

RULE_VERSION = 1
LIMIT_BYTES = 2_000_000
"""Enough to score on, however large the corpus."""

_LEAST_HELD_BYTES = 200
_RUNS = 20
"""Into how many runs a small corpus's share is divided."""
_SMALL_CORPUS_BYTES = 4_000_000
_SIGNATURE_BITS = 20

Span = tuple[int, int]


class Split(NamedTuple):
    training: Corpus
    held_out: list[str]
    """No document here equals one in ``training``. Empty when ``rule`` is None."""
    rule: dict[str, Any] | None
    """What ``held_out_again`` needs. None when the corpus is too small, and then ``training`` is all of it."""


def hold_out(
    corpus: Iterable[str], share: float = 0.05, *, limit_bytes: int = LIMIT_BYTES, progress: Progress = silent
) -> Split:
    """Hold out about ``share`` of the text, and at most ``limit_bytes``. Every other document is for training."""
    if not 0 <= share <= 0.5:
        raise CorpusError(f"The held-out share is {share}. Give one from 0 (none) to 0.5, such as 0.05.")
    whole = as_corpus(corpus)
    if share * _SMALL_CORPUS_BYTES < 1:
        return Split(whole, [], None)
    kept = Copy()
    blocks = whole.utf8_blocks(progress)
    at_hand = isinstance(whole.source, Blocks | Strings | Replay | Remembered)
    runs = _spaced_runs(blocks if at_hand else kept.recording(blocks), share, limit_bytes)
    candidates = dict(chain.from_iterable(_with_positions(start, run) for start, run in runs))
    held = {}
    if sum(map(len, candidates.values())) >= _LEAST_HELD_BYTES:
        progress(Step("Setting text aside"))
        others = _without_spans(kept or whole.utf8_blocks(progress), _spans(candidates))
        unseen = _absent_from(others, set(candidates.values()))
        held = {start: document for start, document in candidates.items() if document in unseen}
    size = sum(map(len, held.values()))
    if size < _LEAST_HELD_BYTES:
        return Split(whole, [], None)
    source = _Training(whole.source, kept, _spans(held), frozenset(held.values()))
    rule = {"version": RULE_VERSION, "share": share, "limit_bytes": limit_bytes, "documents": len(held), "bytes": size}
    training = Corpus(source, name=whole.name, unit=whole.unit, origin=whole.origin)
    return Split(training, [document.decode() for document in held.values()], rule)


def held_out_again(corpus: Iterable[str], rule: Mapping[str, Any], *, progress: Progress = silent) -> list[str]:
    """The documents that a saved rule held out of this corpus. Compare the fingerprints first."""
    share, limit_bytes = rule.get("share"), rule.get("limit_bytes")
    if rule.get("version") != RULE_VERSION or not isinstance(share, float | int) or not isinstance(limit_bytes, int):
        raise CorpusError(
            "The held-out rule is damaged or comes from a newer version. Score on other text, or upgrade."
        )
    split = hold_out(corpus, share, limit_bytes=limit_bytes, progress=progress)
    if split.rule != dict(rule):
        raise CorpusError("The held-out rule was made for another corpus. Give the same files, read the same way.")
    return split.held_out


@dataclass(frozen=True)
class _Training:
    source: Source
    kept: Copy
    held_spans: Sequence[Span]
    held: frozenset[bytes]

    def blocks(self, reading: Reading) -> Iterator[bytes]:
        return _without_spans(self._copied(reading) if self.kept else self.source.blocks(reading), self.held_spans)

    def parts(self, target_bytes: int) -> list[Source]:
        # A part does not know its position in the whole. A held-out document occurs nowhere else, so its text will do.
        return [_Without(part, self.held) for part in self.source.parts(target_bytes)]

    def _copied(self, reading: Reading) -> Iterator[bytes]:
        reading.total_bytes = self.kept.size
        for block in self.kept:
            reading.done_bytes += len(block)
            yield block


@dataclass(frozen=True)
class _Without:
    source: Source
    held: frozenset[bytes]

    def blocks(self, reading: Reading) -> Iterator[bytes]:
        for block in self.source.blocks(reading):
            if kept := [document for document in documents_in(block) if document not in self.held]:
                yield joined(kept)

    def parts(self, target_bytes: int) -> list[Source]:
        return [_Without(part, self.held) for part in self.source.parts(target_bytes)]


def _spaced_runs(blocks: Iterator[bytes], share: float, limit_bytes: int) -> list[tuple[int, bytes]]:
    """Take a run of whole documents, then pass over as much text as makes that run ``share`` of the two together.

    The corpus's size is not known ahead: whenever the runs pass the limit, every other one goes and the gaps double.
    """
    head = next(at_least(_SMALL_CORPUS_BYTES, blocks), b"")
    run_bytes = max(1, int(min(min(len(head), _SMALL_CORPUS_BYTES) * share, limit_bytes) / _RUNS))
    longest = limit_bytes // 2
    runs: list[tuple[int, bytes]] = []
    offset = held = 0
    due, missing = int(run_bytes / share) // 2, run_bytes
    for block in chain([head], blocks):
        while (start := _start_from(block, due - offset)) < len(block):
            stop = _start_from(block, start + missing)
            if (last := block.rfind(END, 0, stop - 1) + 1) < stop - longest:  # one huge document: train on it
                piece, due = block[start:last], offset + stop
            else:
                piece, due = block[start:stop], offset + stop
            if missing == run_bytes and piece:
                runs.append((offset + start, b""))
            if piece:
                runs[-1] = (runs[-1][0], runs[-1][1] + piece)
            held += len(piece)
            missing -= len(piece)
            if missing < run_bytes and (missing <= 0 or start + len(piece) < stop):
                due, missing = max(due, runs[-1][0] + int(len(runs[-1][1]) / share)), run_bytes
                while held > limit_bytes:
                    runs, share = runs[1::2], share / 2
                    held = sum(len(run) for _, run in runs)
        offset += len(block)
    while sum(len(run) for _, run in runs) > min(limit_bytes, offset * 0.6):  # a few large documents overshoot
        runs.pop()
    return runs


def _start_from(block: bytes, position: int) -> int:
    """Where the first document at or after ``position`` starts, or the block's length."""
    if position <= 0:
        return 0
    return len(block) if position >= len(block) else block.index(END, position - 1) + 1


def _with_positions(start: int, run: bytes) -> Iterator[tuple[int, bytes]]:
    for document in documents_in(run):
        yield start, document
        start += len(document) + 1


def _spans(documents: Mapping[int, bytes]) -> list[Span]:
    spans: list[Span] = []
    for start, document in documents.items():
        first = spans.pop()[0] if spans and spans[-1][1] == start else start
        spans.append((first, start + len(document) + 1))
    return spans


def _without_spans(blocks: Iterable[bytes], spans: Sequence[Span]) -> Iterator[bytes]:
    offset = 0
    for block in blocks:
        index = bisect_right(spans, offset, key=lambda span: span[1])
        kept, resume = [], 0
        while index < len(spans) and spans[index][0] < offset + len(block):
            kept.append(memoryview(block)[resume : max(0, spans[index][0] - offset)])
            resume = spans[index][1] - offset
            index += 1
        offset += len(block)
        if rest := b"".join([*kept, memoryview(block)[resume:]]) if kept else block:
            yield rest


def _absent_from(blocks: Iterable[bytes], documents: set[bytes]) -> set[bytes]:
    """Only the few documents whose signature is that of one still sought are cut out and compared."""
    listed = list(documents)
    sought = dict(zip(listed, _signatures(joined(listed))[0].tolist(), strict=True))
    seekers = np.bincount(list(sought.values()), minlength=1 << _SIGNATURE_BITS).astype(np.int32)
    for block in blocks:
        signatures, starts, ends = _signatures(block)
        suspects = np.flatnonzero(seekers[signatures])
        for start, end in zip(starts[suspects].tolist(), ends[suspects].tolist(), strict=True):
            if (signature := sought.pop(block[start:end], None)) is not None:
                seekers[signature] -= 1
    return set(sought)


def _signatures(block: bytes) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
    """A cheap hash of each document, from its length and four of its bytes; then its bounds."""
    starts, ends = bounds(block)
    data = np.frombuffer(block, np.uint8)
    lengths = ends - starts
    mixed: NDArray[Any] = lengths
    for eighths in (1, 3, 5, 7):
        mixed = mixed * 1021 + data[starts + (lengths * eighths >> 3)]
    return (mixed ^ mixed >> _SIGNATURE_BITS) & ((1 << _SIGNATURE_BITS) - 1), starts, ends
