"""Call one function on many items on a Dask cluster.

A result leaves the cluster as soon as it is wanted, so a worker that dies costs only the few items that it held.
"""

import operator
import pickle
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar
from uuid import uuid4

import tokenizers

from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.version import __version__

CONNECT_SECONDS = 10
WORKER_WAIT_SECONDS = 60

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


@contextmanager
def connected(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError as error:
        raise WorkbenchError("Working on a cluster needs Dask. Install it: pip install 'dask[distributed]'") from error

    class _ClosingClient(Client):  # type: ignore[misc]
        """One that failed to connect is closed now. Left to the garbage collector, it can deadlock the next one."""

        def start(self, **options: object) -> None:
            try:
                super().start(**options)
            except BaseException:
                self.close()
                raise

    try:
        client = _ClosingClient(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise WorkbenchError(
            f"No Dask scheduler answers at {address!r}. Start one with `dask scheduler`, and give the address "
            "that it prints, such as tcp://10.0.0.5:8786."
        ) from error
    with client, client.as_current():
        yield client


def map_on_cluster(
    client: Any,
    function: Callable[[Item], Outcome],
    items: Iterable[Item],
    *,
    in_order: bool,
    still_waiting: Callable[[], None],
) -> Iterator[tuple[int, Outcome]]:
    """Yield each item's number and result. ``still_waiting`` is called when a second has passed without one."""
    from distributed import KilledWorker, wait

    waiting = enumerate(items)
    running: dict[Any, int] = {}
    last_worker_seen = time.monotonic()
    try:
        # A worker dies of a task that names a module it lacks. Sent as bytes, such a task only fails, and says why.
        sent = _SentFunction(zlib.compress(pickle.dumps(function), 1), _versions())
        shared = client.submit(pickle.loads, pickle.dumps(sent), key=f"function-{uuid4().hex}")
        while True:
            # Two items for each thread keep the workers busy, and leave few results in their memory.
            threads = sum(client.nthreads().values())
            for number, item in islice(waiting, max(2 * threads + 1 - len(running), 0)):
                running[client.submit(operator.call, shared, pickle.dumps(item), key=f"item-{uuid4().hex}")] = number
            if not running:
                return
            if threads:
                last_worker_seen = time.monotonic()
            elif time.monotonic() - last_worker_seen > WORKER_WAIT_SECONDS:
                raise WorkbenchError("The cluster has no workers. Start some with `dask worker ADDRESS`.")
            wanted = [next(iter(running))] if in_order else list(running)
            try:
                finished = wait(wanted, timeout=1, return_when="FIRST_COMPLETED").done
            except TimeoutError:
                still_waiting()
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
        raise WorkbenchError("The connection to the scheduler was lost. Start it again, and try again.") from error


@dataclass(frozen=True)
class _SentFunction:
    """The function may hold a large tokenizer, so each worker gets it once and unpacks it once."""

    packed: bytes
    versions: str

    def __call__(self, item: bytes) -> Any:
        if self.versions != _versions():
            raise WorkbenchError(
                f"A worker has {_versions()}, but this machine has {self.versions}, so they might cut words "
                "differently. Install the same versions everywhere."
            )
        return self._function(pickle.loads(item))

    def __reduce__(self) -> tuple[Any, ...]:
        """From one worker to the next it travels packed."""
        return _SentFunction, (self.packed, self.versions)

    @cached_property
    def _function(self) -> Any:
        return pickle.loads(zlib.decompress(self.packed))


def _versions() -> str:
    return f"tokenizer-workbench {__version__} with tokenizers {tokenizers.__version__}"
