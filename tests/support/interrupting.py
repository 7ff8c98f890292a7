"""Stop a piece of work at each of its steps in turn."""

import itertools
import os
import signal
import sys

from tokenizer_lib import files


def press_ctrl_c():
    raise KeyboardInterrupt


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def stopped_at(step, stop, work):
    """Do ``work`` in a child, and ``stop`` it before that line of ``files.py``. False if it ended before then."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, 130, -signal.SIGKILL)
        return status != 0
    lines, status = itertools.count(), 1

    def trace(frame, event, _):
        if event == "line" and next(lines) == step:
            stop()
        return trace if frame.f_code.co_filename == files.__file__ else None

    try:
        sys.settrace(trace)
        work()
        status = 0
    except KeyboardInterrupt:
        status = 130
    finally:
        os._exit(status)
