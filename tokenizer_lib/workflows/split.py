"""One text under several tokenizers: what the token view and the ``show`` command draw."""

import unicodedata
import zlib
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, NamedTuple

from tokenizer_lib.display import Displayed, short_repr
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.tokenizer import Segment, Tokenizer
from tokenizer_lib.wording import counted
from tokenizer_lib.workflows.requests.judging import PromptRequest, SplitRequest
from tokenizer_lib.workflows.result import Result
from tokenizer_lib.workflows.sources import open_by_name

_JOINER = "\u200d"
_PART_LENGTH = 2**32


class Written(NamedTuple):
    """Where a slice of a prompt stands in the conversation."""

    author: str
    part: int
    offset: int


@dataclass(frozen=True)
class SplitRow:
    """How one tokenizer splits one text. ``segments`` may stop early; the counts always cover all of it."""

    name: str
    vocab_size: int
    segments: list[Segment]
    token_bytes: dict[int, bytes]
    tokens: int
    lost_characters: int
    exact: bool
    characters_left_out: int = 0
    shows_the_end: bool = False
    """Whether the characters that were left out are the first, and not the last."""
    wrapped_in: tuple[str, ...] = ()
    """The special tokens that a model's input has around these, such as [CLS] and [SEP]."""

    # For the prompt of a conversation.
    written: list[Written | None] | None = None
    """For each segment, or None where the template wrote it."""
    learnt: list[bool] | None = None
    """For each segment, whether a model would learn it."""
    template_tokens: int | None = None
    estimate: bool = False
    remarks: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return short_repr(self, self.summary)

    @property
    def summary(self) -> str:
        return f"{self.name}: {self.count}, {self.fidelity}"

    @property
    def count(self) -> str:
        """Such as "41 tokens, 15 from the template"."""
        count = ("about " if self.estimate else "") + counted(self.tokens, "token")
        source = "for the format" if self.estimate else "from the template"
        return count if self.template_tokens is None else f"{count}, {self.template_tokens:,} {source}"

    def shortened(self, characters: int) -> "SplitRow":
        """With only the segments that start within so many characters."""
        kept = bisect_left(self.segments, characters, key=lambda segment: segment.start)
        return replace(
            self,
            segments=self.segments[:kept],
            written=None if self.written is None else self.written[:kept],
            learnt=None if self.learnt is None else self.learnt[:kept],
            characters_left_out=self.characters_left_out + sum(len(segment.text) for segment in self.segments[kept:]),
        )

    def ending(self, characters: int) -> "SplitRow":
        """With only the segments that start within so many characters of the end."""
        end = self.segments[-1].end if self.segments else 0
        cut = bisect_left(self.segments, end - characters, key=lambda segment: segment.start)
        return replace(
            self,
            segments=self.segments[cut:],
            written=None if self.written is None else self.written[cut:],
            learnt=None if self.learnt is None else self.learnt[cut:],
            characters_left_out=sum(len(segment.text) for segment in self.segments[:cut]),
            shows_the_end=True,
        )

    def drawn(self) -> list[Segment]:
        """The slices to draw. Prompts differ, so there a slice's start says where it stands in the conversation.

        Equal text then has equal starts in every row, and what the template wrote has starts below zero.
        """
        if self.written is None:
            return whole_characters(self.segments)
        return whole_characters([one._replace(start=at) for one, at in zip(self.segments, self._starts(), strict=True)])

    def learnt_starts(self) -> set[int]:
        """Of the drawn slices that a model would learn."""
        return set(compress(self._starts(), self.learnt)) if self.learnt else set()

    def _starts(self) -> list[int]:
        below_zero = -_PART_LENGTH * (1 + zlib.crc32(ascii(self.name).encode()) % 2**16)
        return [
            below_zero + segment.start if written is None else (1 + written.part) * _PART_LENGTH + written.offset
            for segment, written in zip(self.segments, self.written or (), strict=True)
        ]

    @property
    def fidelity(self) -> str:
        if self.lost_characters:
            return f"loses {counted(self.lost_characters, 'character')}"
        return "exact" if self.exact else "changes text"

    def to_dict(self) -> dict[str, Any]:
        prompt: dict[str, Any] = {
            "template_tokens": self.template_tokens,
            "estimate": self.estimate,
            "notes": self.remarks,
        }
        prompt["learnt"] = self.learnt
        return {
            "name": self.name,
            "vocab_size": self.vocab_size,
            "tokens": self.tokens,
            "exact": self.exact,
            "lost_characters": self.lost_characters,
            "ids": [token_id for segment in self.segments for token_id in segment.ids],
            "segments": [segment._asdict() for segment in self.segments],
            **({} if self.written is None else {**prompt, "authors": [one and one.author for one in self.written]}),
        }


@dataclass(frozen=True)
class Splits(Result[SplitRequest | PromptRequest], Displayed):
    rows: list[SplitRow]

    def __repr__(self) -> str:
        return short_repr(self, "; ".join(row.summary for row in self.rows))


def run_split(request: SplitRequest, progress: Progress = silent) -> Splits:
    rows = [
        typed_row(tokenizer, request.text, name, special_as_text=request.special_as_text, shown=request.shown)
        for name, tokenizer in open_by_name(request.tokenizers).items()
    ]
    return Splits(request, rows)


def typed_row(
    tokenizer: Tokenizer, text: str, name: str, *, special_as_text: bool = False, shown: int | None = None
) -> SplitRow:
    """For a text whose ids someone may copy, so it names the special tokens that they lack."""
    row = split_row(tokenizer, text, name=name, special_as_text=special_as_text, shown=shown)
    return replace(row, wrapped_in=tuple(map(tokenizer.id_to_token, tokenizer.encode(""))))


def split_row(
    tokenizer: Tokenizer, text: str, *, name: str | None = None, special_as_text: bool = False, shown: int | None = None
) -> SplitRow:
    """``shown`` keeps only the segments that start within that many characters."""
    row = row_of(tokenizer, tokenizer.split(text, special_as_text=special_as_text), name)
    return row if shown is None else row.shortened(shown)


def row_of(tokenizer: Tokenizer, segments: Sequence[Segment], name: str | None = None) -> SplitRow:
    ids = [token_id for segment in segments for token_id in segment.ids]
    return SplitRow(
        name=name or tokenizer.name,
        vocab_size=tokenizer.vocab_size,
        segments=list(segments),
        token_bytes={token_id: tokenizer.token_bytes(token_id) for token_id in set(ids)},
        tokens=len(ids),
        lost_characters=sum(segment.lost_characters for segment in segments if segment.status != "plain"),
        exact=tokenizer.decode(ids) == "".join(segment.text for segment in segments),
    )


def whole_characters(segments: Sequence[Segment]) -> list[Segment]:
    """Join what a reader sees as one character: a vowel sign or an accent cannot be drawn without its letter."""
    joined: list[Segment] = []
    for segment in segments:
        last = joined[-1] if joined and not segment.text.isascii() else None
        if last and last.status == segment.status and _continues(last.text[-1], segment.text[0]):
            joined[-1] = last._replace(
                text=last.text + segment.text, ids=last.ids + segment.ids, pieces=last.pieces + segment.pieces
            )
        else:
            joined.append(segment)
    return joined


def _continues(before: str, character: str) -> bool:
    skin_tone = "\U0001f3fb" <= character <= "\U0001f3ff"
    attached = skin_tone or unicodedata.category(character)[0] == "M" or _JOINER in (before, character)
    return attached and not before.isspace()


def disagreements(rows: Sequence[Sequence[Segment]]) -> list[list[bool]]:
    """For each segment, whether some other row cuts there differently. Who gets the space does not count."""
    marks = [[_mark(segment) for segment in segments] for segments in rows]
    shared = set(marks[0]).intersection(*marks[1:]) if marks else set()
    return [[mark is not None and mark not in shared for mark in row] for row in marks]


def _mark(segment: Segment) -> tuple[int, int, int] | None:
    if not segment.ids or segment.start < 0:
        return None
    core = segment.text.strip() or segment.text
    return segment.start + segment.text.index(core), len(core), len(segment.ids)
