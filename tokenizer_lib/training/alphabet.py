"""What a vocabulary holds before anything is learnt, and what may never be learnt."""

import re
from dataclasses import dataclass

import numpy as np

from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.pipeline import SPACE_MARK
from tokenizer_lib.training.assembly import reserved_pieces
from tokenizer_lib.training.counts import WordCounts
from tokenizer_lib.words.cutting import steps_of

# All that the library's decoder takes for a byte, which is more than the 256 pieces.
_READ_AS_BYTE = re.compile(r"<0x[0-9A-Fa-f+][0-9A-Fa-f]>")


@dataclass(frozen=True)
class Alphabet:
    reserved: tuple[str, ...]
    """The special tokens, and then the 256 byte pieces under byte fallback."""
    characters: tuple[str, ...]
    """The most needed first: the space mark, and then by frequency."""
    frequencies: tuple[int, ...]


def choose_alphabet(counts: WordCounts, recipe: Recipe) -> Alphabet:
    """The most frequent characters: as many as reach the recipe's coverage and fit its size."""
    codes, offsets = counts.characters()
    totals = np.bincount(codes, np.repeat(counts.counts.astype(np.float64), np.diff(offsets)))
    seen = np.flatnonzero(totals)
    ranked = seen[np.argsort(-totals[seen], kind="stable")]
    if recipe.character_coverage < 1 and len(ranked):
        covered = np.cumsum(totals[ranked])
        ranked = ranked[: np.searchsorted(covered, recipe.character_coverage * covered[-1]) + 1]
    # The decoder turns the mark into a space before it joins bytes, so the mark cannot fall back to bytes.
    characters = dict.fromkeys([*_space_marks(counts.cutting), *map(chr, ranked.tolist())])
    reserved = reserved_pieces(recipe)
    kept = tuple(one for one in characters if one not in reserved)[: recipe.vocab_size - len(reserved)]
    return Alphabet(reserved, kept, tuple(int(totals[ord(one)]) if ord(one) < len(totals) else 0 for one in kept))


def is_reserved(piece: str, recipe: Recipe) -> bool:
    """Whether an entry of this spelling would be taken for a special token or a byte."""
    return piece in recipe.added_tokens or (piece.startswith("<0x") and _READ_AS_BYTE.fullmatch(piece) is not None)


def _space_marks(cutting: str) -> list[str]:
    normalizers, cuts = steps_of(cutting)
    marks = [cut["replacement"] for cut in cuts if cut["type"] == "Metaspace"]
    return marks + [SPACE_MARK for step in normalizers if SPACE_MARK in (step.get("content"), step.get("prepend"))]
