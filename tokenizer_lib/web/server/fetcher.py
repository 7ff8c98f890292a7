"""Fetch pretrained tokenizers for the page, without one slow request holding up the others."""

import asyncio
import hashlib
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tokenizer_lib.files import folder_bytes
from tokenizer_lib.hub.download import Fetched, common_cache, fetch_tokenizer
from tokenizer_lib.hub.names import HubId
from tokenizer_lib.web.server.workspace import idle_seconds, oldest_first
from tokenizer_lib.web.state.sources import TokenizerRef

_FAILURE_SECONDS = 10


class Fetcher:
    """Those who ask for the same repo share one download. A failure stands for a moment, or each key would retry."""

    def __init__(self, cache_bytes: int) -> None:
        self.recent: dict[HubId, TokenizerRef] = {}
        self._cache_bytes = cache_bytes
        self._threads = ThreadPoolExecutor(8, thread_name_prefix="fetcher")
        self._fetches: dict[object, asyncio.Future[Fetched]] = {}

    async def fetch(self, hub_id: HubId, token: str | None, cache: Path | None) -> Fetched:
        key = (hub_id, cache, token and hashlib.sha256(token.encode()).digest())
        if key not in self._fetches:
            loop = asyncio.get_running_loop()

            def forget(fetch: asyncio.Future[Fetched]) -> None:
                failed = not fetch.cancelled() and fetch.exception() is not None
                loop.call_later(_FAILURE_SECONDS if failed else 0, self._fetches.pop, key)

            self._fetches[key] = loop.run_in_executor(self._threads, self._fetch_and_trim, hub_id, token, cache)
            self._fetches[key].add_done_callback(forget)
        return await asyncio.shield(self._fetches[key])

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _fetch_and_trim(self, hub_id: HubId, token: str | None, cache: Path | None) -> Fetched:
        fetched = fetch_tokenizer(hub_id, token=token, cache=cache)
        trim_cache(common_cache(), self._cache_bytes, keep=fetched.folder)
        return fetched


def trim_cache(cache: Path, most_bytes: int, *, keep: Path | None = None) -> None:
    """Drop the pretrained tokenizers that have gone unused for longest, but none that is still being fetched."""
    sizes = {entry: folder_bytes(entry) for entry in oldest_first(cache)}
    excess = sum(sizes.values()) - most_bytes
    for entry, size in sizes.items():
        if excess > 0 and entry != keep and (not entry.name.startswith(".") or idle_seconds(entry) > 3600):
            shutil.rmtree(entry, ignore_errors=True)
            excess -= size
