"""Spread the counting over a Dask cluster: a task counts one part of the corpus, and this process adds the results."""

import hashlib
from collections import Counter
from functools import partial
from typing import Any, NamedTuple

from tokenizer_lib.cluster import connected, map_on_cluster
from tokenizer_lib.corpus import Corpus
from tokenizer_lib.corpus.summary import skipped_notes
from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.training.counts.threads import STAGE, Counted, Counting, count_here
from tokenizer_lib.words.table import Words
from tokenizer_lib.words.witnesses import WitnessedTable, Witnesses

_WANTED_PARTS = 64
_SMALLEST_PART, _USUAL_PART, _LARGEST_PART = 1 << 18, 1 << 25, 1 << 28


class _CountedPart(NamedTuple):
    words: Words
    witnesses: Witnesses
    fingerprint: dict[str, Any]
    bytes_read: int
    skipped: dict[str, int]
    notes: tuple[str, ...]


def count_on_cluster(corpus: Corpus, counting: Counting, address: str, progress: Progress) -> Counted:
    """No machine reads the whole corpus, so its fingerprint has a hash of the parts' hashes in place of its own."""
    total = _size(corpus)
    part_bytes = min(max(total // _WANTED_PARTS, _SMALLEST_PART), _LARGEST_PART) if total else _USUAL_PART
    table, done = WitnessedTable(counting.witnesses), 0
    fingerprints: dict[int, dict[str, Any]] = {}
    skipped: Counter[str] = Counter()
    notes: set[str] = set()

    def report() -> None:
        progress(Step(STAGE, done, total, "bytes"))

    with connected(address) as client:
        count, parts = partial(_count_part, counting=counting), corpus.parts(part_bytes)
        for number, part in map_on_cluster(client, count, parts, in_order=False, still_waiting=report):
            table.add_words(part.words, part.witnesses)
            fingerprints[number] = part.fingerprint
            skipped.update(part.skipped)
            notes.update(part.notes)
            done += part.bytes_read
            report()
    hashes = "".join(fingerprints[number]["sha256"] for number in sorted(fingerprints))
    totals = {name: sum(found[name] for found in fingerprints.values()) for name in ("documents", "bytes")}
    fingerprint = {"sha256_of_parts": hashlib.sha256(hashes.encode()).hexdigest(), **totals}
    return Counted(*table.contents(), fingerprint, (*skipped_notes(skipped), *sorted(notes)[:10]))


def _size(corpus: Corpus) -> int | None:
    """Reading reports it with the first block, if it is known."""
    steps: list[Step] = []
    next(corpus.utf8_blocks(steps.append), None)
    return steps[-1].total if steps else None


def _count_part(part: Corpus, counting: Counting) -> _CountedPart:
    steps = [Step(STAGE)]
    words, witnesses, fingerprint, _ = count_here(part, counting, steps.append, threads=1)
    skipped = part.summary().skipped
    notes = tuple(note for note in part.notes if note not in skipped_notes(skipped))
    return _CountedPart(words, witnesses, fingerprint, steps[-1].done, skipped, notes)
