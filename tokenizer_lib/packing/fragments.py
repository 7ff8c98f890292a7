"""Stream the pairs through encoding, cleaning and batching.

Threads encode small chunks, so that even one fragment uses every core, and a finished fragment is batched and written
while the next is encoded. The tokenizers and NumPy release the GIL. Results are taken in the order of the files, and a
row's dropout depends on its line number alone, so the number of threads changes no byte.
"""

from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from tokenizer_lib.packing.cleaning import Cleaner
from tokenizer_lib.packing.fidelity import FaultFinder, Faults
from tokenizer_lib.packing.lines import AlignedFiles, Chunk
from tokenizer_lib.packing.options import PackOptions
from tokenizer_lib.packing.report import SideTally
from tokenizer_lib.packing.rows import Rows
from tokenizer_lib.packing.shards import Spool, spool_fragment
from tokenizer_lib.packing.sides import Side
from tokenizer_lib.progress import Progress, Step

_MOST_THREADS = 16  # more would only wait for the GIL


class _Encoded(NamedTuple):
    chunk: Chunk
    rows: dict[str, Rows]
    faults: dict[str, Faults]


class FragmentPacker:
    def __init__(self, sides: Mapping[str, Side], cleaner: Cleaner, options: PackOptions, folder: Path) -> None:
        self.tallies = {name: SideTally(side) for name, side in sides.items()}
        self.pairs_losing_text = 0
        self._finders = {name: FaultFinder(side.tokenizer) for name, side in sides.items()}
        self._sides, self._cleaner, self._options, self._folder = sides, cleaner, options, folder
        self._threads = min(options.workers, _MOST_THREADS)

    def run(self, aligned: AlignedFiles, progress: Progress) -> list[Spool]:
        pool = ThreadPoolExecutor(self._threads, "pack")
        try:
            spools: list[Future[Spool]] = []
            for number, rows in enumerate(self._fragments(aligned, pool, progress)):
                if spools:
                    spools[-1].result()  # so that fragments cannot pile up in memory
                budget = self._options.tokens_per_batch
                spools.append(pool.submit(spool_fragment, self._folder, number, rows, self._sides, budget))
                del rows
            progress(Step("Sorting pairs into batches"))
            return [spool.result() for spool in spools]
        finally:
            pool.shutdown(cancel_futures=True)

    def _fragments(self, aligned: AlignedFiles, pool: Executor, progress: Progress) -> Iterator[dict[str, Rows]]:
        parts: dict[str, list[Rows]] = {name: [] for name in self._sides}
        for chunk, encoded, faults in self._encoded(aligned, pool):
            kept = self._cleaner.keep(chunk, encoded["src"], encoded["tgt"])
            for name, rows in encoded.items():
                parts[name].append(rows.only(kept))
                texts = list(compress(getattr(chunk, name), kept.tolist()))
                self.tallies[name].add(parts[name][-1], texts, Faults(*(flags[kept] for flags in faults[name])))
            self.pairs_losing_text += int((kept & (faults["src"].losing | faults["tgt"].losing)).sum())
            done = chunk.first_row + len(chunk.src)
            progress(Step("Encoding", done, aligned.pairs, "pairs"))
            if done % self._options.lines_per_fragment == 0 or done == aligned.pairs:
                yield {name: Rows.joined(parts.pop(name)) for name in self._sides}
                parts = {name: [] for name in self._sides}

    def _encoded(self, aligned: AlignedFiles, pool: Executor) -> Iterator[_Encoded]:
        ahead: deque[Future[_Encoded]] = deque()
        for chunk in aligned.chunks(self._options.lines_per_fragment):
            ahead.append(pool.submit(self._encode, chunk))
            # The first chunk goes alone, because a tokenizer builds its tables on first use.
            if len(ahead) > self._threads + 1 or chunk.first_row == 0:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()

    def _encode(self, chunk: Chunk) -> _Encoded:
        found = _Encoded(chunk, {}, {})
        # A seed for each side, or a name that both sides share would be split alike.
        for seed, (name, texts) in enumerate((("src", chunk.src), ("tgt", chunk.tgt)), 2 * self._options.seed):
            rows = Rows.encode(self._sides[name], texts, seed=seed, first_row=chunk.first_row)
            found.faults[name] = self._finders[name](texts, rows)
            found.rows[name] = rows.reversed() if self._sides[name].right_to_left else rows
        return found
