"""Choose new tokens one at a time, each time the one that should save the most tokens on new text."""

import heapq
import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import accumulate

from tokenizer_lib.adapting.extension.vocabulary import Run, Split, Vocabulary
from tokenizer_lib.adapting.extension.words import ONE_USE, WordUses
from tokenizer_lib.progress import Progress, Step

# Whatever is picked for being frequent here is rarer in new text, so some of its uses are not believed.
DOUBTED_USES = 2 * ONE_USE
# A token that a new piece adds to some other word counts as much as this many saved.
HARM = 20
# Of two pairs that are about as frequent, the one with the commoner halves turns up in more new words. A half that is
# e times as common counts as this weight. It was chosen on other text than the benchmark's.
COMMON_HALVES = 3
TRUSTED_USES = 25 * ONE_USE
"""Above this, correcting a count gained nothing, again on other text."""
MOST_WORDS = 200_000
LONGEST_PIECE = 64


def choose_tokens(
    vocabulary: Vocabulary,
    words: WordUses,
    number: int,
    progress: Progress,
    *,
    is_wanted: Callable[[str], bool],
    pairs_only: bool = False,
) -> None:
    """Add up to ``number`` tokens to ``vocabulary``. Only pieces that are wanted are considered."""
    progress(Step("Splitting words"))
    if pairs_only:
        selections = _merge_selections(vocabulary, words, is_wanted)
    else:
        weights = _weighted(vocabulary, {word: words.weight(word) for word in words.counts})
        selections = iter([_Selection(vocabulary, weights, is_wanted)])
    done = 0
    for selection in selections:
        while done < number and selection.add_best():
            if done % 50 == 0:
                progress(Step("Choosing tokens", done, number, "tokens"))
            done += 1
        if done == number:
            return


def _merge_selections(
    vocabulary: Vocabulary, words: WordUses, is_wanted: Callable[[str], bool]
) -> Iterator["_Selection"]:
    """Every merge saves one token a use, so all rests on estimating its uses. A large count needs no correction."""
    counts = {word: count * ONE_USE for word, count in words.counts.items()}
    yield _FrequentMerges(vocabulary, _weighted(vocabulary, counts), is_wanted)
    yield _RareMerges(vocabulary, _weighted(vocabulary, words.weights_for_merges()), is_wanted)


def _weighted(vocabulary: Vocabulary, whole_words: dict[str, int]) -> dict[str, int]:
    """The words that matter most. A very long one is cut, which keeps the work linear."""
    weights: dict[str, int] = defaultdict(int)
    for word, weight in whole_words.items():
        for stretch in vocabulary.stretches(word):
            weights[stretch] += weight
    if len(weights) <= MOST_WORDS:
        return weights
    return dict(heapq.nlargest(MOST_WORDS, weights.items(), key=lambda item: item[1]))


class _Selection:
    """``uses`` holds the weight of every run in the present splits, which estimates what adding it would save.

    Runs can overlap, and under WordPiece a new piece can make another word longer. So the best estimate is tried on
    the words first, and goes back into the heap with a ``correction`` if it then falls behind.
    """

    def __init__(self, vocabulary: Vocabulary, weights: dict[str, int], is_wanted: Callable[[str], bool]) -> None:
        self.vocabulary, self.is_wanted = vocabulary, is_wanted
        splits = {word: vocabulary.split(word) for word in weights}
        self.words = [word for word, split in splits.items() if len(split) > 1 or not all(map(vocabulary.has, split))]
        self.splits = [splits[word] for word in self.words]
        self.weights = [weights[word] for word in self.words]
        # One search through all the words joined is quick enough, and needs no index.
        self.joined = "\0".join(self.words)
        self.starts = list(accumulate((len(word) + 1 for word in self.words), initial=0))
        self.uses: dict[Run, int] = defaultdict(int)
        self.corrections: dict[Run, int] = {}
        for split, weight in zip(self.splits, self.weights, strict=True):
            for run in vocabulary.runs(split):
                self.uses[run] += weight
            for piece in split:
                if not vocabulary.has(piece):
                    self.uses[(piece,)] += weight
        self.waiting: dict[str, list[Run]] = defaultdict(list)
        self.heap = [(-self._worth(run), run) for run in self.uses]
        heapq.heapify(self.heap)

    def add_best(self) -> bool:
        tried: dict[Run, dict[int, Split]] = {}
        while self.heap:
            listed, run = heapq.heappop(self.heap)
            worth = self._worth(run)
            if worth <= 0:
                continue
            if worth < -listed:
                heapq.heappush(self.heap, (-worth, run))
            elif run in tried:
                self._add(run, tried[run])
                return True
            elif self._is_allowed(run):
                tried[run] = self._try(run)
                heapq.heappush(self.heap, (-self._worth(run), run))
        return False

    def _worth(self, run: Run) -> int:
        saving = self.vocabulary.saving(run)
        saved = self.uses[run] * saving + self.corrections.get(run, 0)
        # What is left after the doubt comes first. The rest only orders tokens that were seen once.
        return max(saved - DOUBTED_USES * saving, 0) * 1000 + min(saved, 999) if self.uses[run] else 0

    def _is_allowed(self, run: Run) -> bool:
        vocabulary = self.vocabulary
        piece = vocabulary.piece(run)
        if len(piece) > LONGEST_PIECE or vocabulary.joins_lone_digits(run):
            return False
        if len(run) > 1 and (absent := next((part for part in run if not vocabulary.has(part)), None)):
            self.waiting[absent].append(run)
            return False
        return vocabulary.accepts(run) and self.is_wanted(piece)

    def _try(self, run: Run) -> dict[int, Split]:
        """The splits that ``run`` would change, by the word's index."""
        changes: dict[int, Split] = {}
        if len(run) == 1:
            return changes
        saved = 0
        for index in self._words_with(self.vocabulary.letters(self.vocabulary.piece(run))):
            old = self.splits[index]
            new = self.vocabulary.split_with(run, self.words[index], old)
            if new != old:
                changes[index] = new
                saved += (len(old) - len(new)) * self.weights[index] * (HARM if len(new) > len(old) else 1)
        self.corrections[run] = saved - self.uses[run] * self.vocabulary.saving(run)
        return changes

    def _add(self, run: Run, changes: dict[int, Split]) -> None:
        self.vocabulary.add(run)
        risen = set(self.waiting.pop(run[0], ())) if len(run) == 1 else set()
        shifts: dict[Run, int] = defaultdict(int)
        for index, split in changes.items():
            weight = self.weights[index]
            for old in self.vocabulary.runs(self.splits[index]):
                shifts[old] -= weight
            for new in self.vocabulary.runs(split):
                shifts[new] += weight
            self.splits[index] = split
        for shifted, shift in shifts.items():
            self.uses[shifted] += shift
            if shift > 0:
                risen.add(shifted)
        for other in risen:
            heapq.heappush(self.heap, (-self._worth(other), other))

    def _words_with(self, letters: str) -> Iterator[int]:
        position = self.joined.find(letters)
        while position >= 0:
            index = bisect_right(self.starts, position) - 1
            yield index
            position = self.joined.find(letters, self.starts[index + 1])


class _FrequentMerges(_Selection):
    """As BPE training does it: the most frequent pair, and of two as frequent the one with the lower ids."""

    def __init__(self, vocabulary: Vocabulary, weights: dict[str, int], is_wanted: Callable[[str], bool]) -> None:
        self.ids = dict(vocabulary.old_ids)
        super().__init__(vocabulary, weights, is_wanted)

    def _worth(self, run: Run) -> int:
        saved = self.uses[run] * self.vocabulary.saving(run)
        if saved < TRUSTED_USES:
            return 0
        left, right = (self.ids.get(piece, 0) for piece in (run[0], run[-1]))
        return (saved << 64) - (left << 32) - right

    def _add(self, run: Run, changes: dict[int, Split]) -> None:
        self.ids[self.vocabulary.piece(run)] = len(self.ids)
        super()._add(run, changes)


class _RareMerges(_Selection):
    def __init__(self, vocabulary: Vocabulary, weights: dict[str, int], is_wanted: Callable[[str], bool]) -> None:
        self.piece_uses: Counter[str] = Counter()
        for word, weight in weights.items():
            for piece in vocabulary.split(word):
                self.piece_uses[piece] += weight
        super().__init__(vocabulary, weights, is_wanted)

    def _worth(self, run: Run) -> int:
        if not self.uses[run]:
            return 0
        saved = self.uses[run] * self.vocabulary.saving(run) + self.corrections.get(run, 0)
        commonness = math.log1p(self.piece_uses[run[0]]) + math.log1p(self.piece_uses[run[-1]])
        return int(100 * (saved + COMMON_HALVES * commonness))

    def _add(self, run: Run, changes: dict[int, Split]) -> None:
        self.piece_uses[self.vocabulary.piece(run)] = self.uses[run]
        super()._add(run, changes)
