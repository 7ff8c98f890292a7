"""Fetch pretrained tokenizers for the page, without one slow request holding up the others."""

import asyncio
import hashlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from tokenizer_lib.hub.download import Fetched, fetch_tokenizer
from tokenizer_lib.hub.names import HubId

_FAILURE_SECONDS = 10


class Fetcher:
    """Those who ask for the same repo share one download. A failure stands for a moment, or each key would retry."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(8, thread_name_prefix="fetcher")
        self._fetches: dict[object, asyncio.Future[Fetched]] = {}

    async def fetch(self, hub_id: HubId, token: str | None, cache: Path | None) -> Fetched:
        key = (hub_id, cache, token and hashlib.sha256(token.encode()).digest())
        if key not in self._fetches:
            loop = asyncio.get_running_loop()

            def forget(fetch: asyncio.Future[Fetched]) -> None:
                failed = not fetch.cancelled() and fetch.exception() is not None
                loop.call_later(_FAILURE_SECONDS * failed, self._fetches.pop, key)

            work = partial(fetch_tokenizer, hub_id, token=token, cache=cache)
            self._fetches[key] = loop.run_in_executor(self._threads, work)
            self._fetches[key].add_done_callback(forget)
        return await asyncio.shield(self._fetches[key])

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
