"""Spread the counting over a Dask cluster: a task counts one part of the corpus, and this process adds the results.

A result leaves the cluster as soon as it is there, so a worker that dies costs only the parts that it was counting.
"""

import hashlib
import pickle
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple
from uuid import uuid4

import tokenizers

from tokenizer_lib.corpus import Corpus
from tokenizer_lib.corpus.summary import skipped_in_words
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.training.counts.threads import STAGE, Counted, count_here
from tokenizer_lib.version import __version__
from tokenizer_lib.words.table import Words, WordTable

CONNECT_SECONDS = 10
WORKER_WAIT_SECONDS = 60

_WANTED_PARTS = 64
_SMALLEST_PART, _USUAL_PART, _LARGEST_PART = 1 << 18, 1 << 25, 1 << 28


class _CountedPart(NamedTuple):
    words: Words
    fingerprint: dict[str, Any]
    bytes_read: int
    skipped: dict[str, int]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Task:
    """Unpickling it counts the part.

    A worker dies of a task that names a module it lacks. Sent as bytes, such a task only fails, and says why.
    """

    part: Corpus
    cutting: str

    def __reduce__(self) -> tuple[Any, ...]:
        return _count_part, (self.part, self.cutting, _versions())


def count_on_cluster(corpus: Corpus, cutting: str, address: str, progress: Progress) -> Counted:
    """No machine reads the whole corpus, so its fingerprint has a hash of the parts' hashes in place of its own."""
    total = _size(corpus)
    part_bytes = min(max(total // _WANTED_PARTS, _SMALLEST_PART), _LARGEST_PART) if total else _USUAL_PART
    table, done = WordTable(), 0
    fingerprints: dict[int, dict[str, Any]] = {}
    skipped: Counter[str] = Counter()
    notes: set[str] = set()
    with _connected(address) as client:
        for number, part in _counted_parts(client, corpus.parts(part_bytes), cutting):
            if part is not None:
                table.add_words(part.words)
                fingerprints[number] = part.fingerprint
                skipped.update(part.skipped)
                notes.update(part.notes)
                done += part.bytes_read
            progress(Step(STAGE, done, total, "bytes"))
    hashes = "".join(fingerprints[number]["sha256"] for number in sorted(fingerprints))
    totals = {name: sum(found[name] for found in fingerprints.values()) for name in ("documents", "bytes")}
    fingerprint = {"sha256_of_parts": hashlib.sha256(hashes.encode()).hexdigest(), **totals}
    left_out = [f"Skipped {skipped_in_words(skipped)}."] if skipped else []
    return Counted(table.words(), fingerprint, (*left_out, *sorted(notes)[:10]))


def _size(corpus: Corpus) -> int | None:
    """Reading reports it with the first block, if it is known."""
    steps: list[Step] = []
    next(corpus.utf8_blocks(steps.append), None)
    return steps[-1].total if steps else None


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError as error:
        raise WorkbenchError("Counting on a cluster needs Dask. Install it: pip install 'dask[distributed]'") from error

    class ClosingClient(Client):  # type: ignore[misc]
        """One that failed to connect is closed now. Left to the garbage collector, it can deadlock the next one."""

        def start(self, **options: object) -> None:
            try:
                super().start(**options)
            except BaseException:
                self.close()
                raise

    try:
        client = ClosingClient(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise WorkbenchError(
            f"No Dask scheduler answers at {address!r}. Start one with `dask scheduler`, and give the address "
            "that it prints, such as tcp://10.0.0.5:8786."
        ) from error
    with client, client.as_current():
        yield client


def _counted_parts(client: Any, parts: list[Corpus], cutting: str) -> Iterator[tuple[int, _CountedPart | None]]:
    """Yield each part with its number as it is done, and no part when a second has passed without one."""
    from distributed import KilledWorker, wait

    waiting = enumerate(parts)
    running: dict[Any, int] = {}
    last_worker_seen = time.monotonic()
    try:
        while True:
            # Two parts for each thread keep the workers busy, and leave few results in their memory.
            threads = sum(client.nthreads().values())
            for number, part in islice(waiting, max(2 * threads + 1 - len(running), 0)):
                task = pickle.dumps(_Task(part, cutting))
                running[client.submit(pickle.loads, task, key=f"count-{uuid4().hex}")] = number
            if not running:
                return
            if threads:
                last_worker_seen = time.monotonic()
            elif time.monotonic() - last_worker_seen > WORKER_WAIT_SECONDS:
                raise WorkbenchError("The cluster has no workers. Start some with `dask worker ADDRESS`.")
            try:
                finished = wait(list(running), timeout=1, return_when="FIRST_COMPLETED").done
            except TimeoutError:
                yield -1, None
                continue
            for future in finished:
                yield running.pop(future), future.result()
    except KilledWorker as error:
        raise WorkbenchError(
            "Workers died again and again on one part of the corpus. Give them more memory."
        ) from error
    except ImportError as error:
        raise WorkbenchError(
            f"The cluster lacks {error.name}. In a checkout on each worker's machine, run: pip install '.[cluster]'"
        ) from error
    except (OSError, CancelledError) as error:
        raise WorkbenchError("The connection to the scheduler was lost. Start it again, and count again.") from error


def _count_part(part: Corpus, cutting: str, versions: str) -> _CountedPart:
    if versions != _versions():
        raise WorkbenchError(
            f"A worker has {_versions()}, but this machine has {versions}, so they might cut words differently. "
            "Install the same versions everywhere."
        )
    steps = [Step(STAGE)]
    words, fingerprint, _ = count_here(part, cutting, steps.append, threads=1)
    skipped = {reason: count for reason, count in part.summary().skipped.items() if not reason.startswith("empty ")}
    notes = tuple(note for note in part.notes if not note.startswith("Skipped "))
    return _CountedPart(words, fingerprint, steps[-1].done, skipped, notes)


def _versions() -> str:
    return f"tokenizer-workbench {__version__} with tokenizers {tokenizers.__version__}"
