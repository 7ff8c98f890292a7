"""From ids and offsets to slices of the original text.

Offsets are not a partition: the bytes of one character overlap, stripped accents and spaces are skipped,
and a prefix space has no width. Segments are a partition, and hold every id once.
"""

import unicodedata
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from tokenizer_lib.display import Displayed, short_repr
from tokenizer_lib.tokenizer.spelling import BYTE_PIECES
from tokenizer_lib.wording import counted

if TYPE_CHECKING:
    from tokenizer_lib.tokenizer.tokenizer import Tokenizer

Status = Literal["plain", "unknown", "special", "dropped"]


class Segment(NamedTuple):
    """A slice of the original text with the ids that cover it. A dropped slice has none."""

    text: str
    start: int
    ids: tuple[int, ...]
    pieces: tuple[str, ...]
    status: Status = "plain"

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def lost_characters(self) -> int:
        """Visible characters that no id brings back. BERT turns all of "hello🦩" into one [UNK], so that is six."""
        if self.status not in ("unknown", "dropped"):
            return 0
        return sum(not character.isspace() for character in self.text)


class Segments(Displayed, list[Segment]):
    """The list that ``split`` returns. It knows its tokenizer, so that a notebook can draw it."""

    __slots__ = ("tokenizer",)

    def __init__(self, segments: Iterable[Segment], tokenizer: "Tokenizer | None" = None) -> None:
        """``dataclasses.asdict`` makes a list anew from its items alone."""
        super().__init__(segments)
        self.tokenizer = tokenizer

    def __repr__(self) -> str:
        tokens = counted(sum(len(segment.ids) for segment in self), "token")
        return short_repr(self, f"{tokens}, {'│'.join(segment.text for segment in self)}")

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds a plain list, and not megabytes of vocabulary."""
        return list, (list(self),)


class Located(NamedTuple):
    """A text's ids, each with the range of characters that it came from."""

    ids: list[int]
    offsets: list[tuple[int, int]]


def build_segments(
    text: str, located: Located, pieces: Sequence[str], *, unknown_id: int | None, special_ids: Collection[int]
) -> list[Segment]:
    segments: list[Segment] = []
    covered = 0
    groups = _groups(located.offsets, len(text))
    if len(groups) < len(pieces):
        groups = [part for group in groups for part in _by_character(text, pieces, group)]
    next_starts = [start for _, _, start, _ in groups[1:]] + ([len(text)] if groups else [])
    for (first, last, start, end), next_start in zip(groups, next_starts, strict=True):
        if start > covered:
            segments += _dropped(text, covered, start)
        while end < next_start and unicodedata.category(text[end])[0] == "M":
            end += 1  # a stripped accent stays with its letter
        ids = tuple(located.ids[first:last])
        status: Status = "plain"
        if unknown_id in ids and text[start:end].strip() != pieces[located.ids.index(unknown_id, first)]:
            status = "unknown"
        elif ids[-1] in special_ids:
            status = "special"
        segments.append(Segment(text[start:end], start, ids, tuple(pieces[first:last]), status))
        covered = end
    return segments + _dropped(text, covered, len(text))


def _groups(offsets: Sequence[tuple[int, int]], length: int) -> list[list[int]]:
    """Runs of tokens that share characters, as [first token, token after the last, start, end]."""
    groups: list[list[int]] = []
    first = 0
    for after, (start, end) in enumerate(offsets, 1):
        if end <= start:
            continue  # a token without width joins the next one
        while groups and start < groups[-1][3]:
            first, _, earlier_start, earlier_end = groups.pop()
            start, end = min(start, earlier_start), max(end, earlier_end)
        groups.append([first, after, start, end])
        first = after
    if first < len(offsets):
        if not groups:
            groups.append([0, 0, 0, length])
        groups[-1][1] = len(offsets)
    return groups


def _by_character(text: str, pieces: Sequence[str], group: list[int]) -> list[list[int]]:
    """Unigram gives each byte piece of a run of unknown characters the offsets of the whole run."""
    first, after, start, end = group
    if end - start < 2 or not pieces[after - 1].startswith("<0x"):
        return [group]
    spelled = [BYTE_PIECES[byte] for byte in text[start:end].encode()]
    token = after - len(spelled)
    if token < first or list(pieces[token:after]) != spelled:
        return [group]
    parts = []
    for place in range(start, end):
        token += len(text[place].encode())
        parts.append([first, token, place, place + 1])
        first = token
    return parts


def _dropped(text: str, start: int, end: int) -> list[Segment]:
    """Dropped spacing and dropped characters are told apart, since only the second is a loss."""
    segments = []
    for _, run in groupby(text[start:end], str.isspace):
        segments.append(Segment("".join(run), start, (), (), "dropped"))
        start = segments[-1].end
    return segments
