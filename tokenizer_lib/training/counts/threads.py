"""Stream a corpus through the cutter into word tables, on this machine's cores."""

from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from queue import LifoQueue
from typing import Any, NamedTuple

from tokenizer_lib.corpus import Corpus
from tokenizer_lib.progress import Progress
from tokenizer_lib.words.cutter import cutter_for
from tokenizer_lib.words.table import Words
from tokenizer_lib.words.witnesses import WitnessedTable, Witnesses, words_by_document

STAGE = "Counting words"


class Counting(NamedTuple):
    cutting: str
    witnesses: int
    """How many to keep for each word."""
    by_lines: bool


class Counted(NamedTuple):
    words: Words
    witnesses: Witnesses
    fingerprint: dict[str, Any]
    notes: tuple[str, ...] = ()


def count_here(corpus: Corpus, counting: Counting, progress: Progress, *, threads: int) -> Counted:
    blocks = corpus.utf8_blocks(lambda step: progress(step._replace(stage=STAGE)))
    return Counted(*_count_blocks(blocks, counting, threads), corpus.fingerprint())


def _count_blocks(blocks: Iterable[bytes], counting: Counting, threads: int) -> tuple[Words, Witnesses]:
    """This thread reads, and keeps only a few blocks ahead of those that count."""
    cutter = cutter_for(counting.cutting)
    idle: LifoQueue[WitnessedTable] = LifoQueue()
    for _ in range(threads):
        idle.put(WitnessedTable(counting.witnesses))

    def count(block: bytes) -> None:
        table = idle.get()
        try:
            for spans, documents in words_by_document(cutter, block, by_lines=counting.by_lines):
                table.add(spans, documents)
        finally:
            idle.put(table)

    with ThreadPoolExecutor(threads, "count") as pool:
        waiting: deque[Future[None]] = deque()
        for block in blocks:
            waiting.append(pool.submit(count, block))
            if len(waiting) > threads:
                waiting.popleft().result()
        for future in waiting:
            future.result()
    total = idle.get()
    while not idle.empty():
        total.add_words(*idle.get().contents())
    return total.contents()
