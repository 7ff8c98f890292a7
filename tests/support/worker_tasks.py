"""Functions for the tests of ``jobs`` to run in real workers."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil

from tokenizer_lib.errors import CorpusError
from tokenizer_lib.progress import Step

remembered = []


class ColumnError(CorpusError):
    def __init__(self, file, *, columns):
        super().__init__(f"{file} has several columns")
        self.columns = columns


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return value


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def echo(value):
    os.write(1, b"libraries print\n")
    return value


def remember(value="warm"):
    remembered.append(value)
    return remembered


def environment():
    return dict(os.environ)


def start_a_thread():
    threading.Thread(target=time.sleep, args=[600], daemon=True).start()


def encode_a_batch():
    from tokenizers import Tokenizer, models

    tokenizer = Tokenizer(models.WordLevel({"a": 0}, unk_token="a"))
    return len(tokenizer.encode_batch(["a"] * 100)), psutil.Process().num_threads()


def wait_for(path, progress):
    progress(Step("Waiting", 1, 2, "files"))
    eventually(Path(path).exists)
    return os.getpid()


def ask_for_a_column():
    raise ColumnError("notes.csv", columns=["title", "body"])


def fail_with(secret):
    try:
        {}[secret]
    except KeyError as error:
        raise RuntimeError(f"cannot send {secret}") from error


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def quit_quietly():
    os._exit(0)


def leave_a_mess():
    _, path = tempfile.mkstemp()
    return path, subprocess.Popen(["sleep", "600"], start_new_session=True).pid


def never_finish(pid_file=None):
    """Holds the GIL, as a tokenizer's pattern does."""
    if pid_file:
        draft = Path(f"{pid_file}.draft")
        draft.write_text(f"{os.getpid()} {subprocess.Popen(['sleep', '600']).pid}")
        draft.rename(pid_file)
    re.match(r"(a+)+$", "a" * 100 + "b")


def pids_in(pid_file):
    eventually(pid_file.exists)
    return [int(word) for word in pid_file.read_text().split()]


def grow(size):
    remembered.append(b"x" * size)
    return os.getpid()


def grow_in_children(size, children):
    program = f"import time; data = b'x' * {size}; time.sleep(600)"
    for child in [subprocess.Popen([sys.executable, "-S", "-c", program]) for _ in range(children)]:
        child.wait()
