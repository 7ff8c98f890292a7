"""One submitted call, as the page follows it."""

import threading
import time
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar, cast

from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.jobs.messages import Outcome, Refused, WorkerError
from tokenizer_lib.jobs.process import KILLED, Worker
from tokenizer_lib.progress import Step
from tokenizer_lib.wording import counted

T = TypeVar("T")


class JobCancelledError(WorkbenchError):
    """The result of a job that was cancelled was asked for."""


class JobStatus(NamedTuple):
    position: int | None
    """The place in the queue, from 1. None once the job has left it."""
    step: Step | None
    finished: bool
    seconds: float
    """Time spent running, without the wait in the queue."""

    def __str__(self) -> str:
        if self.finished:
            return "Finished"
        if self.position == 1:
            return "Waiting for a free worker: you are next"
        if self.position:
            return f"Waiting for a free worker: {counted(self.position - 1, 'job')} ahead of you in the queue"
        return str(self.step or "Starting")


class Job(Generic[T]):
    """Made by ``JobQueue.submit``. Users of a job need ``status``, ``wait``, ``result`` and ``cancel``."""

    def __init__(
        self,
        request: bytes,
        position_of: Callable[["Job[T]"], int | None],
        leave_queue: Callable[["Job[T]"], bool],
    ) -> None:
        self._request = request
        self._position_of = position_of
        self._leave_queue = leave_queue
        self._lock = threading.Lock()
        self._finished = threading.Event()
        self._worker: Worker | None = None
        self._step: Step | None = None
        self._outcome: Outcome | None = None
        self._started: float | None = None
        self._ended: float | None = None

    @property
    def status(self) -> JobStatus:
        seconds = 0.0 if self._started is None else (self._ended or time.monotonic()) - self._started
        return JobStatus(self._position_of(self), self._step, self._finished.is_set(), seconds)

    def wait(self, timeout: float | None = None) -> bool:
        """True once the job has ended, and its processes and temporary files are gone."""
        return self._finished.wait(timeout)

    def result(self) -> T:
        """Wait for the value, or raise the WorkbenchError that says why there is none."""
        self.wait()
        return cast(T, (self._outcome or Refused.of(WorkerError(KILLED))).unwrap())

    def cancel(self) -> None:
        """End the job at once. This does nothing to a job that has ended."""
        self.stop(JobCancelledError("The job was cancelled."))
        if self._leave_queue(self):
            self.finish()

    def stop(self, reason: WorkbenchError) -> None:
        with self._lock:
            self._outcome = self._outcome or Refused.of(reason)
            if self._worker:
                self._worker.kill()
                self._worker = None

    def run_on(self, worker: Worker, *, ready: bool) -> bool:
        """Block until the job ends, and say whether ``worker`` can take another."""
        with self._lock:
            if self._outcome:
                return ready
            self._worker, self._started = worker, time.monotonic()
        message: Step | Outcome | None = None
        if ready or worker.wait_until_ready():
            worker.send(self._request)
            while isinstance(message := worker.receive(self._request), Step):
                self._step = message
        with self._lock:
            self._outcome = self._outcome or cast(Outcome | None, message)
        ready_again = message is not None and worker.reusable and worker.wait_until_ready()
        with self._lock:
            killed, self._worker = self._worker is None, None
        return ready_again and not killed

    def finish(self) -> None:
        self._request, self._ended = b"", time.monotonic()
        self._finished.set()
