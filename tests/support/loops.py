import asyncio
from concurrent.futures import ThreadPoolExecutor


def awaited(coroutine):
    """``asyncio.run`` in another thread, since Playwright keeps a loop running in this one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()
