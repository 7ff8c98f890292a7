"""The program that a worker runs: warm up, then answer calls from standard input on standard output.

A live worker answers every call itself. A job worker forks a child for each job, which starts warm and takes
all that it saw with it. Where forking is not safe, it runs one job and ends.
"""

import argparse
import contextlib
import ctypes
import gc
import importlib
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from pathlib import Path

import psutil

from tokenizer_lib import settings
from tokenizer_lib.errors import LimitError, WorkbenchError
from tokenizer_lib.jobs.messages import (
    Call,
    Crashed,
    Ready,
    Refused,
    Returned,
    encoded,
    read_frame,
    redacted_traceback,
    without_folders,
    write_frame,
)
from tokenizer_lib.progress import Step
from tokenizer_lib.wording import byte_size

_PROGRESS_SECONDS = 0.05
_PR_SET_CHILD_SUBREAPER = 36
# The server holds a result whole, and no limit on memory covers it. A tokenizer can make any text as long as it likes.
_HOSTED_LIVE_RESULT_BYTES = 20 * settings.MB
_HOSTED_JOB_RESULT_BYTES = 200 * settings.MB


class _Pipes:
    """The worker's end of the pipes."""

    def __init__(self, most_result_bytes: int | None) -> None:
        self._most_result_bytes = most_result_bytes
        # Take the pipes for ourselves, so that whatever a library prints or reads cannot garble them.
        self._requests = os.fdopen(os.dup(0), "rb")
        self._replies = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._sending = threading.Lock()
        self._last_stage, self._last_report = "", 0.0

    def send(self, frame: bytes) -> None:
        with self._sending:
            write_frame(self._replies, frame)

    def answer_one(self) -> bool:
        """False when the server has no more calls."""
        request = read_frame(self._requests)
        if request is not None:
            self.send(self._reply_to(request))
        return request is not None

    def _reply_to(self, request: bytes) -> bytes:
        try:
            try:
                call: Call = pickle.loads(request)
                extra = {"progress": self._report} if call.wants_progress else {}
                return self._if_small(encoded(Returned(call.function(*call.args, **call.kwargs, **extra))))
            except WorkbenchError as error:
                return encoded(Refused.of(without_folders(error)))
        except MemoryError:
            return encoded(Refused.of(LimitError("This needs more memory than the machine has. Use less text.")))
        except BaseException as error:  # A panic in Rust is no Exception.
            return encoded(Crashed(redacted_traceback(error, request)))

    def _if_small(self, result: bytes) -> bytes:
        if (most := self._most_result_bytes) and len(result) > most:
            raise LimitError(f"The result is over the {byte_size(most)} that this page shows. Use less text.")
        return result

    def _report(self, step: Step) -> None:
        now = time.monotonic()
        if step.stage != self._last_stage or step.done == step.total or now - self._last_report > _PROGRESS_SECONDS:
            self._last_stage, self._last_report = step.stage, now
            self.send(encoded(step))


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("role", choices=["live", "jobs", "one-job"])
    parser.add_argument("warm_up", nargs="*")
    parser.add_argument("--server", type=int, required=True)
    parser.add_argument("--lifeline", type=int)
    parser.add_argument("--niceness", type=int, default=0)
    options = parser.parse_args()

    most_result_bytes = _HOSTED_LIVE_RESULT_BYTES if options.role == "live" else _HOSTED_JOB_RESULT_BYTES
    server = _Pipes(most_result_bytes if settings.current().hosted else None)
    _die_with_server(options.server, options.lifeline)
    if sys.platform != "win32":
        os.nice(options.niceness)
    if sys.platform == "linux" and options.niceness:
        # A merely nice process still finishes its time slice before a keystroke is served.
        with contextlib.suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
    with contextlib.suppress(OSError):  # When the machine runs out of memory, Linux ends a worker and not the server.
        Path("/proc/self/oom_score_adj").write_text("1000")
    warnings = _warm_up(options.warm_up)

    if options.role == "live":
        server.send(encoded(Ready(True, warnings)))
        while server.answer_one():
            pass
        return
    if sys.platform == "linux":
        # Adopt whatever a job orphans, so that it is still counted and ended.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        if options.role == "jobs":
            if psutil.Process().num_threads() == 1:
                _fork_for_each_job(server, warnings)
                return
            warnings += ("Warming up left threads running, so each job needs a new worker.",)
    server.send(encoded(Ready(False, warnings)))
    server.answer_one()
    server.answer_one()  # Wait to be ended, together with any process that the job left.


def _die_with_server(server_id: int, lifeline: int | None) -> None:
    """The server holds the other end of ``lifeline`` and never writes to it, so any event means that it is gone."""
    if sys.platform == "linux" and lifeline is not None:
        import fcntl

        # The kernel itself kills the group, which works even while a pattern that never finishes holds the GIL.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
        if os.getppid() != server_id:
            os._exit(1)
        return

    def watch() -> None:
        with contextlib.suppress(psutil.Error):
            psutil.Process(server_id).wait()
        _end_descendants()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _warm_up(names: list[str]) -> tuple[str, ...]:
    """Import each ``module`` or call each ``module:function``, and return what went wrong."""
    # The thread pool of `tokenizers` would not survive a fork, so it must not start yet.
    parallelism = os.environ.get("TOKENIZERS_PARALLELISM", "true")
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    warnings = []
    for name in names:
        module_name, _, function = name.partition(":")
        try:
            module = importlib.import_module(module_name)
            if function:
                getattr(module, function)()
        except Exception:
            warnings.append(f"Warming up with {name} failed:\n{traceback.format_exc()}")
    os.environ["TOKENIZERS_PARALLELISM"] = parallelism
    gc.freeze()
    return tuple(warnings)


def _fork_for_each_job(server: _Pipes, warnings: tuple[str, ...]) -> None:
    """The child reads its job itself, so nothing of a visitor's ever passes through this process."""
    while True:
        child = os.fork()
        if child == 0:
            answered = False
            try:
                server.send(encoded(Ready(True, warnings)))
                answered = server.answer_one()
                sys.stdout.flush()
            finally:
                os._exit(0 if answered else 1)
        _, status = os.waitpid(child, 0)
        _end_descendants()
        if status:
            return
        warnings = ()


def _end_descendants() -> None:
    while descendants := psutil.Process().children(recursive=True):
        for process in descendants:
            with contextlib.suppress(psutil.Error):
                process.kill()
        psutil.wait_procs(descendants, timeout=1)


if __name__ == "__main__":
    main()
