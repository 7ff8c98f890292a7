"""Set some documents aside, so that a tokenizer is scored on text that it has not seen.

Neighbouring lines share names and topics, so runs of documents are held out, evenly spaced, and not single ones.
The choice depends on the documents alone: not on chance, the file format, or how the stream was cut into blocks.
A position here is an offset into all of a corpus's blocks laid end to end.
"""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, islice
from typing import Any, NamedTuple

from tokenizer_lib.corpus.blocks import END, RUNS_ON, STOP, documents_in, joined
from tokenizer_lib.corpus.corpus import Corpus, as_corpus, changed_while_read
from tokenizer_lib.corpus.memory import Blocks, Copy, Remembered, Replay, Strings
from tokenizer_lib.corpus.mixing import Mix
from tokenizer_lib.corpus.reading import Reading, Source
from tokenizer_lib.corpus.signatures import absent_from
from tokenizer_lib.display import short_repr
from tokenizer_lib.errors import CorpusError
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.settings import DEFAULT_HOLDOUT
from tokenizer_lib.wording import counted

RULE_VERSION = 1
MIX_RULE_VERSION = 2
"""The same keys, and under ``sources`` the rule of each source, or None for one that is too small."""
RUNNING_RULE_VERSION = 3
"""The keys of version 1, for running text, whose runs of lines are held out whole or not at all."""
LIMIT_BYTES = 2_000_000
"""Enough to score on, however large the corpus."""

_LEAST_HELD_BYTES = 200
_RUNS = 20
"""Into how many runs a small corpus's share is divided."""
_SMALL_CORPUS_BYTES = 4_000_000
_BLOCK_BYTES = 200_000

Span = tuple[int, int]


class Split(NamedTuple):
    training: Corpus
    held_out: list[str]
    """No document here equals one in ``training``. Empty when ``rule`` is None."""
    rule: dict[str, Any] | None
    """What ``held_out_again`` needs. None when the corpus is too small, and then ``training`` is all of it."""

    def __repr__(self) -> str:
        return short_repr(self, f"{counted(len(self.held_out), self.training.unit)} held out of {self.training.name}")


def hold_out(
    corpus: Iterable[str],
    share: float = DEFAULT_HOLDOUT,
    *,
    limit_bytes: int = LIMIT_BYTES,
    progress: Progress | bool = silent,
) -> Split:
    """Hold out about ``share`` of the text, and at most ``limit_bytes``. Every other document is for training.

    Each source of a mix gives the part that it would give alone.
    """
    if not 0 <= share <= 0.5:
        raise CorpusError(f"The held-out share is {share}. Give one from 0 (none) to 0.5, such as 0.05.")
    whole = as_corpus(corpus)
    if share * _SMALL_CORPUS_BYTES < 1:
        return Split(whole, [], None)
    with reporting(progress) as report:
        if isinstance(whole, Mix):
            return _hold_out_of_each(whole, share, limit_bytes, report)
        kept = Copy()
        blocks = whole.utf8_blocks(report, least_bytes=_BLOCK_BYTES)
        at_hand = isinstance(whole.source, Blocks | Strings | Replay | Remembered)
        stops: list[int] = []
        blocks = blocks if at_hand else kept.recording(blocks, threaded=True)
        runs = _spaced_runs(_noting_stops(blocks, stops), share, limit_bytes)
        by_run = [dict(_with_positions(start, run)) for start, run in runs]
        candidates = {start: document for run in by_run for start, document in run.items()}
        held: dict[int, bytes] = {}
        if sum(map(len, candidates.values())) >= _LEAST_HELD_BYTES:
            report(Step("Setting text aside"))
            others = _without_spans(kept or whole.utf8_blocks(report, least_bytes=_BLOCK_BYTES), _spans(candidates))
            unseen = absent_from(others, set(candidates.values()))
            held = {start: run[start] for run in by_run for start in _held_of(run, unseen)}
    documents = _joined_lines(held, stops) if stops else list(held.values())
    size = sum(map(len, documents))
    if size < _LEAST_HELD_BYTES:
        return Split(whole, [], None)
    rest = _Training(whole.source, whole.name, whole.block_bytes(), kept, _spans(held), frozenset(held.values()))
    version = RUNNING_RULE_VERSION if whole.origin.options.running else RULE_VERSION
    rule = {"version": version, "share": share, "limit_bytes": limit_bytes, "documents": len(documents), "bytes": size}
    return Split(_part_of(whole, rest), [document.decode() for document in documents], rule)


def held_out_again(corpus: Iterable[str], rule: Mapping[str, Any], *, progress: Progress = silent) -> list[str]:
    """The documents that a saved rule held out of this corpus. Compare the fingerprints first."""
    return split_again(as_corpus(corpus), rule, progress)[1].held_out


def split_again(whole: Corpus, rule: Mapping[str, Any], progress: Progress = silent) -> tuple[Corpus, Split]:
    """The reading of these files that the rule was made for, and its split."""
    share, limit_bytes = rule.get("share"), rule.get("limit_bytes")
    is_known = rule.get("version") in (RULE_VERSION, MIX_RULE_VERSION, RUNNING_RULE_VERSION)
    if not is_known or not isinstance(share, float | int) or not isinstance(limit_bytes, int):
        raise CorpusError(
            "The held-out rule is damaged or comes from a newer version. Score on other text, or upgrade."
        )
    for reading in chain(whole.usual_readings(), filter(None, [whole.as_running_text()])):
        split = hold_out(reading, share, limit_bytes=limit_bytes, progress=progress)
        if split.rule == dict(rule):
            return reading, split
    raise CorpusError("The held-out rule was made for another corpus. Give the same files, read the same way.")


def _part_of(whole: Corpus, source: Source) -> Corpus:
    part = Corpus(source, name=whole.name, unit=whole.unit, origin=whole.origin)
    part.held_out_of = whole.held_out_of or whole
    return part


def _noting_stops(blocks: Iterable[bytes], stops: list[int]) -> Iterator[bytes]:
    """Add the position of each end of a running text to ``stops``."""
    offset = 0
    for block in blocks:
        place = -1
        while (place := block.find(STOP, place + 1)) >= 0:
            stops.append(offset + place)
        offset += len(block)
        yield block


def _held_of(run: Mapping[int, bytes], unseen: set[bytes]) -> list[int]:
    """The positions of a run's unseen documents. Lines of running text go together, if most of their text is unseen."""
    lines = [document for document in run.values() if document.endswith(RUNS_ON)]
    mostly_unseen = 2 * sum(len(line) for line in lines if line in unseen) > sum(map(len, lines))
    return [start for start, one in run.items() if (mostly_unseen if one.endswith(RUNS_ON) else one in unseen)]


def _joined_lines(held: Mapping[int, bytes], stops: Sequence[int]) -> list[bytes]:
    """The held lines of one running text make one document."""

    def text_of(start: int) -> tuple[bool, int]:
        return (True, bisect_right(stops, start)) if held[start].endswith(RUNS_ON) else (False, start)

    return [b"".join(held[start].removesuffix(RUNS_ON) for start in starts) for _, starts in groupby(held, text_of)]


def _hold_out_of_each(whole: Mix, share: float, limit_bytes: int, progress: Progress) -> Split:
    splits = {
        name: hold_out(source, share, limit_bytes=limit_bytes, progress=progress)
        for name, source in whole.sources.items()
    }
    held_out = [document for split in splits.values() for document in split.held_out]
    if not held_out:
        return Split(whole, [], None)
    rests = {name: split.training for name, split in splits.items()}
    held = set(map(str.encode, held_out))
    blocks = chain.from_iterable(rest.utf8_blocks(progress, least_bytes=_BLOCK_BYTES) for rest in rests.values())
    if shared := frozenset(held - absent_from(blocks, held)):  # what one source holds out, no other may teach
        rests = {name: _part_of(rest, _Without(rest.source, shared)) for name, rest in rests.items()}
    training = Mix(rests, whole.balance)
    before, after = whole.fingerprint(progress), training.fingerprint(progress)
    rule = {
        "version": MIX_RULE_VERSION,
        "share": share,
        "limit_bytes": limit_bytes,
        **{key: before[key] - after[key] for key in ("documents", "bytes")},
        "sources": [split.rule for split in splits.values()],
    }
    return Split(training, held_out, rule)


@dataclass(frozen=True)
class _Training:
    source: Source
    name: str
    block_bytes: int
    kept: Copy
    held_spans: Sequence[Span]
    held: frozenset[bytes]

    def blocks(self, reading: Reading) -> Iterator[bytes]:
        return _without_spans(self._copied(reading) if self.kept else self._read_again(reading), self.held_spans)

    def parts(self, target_bytes: int) -> list[Source]:
        # A part does not know its position in the whole. A held-out document occurs nowhere else, so its text will do.
        return [_Without(part, self.held) for part in self.source.parts(target_bytes)]

    def _read_again(self, reading: Reading) -> Iterator[bytes]:
        size = 0
        for block in self.source.blocks(reading):
            size += len(block)
            yield block
        if size != self.block_bytes:
            raise changed_while_read(self.name)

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


class _Runs:
    """Runs of documents by position. Their text shares one buffer, as small pieces would pin freed blocks in memory."""

    def __init__(self, runs: Iterable[tuple[int, bytes]] = ()) -> None:
        self.text = bytearray()
        self._lengths: dict[int, int] = {}
        for start, run in runs:
            self.extend(start, run)

    def __iter__(self) -> Iterator[tuple[int, bytes]]:
        stop = 0
        for start, length in self._lengths.items():
            stop += length
            yield start, bytes(self.text[stop - length : stop])

    def extend(self, start: int, piece: bytes) -> None:
        """Begin a run, or add to the last one."""
        if piece:
            self._lengths[start] = self._lengths.get(start, 0) + len(piece)
            self.text += piece

    def drop_last(self) -> None:
        del self.text[-self._lengths.popitem()[1] :]


def _spaced_runs(blocks: Iterator[bytes], share: float, limit_bytes: int) -> _Runs:
    """Take a run of whole documents, then pass over as much text as makes that run ``share`` of the two together.

    The corpus's size is not known ahead: whenever the runs pass the limit, every other one goes and the gaps double.
    """
    head_bytes, blocks = _look_ahead(blocks, _SMALL_CORPUS_BYTES)
    run_bytes = max(1, int(min(head_bytes * share, limit_bytes) / _RUNS))
    runs = _Runs()
    offset = taken = 0  # ``taken`` is how much the unfinished run has so far
    due = int(run_bytes / share) // 2
    for block in blocks:
        while (start := _start_from(block, due - offset)) < len(block):
            stop = _start_from(block, start + run_bytes - taken)
            last = block.rfind(END, 0, stop - 1) + 1
            too_long = stop - last > limit_bytes // 2  # such a document is left to training, and ends the run
            piece, run_start = block[start : last if too_long else stop], offset + start - taken
            runs.extend(run_start, piece)
            due, taken = offset + stop, taken + len(piece)
            if too_long or taken >= run_bytes:
                due, taken = max(due, run_start + int(taken / share)), 0
                while len(runs.text) > limit_bytes:
                    runs, share = _Runs(islice(runs, 1, None, 2)), share / 2
        offset += len(block)
    while len(runs.text) > min(limit_bytes, offset * 0.6):  # a few large documents can overshoot
        runs.drop_last()
    return runs


def _look_ahead(blocks: Iterator[bytes], size: int) -> tuple[int, Iterator[bytes]]:
    """How many of ``size`` bytes there are, and the blocks from their start."""
    head: deque[bytes] = deque()
    found = 0
    while found < size and (block := next(blocks, b"")):
        head.append(block)
        found += len(block)
    return min(found, size), chain((head.popleft() for _ in range(len(head))), blocks)


def _start_from(block: bytes, position: int) -> int:
    """Where the first document at or after ``position`` starts, or the block's length."""
    if position <= 0:
        return 0
    return len(block) if position >= len(block) else block.index(END, position - 1) + 1


def _with_positions(start: int, run: bytes) -> Iterator[tuple[int, bytes]]:
    for document in documents_in(run):
        if document != STOP:  # it stays in training, which still has the rest of that text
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
