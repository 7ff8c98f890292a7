"""The sizes that a result's slider offers, and a text split at any of them."""

import math
import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from tokenizer_lib.analysis.compare.curve import SizeCurve, sizes_to_try
from tokenizer_lib.analysis.inspect.model_words import parts_after
from tokenizer_lib.analysis.scores.formulas import ratio
from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.training.assembly import reserved_pieces
from tokenizer_lib.training.every_size import EverySize
from tokenizer_lib.training.ladder import Ladder, curve_top
from tokenizer_lib.training.unigram.learner import ROUND_SIZES
from tokenizer_lib.workflows.split import SplitRow, typed_row

_STEPS = (10, 11, 12, 13, 14, 16, 18, 20, 22, 25, 28, 30, 33, 36, 40, 45, 50, 55, 60, 70, 80, 90)
_FINE_SIZES = [step * 10**power for power in range(5) for step in _STEPS]
"""Round numbers, each about a tenth above the last."""


@dataclass(frozen=True)
class SizeRange:
    sizes: list[int]
    bytes_per_token: Mapping[int, float]
    """On the held-out text, at some of the sizes. Empty if there is no curve."""
    instant: bool
    """Whether ``split_at`` serves these sizes. If not, each is a training run of its own."""


def size_range(
    ladder: Ladder, made: int, curve: SizeCurve | None, texts: Sequence[str], file: Path, progress: Progress
) -> SizeRange:
    """Saves what ``split_at`` needs to ``file``. ``made`` is the size of the tokenizer that the run gave."""
    measured: dict[int, float] = curve.points.set_index("vocab_size")["bytes_per_token"].to_dict() if curve else {}
    recipe = ladder.recipe
    if not ladder.instant or recipe.traits.phrases:
        untried = [size for size in sizes_to_try(None, recipe) if size < made or made == recipe.vocab_size]
        return SizeRange(sorted({made, *(measured or untried)}), measured, instant=False)
    progress(Step("Preparing the other sizes"))
    whole = ladder.at(max(ladder.largest or 0, curve_top(recipe.vocab_size), *measured))
    smallest, largest = _bare_size(whole, recipe), whole.vocab_size
    # A Unigram's run keeps only its round sizes. Any other would need one more round of pruning.
    between = ROUND_SIZES if recipe.traits.model == "Unigram" else _FINE_SIZES
    sizes = sorted({smallest, made, largest, *(size for size in (*measured, *between) if smallest < size < largest)})
    ladder.prepare(sizes, progress=progress)
    file.write_bytes(pickle.dumps(EverySize.of(ladder, whole, sizes)))
    if measured:  # the curve has a point about every doubling, but does not reach the ends
        utf8_bytes = sum(len(text.encode()) for text in texts)
        for size in (smallest, largest, *sizes):
            is_end = size in (smallest, largest)
            if size not in measured and (is_end or all(abs(math.log2(size / other)) > 0.9 for other in measured)):
                measured[size] = ratio(utf8_bytes, len(ladder.at(size).encode_corpus(texts).ids))
    return SizeRange(sizes, dict(sorted(measured.items())), instant=True)


def split_at(file: Path, size: int, text: str, name: str, shown: int | None = None) -> SplitRow:
    """What the tokenizer of that size makes of the text, id for id. ``size`` must be one of the range's."""
    narrow, real = _opened(file).narrowed(size, get_ready(file, text))
    row = typed_row(narrow, text, name, shown=shown)
    return replace(
        row,
        vocab_size=size,
        segments=[segment._replace(ids=tuple(real[one] for one in segment.ids)) for segment in row.segments],
        token_bytes={real[one]: spelt for one, spelt in row.token_bytes.items()},
    )


def _bare_size(tokenizer: Tokenizer, recipe: Recipe) -> int:
    """The size at which every character has an entry, and nothing longer does. A baseline has no such size."""
    reserved, prefix = set(reserved_pieces(recipe)), recipe.traits.continuation_prefix or ""
    characters = (piece for piece in tokenizer.library.get_vocab() if len(piece.removeprefix(prefix)) == 1)
    return len(reserved) + 2 if recipe.traits.baseline else len(reserved.union(characters))


@lru_cache(maxsize=8)
def _opened(file: Path) -> EverySize:
    every_size: EverySize = pickle.loads(file.read_bytes())
    return every_size


@lru_cache(maxsize=8)
def get_ready(file: Path, text: str) -> set[str]:
    """Do the part of ``split_at`` that all sizes share, which is to find the entries in the text."""
    every_size = _opened(file)
    return every_size.pieces_in(part.text for part in parts_after(every_size.pipeline(), text, "pre-tokenizer"))
