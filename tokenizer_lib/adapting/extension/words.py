"""Cut text into words exactly as a base tokenizer does, and count how often and how widely each occurs.

A word is a pre-token in the base's own spelling, such as "Ġstatin".
"""

import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from tokenizer_lib.corpus import blocks
from tokenizer_lib.corpus.memory import encoded
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.long_entries import is_long
from tokenizer_lib.training.counts import WordCounts
from tokenizer_lib.words.arrays import grown
from tokenizer_lib.words.byte_alphabet import from_byte_alphabet, to_byte_alphabet
from tokenizer_lib.words.cutter import cutter_for
from tokenizer_lib.words.cutting import cutting_from, cutting_of, is_byte_level, steps_of
from tokenizer_lib.words.table import WordTable

# About one article or source file. Repeats within a passage say less about new text than repeats across passages.
PASSAGE_CHARACTERS = 8_000
ONE_USE = 16
"""The weight of a word that occurs once. Weights are whole numbers, so that every machine ranks alike."""
_NEARLY_EVERYWHERE = 0.85


class PreTokenizer:
    def __init__(self, base: Tokenizer, new_special_tokens: Iterable[str] = ()) -> None:
        self._normalizer = base.library.normalizer
        self._pre_tokenizer = base.library.pre_tokenizer
        added = [*(token.content for token in base.added_tokens.values()), *new_special_tokens]
        added.sort(key=len, reverse=True)
        self.added_token = re.compile("|".join(map(re.escape, added)) or "(?!)")
        self.cuts_at_spaces = len(self.pre_tokens("a b c")) >= 3
        self.space = "Ġ" if base.spelling.byte_level else base.spelling.space_mark or " "
        self._lead = self.pre_tokens("a")
        normalizers, cuts = steps_of(cutting_of(base.library))
        if not self.cuts_at_spaces:
            cuts.append(
                {
                    "type": "Split",
                    "pattern": {"Regex": f"{self.space}+[^{self.space}]*"},
                    "behavior": "Isolated",
                    "invert": False,
                }
            )
        self.cutting = cutting_from(normalizers, cuts)
        """Llama hands its model whole texts. This cuts those at spaces, so that a new token stays in one word."""

    def pre_tokens(self, text: str) -> list[str]:
        """What the model is handed, one at a time. No token can span two of these."""
        if self._normalizer is not None:
            text = self._normalizer.normalize_str(text)
        if self._pre_tokenizer is None:
            return [text] if text else []
        return [word for word, _ in self._pre_tokenizer.pre_tokenize_str(text)]

    def pre_tokens_after_space(self, text: str) -> list[str]:
        """The pre-tokens of ``text`` in the middle of a sentence."""
        words = self.pre_tokens(f"a {text}")[max(len(self._lead) - 1, 0) :]
        if words and self._lead:
            words[0] = words[0].removeprefix(self._lead[-1])
        return [word for word in words if word]


@dataclass
class WordUses:
    counts: Counter[str] = field(default_factory=Counter)
    passages: Counter[str] = field(default_factory=Counter)
    """In how many passages each word occurs."""

    def weight(self, word: str) -> int:
        """Nine uses in one passage weigh as much as three uses in three."""
        return math.isqrt(self.counts[word] * self.passages[word] * ONE_USE**2)

    def weights_for_merges(self) -> dict[str, int]:
        """Short merges live off the commonest words, which ``weight`` undervalues, as they repeat in every passage.

        So a word's count is set against the count that would reach as many passages if it were spread by chance.
        """
        room = max(self.passages.values(), default=0) + 1
        weights = {}
        for word, count in self.counts.items():
            reached = self.passages[word] / room
            by_chance = count if reached > _NEARLY_EVERYWHERE else min(count, -room * math.log1p(-reached))
            weights[word] = round(ONE_USE * math.sqrt(count * by_chance))
        return weights


class DocumentRule:
    """A long piece must occur in ``min_documents`` documents. Without ``counts``, any piece will do."""

    def __init__(self, base: Tokenizer, counts: WordCounts | None, min_documents: int) -> None:
        self.has_refused = False
        self._spelling = base.spelling
        self._witnesses = None if counts is None else counts.witnesses_for(min_documents)
        self._text = b"" if counts is None else counts.text.tobytes()
        self._offsets: list[int] = [] if counts is None else counts.offsets.tolist()

    def allows(self, letters: str) -> bool:
        """``letters`` is a piece without the marks of a word's edges."""
        if self._witnesses is None or not is_long(self._spelling.true_bytes(letters)):
            return True
        sought = from_byte_alphabet(letters) if self._spelling.byte_level else letters.encode()
        documents = {0}
        place = self._text.find(sought)
        while place >= 0:
            word = bisect_right(self._offsets, place) - 1
            if place + len(sought) <= self._offsets[word + 1]:
                documents.update(self._witnesses[word].tolist())
                if len(documents) > self._witnesses.shape[1]:
                    return True
            place = self._text.find(sought, self._offsets[word + 1])
        self.has_refused = True
        return False


def count_uses(documents: Iterable[str], cutter: PreTokenizer, progress: Progress = silent) -> WordUses:
    find_words, table = cutter_for(cutter.cutting).words, WordTable()
    passages = np.zeros(0, np.int64)
    read = 0
    for number, passage in enumerate(_passages(documents, cutter)):
        found = np.concatenate([passages[:0], *map(table.add, find_words(blocks.joined(encoded(passage))))])
        if len(table) > len(passages):
            passages = grown(passages, 2 * len(table))
        size = sum(map(len, passage))
        parts = max(size // PASSAGE_CHARACTERS, 1)  # a long document is several passages
        for part in range(parts):
            passages[found[len(found) * part // parts : len(found) * (part + 1) // parts]] += 1  # once for each word
        read += size
        if number % 32 == 0:
            progress(Step("Counting words", read, None, "characters"))
    words = list(map(to_byte_alphabet if is_byte_level(cutter.cutting) else bytes.decode, table.since(0).each()))
    counts = table.words().counts
    return WordUses(*(Counter(dict(zip(words, one.tolist(), strict=True))) for one in (counts, passages[: len(words)])))


def _passages(documents: Iterable[str], cutter: PreTokenizer) -> Iterator[list[str]]:
    """Runs of text of about the same size. Added tokens are left out, since the model never sees them."""
    passage: list[str] = []
    size = 0
    for document in documents:
        for text in filter(None, cutter.added_token.split(document)):
            passage.append(text)
            size += len(text)
            if size >= PASSAGE_CHARACTERS:
                yield passage
                passage, size = [], 0
    if passage:
        yield passage
