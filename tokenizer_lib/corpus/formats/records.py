"""Nested records, as JSON and Parquet have them.

A field's path leads through lists, so ``messages.content`` is the content of every message. An object whose keys are
all numbers, as pandas writes a column, counts as a list.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from tokenizer_lib.corpus.formats.cells import FileContext, Row
from tokenizer_lib.corpus.formats.columns import text_column
from tokenizer_lib.corpus.reading import UnreadableError

FieldPath = tuple[str, ...]
Record = tuple[int, Any]

_HEAD_RECORDS = 1000
_HEAD_CHARACTERS = 1_000_000
_SAMPLE_VALUES = 200


class Number(str):
    """A JSON number as it was written. It is text in a text column, but makes no column a text column."""

    __slots__ = ()


def record_rows(records: Iterator[Record], context: FileContext, path: FieldPath | None = None) -> Iterator[Row]:
    head: list[Record] = []
    try:
        if path is None:
            path = find_field(records, head, context)
        for number, record in chain(head, records):
            yield number, values_at(record, path)
    except RecursionError:
        raise UnreadableError(f"{context.name} is nested too deeply") from None


def find_field(records: Iterable[Record], head: list[Record], context: FileContext) -> FieldPath:
    """Choose the text field by the first records, which are left in ``head``."""
    samples: dict[FieldPath, list[str]] = {}
    size = 0
    for record in records:
        head.append(record)
        for path, value in _texts(record[1], ()):
            size += len(value)
            if len(samples.setdefault(path, [])) < _SAMPLE_VALUES:
                samples[path].append(value)
        if len(head) >= min(_HEAD_RECORDS, context.reading.rows_left or _HEAD_RECORDS) or size > _HEAD_CHARACTERS:
            break
    if not head:
        return ()
    paths = {".".join(path): path for path in samples}
    asked = context.options.column if list(paths) != [""] else None  # a list of strings has no columns to ask for
    column = text_column(context.name, {name: samples[path] for name, path in paths.items()}, asked)
    context.found(column, paths)
    return paths[column]


def values_at(value: Any, path: FieldPath) -> list[object]:
    for depth, key in enumerate(path):
        if type(value) is dict and key in value:
            value = value[key]
        elif (items := _items(value)) is not None:
            return [found for item in items for found in values_at(item, path[depth:])]
        else:
            return []
    if type(value) is not str and (items := _items(value)) is not None:
        return [found for item in items for found in values_at(item, ())]
    return [value]


def _texts(value: Any, path: FieldPath) -> Iterator[tuple[FieldPath, str]]:
    if type(value) is str:
        yield path, value
    elif (items := _items(value)) is not None:
        for item in items:
            yield from _texts(item, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _texts(item, (*path, key))


def _items(value: Any) -> Iterable[Any] | None:
    if isinstance(value, dict) and value and all(key.isdigit() for key in value):
        return value.values()
    return value if isinstance(value, list) else None
