"""The WordCounts type."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.corpus.census import ENOUGH, Census
from tokenizer_lib.errors import CorpusError, RecipeError, Setting
from tokenizer_lib.files import PathLike
from tokenizer_lib.kernels.raw_bytes import Bytes, Numbers
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.training.counts import parquet
from tokenizer_lib.wording import counted
from tokenizer_lib.words.cutting import is_byte_level, steps_of, word_cutting
from tokenizer_lib.words.ordering import byte_order, selected
from tokenizer_lib.words.table import Words
from tokenizer_lib.words.witnesses import WitnessedTable, Witnesses

_MOST_BYTES = 2**62  # so that no count of a pair or a character overflows
_UNKNOWN_CENSUS = Census(by_lines=False, lines=ENOUGH)


@dataclass(frozen=True, eq=False, repr=False)
class WordCounts:
    """Each distinct word (pre-token) of a corpus with its count, and the pipeline that cut them.

    The words lie end to end in ``text``, sorted by their bytes; word ``i`` is ``text[offsets[i]:offsets[i + 1]]``.
    They are UTF-8 also under a byte-level pipeline, never its stand-ins such as Ġ. Only a pipeline that goes on
    cutting after its ByteLevel step, as Falcon's does, can end a word inside a character.
    """

    text: Bytes
    offsets: Numbers
    counts: Numbers
    cutting: str
    """The normalizer and pre-tokenizer, as JSON."""
    sources: tuple[dict[str, Any], ...] = ()
    """The fingerprint of each corpus that was counted, with its ``weight`` unless that is 1."""
    notes: tuple[str, ...] = ()
    """What was chosen, and what a cluster's workers skipped or guessed as they read. Not saved."""
    unweighted: Numbers | None = None
    """Once they are weighted: how often each word is really in the text."""
    witnesses: Witnesses | None = None
    """Some of each word's documents, for ``min_documents``. Without them, each use counts as a document."""
    census: Census = _UNKNOWN_CENSUS

    @staticmethod
    def from_items(items: Mapping[str, int], cutting: str) -> "WordCounts":
        kept = sorted(
            (word.encode(errors="surrogateescape"), count) for word, count in items.items() if word and count > 0
        )
        text = np.frombuffer(bytearray().join(word for word, _ in kept), np.uint8)
        offsets = np.cumsum([0, *(len(word) for word, _ in kept)], dtype=np.int64)
        return WordCounts(text, offsets, np.array([count for _, count in kept], np.int64), cutting)

    def __len__(self) -> int:
        return len(self.counts)

    def __repr__(self) -> str:
        return f"<WordCounts: {counted(self.total, 'word')}, {len(self):,} distinct>"

    def __eq__(self, other: object) -> bool:
        """The same words as often, cut the same way, wherever they came from."""
        if not isinstance(other, WordCounts):
            return NotImplemented
        arrays = ((self.text, other.text), (self.offsets, other.offsets), (self.counts, other.counts))
        return self.cutting == other.cutting and all(np.array_equal(mine, theirs) for mine, theirs in arrays)

    def __add__(self, other: "WordCounts") -> "WordCounts":
        return add_counts([self, other]) if isinstance(other, WordCounts) else NotImplemented

    @property
    def words(self) -> Words:
        return Words(self.text, self.offsets, self.counts)

    @property
    def uses(self) -> Numbers:
        return self.counts if self.unweighted is None else self.unweighted

    @property
    def total(self) -> int:
        return int(self.counts.sum())

    @property
    def byte_level(self) -> bool:
        return is_byte_level(self.cutting)

    def items(self) -> Iterator[tuple[str, int]]:
        text = self.text.tobytes()
        words = (text[start:end].decode(errors="surrogateescape") for start, end in pairwise(self.offsets.tolist()))
        return zip(words, self.counts.tolist(), strict=True)

    def most_common(self, number: int) -> list[tuple[str, int]]:
        chosen = selected(self.words, np.argsort(-self.counts, kind="stable")[:number])
        return list(WordCounts(*chosen, self.cutting).items())

    def characters(self) -> tuple[NDArray[np.int32], Numbers]:
        """The words end to end as code points, and their offsets in those."""
        codes = np.frombuffer(bytearray(str(self.text.data, "utf-8"), "utf-32-le"), np.int32)
        later_bytes = np.flatnonzero((self.text & 0xC0) == 0x80)
        return codes, self.offsets - np.searchsorted(later_bytes, self.offsets)

    def fingerprint(self) -> dict[str, Any]:
        """The corpus's own, or the totals and the sources of several."""
        if len(self.sources) == 1 and "weight" not in self.sources[0]:
            return dict(self.sources[0])
        totals = {name: sum(source.get(name, 0) for source in self.sources) for name in ("documents", "bytes")}
        return {**totals, "sources": [dict(source) for source in self.sources]}

    def weighted(self, weight: float) -> "WordCounts":
        """As if the text were ``weight`` times as long. What one count loses by rounding goes to the next word."""
        _check_weight(weight)
        if weight == 1:
            return self
        _check_size(weight * self._bytes())
        whole, part = divmod(weight, 1)
        shares = np.rint(np.cumsum(self.counts) * float(part)).astype(np.int64)
        counts = self.counts * int(whole) + np.diff(shares, prepend=0)
        sources = tuple({**source, "weight": source.get("weight", 1) * float(weight)} for source in self.sources)
        return replace(self, counts=counts, unweighted=self.uses, sources=sources)._only(np.flatnonzero(counts))

    def at_least(self, min_count: int) -> "WordCounts":
        """Without the words that are rarer. In a large corpus most distinct words occur once."""
        kept = np.flatnonzero(self.counts >= min_count)
        if len(kept) == len(self):
            return self
        if not len(kept):
            raise CorpusError(f"No word occurs {counted(min_count, 'time')}. Give a lower minimum count.")
        sources = tuple({**source, "min_count": min_count} for source in self.sources)
        return replace(self, sources=sources)._only(kept)

    def witnesses_for(self, min_documents: int) -> Witnesses | None:
        """Rows of that width, or None where the rule is off."""
        return None if min_documents == 1 or self.census.is_too_short else self._rows(min_documents)

    def fits(self, recipe: Recipe) -> bool:
        """Whether they serve as well as counting the text again."""
        known = 1 if self.witnesses is None else self.witnesses.shape[1]
        is_alike = recipe.traits.learns_from_counts and word_cutting(recipe) == self.cutting
        return is_alike and known >= recipe.documents_for_words

    def check_fits(self, recipe: Recipe) -> None:
        if word_cutting(recipe) != self.cutting:
            raise RecipeError(
                f"These words were cut by {_steps(self.cutting)}, but the recipe cuts by "
                f"{_steps(word_cutting(recipe))}{_settings_hint(self.cutting, word_cutting(recipe))}. "
                "Give the kind, splitting and normalisation that they were counted with, or count again."
            )
        if self.witnesses is not None and (known := self.witnesses.shape[1]) < recipe.documents_for_words:
            raise RecipeError(
                f"These counts know up to {known} documents of each word. Count again with ",
                Setting("min_documents", recipe.min_documents),
                ".",
            )

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a Parquet file with the columns ``word`` and ``count``."""
        parquet.write(path, self, overwrite=overwrite)

    @staticmethod
    def load(path: PathLike) -> "WordCounts":
        saved = WordCounts(**parquet.read(path))
        _check_size(saved._bytes())
        return _summed([saved])  # another program may have filtered, sorted or joined the rows

    def _only(self, chosen: Numbers) -> "WordCounts":
        text, offsets, counts = selected(self.words, chosen)
        unweighted = None if self.unweighted is None else self.unweighted[chosen]
        witnesses = None if self.witnesses is None else self.witnesses[chosen]
        return replace(self, text=text, offsets=offsets, counts=counts, unweighted=unweighted, witnesses=witnesses)

    def _rows(self, width: int, first_free: int = 1) -> Witnesses:
        """Without witnesses, each use gets a made-up document of its own, numbered from ``first_free``."""
        if self.witnesses is not None:
            return np.ascontiguousarray(self.witnesses[:, :width])
        made_up = np.arange(first_free, first_free + len(self) * width).astype(np.uint32).reshape(len(self), width)
        return np.where(np.arange(width) < self.uses[:, None], made_up, 0).astype(np.uint32)

    def _bytes(self) -> float:
        return float((np.diff(self.offsets) * self.counts.astype(np.float64)).sum())


def add_counts(sources: Sequence[WordCounts], weights: Sequence[float] | None = None) -> WordCounts:
    """The sum of several counts. A weight of 5 makes a source count as five copies of itself.

    If a weight is under 1 they are all scaled up until none is, so that no rare word is rounded away.
    """
    if not sources:
        raise CorpusError("There are no word counts to add. Give at least one.")
    weights = [1] * len(sources) if weights is None else weights
    if len(weights) != len(sources):
        raise CorpusError(
            f"Got {counted(len(weights), 'weight')} for {counted(len(sources), 'source')}. Give one for each, or none."
        )
    cutting = sources[0].cutting
    for source, weight in zip(sources, weights, strict=True):
        _check_weight(weight)
        if source.cutting != cutting:
            raise RecipeError(
                f"Words cut by {_steps(cutting)} cannot be added to words cut by {_steps(source.cutting)}"
                f"{_settings_hint(cutting, source.cutting)}. Count every source with the same recipe. "
                "If only some have vowel signs, as Hindi does, count each again with one splitting (",
                Setting("splitting", "o200k"),
                ").",
            )
    parts = [source.weighted(weight / min(1, *weights)) for source, weight in zip(sources, weights, strict=True)]
    if len(parts) == 1:
        return parts[0]
    _check_size(sum(part._bytes() for part in parts))
    return _summed(parts)


def _summed(parts: Sequence[WordCounts]) -> WordCounts:
    width = min((part.witnesses.shape[1] for part in parts if part.witnesses is not None), default=0)
    table, numbers = WitnessedTable(width), list[Numbers]()
    for part in parts:
        numbers.append(table.add_words(part.words, part._rows(width, 1 + width * sum(map(len, numbers)))))
    words, witnesses = table.contents()
    unweighted = None
    if any(part.unweighted is not None for part in parts):
        unweighted = np.zeros(len(words.counts), np.int64)
        np.add.at(unweighted, np.concatenate(numbers), np.concatenate([part.uses for part in parts]))
    total = WordCounts(
        *words,
        parts[0].cutting,
        tuple(origin for part in parts for origin in part.sources),
        unweighted=unweighted,
        witnesses=witnesses if width else None,
        census=Census.together(part.census for part in parts),
    )
    return total._only(byte_order(words))


def _check_weight(weight: object) -> None:
    if not isinstance(weight, int | float | np.integer | np.floating) or not 0 < weight < math.inf:
        raise CorpusError(f"A weight is {weight!r}. Give a number above 0, such as 2.5.")


def _check_size(size: float) -> None:
    if size >= _MOST_BYTES:
        raise CorpusError("These counts are too large to add up. Use smaller weights, closer to each other.")


def _steps(cutting: str) -> str:
    return " + ".join(step["type"] for steps in steps_of(cutting) for step in steps) or "nothing"


def _settings_hint(one: str, other: str) -> str:
    return " with other settings" if _steps(one) == _steps(other) else ""
