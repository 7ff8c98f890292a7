"""How often and how widely a corpus uses each of the base's entries, and which scripts it is written in."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.adapting.trimming.general_cost import ENGLISH, language_of
from tokenizer_lib.corpus import Corpus, blocks
from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.scripts import script_of

# About one article or source file. Repeats within a passage say less about new text than repeats across passages.
_PASSAGE_TOKENS = 2_000
_BATCH_BYTES = 1_000_000


@dataclass(frozen=True)
class Usage:
    counts: NDArray[np.int64]
    """By id."""
    passages: NDArray[np.int64]
    """By id: in how many passages the entry occurs."""
    letters: Counter[str]
    """By script."""
    language: str | None = None
    """The one whose general text is nearest to the corpus, if there is any in its script."""

    @staticmethod
    def empty(base: Tokenizer) -> "Usage":
        size = base.highest_id + 1
        return Usage(np.zeros(size, np.int64), np.zeros(size, np.int64), Counter())

    @property
    def weights(self) -> NDArray[np.float64]:
        """Nine uses in one passage weigh as much as three uses in three."""
        return np.sqrt(self.counts * self.passages.astype(np.float64))

    @property
    def unseen_share(self) -> float:
        """Good and Turing's estimate of the share of new text whose entries the corpus never used."""
        return int((self.counts == 1).sum()) / max(int(self.counts.sum()), 1)


def count_usage(base: Tokenizer, corpus: Corpus, progress: Progress) -> Usage:
    usage, read, language = Usage.empty(base), 0, None
    for block in blocks.of_about(_BATCH_BYTES, corpus.utf8_blocks()):
        progress(Step("Counting entries", read, None, "bytes"))
        language = language if read else language_of(block)
        read += len(block)
        texts = blocks.texts_in(block)
        ids = base.encode_corpus(texts).ids
        usage.counts[:] += np.bincount(ids, minlength=len(usage.counts))
        for start in range(0, len(ids), _PASSAGE_TOKENS):
            usage.passages[ids[start : start + _PASSAGE_TOKENS]] += 1  # once for each entry
        characters = np.bincount(np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32))
        for code in np.flatnonzero(characters).tolist():
            usage.letters[script_of(chr(code))] += int(characters[code])
    del usage.letters[""]
    is_latin = max(usage.letters, key=usage.letters.__getitem__, default=None) == "Latin"
    return replace(usage, language=language or (ENGLISH if is_latin else None))
