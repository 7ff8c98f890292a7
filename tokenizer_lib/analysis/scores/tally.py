"""Count, in one pass, all that the scores are made from. Only a few numbers for each document outlive a block."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import combinations_with_replacement, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.analysis.scores.changes import ChangeFinder
from tokenizer_lib.analysis.scores.characters import MARKS, WITHOUT_SPACES, Flags, Numbers, Texts, times_covered
from tokenizer_lib.analysis.scores.losses import losses
from tokenizer_lib.analysis.scores.passages import TextInContext, in_passages
from tokenizer_lib.analysis.scores.token_offsets import OffsetEncoder, PlacedTokens
from tokenizer_lib.corpus import Corpus, blocks
from tokenizer_lib.errors import CorpusError
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.encoders.corpus_encoder import BLOCK_BYTES, changed_documents, in_threads, looked_ahead

NO_TEXT = "There is no text to score. Give a corpus with at least one document that is not empty."
_SHORT_WORD = 8


class _BlockCounts(NamedTuple):
    """What one tokenizer makes of one block."""

    lengths: Numbers
    changed: Flags
    id_counts: Numbers
    pre_tokens: int
    split_words: int
    lost_characters: int
    specials_matched: int
    cuts_at_marks: int
    word_cut_at_marks: list[str]
    inner_cuts: Flags | None


class TokenizerTally:
    """One tokenizer's totals."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.id_counts = np.zeros(tokenizer.vocab_size, np.int64)
        self.pre_tokens = self.split_words = self.lost_characters = self.specials_matched = self.exact_documents = 0
        self.cuts_at_marks = 0
        self.word_cut_at_marks: list[str] = []
        self.changes = ChangeFinder(tokenizer)
        self._lengths: list[NDArray[np.int32]] = []
        self._open_length, self._open_changed = 0, False
        """Of the passages so far of a long document."""

    @property
    def lengths(self) -> NDArray[np.int32]:
        """The tokens of each document."""
        self._lengths = [np.concatenate(self._lengths)] if len(self._lengths) > 1 else self._lengths
        return self._lengths[0]

    def add(self, documents: Texts, counts: _BlockCounts) -> None:
        lengths, changed = counts.lengths + self._open_length, counts.changed | self._open_changed
        self._open_length, self._open_changed = (int(lengths[0]), bool(changed[0])) if documents.after else (0, False)
        if not documents.after:
            self._lengths.append(lengths.astype(np.int32))
            self.exact_documents += len(documents) - int(changed.sum())
        self.changes.examine(documents, counts.changed)
        if (more := len(counts.id_counts) - len(self.id_counts)) > 0:  # a vocabulary with gaps has ids past its size
            self.id_counts = np.pad(self.id_counts, (0, more))
        self.id_counts[: len(counts.id_counts)] += counts.id_counts
        self.pre_tokens += counts.pre_tokens
        self.split_words += counts.split_words
        self.lost_characters += counts.lost_characters
        self.specials_matched += counts.specials_matched
        self.cuts_at_marks += counts.cuts_at_marks
        self.word_cut_at_marks = self.word_cut_at_marks or counts.word_cut_at_marks


@dataclass
class Tally:
    tokenizers: dict[str, TokenizerTally]
    documents: int = 0
    utf8_bytes: int = 0
    characters: int = 0
    visible_characters: int = 0
    words: int = 0
    unspaced_characters: int = 0
    shared_cuts: Counter[tuple[str, str]] = field(default_factory=Counter)
    """For two names, the places inside words where both cut. For one name twice, all of its own."""

    @property
    def has_spaces(self) -> bool:
        """Whether counting words makes sense. It does not if much of the text is Chinese, Thai or the like."""
        return self.unspaced_characters < 0.2 * self.visible_characters

    def add_documents(self, documents: Texts) -> None:
        visible = int(np.count_nonzero(documents.visible))
        self.documents += 0 if documents.after else len(documents)
        self.utf8_bytes += len(documents.block) - len(documents)
        self.characters += len(documents.codes)
        self.visible_characters += visible
        self.words += visible - int(np.count_nonzero(documents.inside_word))
        self.unspaced_characters += int(WITHOUT_SPACES[documents.past_ascii].sum())

    def add_cuts(self, cuts: Mapping[str, Flags]) -> None:
        for one, other in combinations_with_replacement(cuts, 2):
            shared = self.shared_cuts[one, other] + int(np.count_nonzero(cuts[one] & cuts[other]))
            self.shared_cuts[one, other] = self.shared_cuts[other, one] = shared


def tally(tokenizers: Mapping[str, Tokenizer], corpus: Corpus, progress: Progress) -> Tally:
    totals = Tally({name: TokenizerTally(tokenizer) for name, tokenizer in tokenizers.items()})
    progress(Step("Scoring"))
    reading = _Reading(corpus)
    size, coming = looked_ahead(reading.blocks())
    encoders = {name: OffsetEncoder(tokenizer, size) for name, tokenizer in tokenizers.items()}

    def count(passage: TextInContext) -> tuple[Texts, dict[str, _BlockCounts]]:
        documents = Texts(*passage)
        return documents, {name: _count(one, documents, with_cuts=len(encoders) > 1) for name, one in encoders.items()}

    for documents, found in in_threads(count, in_passages(coming, list(encoders.values()))):
        totals.add_documents(documents)
        for name, counts in found.items():
            totals.tokenizers[name].add(documents, counts)
        totals.add_cuts({name: counts.inner_cuts for name, counts in found.items() if counts.inner_cuts is not None})
        progress(Step("Scoring", totals.utf8_bytes, reading.likely_bytes, "bytes"))
    if not totals.characters:
        raise CorpusError(NO_TEXT)
    return totals


def id_counts(tokenizer: Tokenizer, corpus: Corpus, progress: Progress = silent) -> Numbers:
    """How often each id occurs."""
    return tally({"": tokenizer}, corpus, progress).tokenizers[""].id_counts


class _Reading:
    """Guesses the size of a corpus from the share of its files that has been read."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self.likely_bytes: int | None = None

    def blocks(self) -> Iterator[bytes]:
        steps, size = deque([Step("")], maxlen=1), 0
        for block in self._corpus.utf8_blocks(steps.append):
            size += len(block) - blocks.occurrences(blocks.END, block)
            self.likely_bytes = round(size / share) if (share := steps[0].share) else None
            yield from blocks.of_about(BLOCK_BYTES, [block])


def _count(encoder: OffsetEncoder, texts: Texts, *, with_cuts: bool) -> _BlockCounts:
    encoded = texts.in_context()
    every = encoder.place(encoded)
    placed = every.within(texts)
    lost = losses(encoder.tokenizer, texts, placed)
    return _BlockCounts(
        np.diff(placed.edges),
        changed_documents(encoder.tokenizer, encoded.block, every.ids, every.edges),
        np.bincount(placed.ids),
        int(np.count_nonzero(placed.opens_pre_token)),
        int(np.count_nonzero(_tokens_in_words(texts, placed) > 1)),
        len(lost.characters),
        lost.specials_matched,
        *_cuts_at_marks(texts, placed),
        _cuts_inside_words(texts, placed) if with_cuts else None,
    )


def _tokens_in_words(texts: Texts, placed: PlacedTokens) -> Numbers:
    wide = placed.ends > placed.starts
    starts, ends = (placed.starts, placed.ends) if wide.all() else (placed.starts[wide], placed.ends[wide])
    first_words = texts.words_before.take(starts) - texts.inside_word.take(starts)
    return times_covered(first_words, texts.words_before.take(ends), int(texts.words_before[-1]))


def _cuts_at_marks(texts: Texts, placed: PlacedTokens) -> tuple[int, list[str]]:
    """How many pre-tokens tear a vowel sign or an accent from its letter, and a short word that shows it."""
    if not MARKS[texts.past_ascii].any():
        return 0, []
    opened = placed.starts[placed.opens_pre_token & (placed.ends > placed.starts)]
    opened = opened[texts.inside_word[opened]]
    torn = opened[MARKS[texts.codes[opened]] == 1]
    if not len(torn):
        return 0, []
    words = np.searchsorted(texts.word_ends, torn, "right")
    short = texts.word_ends[words] - texts.word_starts[words] <= _SHORT_WORD
    word = np.bincount(words, short + 1e-9).argmax()
    start = texts.word_starts[word]
    end = min(texts.word_ends[word], start + _SHORT_WORD)
    edges = [start, *opened[(opened > start) & (opened < end)], end]
    return len(torn), [texts.joined[left:right] for left, right in pairwise(edges)]


def _cuts_inside_words(texts: Texts, placed: PlacedTokens) -> Flags:
    """A cut between the bytes of one character has no place in the text, and is left out."""
    cuts = np.zeros(len(texts.codes) + 1, bool)
    cuts[placed.starts[1:][placed.starts[1:] >= placed.ends[:-1]]] = True
    cuts[placed.starts[:1]] = True
    return cuts[:-1] & texts.inside_word
