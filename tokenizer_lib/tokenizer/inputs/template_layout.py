"""A post-processor's template as plain ids, so that both back ends apply it in the same way."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from tokenizers import Tokenizer as LibraryTokenizer
from tokenizers import models


class Part(NamedTuple):
    text: int | None
    """0 for the first text, 1 for the second, None for a special token."""
    token_id: int
    type_id: int


class Layout(NamedTuple):
    parts: tuple[Part, ...]

    @property
    def special_ids(self) -> list[int]:
        return [part.token_id for part in self.parts if part.text is None]

    @property
    def opening(self) -> list[int]:
        """The special ids before the first text."""
        return [part.token_id for part in takewhile(lambda part: part.text is None, self.parts)]

    def wrap(self, rows: list[list[int]]) -> None:
        """``ids`` for many single texts, in place, because copying each row costs a tenth of encoding it."""
        opening = self.opening
        if closing := self.special_ids[len(opening) :]:
            for row in rows:
                row += closing
        if opening:
            for row in rows:
                row[:0] = opening

    def ids(self, *texts: Sequence[int]) -> list[int]:
        ids: list[int] = []
        for part in self.parts:
            ids += (part.token_id,) if part.text is None else texts[part.text]
        return ids

    def type_ids(self, *texts: Sequence[int]) -> list[int]:
        return [part.type_id for part in self.parts for _ in ((0,) if part.text is None else texts[part.text])]

    def special_mask(self, *texts: Sequence[int]) -> list[int]:
        return [flag for part in self.parts for flag in ([1] if part.text is None else [0] * len(texts[part.text]))]


def find_layout(library: LibraryTokenizer, *, pair: bool, add_special_tokens: bool = True) -> Layout:
    """Watch the post-processor wrap one-token texts, which works for every kind of post-processor."""
    probe = LibraryTokenizer(models.WordLevel({"0": 0, "1": 1}, "0"))
    if library.post_processor is not None:
        probe.post_processor = library.post_processor
    wrapped = probe.encode("0", "1" if pair else None, add_special_tokens=add_special_tokens)
    rows = zip(wrapped.special_tokens_mask, wrapped.ids, wrapped.type_ids, strict=True)
    return Layout(tuple(Part(None if special else token_id, token_id, type_id) for special, token_id, type_id in rows))
