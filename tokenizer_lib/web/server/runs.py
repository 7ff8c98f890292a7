"""Long work that outlives the request that began it. The browser names each run, and keeps asking how it is going."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

UNATTENDED_SECONDS = 30
"""A run that no browser tab has asked about for so long is cancelled, or forgotten if it has ended."""


@dataclass(frozen=True)
class Ending:
    status: str = ""
    """HTML to leave under the button, such as an error."""
    updates: dict[str, Any] = field(default_factory=dict)
    """What to put on the page, by the id of each element."""
    is_result: bool = False
    """Whether it has been stored, so that it can be shown again."""


@dataclass
class Running:
    task: asyncio.Task[Ending]
    progress: Callable[[], str]
    asked_at: float = field(default_factory=time.monotonic)


class Runs:
    """Used on the server's event loop only. ``owner`` is the visitor's folder."""

    def __init__(self) -> None:
        self._runs: dict[tuple[Path, str], Running] = {}

    def start(self, owner: Path, name: str, work: Coroutine[Any, Any, Ending], progress: Callable[[], str]) -> None:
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
        tasks = [run.task for (folder, _), run in self._runs.items() if folder == owner]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _end_if_unattended(self, key: tuple[Path, str]) -> None:
        left = self._runs[key].asked_at + UNATTENDED_SECONDS - time.monotonic()
        if left > 0:
            asyncio.get_running_loop().call_later(left, self._end_if_unattended, key)
        else:
            self._runs.pop(key).task.cancel()
