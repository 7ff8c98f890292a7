"""What all visitors share: the workers, the workspaces, and the sweeper that bounds the disk."""

import logging
import threading
from collections.abc import Awaitable, Callable
from typing import Any

from tokenizer_lib.hub.download import common_cache
from tokenizer_lib.jobs import JobQueue, LivePool
from tokenizer_lib.settings import Settings
from tokenizer_lib.web.server.fetcher import Fetcher, trim_cache
from tokenizer_lib.web.server.gradio_internals import Answers
from tokenizer_lib.web.server.runs import Runs, patience_under
from tokenizer_lib.web.server.workspace import Workspaces, private_folder

_JOB_WARM_UP = ["tokenizer_lib.web.server.work:warm_up_for_jobs"]
_READ_WARM_UP = ["tokenizer_lib.web.server.work:warm_up_for_reading"]
_LIVE_WARM_UP = ["tokenizer_lib.web.server.work:warm_up_for_typing"]
_SWEEP_SECONDS = 60


class Site:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        root = private_folder(settings.work_folder)
        self.workspaces = Workspaces(root / "visitors", settings.limits)
        # Only strangers' typing is worth slowing a job for.
        niceness = 10 if settings.hosted else 0
        self.jobs, self.reads = (
            JobQueue(settings.limits, warm_up=warm_up, scratch=root, niceness=niceness, shared=settings.hosted)
            for warm_up in (_JOB_WARM_UP, _READ_WARM_UP)
        )
        self.live = LivePool(settings.limits, warm_up=_LIVE_WARM_UP, scratch=root)
        self.fetcher = Fetcher(settings.limits.pretrained_cache_bytes)
        self.runs = Runs(patience_under(settings))
        self.handlers: dict[str, Callable[..., Awaitable[dict[str, Any]]]] = {}
        self.answers = Answers()
        self._closed = threading.Event()
        threading.Thread(target=self._keep_sweeping, name="sweeper", daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self.fetcher.close()
        self.jobs.close()
        self.reads.close()
        self.live.close()

    def _keep_sweeping(self) -> None:
        limits = self.settings.limits
        while not self._closed.is_set():
            try:
                self.workspaces.sweep()
                trim_cache(common_cache(), limits.pretrained_cache_bytes)
            except OSError:
                logging.getLogger(__name__).exception("Could not clear away old files")
            self._closed.wait(min(_SWEEP_SECONDS, limits.keep_seconds / 2))
