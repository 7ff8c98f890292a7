"""The server's handle on one worker and on every process that it starts."""

import contextlib
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any, Literal, cast

import psutil

from tokenizer_lib.jobs.environment import worker_environment
from tokenizer_lib.jobs.messages import (
    Crashed,
    Outcome,
    Ready,
    WorkerError,
    log,
    read_frame,
    redacted_traceback,
    write_frame,
)
from tokenizer_lib.progress import Step

KILLED = "The worker was stopped before it finished, most likely for lack of memory. Try again, or use less text."


class Worker:
    """Reading blocks without a timeout: whoever keeps the time calls ``kill``, which ends the read."""

    def __init__(
        self, role: Literal["live", "jobs", "one-job"], scratch: Path, warm_up: Sequence[str] = (), niceness: int = 0
    ) -> None:
        self.reusable = False
        self._reaping = threading.Lock()
        self._reaped = False
        # Not multiprocessing, whose children would import the whole page again.
        command = [sys.executable, "-P", "-m", "tokenizer_lib.jobs.worker", role, *warm_up]
        command += [f"--server={os.getpid()}", f"--niceness={niceness}"]
        try:
            scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._temporary = Path(tempfile.mkdtemp(dir=scratch))
            self._start(command)
        except OSError as error:
            raise WorkerError(f"No worker could be started: {error.strerror}. Try again in a minute.") from error
        self._requests = cast(IO[bytes], self._child.stdin)
        self._replies = cast(IO[bytes], self._child.stdout)
        self._process = psutil.Process(self._child.pid)

    def _start(self, command: list[str]) -> None:
        their_end, our_end = os.pipe()
        self._lifeline = os.fdopen(our_end, "wb")
        posix: dict[str, Any] = {}
        if sys.platform != "win32":
            # A group and not a session: Linux shares the cores out between sessions, whatever their niceness.
            posix = {"process_group": 0, "pass_fds": [their_end]}
            command = [*command, f"--lifeline={their_end}"]
        try:
            environment = worker_environment(self._temporary)
            self._child = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, **posix
            )
        finally:
            os.close(their_end)

    def wait_until_ready(self) -> bool:
        """False if the worker ended instead."""
        while (frame := read_frame(self._replies)) is not None:
            if isinstance(ready := pickle.loads(frame), Ready):
                self.reusable = ready.reusable
                for warning in ready.warnings:
                    log.warning("%s", warning)
                return True
        return False

    def send(self, request: bytes) -> None:
        with contextlib.suppress(OSError):  # A dead worker shows at the next read.
            write_frame(self._requests, request)

    def receive(self, request: bytes) -> Step | Outcome | None:
        """The next word about ``request``, or None if the process that had it is gone."""
        frame = read_frame(self._replies)
        try:
            message = None if frame is None else pickle.loads(frame)
        except Exception as error:
            message = Crashed(redacted_traceback(error, request))
        if isinstance(message, Crashed):
            return message.logged()
        return None if isinstance(message, Ready) else message

    def is_alive(self) -> bool:
        try:
            return bool(self._process.status() != psutil.STATUS_ZOMBIE)
        except psutil.Error:
            return False

    def own_memory(self) -> int:
        return _memory(self._process, split_shared=False)

    def tree_uses_more_than(self, limit: int) -> bool:
        """Resident sizes are quick to read but count shared pages twice, so the slow, true figure has the last word."""
        tree = self._tree()
        return all(sum(_memory(process, split_shared=exact) for process in tree) > limit for exact in (False, True))

    def empty_temporary_folder(self) -> None:
        shutil.rmtree(self._temporary, ignore_errors=True)
        self._temporary.mkdir(mode=0o700, parents=True, exist_ok=True)

    def kill(self) -> None:
        """Signal the whole tree, without waiting. Any thread may call this."""
        with self._reaping:
            if self._reaped:  # Its id may belong to someone else by now.
                return
            tree = self._tree()
            if sys.platform != "win32":
                with contextlib.suppress(OSError):
                    os.killpg(self._child.pid, signal.SIGKILL)
            for process in tree:
                with contextlib.suppress(psutil.Error):
                    process.kill()

    def close(self) -> None:
        """Leave no process and no file. Only the thread that reads from the worker may call this."""
        self.kill()
        with self._reaping:
            self._reaped = True
        # The pipe ends when the last process that could still write a file has gone.
        with contextlib.suppress(OSError, ValueError):
            self._replies.read()
        self._child.wait()
        for pipe in (self._requests, self._replies, self._lifeline):
            with contextlib.suppress(OSError):
                pipe.close()
        shutil.rmtree(self._temporary, ignore_errors=True)

    def _tree(self) -> list[psutil.Process]:
        try:
            return [self._process, *self._process.children(recursive=True)]
        except psutil.Error:
            return []


def _memory(process: psutil.Process, *, split_shared: bool) -> int:
    try:
        sizes = process.memory_full_info() if split_shared else process.memory_info()
    except psutil.Error:
        return 0
    return int(getattr(sizes, "pss", sizes.rss))
