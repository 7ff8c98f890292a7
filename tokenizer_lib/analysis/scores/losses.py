"""What ``Tokenizer.split`` would say is lost or special, for all the tokens of a block at once.

A group is a run of tokens that share characters, and stands for one of ``split``'s segments.
"""

from typing import NamedTuple

import numpy as np

from tokenizer_lib.analysis.scores.characters import MARKS, Flags, Numbers, Texts, edges_of
from tokenizer_lib.analysis.scores.token_offsets import PlacedTokens
from tokenizer_lib.tokenizer import Tokenizer


class Losses(NamedTuple):
    characters: Numbers
    """The places of the visible characters that became unknown or vanished."""
    specials_matched: int


class _Groups(NamedTuple):
    starts: Numbers
    ends: Numbers
    edges: Numbers
    """Group ``i`` has the tokens from ``edges[i]`` to ``edges[i + 1]``."""


def losses(tokenizer: Tokenizer, texts: Texts, placed: PlacedTokens) -> Losses:
    special_ids, unknown_id = list(tokenizer.special_tokens.values()), tokenizer.unknown_id
    odd_ids = special_ids if unknown_id is None else [*special_ids, unknown_id]
    nothing = np.empty(0, np.int64)
    if not _among(placed.ids, odd_ids).any() and not len(_uncovered(texts, placed.starts, placed.ends)):
        return Losses(nothing, 0)
    starts, ends, edges = _groups(texts, placed)
    unknown = nothing
    if unknown_id is not None:
        found = np.unique(np.searchsorted(edges, np.flatnonzero(placed.ids == unknown_id), "right") - 1)
        # The unknown token's own text, as in WikiText, is not lost.
        piece, ranges = (
            tokenizer.id_to_token(unknown_id),
            zip(starts[found].tolist(), ends[found].tolist(), strict=True),
        )
        unknown = found[np.array([texts.joined[start:end].strip() != piece for start, end in ranges], bool)]
    special = _among(placed.ids[edges[1:] - 1], special_ids)
    special[unknown] = False
    lost = np.append(_uncovered(texts, starts, ends), _visible_between(texts, starts[unknown], ends[unknown]))
    return Losses(lost, int(np.count_nonzero(special)))


def _among(ids: Numbers, wanted: list[int]) -> Flags:
    """Faster than ``np.isin``. An id past the table is clipped to its last flag, which is false."""
    flags = np.zeros(max(wanted, default=0) + 2, bool)
    flags[wanted] = True
    return flags.take(ids, mode="clip")


def _uncovered(texts: Texts, starts: Numbers, ends: Numbers) -> Numbers:
    """The visible characters between each range and the next."""
    lefts, rights = np.append(0, ends), np.append(starts, len(texts.codes))
    gaps = np.flatnonzero(lefts < rights)
    return _visible_between(texts, lefts[gaps], rights[gaps])


def _visible_between(texts: Texts, starts: Numbers, ends: Numbers) -> Numbers:
    edges = edges_of(ends - starts)
    places: Numbers = np.repeat(starts - edges[:-1], ends - starts) + np.arange(edges[-1])
    return places[texts.visible[places]]


def _groups(texts: Texts, placed: PlacedTokens) -> _Groups:
    """A token without width joins the next one, or the last group of its document, or else takes all of that."""
    starts, ends = placed.starts, placed.ends
    filled = np.flatnonzero(np.diff(placed.edges))
    lasts = placed.edges[filled + 1] - 1
    wide = ends > starts
    if not wide[lasts].all():
        starts, ends = starts.copy(), ends.copy()
        for document, last in zip(filled[~wide[lasts]].tolist(), lasts[~wide[lasts]].tolist(), strict=True):
            own = placed.edges[document] + np.flatnonzero(wide[placed.edges[document] : last])
            starts[last], ends[last] = (
                (starts[own[-1]], ends[own[-1]]) if len(own) else texts.edges[document : document + 2]
            )
        wide = ends > starts
    tokens = np.flatnonzero(wide)
    least, most = np.minimum.accumulate(starts[tokens][::-1])[::-1], np.maximum.accumulate(ends[tokens])
    closing = np.flatnonzero(np.append(least[1:], len(texts.codes)) >= most)
    group_starts = least[np.append(0, closing + 1)[:-1]]
    return _Groups(group_starts, _past_marks(texts, group_starts, most[closing]), np.append(0, tokens[closing] + 1))


def _past_marks(texts: Texts, starts: Numbers, ends: Numbers) -> Numbers:
    """A stripped accent stays with its letter."""
    limits = np.append(starts[1:], len(texts.codes))[: len(ends)]
    short = np.flatnonzero(ends < limits)
    short = short[MARKS[texts.codes[ends[short]]] == 1]
    if len(short):
        stops = np.append(MARKS[texts.codes] == 0, True)
        stops[texts.edges] = True
        places = np.flatnonzero(stops)
        ends[short] = np.minimum(places[np.searchsorted(places, ends[short])], limits[short])
    return ends
