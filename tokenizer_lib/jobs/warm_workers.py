"""Keep job workers warm in the background, and lend them out."""

import threading
from collections.abc import Sequence
from pathlib import Path

from tokenizer_lib.jobs.messages import WorkerError, log
from tokenizer_lib.jobs.process import Worker

_RETRY_SECONDS = 2


class WarmWorkers:
    def __init__(self, count: int, warm_up: Sequence[str], scratch: Path, niceness: int) -> None:
        self._count, self._warm_up, self._scratch, self._niceness = count, warm_up, scratch, niceness
        self._changed = threading.Condition()
        self._idle: list[Worker] = []
        self._coming_back: set[Worker] = set()
        self._warming: Worker | None = None
        self._closed = False
        self._keeper = threading.Thread(target=self._keep_warm, name="warm workers", daemon=True)
        self._keeper.start()

    def borrow(self) -> Worker | None:
        """A worker that is ready now, if there is one."""
        with self._changed:
            self._changed.notify_all()
            while self._idle:
                worker = self._idle.pop()
                if worker.is_alive():
                    if worker.reusable:
                        self._coming_back.add(worker)
                    return worker
                worker.close()
            return None

    def give_back(self, worker: Worker, *, fit_for_more: bool) -> None:
        if fit_for_more:
            worker.empty_temporary_folder()
        else:
            worker.close()
        with self._changed:
            self._coming_back.discard(worker)
            if fit_for_more:
                self._idle.append(worker)
            self._changed.notify_all()

    def wait(self, timeout: float | None) -> bool:
        with self._changed:
            return self._changed.wait_for(self._has_enough, timeout)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            if self._warming:
                self._warming.kill()
            self._changed.notify_all()
        self._keeper.join()
        while self._idle:
            self._idle.pop().close()

    def _has_enough(self) -> bool:
        return len(self._idle) + len(self._coming_back) >= self._count

    def _keep_warm(self) -> None:
        """One at a time, so that the second finds the kernels that the first compiled."""
        failures = 0
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._closed or not self._has_enough())
                if self._closed:
                    return
            try:
                self._add_one(self._warm_up if failures < 2 else ())
            except WorkerError as error:
                failures += 1
                log.warning("%s", error)
                with self._changed:
                    self._changed.wait_for(lambda: self._closed, _RETRY_SECONDS if failures > 2 else 0)

    def _add_one(self, warm_up: Sequence[str]) -> None:
        worker = Worker("jobs", self._scratch, warm_up, self._niceness)
        with self._changed:
            self._warming = worker
            if self._closed:
                worker.kill()
        ready = worker.wait_until_ready()
        with self._changed:
            self._warming = None
        self.give_back(worker, fit_for_more=ready)
        if not ready and not self._closed:
            raise WorkerError("A worker died while it was warming up.")
