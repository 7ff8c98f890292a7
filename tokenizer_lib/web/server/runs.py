"""Long work that outlives the request that began it. The browser names each run, and keeps asking how it is going."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from tokenizer_lib.settings import Settings

UNATTENDED_SECONDS = 30
"""On a hosted page, a run that no browser tab has asked about for so long gives its worker to other visitors."""


def patience_under(settings: Settings) -> float:
    """On one's own machine, a job goes on without a tab for as long as its result would be kept."""
    return UNATTENDED_SECONDS if settings.hosted else settings.limits.keep_seconds


@dataclass(frozen=True)
class Ending:
    state: Literal["done", "failed", "cancelled", "lost"]
    status: str = ""
    """HTML to leave under the button, such as an error."""
    updates: dict[str, Any] = field(default_factory=dict)
    """What to put on the page, by the id of each part."""
    is_result: bool = False
    """Whether it has been stored, so that it can be shown again."""


@dataclass
class Running:
    task: asyncio.Task[Ending]
    progress: Callable[[], tuple[str, float | None]]
    """What it is doing, and the share of that which is done."""
    asked_at: float = field(default_factory=time.monotonic)


class Runs:
    """Used on the server's event loop only. ``owner`` is the visitor's folder.

    A run that nobody has asked about for ``patience`` seconds is cancelled, or forgotten if it has ended.
    """

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._runs: dict[tuple[Path, str], Running] = {}

    def start(
        self,
        owner: Path,
        name: str,
        work: Coroutine[Any, Any, Ending],
        progress: Callable[[], tuple[str, float | None]],
    ) -> None:
        """A browser that got no answer asks again under the same name, which starts nothing."""
        if (owner, name) in self._runs:
            work.close()
            return
        self._runs[owner, name] = Running(asyncio.create_task(work), progress)
        self._end_if_unattended((owner, name))

    def attend(self, owner: Path, name: str) -> Running | None:
        """Asking about a run is what keeps it going."""
        if run := self._runs.get((owner, name)):
            run.asked_at = time.monotonic()
        return run

    def cancel(self, owner: Path, name: str) -> None:
        if run := self._runs.get((owner, name)):
            run.task.cancel()

    async def cancel_all(self, owner: Path) -> None:
        """Also forgets them, so that nothing of theirs can be shown again."""
        tasks = [self._runs.pop(key).task for key in list(self._runs) if key[0] == owner]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _end_if_unattended(self, key: tuple[Path, str]) -> None:
        if key not in self._runs:
            return
        left = self._runs[key].asked_at + self._patience - time.monotonic()
        if left > 0:
            asyncio.get_running_loop().call_later(left, self._end_if_unattended, key)
        else:
            self._runs.pop(key).task.cancel()
