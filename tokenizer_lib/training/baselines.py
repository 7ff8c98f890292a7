"""``word`` and ``char``: the corpus's most frequent words or characters, and the unknown token for all the rest."""

from dataclasses import replace
from itertools import islice

import numpy as np
from tokenizers import models

from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.checks import LARGEST_VOCABULARY
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.long_entries import is_long
from tokenizer_lib.training import assembly
from tokenizer_lib.training.alphabet import choose_alphabet, is_reserved
from tokenizer_lib.training.counts import WordCounts
from tokenizer_lib.training.document_rule import entry_bytes
from tokenizer_lib.training.ladder import Ladder, TrainingData


class WordLadder(Ladder):
    """Smaller sizes are the start of the same list. Equally frequent words come in the order of their bytes."""

    counts: WordCounts

    def __init__(self, recipe: Recipe, data: TrainingData) -> None:
        super().__init__(recipe, data)
        self.counts = data.counts()
        data.progress(Step("Ranking words"))
        frequent = np.count_nonzero(self.counts.counts >= recipe.min_frequency)
        self._ranked = np.argsort(-self.counts.counts, kind="stable")[:frequent]
        self._witnesses = self.counts.witnesses_for(recipe.documents_for_words)
        self._characters = set(_characters(self.counts, recipe))

    def _build(self, recipe: Recipe, progress: Progress) -> Tokenizer:
        words = (word for number in self._ranked if (word := self._entry(number, recipe)))
        vocabulary = _numbered(recipe, list(islice(words, _room(recipe))))
        return assembly.assemble(models.WordLevel(vocabulary, recipe.roles.unk), self._provenance(recipe))

    def _entry(self, number: int, recipe: Recipe) -> str | None:
        """The word of that number, if it may be an entry."""
        word = self.counts.text[self.counts.offsets[number] : self.counts.offsets[number + 1]].tobytes().decode()
        if self._witnesses is not None and not self._witnesses[number, -1] and is_long(entry_bytes(word, recipe)):
            return None
        fits = len(word) <= recipe.max_token_length and set(word) <= self._characters
        return word if fits and not is_reserved(word, recipe) else None


class CharacterLadder(Ladder):
    """The file is a BPE without merges, which every reader of ``tokenizer.json`` knows."""

    counts: WordCounts

    def __init__(self, recipe: Recipe, data: TrainingData) -> None:
        super().__init__(recipe, data)
        self.counts = data.counts()
        data.progress(Step("Ranking characters"))
        self._ranked = _characters(self.counts, recipe)

    def _build(self, recipe: Recipe, progress: Progress) -> Tokenizer:
        characters, room = self._ranked, _room(recipe)
        model = models.BPE(_numbered(recipe, characters[:room]), [], unk_token=recipe.roles.unk)
        return assembly.assemble(
            model, self._provenance(recipe, assembly.left_out_note(recipe, len(characters) - room))
        )


def _characters(counts: WordCounts, recipe: Recipe) -> list[str]:
    """All that the recipe's coverage and minimum frequency allow, the most frequent first."""
    alphabet = choose_alphabet(counts, replace(recipe, vocab_size=LARGEST_VOCABULARY))
    uses = zip(alphabet.characters, alphabet.frequencies, strict=True)
    return [character for character, frequency in uses if frequency >= recipe.min_frequency]


def _room(recipe: Recipe) -> int:
    return recipe.vocab_size - len(assembly.reserved_pieces(recipe))


def _numbered(recipe: Recipe, learnt: list[str]) -> dict[str, int]:
    return {entry: number for number, entry in enumerate([*assembly.reserved_pieces(recipe), *learnt])}
