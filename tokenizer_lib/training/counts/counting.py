"""Stream a corpus through the cutter into tallies, on all cores."""

from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from queue import LifoQueue

from tokenizer_lib import settings
from tokenizer_lib.corpus import Corpus, as_corpus
from tokenizer_lib.errors import CorpusError
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.pipeline import word_cutting
from tokenizer_lib.training.counts.cutter import cutter_for
from tokenizer_lib.training.counts.ordering import in_order
from tokenizer_lib.training.counts.scanner import END_BYTE
from tokenizer_lib.training.counts.tally import Tally, Words
from tokenizer_lib.training.counts.word_counts import WordCounts, check_countable

STAGE = "Counting words"

_SLICE_BYTES = 1 << 18  # small enough that a slice and its spans stay in the processor's cache


def count_words(
    corpus: Corpus | Iterable[str],
    recipe: Recipe | None = None,
    *,
    progress: Progress = silent,
    scheduler: str | None = None,
) -> WordCounts:
    """The words that the recipe's normalizer and pre-tokenizer make of a corpus, and how often.

    ``scheduler`` is the address of a Dask cluster whose workers can read the corpus's files.
    """
    recipe = recipe or Recipe()
    check_countable(recipe)
    return count_cut_words(corpus, word_cutting(recipe), progress=progress, scheduler=scheduler)


def count_cut_words(
    corpus: Corpus | Iterable[str], cutting: str, *, progress: Progress = silent, scheduler: str | None = None
) -> WordCounts:
    """Like ``count_words``, for any normalizer and pre-tokenizer: see ``cutting_of``."""
    corpus = as_corpus(corpus)
    blocks = corpus.utf8_blocks(lambda step: progress(step._replace(stage=STAGE)))
    words = count_blocks(blocks, cutting, settings.current().cores)
    if not len(words.counts):
        raise CorpusError("The corpus holds no words to learn from. Give one with some text in it.")
    return WordCounts(*in_order(words), cutting, (corpus.fingerprint(),))


def count_blocks(blocks: Iterable[bytes], cutting: str, threads: int) -> Words:
    """This thread reads, and keeps only a few blocks ahead of those that count."""
    cutter = cutter_for(cutting)
    idle: LifoQueue[Tally] = LifoQueue()
    for _ in range(threads):
        idle.put(Tally())

    def count(block: bytes) -> None:
        tally = idle.get()
        try:
            start = 0
            while start < len(block):
                end = block.find(END_BYTE, start + _SLICE_BYTES) + 1 or len(block)
                tally.add(cutter.words(block[start:end]))
                start = end
        finally:
            idle.put(tally)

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
        total.add_words(idle.get().words())
    return total.words()
