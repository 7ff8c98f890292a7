"""Which size? Held-out bytes per token against vocabulary size."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from tokenizer_lib.analysis.compare.comparison import compare
from tokenizer_lib.analysis.compare.model_size import SizeForModel, check_width, size_for_model
from tokenizer_lib.analysis.compare.size_advice import (
    Evidence,
    SizeAdvice,
    advise_for_model,
    advise_on_compression,
    advise_on_loss,
)
from tokenizer_lib.analysis.scores.bigram import Bits, bigram_bits
from tokenizer_lib.analysis.scores.formulas import EXACT, ratio
from tokenizer_lib.analysis.scores.inputs import Tokenizers, by_name
from tokenizer_lib.corpus import as_corpus
from tokenizer_lib.display import Displayed, short_repr
from tokenizer_lib.errors import RecipeError
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.settings import DEFAULT_EMBEDDING_WIDTH
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.encoders.corpus_encoder import TokenIds, in_threads
from tokenizer_lib.training.ladder import LARGEST_UNASKED, Ladder, curve_top, round_sizes
from tokenizer_lib.wording import counted

COLUMNS = ["kind", "vocab_size", "tokens", "bytes_per_token", "embedding_parameters", "fidelity"]
BIGRAM = "bigram_bits_per_byte"


@dataclass(frozen=True)
class SizeCurve(Displayed):
    """``points`` has a row for each size, smallest first. ``rivals`` has the same columns, indexed by name."""

    kind: str
    points: pd.DataFrame
    rivals: pd.DataFrame
    floor: int | None
    """The number of pre-tokens, which no size gets below. None unless the tokens are pieces of words."""
    floor_bytes_per_token: float | None
    advice: SizeAdvice
    width: int
    """The length of one embedding."""
    for_model: SizeForModel | None = None
    """The range that the curve marks. None without a model's size, and for a baseline."""
    bits: Mapping[int, Bits] = field(default_factory=dict)
    """In a sweep: for each size that is exact, the bigram model's bits for each document."""

    def __repr__(self) -> str:
        return short_repr(self, f"{self.kind} at {counted(len(self.points), 'size')}. {self.reason}")

    @property
    def suggested_size(self) -> int:
        return self.advice.size

    @property
    def reason(self) -> str:
        return " ".join(self.advice.sentences)

    @property
    def table(self) -> pd.DataFrame:
        """The points under the name of their kind, and then the rivals."""
        return with_rivals(self.points, self.rivals)

    def to_dict(self) -> dict[str, Any]:
        shown = ("points", "floor", "floor_bytes_per_token", "suggested_size", "reason", "width")
        return {**{name: getattr(self, name) for name in shown}, "for_model": self.for_model and asdict(self.for_model)}


@dataclass(frozen=True)
class Yardstick:
    """What every point of a curve, and every rival, is measured with."""

    documents: list[str]
    width: int
    model: SizeForModel | None
    held_out: bool = True
    bigram_sample: list[str] | None = None
    """The text to fit bigram models on. Without it, that score is left out."""

    @staticmethod
    def settled(model_parameters: float | str | None, width: int | None = None) -> "Yardstick":
        """Without documents yet, so that a mistake is refused before any is read."""
        if model_parameters is not None:
            model = size_for_model(model_parameters, width)
            return Yardstick([], model.width, model)
        check_width(width := DEFAULT_EMBEDDING_WIDTH if width is None else width)
        return Yardstick([], width, None)

    @cached_property
    def utf8_bytes(self) -> int:
        return sum(len(document.encode()) for document in self.documents)

    def row(self, tokenizer: Tokenizer, tokens: int, fidelity: str, bits: Bits | None, size: int = 0) -> dict[str, Any]:
        """A ``size`` replaces the tokenizer's own, for a point that was counted without building one."""
        size = size or tokenizer.vocab_size
        values = tokenizer.kind, size, tokens, ratio(self.utf8_bytes, tokens), size * self.width, fidelity
        row = dict(zip(COLUMNS, values, strict=True))
        return row if bits is None else {**row, BIGRAM: ratio(float(bits.sum()), self.utf8_bytes)}

    def bits(self, tokenizer: Tokenizer, fidelity: str, encoded: TokenIds | None = None) -> Bits | None:
        """None unless it is exact, because text that was changed or lost is easier to foretell."""
        if self.bigram_sample is None or fidelity != EXACT:
            return None
        held_out = encoded or tokenizer.encode_corpus(self.documents)
        return bigram_bits(tokenizer.encode_corpus(self.bigram_sample), held_out, tokenizer.highest_id + 1)


def size_curve(
    ladder: Ladder,
    texts: Iterable[str],
    *,
    rivals: Tokenizers | None = None,
    sizes: Sequence[int] | None = None,
    width: int | None = None,
    model_parameters: float | str | None = None,
    progress: Progress | bool = silent,
) -> SizeCurve:
    """Score ``ladder``, the result of ``learn``, on held-out ``texts`` at several vocabulary sizes.

    By default these are the recipe's size, sizes that double up to the largest learnt, and the size that suits a model
    of ``model_parameters``. Each point is what training at that size gives. Unless ``ladder.instant`` is true, it
    trains once for each.
    """
    yardstick = replace(Yardstick.settled(model_parameters, width), documents=list(as_corpus(texts)))
    wanted = sizes_to_try(sizes, ladder.recipe, ladder.largest, yardstick.model)
    with reporting(progress) as report:
        curve = measured_curve(ladder, wanted, yardstick, report)
        return replace(curve, rivals=rival_points(rivals, yardstick, report))


def curve_around(
    ladder: Ladder,
    mine: Tokenizer,
    rivals: Mapping[str, Tokenizer],
    scores: pd.DataFrame,
    yardstick: Yardstick,
    progress: Progress = silent,
) -> SizeCurve:
    """``size_curve``, when the ladder's own size and the rivals already have their ``scores`` on the documents."""
    sizes = sizes_to_try(None, ladder.recipe, model=yardstick.model)
    curve = measured_curve(ladder, sizes, yardstick, progress, (mine, scores.loc[mine.name]))
    return replace(curve, rivals=_rival_rows(rivals, scores, yardstick))


def measured_curve(
    ladder: Ladder,
    sizes: list[int],
    yardstick: Yardstick,
    progress: Progress,
    scored: tuple[Tokenizer, pd.Series] | None = None,
) -> SizeCurve:
    """Without rivals. ``scored`` is the tokenizer of the ladder's own size, if it has its scores already."""
    ladder.prepare(sizes, progress=progress)
    documents, kind = yardstick.documents, ladder.recipe.traits
    rows: dict[int, dict[str, Any]] = {}
    by_unknowns: dict[int, pd.Series] = {}
    lost_shares: dict[int, float] = {}
    bits: dict[int, Bits] = {}
    to_build = [size for size in sizes if not scored or size != ladder.recipe.vocab_size]
    if scored and yardstick.bigram_sample is None and (counts := ladder.tokens_by_size(documents, sizes)):
        mine, scores = scored
        to_build = []
        for size, count in counts.items():
            rows[size] = yardstick.row(mine, count, scores["fidelity"], None, size)
    tokenizers = chain([scored[0]] if scored else [], _built(ladder, to_build, progress))
    for tokenizer, encoded, unknowns in in_threads(partial(_encoded, documents), tokenizers):
        if scored and tokenizer is scored[0]:
            by_unknowns[unknowns] = scored[1]
        # Sizes share their pipeline, so only another number of unknown tokens can change the fidelity. But each size
        # of SentencePiece is a training run of its own.
        elif unknowns not in by_unknowns or tokenizer.sentencepiece_model is not None:
            by_unknowns[unknowns] = compare([tokenizer], documents, basic=True, held_out=False).iloc[0]
        scores, size = by_unknowns[unknowns], tokenizer.vocab_size
        if (spent := yardstick.bits(tokenizer, scores["fidelity"], encoded)) is not None:
            bits[size] = spent
        rows[size] = yardstick.row(tokenizer, len(encoded.ids), scores["fidelity"], spent)
        lost_shares[size] = scores["lost_share"]
    points = pd.DataFrame([rows[size] for size in sorted(rows)])
    cuts_words = tokenizer.library.pre_tokenizer is not None and scores["floor"] > len(documents)
    floor = int(scores["floor"]) if cuts_words and not (kind.phrases or kind.baseline) else None
    per_token = None if floor is None else ratio(yardstick.utf8_bytes, floor)
    if kind.baseline:
        advice, model = advise_on_loss(lost_shares, yardstick.model), None
    else:
        tokens = {size: row["tokens"] for size, row in rows.items()}
        advice, model = _advice(ladder, tokens, yardstick, exhausted=max(rows) < sizes[-1]), yardstick.model
    return SizeCurve(ladder.recipe.kind, points, points[:0], floor, per_token, advice, yardstick.width, model, bits)


def _advice(ladder: Ladder, tokens: Mapping[int, int], yardstick: Yardstick, *, exhausted: bool) -> SizeAdvice:
    held_out_bytes = yardstick.utf8_bytes if yardstick.held_out else 0
    corpus_bytes = (ladder.provenance.corpus or {}).get("bytes", 0)
    evidence = Evidence(len(yardstick.documents), held_out_bytes, corpus_bytes, exhausted)
    if yardstick.model:
        return advise_for_model(tokens, yardstick.model, evidence)
    return advise_on_compression(tokens, yardstick.width, evidence)


def with_rivals(points: pd.DataFrame, rivals: pd.DataFrame) -> pd.DataFrame:
    named = points.set_index(points["kind"].rename("tokenizer"))
    return pd.concat([named, rivals]) if len(rivals) else named


def sizes_to_try(
    sizes: Sequence[int] | None, recipe: Recipe, largest: int | None = None, model: SizeForModel | None = None
) -> list[int]:
    """Unless sizes were given, they go on to the one that suits ``model``, to see whether the corpus fills it."""
    if sizes is None:
        sizes = [recipe.vocab_size, *round_sizes(recipe, largest or curve_top(recipe.vocab_size))]
        suited = min(model.entries, LARGEST_UNASKED) if model and not recipe.traits.baseline else 0
        if on_the_way := round_sizes(recipe, suited):  # none where the alphabet would hardly fit
            sizes += [*(size for size in on_the_way if size > max(sizes)), suited]
    if not len(sizes):
        raise RecipeError("No size was given. Give some, such as 4000 and 8000, or leave them out.")
    return sorted({recipe.changed(vocab_size=size).vocab_size for size in sizes})


def rival_points(rivals: Tokenizers | None, yardstick: Yardstick, progress: Progress) -> pd.DataFrame:
    named, documents = by_name(rivals) if rivals else {}, yardstick.documents
    scores = compare(named, documents, basic=True, held_out=False, progress=progress) if named else pd.DataFrame()
    return _rival_rows(named, scores, yardstick)


def _rival_rows(rivals: Mapping[str, Tokenizer], scores: pd.DataFrame, yardstick: Yardstick) -> pd.DataFrame:
    rows = []
    for name, rival in rivals.items():
        tokens, fidelity = scores.loc[name, ["tokens", "fidelity"]]
        rows.append(yardstick.row(rival, int(tokens), fidelity, yardstick.bits(rival, fidelity)))
    return pd.DataFrame(rows, pd.Index(list(rivals), name="tokenizer"), None if rows else COLUMNS)


def _built(ladder: Ladder, sizes: list[int], progress: Progress) -> Iterator[Tokenizer]:
    """Instant sizes come largest first, so that the slowest is scored while the others are built."""
    reached = math.inf
    for done, size in enumerate(sorted(sizes, reverse=ladder.instant)):
        progress(Step("Scoring sizes", done, len(sizes), "sizes"))
        if size < reached or not ladder.instant:  # where the corpus has run out, several sizes are the same
            yield (tokenizer := ladder.at(size))
            reached = tokenizer.vocab_size


def _encoded(documents: list[str], tokenizer: Tokenizer) -> tuple[Tokenizer, TokenIds, int]:
    """With its ids, and how many of them are unknown."""
    encoded, unknown = tokenizer.encode_corpus(documents), tokenizer.unknown_id
    return tokenizer, encoded, 0 if unknown is None else int(np.count_nonzero(encoded.ids == unknown))
