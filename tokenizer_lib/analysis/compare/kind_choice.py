"""Which kind wins a sweep, and on what.

No kind wins by changing text. Among exact kinds the bigram score chooses, because it ranked trained models better than
tokens did (``benchmarks/ranking.py``). Tokens break a tie, and choose where that score cannot be had at one size.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from tokenizer_lib.analysis.compare.curve import BIGRAM, SizeCurve
from tokenizer_lib.analysis.compare.phrases import PHRASES_WON
from tokenizer_lib.analysis.scores.formulas import EXACT, FIDELITIES
from tokenizer_lib.recipe import KINDS
from tokenizer_lib.wording import listed

ROUGH_GUIDE = "The bigram score is a rough guide: it finds poor tokenizers better than it finds the best."


class KindChoice(NamedTuple):
    rows: list[Any]
    """The point of each curve at which it was compared, the winner first."""
    ground: str
    """What it won on, such as "on tokens". Empty if it had no rival."""
    summary: str


def choose_kind(curves: Mapping[str, SizeCurve], asked: int, scope: str) -> KindChoice:
    """At the size ``asked``, or for bigrams the largest below it that exact kinds fill. ``scope`` names the text."""
    rows = _rows_at(curves, asked)
    scored = [curves[row.kind].points.dropna(subset=BIGRAM) for row in rows if row.fidelity == EXACT]
    if len(scored) > 1 and (size := largest_shared(scored, asked)):
        return _by_bigrams(_rows_at(curves, size), size, scope)
    best, *others = rows
    if not others:
        ground = ""
    elif all(row.fidelity != best.fidelity for row in others):
        ground = "as the only exact one" if best.fidelity == EXACT else "as the only one that loses no text"
    else:
        level = listed(row.kind for row in others if (row.fidelity, row.tokens) == (best.fidelity, best.tokens))
        ground = f"on tokens, level with {level}" if level else "on tokens alone"
    opening = f"On {scope}, {best.kind} at {best.vocab_size:,} entries"
    return KindChoice(rows, ground, f"{opening}{f' wins {ground}. It' if ground else ''} {_on_tokens(rows)}")


def _by_bigrams(rows: list[Any], size: int, scope: str) -> KindChoice:
    scored = [row for row in rows if row.vocab_size == size and not math.isnan(row.bigram_bits_per_byte)]
    lowest, second, *_ = scored = sorted(scored, key=lambda row: row.bigram_bits_per_byte)
    tied = [lowest, *(row for row in scored[1:] if row.bigram_gap_low <= 0)]
    best = min(tied, key=lambda row: row.tokens)
    if len(tied) > 1:
        peers = listed(row.kind for row in tied if row is not best)
        ground = f"on tokens, after a tie with {peers} on the bigram score"
        found = (
            f"{listed(row.kind for row in tied)} at {size:,} entries tie on the bigram score, with "
            f"{listed(f'{row.bigram_bits_per_byte:.3f}' for row in tied)} bits per byte "
            f"({_interval(tied[1])} for the gap to {tied[1].kind}). Of these, {best.kind} wins on tokens."
        )
    else:
        ground = "on the bigram score"
        found = (
            f"{best.kind} at {size:,} entries wins {ground}, with {best.bigram_bits_per_byte:.3f} bits per byte: "
            f"{1 - best.bigram_bits_per_byte / second.bigram_bits_per_byte:.1%} fewer than {second.kind} "
            f"({_interval(second)})."
        )
    ranked = list({row.kind: row for row in (best, *scored, *rows)}.values())
    return KindChoice(ranked, ground, f"On {scope}, {found} It {_on_tokens(ranked)} {ROUGH_GUIDE}")


def _interval(row: Any) -> str:
    if math.isnan(row.bigram_gap_low):
        return "too few documents to rule out chance"
    return f"95% interval {row.bigram_gap_low:.1%} to {row.bigram_gap_high:.1%}"


def _on_tokens(rows: Sequence[Any]) -> str:
    """How the first compresses beside the others, and the catch of each that needs fewer tokens."""
    best, *others = rows
    found = f"gives {best.bytes_per_token:.2f} bytes per token" + f" and {best.fidelity}" * (best.fidelity != EXACT)
    behind = [row.kind for row in others if row.tokens > best.tokens]
    sentences = [f"{found}, ahead of {listed(behind)}." if behind else f"{found}."]
    if KINDS[best.kind].phrases and any(not KINDS[kind].phrases for kind in behind):
        sentences.append(PHRASES_WON)
    cheaper = [row for row in others if row.tokens < best.tokens]
    if exact := [row.kind for row in cheaper if row.fidelity == EXACT]:
        sentences.append(f"{listed(exact)} {'need' if exact[1:] else 'needs'} fewer tokens, but more bits.")
    sentences += [f"{row.kind} needs fewer tokens, but {row.fidelity}." for row in cheaper if row.fidelity != EXACT]
    return " ".join(sentences)


def largest_shared(points: Sequence[pd.DataFrame], most: int) -> int | None:
    """The largest size up to ``most`` that each of the tables has."""
    shared = set.intersection(*(set(table["vocab_size"].tolist()) for table in points))
    return max((size for size in shared if size <= most), default=None)


def _rows_at(curves: Mapping[str, SizeCurve], size: int) -> list[Any]:
    """Each curve's last point up to ``size``, or else its first. Exact ones come first, and then by tokens."""
    rows = []
    for curve in curves.values():
        points = list(curve.points.itertuples())
        rows.append(next((point for point in reversed(points) if point.vocab_size <= size), points[0]))
    return sorted(rows, key=lambda row: (FIDELITIES.index(row.fidelity), row.tokens))
