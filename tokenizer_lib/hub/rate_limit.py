"""The Hub's rate limit says how long to wait. We wait that long, and tell whoever is watching."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.wording import duration

T = TypeVar("T")

_MOST_WAITS = 5  # as in the client's own requests

_watcher: ContextVar[Progress] = ContextVar("watcher", default=silent)


@contextmanager
def waits_shown(progress: Progress) -> Iterator[None]:
    """A wait can come in the middle of any read, far from a caller that could pass ``progress`` on."""
    mark = _watcher.set(progress)
    try:
        yield
    finally:
        _watcher.reset(mark)


def watch_for_waits() -> None:
    """The client waits by itself when it lists or reads files, and shows only a hook that it is about to."""
    from huggingface_hub import get_session

    hooks = get_session().event_hooks["response"]
    if _announce not in hooks:
        hooks.append(_announce)


def after_any_wait(request: Callable[[], T]) -> T:
    """For a request that the client does not repeat by itself."""
    from huggingface_hub.errors import HfHubHTTPError

    for _ in range(_MOST_WAITS):
        try:
            return request()
        except HfHubHTTPError as error:
            if (seconds := _seconds_to_wait(error.response)) is None:
                raise
            time.sleep(seconds + 1)  # the Hub rounds down
    return request()


def _announce(response: Any) -> None:
    if (seconds := _seconds_to_wait(response)) is not None:
        _watcher.get()(Step(f"Waiting {duration(seconds + 1)} for the Hub's rate limit"))


def _seconds_to_wait(response: Any) -> int | None:
    from huggingface_hub.utils import parse_ratelimit_headers  # type: ignore[attr-defined]

    limit = parse_ratelimit_headers(response.headers) if response.status_code == 429 else None
    return limit.reset_in_seconds if limit else None
