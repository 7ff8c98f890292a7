"""A few words of context for each word in a table, so that its split can be shown as it really is."""

from collections.abc import Iterable
from typing import NamedTuple

from tokenizer_lib.analysis.scoring.word_costs import find_word
from tokenizer_lib.corpus import Corpus
from tokenizer_lib.tokenizer import Tokenizer

_CONTEXT_CHARACTERS = 40
_LONGEST_WORD = 300


class Example(NamedTuple):
    text: str
    start: int
    end: int

    def pieces(self, tokenizer: Tokenizer) -> str:
        """Such as "ib|up|ro|fen"."""
        segments = tokenizer.split(self.text, special_as_text=True)
        parts = (self.text[max(part.start, self.start) : min(part.end, self.end)] for part in segments)
        return "|".join(filter(None, parts))


def find_examples(words: Iterable[str], corpus: Corpus) -> dict[str, Example]:
    """Reads only as far as the last word's first occurrence."""
    examples = {word: _around(word, 0, len(word)) for word in words}
    missing = set(examples)
    for batch in corpus.batches():
        joined = "\n".join(batch)
        for word in [word for word in missing if word in joined]:
            places = ((text, find_word(word, text)) for text in batch if word in text)
            if found := next(((text, place) for text, place in places if place >= 0), None):
                examples[word] = _around(*found, len(word))
                missing.remove(word)
        if not missing:
            break
    return examples


def _around(text: str, start: int, length: int) -> Example:
    end = start + min(length, _LONGEST_WORD)
    left, right = max(start - _CONTEXT_CHARACTERS, 0), end + _CONTEXT_CHARACTERS
    # Whole words only, where there are spaces to go by.
    if left:
        left = text.find(" ", left, start - 1) + 1 or left
    if right < len(text):
        right = max(text.rfind(" ", end + 1, right), 0) or right
    return Example(text[left:right], start - left, end - left)
