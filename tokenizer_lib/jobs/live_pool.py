"""Calls of a few milliseconds, such as splitting typed text, in workers that keep their tokenizers loaded.

A tokenizer's pattern may never finish, and holds the GIL while it tries. Only a process can be ended then.
"""

import asyncio
import functools
import shutil
import threading
import time
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar, cast

from tokenizer_lib.errors import LimitError, WorkbenchError
from tokenizer_lib.files import PathLike
from tokenizer_lib.jobs.environment import new_scratch_folder
from tokenizer_lib.jobs.messages import Call, Refused, Returned, WorkerError, encoded, log
from tokenizer_lib.jobs.process import KILLED, Worker
from tokenizer_lib.jobs.timeouts import Timeouts
from tokenizer_lib.settings import MB, Limits
from tokenizer_lib.wording import byte_size

T = TypeVar("T")

_CHECK_SECONDS = 0.1
_SLOW_SECONDS = 0.5
"""A worker that has been busy this long no longer counts as available, and a spare is started."""
_AFFINITY_SECONDS = 0.02
"""How long to wait for the worker that has a tokenizer loaded, before loading it in another."""
_LONGEST_WAIT_SECONDS = 60
_SPARE_SECONDS = 60
_SPARES = 6
_REMEMBERED_KEYS = 64
_WAITING_CALLS = 256


@dataclass(eq=False)
class _Seat:
    """A worker and what the pool knows about it."""

    worker: Worker
    ready: bool = False
    busy: bool = False
    since: float = field(default_factory=time.monotonic)
    key: Hashable = None
    asker: Hashable = None
    served: dict[Hashable, None] = field(default_factory=dict)
    used: bool = False
    oversized: bool = False
    stopped_by: WorkbenchError | None = None

    @property
    def free(self) -> bool:
        return self.ready and not self.busy

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.since


class LivePool:
    """``workers`` are kept available. One that has grown past ``memory_bytes`` is replaced between calls."""

    def __init__(
        self,
        limits: Limits,
        *,
        warm_up: Sequence[str] = (),
        scratch: PathLike | None = None,
        workers: int = 2,
        memory_bytes: int = 1_500 * MB,
    ) -> None:
        self._limits, self._warm_up, self._size, self._memory_bytes = limits, warm_up, workers, memory_bytes
        self._scratch = new_scratch_folder(scratch)
        self._timeouts = Timeouts(limits.live_seconds)
        self._changed = threading.Condition()
        self._seats: list[_Seat] = []
        self._failed_starts = 0
        self._closed = threading.Event()
        self._threads = ThreadPoolExecutor(_WAITING_CALLS, "live call")
        self._keeper = threading.Thread(target=self._keep, name="live workers", daemon=True)
        self._keeper.start()

    def call(
        self, function: Callable[..., T], /, *args: Any, key: Hashable = None, asker: Hashable = None, **kwargs: Any
    ) -> T:
        """Run a module-level function in a worker. ``key`` names the tokenizer it needs, and is not passed on.

        Nor is ``asker``. A call that runs out of time pauses its key for that asker alone, whose text may be to blame.
        """
        request = encoded(Call(function, args, kwargs))
        seat = self._take_seat(key, key if asker is None else asker)
        outcome = None
        try:
            seat.worker.send(request)
            outcome = seat.worker.receive(request)
        finally:
            self._leave_seat(seat, answered=outcome is not None)
        if not isinstance(outcome, Returned | Refused):
            raise seat.stopped_by or WorkerError(KILLED)
        return cast(T, outcome.unwrap())

    async def acall(
        self, function: Callable[..., T], /, *args: Any, key: Hashable = None, asker: Hashable = None, **kwargs: Any
    ) -> T:
        """``call``, without blocking the event loop."""
        self._check_open()
        call = functools.partial(self.call, function, *args, key=key, asker=asker, **kwargs)
        return await asyncio.get_running_loop().run_in_executor(self._threads, call)

    def wait_until_warm(self, timeout: float | None = None) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: sum(seat.ready for seat in self._seats) >= self._size, timeout)

    def close(self) -> None:
        """Leave no process and no file."""
        self._closed.set()
        self._keeper.join()
        with self._changed:
            for seat in list(self._seats):
                seat.worker.kill()
                if seat.free:
                    self._remove(seat)
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._seats)
        self._threads.shutdown()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _check_open(self) -> None:
        if self._closed.is_set():
            raise WorkerError("The server is shutting down. Try again in a minute.")

    def _take_seat(self, key: Hashable, asker: Hashable) -> _Seat:
        asked = time.monotonic()
        with self._changed:
            while True:
                self._check_open()
                self._timeouts.check(_suspect(key, asker))
                waited = time.monotonic() - asked
                patient = waited < _AFFINITY_SECONDS
                if seat := self._best_seat(key, asker, patient=patient):
                    seat.busy, seat.used, seat.since = True, True, time.monotonic()
                    seat.key, seat.asker = key, asker
                    return seat
                if waited > _LONGEST_WAIT_SECONDS:
                    raise LimitError("The page is too busy to answer. Try again in a minute.")
                self._changed.wait(_AFFINITY_SECONDS if patient else 1)

    def _best_seat(self, key: Hashable, asker: Hashable, *, patient: bool) -> _Seat | None:
        free = [seat for seat in self._seats if seat.free]
        busy = [seat for seat in self._seats if seat.busy]
        # Until a call times out, nothing else keeps one asker or one bad tokenizer from taking every spare too.
        if asker is not None and sum(seat.asker == asker for seat in busy) >= self._size:
            return None
        if key is not None:
            if sum(seat.key == key for seat in busy) >= 2 * self._size:
                return None
            if familiar := [seat for seat in self._seats if key in seat.served]:
                if seat := next((seat for seat in familiar if seat.free), None):
                    return seat
                if patient:
                    return None
        return min(free, key=lambda seat: len(seat.served), default=None)

    def _leave_seat(self, seat: _Seat, *, answered: bool) -> None:
        with self._changed:
            if answered and not (seat.stopped_by or seat.oversized or self._closed.is_set()):
                seat.busy, seat.since = False, time.monotonic()
                if seat.key is not None:
                    seat.served.pop(seat.key, None)
                    seat.served[seat.key] = None
                    if len(seat.served) > _REMEMBERED_KEYS:
                        del seat.served[next(iter(seat.served))]
                self._changed.notify_all()
                return
        self._remove(seat)

    def _remove(self, seat: _Seat) -> None:
        """Slow, so it is best called without the lock, on a seat that is marked busy."""
        seat.worker.close()
        with self._changed:
            self._seats.remove(seat)
            self._changed.notify_all()

    def _keep(self) -> None:
        while not self._closed.is_set():
            with self._changed:
                seats = list(self._seats)
            for seat in seats:
                self._inspect(seat)
            while self._available() < self._size and len(self._seats) < self._size + _SPARES and self._add_seat():
                pass
            self._closed.wait(_CHECK_SECONDS)

    def _available(self) -> int:
        with self._changed:
            return sum(not (seat.busy and seat.seconds > _SLOW_SECONDS) for seat in self._seats)

    def _inspect(self, seat: _Seat) -> None:
        memory, alive = seat.worker.own_memory(), seat.worker.is_alive()
        with self._changed:
            if not seat.ready or seat.stopped_by or seat not in self._seats:
                return
            seat.oversized = memory > self._memory_bytes and seat.used
            if seat.busy:
                self._enforce_limits(seat, memory)
                return
            surplus = seat.seconds > _SPARE_SECONDS and self._available() > self._size
            if alive and not seat.oversized and not surplus:
                return
            seat.busy, seat.key, seat.asker = True, None, None
        self._remove(seat)

    def _enforce_limits(self, seat: _Seat, memory: int) -> None:
        if seat.seconds > self._limits.live_seconds:
            seat.stopped_by = self._timeouts.record(_suspect(seat.key, seat.asker))
        elif memory > self._limits.job_memory_bytes:
            self._timeouts.record(_suspect(seat.key, seat.asker))
            limit = byte_size(self._limits.job_memory_bytes)
            seat.stopped_by = LimitError(f"This tokenizer needed over {limit} of memory. Use another, or less text.")
        if seat.stopped_by:
            seat.worker.kill()
            self._changed.notify_all()

    def _add_seat(self) -> bool:
        try:
            seat = _Seat(Worker("live", self._scratch, self._warm_up if self._failed_starts < 2 else ()))
        except WorkerError as error:
            log.warning("%s", error)
            self._closed.wait(2)
            return False
        with self._changed:
            self._seats.append(seat)
        threading.Thread(target=self._wait_until_ready, args=[seat], name="live warm-up", daemon=True).start()
        return True

    def _wait_until_ready(self, seat: _Seat) -> None:
        ready = seat.worker.wait_until_ready()
        with self._changed:
            if ready and not self._closed.is_set():
                seat.ready, seat.since = True, time.monotonic()
                self._changed.notify_all()
                return
        if not self._closed.is_set():
            self._failed_starts += 1
            log.warning("A worker died while it was warming up.")
            self._closed.wait(2 if self._failed_starts > 2 * self._size else 0)
        self._remove(seat)


def _suspect(key: Hashable, asker: Hashable) -> Hashable:
    return None if key is None else (key, asker)
