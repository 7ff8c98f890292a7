"""A lock that a forked process never inherits in a locked state, nor with half-changed data behind it.

Data loaders fork while other threads work, and only the forking thread lives on in the child. So a fork waits until
no other thread holds one of these locks.
"""

import os
import threading
from collections import Counter

_changed = threading.Condition()
_held: Counter[int] = Counter()
"""For each thread, how many sections it is in."""


def _hold_off_forks() -> None:
    with _changed:
        _held[threading.get_ident()] += 1


def _allow_forks() -> None:
    thread = threading.get_ident()
    with _changed:
        _held[thread] -= 1
        if _held[thread] <= 0:
            del _held[thread]
            _changed.notify_all()


class ForkSafeLock:
    def __init__(self) -> None:
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        _hold_off_forks()
        try:
            self._lock.acquire()
        except BaseException:  # Ctrl-C while waiting
            _allow_forks()
            raise

    def __exit__(self, *error: object) -> None:
        self._lock.release()
        _allow_forks()


def _before_fork() -> None:
    _changed.acquire()
    _changed.wait_for(lambda: _held.keys() <= {threading.get_ident()})


if hasattr(os, "register_at_fork"):  # Windows does not fork
    os.register_at_fork(before=_before_fork, after_in_parent=_changed.release, after_in_child=_changed.release)
