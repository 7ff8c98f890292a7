"""Remember which tokenizers ran out of time, and turn them away for longer each time."""

import math
from collections.abc import Hashable
from time import monotonic
from typing import NamedTuple

from tokenizer_lib.errors import LimitError
from tokenizer_lib.wording import counted

_FIRST_PAUSE_IN_LIMITS = 6
_REMEMBERED_KEYS = 10_000


class _Pause(NamedTuple):
    seconds: float
    until: float


class Timeouts:
    """A pause and not a ban, since a sound tokenizer may have met a stalled machine."""

    def __init__(self, limit_seconds: int) -> None:
        self._limit_seconds = limit_seconds
        self._pauses: dict[Hashable, _Pause] = {}

    def record(self, key: Hashable) -> LimitError:
        """Pause ``key``, and return the error for the call that ran out of time."""
        now = monotonic()
        last = self._pauses.get(key)
        if key is not None and (last is None or last.until <= now):
            seconds = 2 * last.seconds if last else _FIRST_PAUSE_IN_LIMITS * self._limit_seconds
            self._pauses[key] = _Pause(seconds, now + seconds)
            if len(self._pauses) > _REMEMBERED_KEYS:
                del self._pauses[next(iter(self._pauses))]
        return LimitError(
            f"This tokenizer did not finish within {counted(self._limit_seconds, 'second')} and was stopped. "
            "Use less text, or try again when the page is less busy. If it always happens, use another tokenizer."
        )

    def check(self, key: Hashable) -> None:
        pause = self._pauses.get(key)
        if pause and (left := pause.until - monotonic()) > 0:
            raise LimitError(
                "This tokenizer did not finish last time and was stopped. "
                f"Use another, or try it again in {counted(math.ceil(left), 'second')}."
            )
