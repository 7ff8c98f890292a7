"""Long work: a few jobs run at once, each in a capped worker, and the rest wait their turn."""

import inspect
import shutil
import threading
from bisect import insort
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, Self, TypeVar

from tokenizer_lib.errors import LimitError
from tokenizer_lib.files import PathLike
from tokenizer_lib.jobs.environment import new_scratch_folder
from tokenizer_lib.jobs.job import Job
from tokenizer_lib.jobs.messages import Call, WorkerError, encoded
from tokenizer_lib.jobs.process import KILLED, Worker
from tokenizer_lib.jobs.warm_workers import WarmWorkers
from tokenizer_lib.settings import Limits
from tokenizer_lib.wording import byte_size, counted, duration

T = TypeVar("T")

_CHECK_SECONDS = 0.2
_JOBS_OF_ONE_ASKER = 8


class _Ticket(NamedTuple):
    asker: Hashable
    turn: int
    """How many jobs its asker already had. The queue is in order of this, and then of arrival."""


class JobQueue:
    """``warm_up`` lists modules to import and ``module:function`` names to call before any job comes.

    In a ``shared`` queue no asker takes the last free slot as well, since a job cannot be interrupted for a newcomer.
    """

    def __init__(
        self,
        limits: Limits,
        *,
        warm_up: Sequence[str] = (),
        scratch: PathLike | None = None,
        niceness: int = 10,
        shared: bool = False,
    ) -> None:
        self._slots_of_one_asker = max(1, limits.jobs_at_once - 1) if shared else limits.jobs_at_once
        self._limits = limits
        self._niceness = niceness
        self._scratch = new_scratch_folder(scratch)
        self._changed = threading.Condition()
        self._waiting: list[Job[Any]] = []
        self._tickets: dict[Job[Any], _Ticket] = {}
        self._running: dict[Job[Any], Worker | None] = {}
        self._closed = False
        self._warm = WarmWorkers(limits.jobs_at_once, warm_up, self._scratch, niceness)
        self._watcher = threading.Thread(target=self._enforce_limits, name="job limits", daemon=True)
        self._watcher.start()

    def submit(self, function: Callable[..., T], /, *args: Any, asker: Hashable = None, **kwargs: Any) -> Job[T]:
        """Run a module-level function in a worker. If it has a ``progress`` parameter, the job's status follows it.

        ``asker`` is not passed on. Its second job waits behind everyone else's first, and it cannot fill the queue.
        """
        wants_progress = "progress" not in kwargs and _takes_progress(function)
        job: Job[T] = Job(encoded(Call(function, args, kwargs, wants_progress)), self._position_of, self._leave_queue)
        with self._changed:
            if self._closed:
                raise WorkerError("The server is shutting down. Try again in a minute.")
            if len(self._running) + len(self._waiting) >= self._limits.jobs_at_once + self._limits.queued_jobs:
                raise LimitError(f"The queue is full, with {counted(len(self._waiting), 'job')}. Try again shortly.")
            turn = 0 if asker is None else sum(ticket.asker == asker for ticket in self._tickets.values())
            if turn >= _JOBS_OF_ONE_ASKER:
                raise LimitError(f"You have {turn} jobs under way. Wait for one to end, or cancel it.")
            self._tickets[job] = _Ticket(asker, turn)
            insort(self._waiting, job, key=lambda waiting: self._tickets[waiting].turn)
            self._start_next()
        return job

    def wait_until_warm(self, timeout: float | None = None) -> bool:
        return self._warm.wait(timeout)

    def close(self) -> None:
        """Cancel every job, and leave no process and no file."""
        with self._changed:
            self._closed = True
            jobs = [*self._waiting, *self._running]
            self._changed.notify_all()
        for job in jobs:
            job.cancel()
        for job in jobs:
            job.wait()
        self._watcher.join()
        self._warm.close()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _position_of(self, job: Job[Any]) -> int | None:
        with self._changed:
            return self._waiting.index(job) + 1 if job in self._waiting else None

    def _leave_queue(self, job: Job[Any]) -> bool:
        with self._changed:
            if waiting := job in self._waiting:
                self._waiting.remove(job)
                del self._tickets[job]
            return waiting

    def _start_next(self) -> None:
        for job in list(self._waiting):
            if len(self._running) >= self._limits.jobs_at_once or self._closed:
                return
            asker = self._tickets[job].asker
            held = sum(self._tickets[running].asker == asker for running in self._running)
            if asker is None or held < self._slots_of_one_asker:
                self._waiting.remove(job)
                self._running[job] = None
                threading.Thread(target=self._run, args=[job], name="job", daemon=True).start()

    def _run(self, job: Job[Any]) -> None:
        try:
            self._run_on_a_worker(job)
        except WorkerError as error:
            job.stop(error)
        finally:
            with self._changed:
                del self._running[job], self._tickets[job]
                self._start_next()
                job.finish()

    def _run_on_a_worker(self, job: Job[Any]) -> None:
        warm = self._warm.borrow()
        # Warming up may mean compiling for a minute, which a job that needs none of it should not wait for.
        worker = warm or Worker("one-job", self._scratch, niceness=self._niceness)
        fit_for_more = False
        try:
            with self._changed:
                self._running[job] = worker
            fit_for_more = job.run_on(worker, ready=warm is not None)
        finally:
            self._warm.give_back(worker, fit_for_more=fit_for_more)

    def _enforce_limits(self) -> None:
        while True:
            with self._changed:
                if self._changed.wait_for(lambda: self._closed, _CHECK_SECONDS):
                    return
                running = [(job, worker) for job, worker in self._running.items() if worker]
            for job, worker in running:
                if job.status.seconds > self._limits.job_seconds:
                    job.stop(_past_limit(duration(self._limits.job_seconds)))
                elif worker.tree_uses_more_than(self._limits.job_memory_bytes):
                    job.stop(_past_limit(f"{byte_size(self._limits.job_memory_bytes)} of memory"))
                elif not worker.is_alive():
                    job.stop(WorkerError(KILLED))


def _takes_progress(function: Callable[..., Any]) -> bool:
    try:
        return "progress" in inspect.signature(function).parameters
    except ValueError:  # Some built-in functions have no signature.
        return False


def _past_limit(limit: str) -> LimitError:
    return LimitError(f"The job was stopped at this page's limit of {limit}. Use less text, or the command line.")
