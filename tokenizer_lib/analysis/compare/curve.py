"""Which size? Held-out bytes per token against vocabulary size."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pandas as pd

from tokenizer_lib.analysis.compare.comparison import compare
from tokenizer_lib.analysis.scores.formulas import ratio
from tokenizer_lib.analysis.scores.inputs import Tokenizers, by_name
from tokenizer_lib.corpus import as_corpus
from tokenizer_lib.display import Displayed, short_repr
from tokenizer_lib.errors import RecipeError, WorkbenchError
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.settings import DEFAULT_EMBEDDING_WIDTH
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.encoders.corpus_encoder import in_threads
from tokenizer_lib.training.ladder import Ladder, round_sizes
from tokenizer_lib.wording import counted, percent

WORTHWHILE_SAVING = 0.08
"""A rule of thumb: a doubling of the vocabulary has to save this share of the tokens."""
COLUMNS = ["kind", "vocab_size", "tokens", "bytes_per_token", "embedding_parameters", "fidelity"]


@dataclass(frozen=True)
class SizeCurve(Displayed):
    """``points`` has a row for each size, smallest first. ``rivals`` has the same columns, indexed by name."""

    kind: str
    points: pd.DataFrame
    rivals: pd.DataFrame
    floor: int | None
    """The number of pre-tokens, which no size gets below. None unless the tokens are pieces of words."""
    floor_bytes_per_token: float | None
    suggested_size: int
    reason: str
    width: int
    """The length of one embedding."""

    def __repr__(self) -> str:
        return short_repr(self, f"{self.kind} at {counted(len(self.points), 'size')}. {self.reason}")

    @property
    def table(self) -> pd.DataFrame:
        """The points under the name of their kind, and then the rivals."""
        return with_rivals(self.points, self.rivals)


def curve_top(vocab_size: int) -> int:
    """How far a curve looks past the size that was asked for."""
    return max(vocab_size, min(4 * vocab_size, 256_000))


def size_curve(
    ladder: Ladder,
    texts: Iterable[str],
    *,
    rivals: Tokenizers | None = None,
    sizes: Sequence[int] | None = None,
    width: int = DEFAULT_EMBEDDING_WIDTH,
    progress: Progress | bool = silent,
) -> SizeCurve:
    """Score ``ladder``, the result of ``learn``, on held-out ``texts`` at several vocabulary sizes.

    By default these are the recipe's size, and sizes that double up to the largest learnt. Each point is what
    training at that size gives. Unless ``ladder.instant`` is true, it trains once for each.
    """
    check_width(width)
    documents = list(as_corpus(texts))
    with reporting(progress) as report:
        curve = _own_curve(ladder, documents, sizes_to_try(sizes, ladder.recipe, ladder.largest), None, width, report)
        return replace(curve, rivals=rival_points(rivals, documents, width, report))


def curve_around(
    ladder: Ladder,
    mine: Tokenizer,
    rivals: Mapping[str, Tokenizer],
    scores: pd.DataFrame,
    documents: list[str],
    progress: Progress = silent,
) -> SizeCurve:
    """``size_curve``, when the ladder's own size and the rivals already have their ``scores`` on the documents."""
    sizes, width = sizes_to_try(None, ladder.recipe), DEFAULT_EMBEDDING_WIDTH
    curve = _own_curve(ladder, documents, sizes, (mine, scores.loc[mine.name]), width, progress)
    return replace(curve, rivals=_rival_rows(rivals, scores, documents, width))


def _own_curve(
    ladder: Ladder,
    documents: list[str],
    sizes: list[int],
    scored: tuple[Tokenizer, pd.Series] | None,
    width: int,
    progress: Progress,
) -> SizeCurve:
    ladder.prepare(sizes, progress=progress)
    utf8_bytes = sum(len(document.encode()) for document in documents)
    rows: dict[int, dict[str, Any]] = {}
    by_unknowns: dict[int, pd.Series] = {}
    lost_shares: dict[int, float] = {}
    to_build = [size for size in sizes if not scored or size != ladder.recipe.vocab_size]
    tokenizers = chain([scored[0]] if scored else [], _built(ladder, to_build, progress))
    for tokenizer, tokens, unknowns in in_threads(partial(_counted, documents), tokenizers):
        if scored and tokenizer is scored[0]:
            by_unknowns[unknowns] = scored[1]
        # Sizes share their pipeline, so only another number of unknown tokens can change the fidelity. But each size
        # of SentencePiece is a training run of its own.
        elif unknowns not in by_unknowns or tokenizer.sentencepiece_model is not None:
            by_unknowns[unknowns] = compare([tokenizer], documents, basic=True, held_out=False).iloc[0]
        scores = by_unknowns[unknowns]
        rows[tokenizer.vocab_size] = _row(tokenizer, tokens, scores["fidelity"], utf8_bytes, width)
        lost_shares[tokenizer.vocab_size] = scores["lost_share"]
    points = pd.DataFrame([rows[size] for size in sorted(rows)], columns=COLUMNS)
    cuts_words = tokenizer.library.pre_tokenizer is not None and scores["floor"] > len(documents)
    kind = ladder.recipe.traits
    floor = int(scores["floor"]) if cuts_words and not (kind.phrases or kind.baseline) else None
    if kind.baseline:
        suggested, reason = _suggest_by_loss(lost_shares)
    else:
        suggested, reason = suggest(points, width, exhausted=max(rows) < sizes[-1])
    per_token = None if floor is None else ratio(utf8_bytes, floor)
    return SizeCurve(ladder.recipe.kind, points, points[:0], floor, per_token, suggested, reason, width)


def suggest(points: pd.DataFrame, width: int, *, exhausted: bool = False) -> tuple[int, str]:
    """The smallest size from which no larger one saves ``WORTHWHILE_SAVING`` for each doubling, and why."""
    rows = list(zip(points["vocab_size"].tolist(), points["tokens"].tolist(), strict=True))
    for place, (size, tokens) in enumerate(rows[:-1]):
        if all(_saving_per_doubling((size, tokens), larger) < WORTHWHILE_SAVING for larger in rows[place + 1 :]):
            larger, fewer = min(rows[place + 1 :], key=lambda row: abs(math.log2(row[0] / (2 * size))))
            saves = f"only {percent(1 - fewer / tokens)} of the tokens" if fewer < tokens else "no tokens"
            return size, (
                f"{size:,} entries are enough: going on to {larger:,} saves {saves}, "
                f"and costs {_parameters((larger - size) * width)} more embedding parameters at width {width:,}."
            )
    size = rows[-1][0]
    if exhausted:
        return size, f"Take all {size:,} entries: the corpus has no more to give. For more, add text."
    if len(rows) == 1:
        return size, f"Only one size, {size:,}, was tried. Give more sizes to see where growing stops paying."
    *_, ((smaller, more), (_, tokens)) = pairwise(rows)
    return size, (
        f"Take {size:,} entries, the most that were tried: they still save {percent(1 - tokens / more)} of the tokens "
        f"over {smaller:,}, so a larger vocabulary may pay too."
    )


def _suggest_by_loss(lost_shares: Mapping[int, float]) -> tuple[int, str]:
    """A baseline needs as many tokens at any size, so take the smallest of those that lose least."""
    size, smallest = min(sorted(lost_shares), key=lost_shares.__getitem__), min(lost_shares)
    loses = f"{percent(lost_shares[size])} of the text" if lost_shares[size] else "nothing"
    against = f", against {percent(lost_shares[smallest])} at {smallest:,}"
    if percent(lost_shares[size]) == percent(lost_shares[smallest]):
        against = ""
    return (
        size,
        f"For this kind, more entries save no tokens, but can lose less text. At {size:,} it loses {loses}{against}.",
    )


def _saving_per_doubling(smaller: tuple[int, int], larger: tuple[int, int]) -> float:
    doublings = math.log2(larger[0] / smaller[0])
    return float(1 - min(larger[1] / max(smaller[1], 1), 1) ** (1 / doublings))


def _parameters(number: int) -> str:
    return f"{number / 1e6:,.1f} million" if number >= 1e6 else f"{number:,}"


def with_rivals(points: pd.DataFrame, rivals: pd.DataFrame) -> pd.DataFrame:
    named = points.set_index(points["kind"].rename("tokenizer"))
    return pd.concat([named, rivals]) if len(rivals) else named


def sizes_to_try(sizes: Sequence[int] | None, recipe: Recipe, largest: int | None = None) -> list[int]:
    if sizes is None:
        sizes = [recipe.vocab_size, *round_sizes(recipe, largest or curve_top(recipe.vocab_size))]
    if not len(sizes):
        raise RecipeError("No size was given. Give some, such as 4000 and 8000, or leave them out.")
    return sorted({recipe.changed(vocab_size=size).vocab_size for size in sizes})


def check_width(width: int) -> None:
    if width < 1:
        raise WorkbenchError(
            f"The width is {width}. Give the length of one embedding, such as {DEFAULT_EMBEDDING_WIDTH}."
        )


def rival_points(rivals: Tokenizers | None, documents: list[str], width: int, progress: Progress) -> pd.DataFrame:
    named = by_name(rivals) if rivals else {}
    scores = compare(named, documents, basic=True, held_out=False, progress=progress) if named else pd.DataFrame()
    return _rival_rows(named, scores, documents, width)


def _rival_rows(
    rivals: Mapping[str, Tokenizer], scores: pd.DataFrame, documents: list[str], width: int
) -> pd.DataFrame:
    utf8_bytes = sum(len(document.encode()) for document in documents)
    rows = [
        _row(rival, int(scores.loc[name, "tokens"]), scores.loc[name, "fidelity"], utf8_bytes, width)
        for name, rival in rivals.items()
    ]
    return pd.DataFrame(rows, index=pd.Index(list(rivals), name="tokenizer"), columns=COLUMNS)


def _row(tokenizer: Tokenizer, tokens: int, fidelity: str, utf8_bytes: int, width: int) -> dict[str, Any]:
    size = tokenizer.vocab_size
    return dict(
        zip(COLUMNS, (tokenizer.kind, size, tokens, ratio(utf8_bytes, tokens), size * width, fidelity), strict=True)
    )


def _built(ladder: Ladder, sizes: list[int], progress: Progress) -> Iterator[Tokenizer]:
    """Instant sizes come largest first, so that the slowest is scored while the others are built."""
    reached = math.inf
    for done, size in enumerate(sorted(sizes, reverse=ladder.instant)):
        progress(Step("Scoring sizes", done, len(sizes), "sizes"))
        if size < reached or not ladder.instant:  # where the corpus has run out, several sizes are the same
            yield (tokenizer := ladder.at(size))
            reached = tokenizer.vocab_size


def _counted(documents: list[str], tokenizer: Tokenizer) -> tuple[Tokenizer, int, int]:
    """With its tokens, and how many of them are unknown."""
    ids = tokenizer.encode_corpus(documents).ids
    return (
        tokenizer,
        len(ids),
        0 if tokenizer.unknown_id is None else int(np.count_nonzero(ids == tokenizer.unknown_id)),
    )
