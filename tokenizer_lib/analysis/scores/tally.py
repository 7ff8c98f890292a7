"""Count, in one pass, all that the scores are made from. Only a few numbers for each document outlive a block."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import combinations_with_replacement, pairwise

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.analysis.scores.changes import ChangeFinder
from tokenizer_lib.analysis.scores.characters import MARKS, WITHOUT_SPACES, Flags, Numbers, Texts, times_covered
from tokenizer_lib.analysis.scores.safe_cuts import SafeCuts, can_cut
from tokenizer_lib.analysis.scores.stretches import Portion, Stretches, in_blocks
from tokenizer_lib.analysis.scores.token_offsets import EncodedPortion, OffsetEncoder
from tokenizer_lib.corpus import Corpus
from tokenizer_lib.errors import CorpusError
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.tokenizer import Tokenizer

NO_TEXT = "There is no text to score. Give a corpus with at least one document that is not empty."
_SHORT_WORD = 8


class TokenizerTally:
    """One tokenizer's totals."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.id_counts = np.zeros(tokenizer.vocab_size, np.int64)
        self.pre_tokens = self.split_words = self.lost_characters = self.specials_matched = self.exact_documents = 0
        self.cuts_at_marks = 0
        self.word_cut_at_marks: list[str] = []
        self.changes = ChangeFinder(tokenizer)
        self._lengths: list[NDArray[np.int32]] = []

    @property
    def lengths(self) -> NDArray[np.int32]:
        """The tokens of each document."""
        self._lengths = [np.concatenate(self._lengths)] if len(self._lengths) > 1 else self._lengths
        return self._lengths[0]

    def add_documents(self, documents: Texts, lengths: Numbers, changed: Flags) -> None:
        self._lengths.append(lengths.astype(np.int32))
        self.exact_documents += len(documents) - int(changed.sum())
        self.changes.examine(documents.strings[number] for number in np.flatnonzero(changed).tolist())

    def add_portion(self, placer: OffsetEncoder, portion: Portion, placed: EncodedPortion) -> None:
        texts, repeats = portion.texts, portion.repeats
        weights = np.repeat(repeats, np.diff(placed.edges))
        id_counts = np.bincount(placed.ids, weights, len(self.id_counts)).astype(np.int64)
        id_counts[: len(self.id_counts)] += self.id_counts  # a vocabulary with gaps has ids past its size
        self.id_counts = id_counts
        self.pre_tokens += int(weights[placed.opens_pre_token].sum())
        self.split_words += int(repeats[texts.text_at(texts.word_starts[_tokens_in_words(texts, placed) > 1])].sum())
        self._add_cuts_at_marks(portion, placed)
        for stretch, segments in placer.doubtful_splits(portion, placed):
            times = int(repeats[stretch])
            self.lost_characters += times * sum(segment.lost_characters for segment in segments)
            self.specials_matched += times * sum(segment.status == "special" for segment in segments)

    def _add_cuts_at_marks(self, portion: Portion, placed: EncodedPortion) -> None:
        """Pre-tokens that tear a vowel sign or an accent from its letter, and a short word that shows it."""
        texts = portion.texts
        opened = placed.starts[placed.opens_pre_token & (placed.ends > placed.starts)]
        opened = opened[texts.inside_word[opened]]
        torn = opened[MARKS[texts.codes[opened]] == 1]
        self.cuts_at_marks += int(portion.repeats[texts.text_at(torn)].sum())
        if len(torn) and not self.word_cut_at_marks:
            words = np.searchsorted(texts.word_ends, torn, "right")
            short = texts.word_ends[words] - texts.word_starts[words] <= _SHORT_WORD
            word = np.bincount(words, short + 1e-9).argmax()
            start = texts.word_starts[word]
            end = min(texts.word_ends[word], start + _SHORT_WORD)
            edges = [start, *opened[(opened > start) & (opened < end)], end]
            self.word_cut_at_marks = [texts.joined[left:right] for left, right in pairwise(edges)]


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
        self.documents += len(documents)
        self.utf8_bytes += len(documents.joined.encode())
        self.characters += len(documents.codes)
        self.visible_characters += visible
        self.words += visible - int(np.count_nonzero(documents.inside_word))
        self.unspaced_characters += int(WITHOUT_SPACES[documents.codes[documents.codes >= 0x80]].sum())

    def add_cuts(self, cuts: Mapping[str, Flags]) -> None:
        for one, other in combinations_with_replacement(cuts, 2):
            shared = self.shared_cuts[one, other] + int(np.count_nonzero(cuts[one] & cuts[other]))
            self.shared_cuts[one, other] = self.shared_cuts[other, one] = shared


class Paths:
    """Sorts tokenizers into those that take each distinct word once and those that need whole documents."""

    def __init__(self, tokenizers: Mapping[str, Tokenizer], *, reuse_words: bool = True) -> None:
        placers = {name: OffsetEncoder(tokenizer) for name, tokenizer in tokenizers.items()}
        self._by_word = {name: placer for name, placer in placers.items() if reuse_words and can_cut(placer.tokenizer)}
        self._by_document = {name: placer for name, placer in placers.items() if name not in self._by_word}
        self._cuts = SafeCuts([placer.tokenizer for placer in self._by_word.values()])

    def cut(self, documents: Texts) -> Iterator[tuple[Stretches, dict[str, OffsetEncoder]]]:
        if self._by_word:
            yield Stretches(documents, self._cuts.find(documents)), self._by_word
        if self._by_document:
            yield Stretches(documents, np.empty(0, np.int64)), self._by_document


def tally(
    tokenizers: Mapping[str, Tokenizer], corpus: Corpus, progress: Progress, *, reuse_words: bool = True
) -> Tally:
    totals = Tally({name: TokenizerTally(tokenizer) for name, tokenizer in tokenizers.items()})
    paths = Paths(tokenizers, reuse_words=reuse_words)
    progress(Step("Scoring"))
    reading = deque([Step("")], maxlen=1)
    for documents in in_blocks(corpus.batches(reading.append)):
        before = totals.utf8_bytes
        totals.add_documents(documents)
        total = round(totals.utf8_bytes / share) if (share := reading[0].share) else None
        cuts: dict[str, Flags] = {}
        for stretches, placers in paths.cut(documents):
            found: dict[str, list[tuple[Numbers, Flags, Flags]]] = {name: [] for name in placers}
            for portion, name, placed, changed in _encoded(stretches, placers):
                totals.tokenizers[name].add_portion(placers[name], portion, placed)
                found[name].append((np.diff(placed.edges), changed, _cuts_inside_words(portion.texts, placed)))
                progress(Step("Scoring", before + int(portion.reached * (totals.utf8_bytes - before)), total, "bytes"))
            for name, portions in found.items():
                lengths, changed, inner_cuts = map(np.concatenate, zip(*portions, strict=True))
                own = totals.tokenizers[name]
                own.add_documents(documents, stretches.by_document(lengths), stretches.by_document(changed) > 0)
                if len(tokenizers) > 1:
                    cuts[name] = stretches.by_character(inner_cuts)
        totals.add_cuts(cuts)
    if not totals.characters:
        raise CorpusError(NO_TEXT)
    return totals


def id_counts(tokenizer: Tokenizer, corpus: Corpus, progress: Progress = silent) -> Numbers:
    """How often each id occurs."""
    return tally({"": tokenizer}, corpus, progress).tokenizers[""].id_counts


def _encoded(
    stretches: Stretches, placers: Mapping[str, OffsetEncoder]
) -> Iterator[tuple[Portion, str, EncodedPortion, Flags]]:
    """In order, from two threads: the library encodes for one while Python unpacks for the other."""

    def encode(portion: Portion, name: str) -> tuple[Portion, str, EncodedPortion, Flags]:
        placed = placers[name].place(portion)
        return portion, name, placed, placers[name].changed(portion, placed)

    with ThreadPoolExecutor(2) as pool:
        running = deque[Future[tuple[Portion, str, EncodedPortion, Flags]]]()
        for portion in stretches.portions():
            for name in placers:
                running.append(pool.submit(encode, portion, name))
                if len(running) > 2:
                    yield running.popleft().result()
        yield from (future.result() for future in running)


def _tokens_in_words(texts: Texts, placed: EncodedPortion) -> Numbers:
    wide = placed.ends > placed.starts
    first_words = np.searchsorted(texts.word_ends, placed.starts[wide], "right")
    return times_covered(first_words, np.searchsorted(texts.word_starts, placed.ends[wide]), len(texts.word_starts))


def _cuts_inside_words(texts: Texts, placed: EncodedPortion) -> Flags:
    """A cut between the bytes of one character has no place in the text, and is left out."""
    cuts = np.zeros(len(texts.codes) + 1, bool)
    cuts[placed.starts[1:][placed.starts[1:] >= placed.ends[:-1]]] = True
    cuts[placed.starts[:1]] = True
    return cuts[:-1] & texts.inside_word
