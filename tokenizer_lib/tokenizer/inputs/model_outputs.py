"""Rows of ids as a model gives them, made ready to decode."""

import operator
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.wording import counted

Rounds = int | Iterable[int] | None


def as_rows(rows: Any) -> list[list[int]]:
    """Lists, NumPy arrays and PyTorch tensors, in any mix."""
    try:
        return [list(map(operator.index, _plain(row))) for row in _plain(rows)]
    except TypeError as error:
        raise TokenizerError(
            f"Cannot decode this: {error}. decode takes one row of whole numbers, and decode_batch a list of such rows."
        ) from error


def as_row(ids: Any) -> Any:
    """A lone id, such as the result of ``argmax``, is a row of one."""
    plain = _plain(ids)
    return [plain] if isinstance(plain, int) else plain


def rounds_per_row(max_rounds: Rounds, rows: int) -> list[int]:
    given = _plain(0 if max_rounds is None else max_rounds)
    rounds = [_plain(number) for number in given] if isinstance(given, Iterable) else [given] * rows
    if not all(isinstance(number, int) and number >= 0 for number in rounds):
        raise TokenizerError(f"max_rounds is {max_rounds!r}. Give a whole number from 0 up, or one for each row.")
    if len(rounds) != rows:
        raise TokenizerError(
            f"max_rounds has {counted(len(rounds), 'number')} for {counted(rows, 'row')}. Give one, or one a row."
        )
    return rounds


def before_eos(row: list[int], eos_id: int, rounds: int, opening: Sequence[int], pad_id: int | None) -> list[int]:
    """The row up to the first EOS after ``rounds`` of them.

    GPT-2's EOS is its BOS and often its pad too, so padding on the left and the ``opening`` are passed.
    """
    start = next((place for place, token_id in enumerate(row) if token_id != pad_id), 0)
    if row[start : start + len(opening)] == list(opening):
        start += len(opening)
    stops = [place for place in range(start, len(row)) if row[place] == eos_id]
    return row[: stops[rounds]] if rounds < len(stops) else row


def turned_back(row: list[int], wrapping: Collection[int | None]) -> list[int]:
    """Undo right-to-left order, which leaves the template and the padding where they are."""
    inner = [place for place, token_id in enumerate(row) if token_id not in wrapping]
    if not inner:
        return row
    start, end = inner[0], inner[-1] + 1
    return row[:start] + row[start:end][::-1] + row[end:]


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value
