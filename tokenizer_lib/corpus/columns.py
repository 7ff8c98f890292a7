"""Which column holds the text."""

from collections.abc import Sequence
from typing import Any

from tokenizer_lib.errors import CorpusError


class ColumnError(CorpusError):
    """The text column is not obvious, or the one asked for is missing. ``columns`` are those to choose from."""

    def __init__(self, message: str, columns: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.columns = tuple(columns)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.columns)
