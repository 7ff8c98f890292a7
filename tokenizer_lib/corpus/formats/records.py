"""Nested records, as JSON and Parquet have them.

A field's path leads through lists, so ``messages.content`` is the content of every message. An object whose keys are
all numbers, as pandas writes a column, counts as a list.
"""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from tokenizer_lib.corpus.formats.cells import FileContext, Row
from tokenizer_lib.corpus.formats.chat_documents import TAKEN_APART, conversation_rows, text_shape
from tokenizer_lib.corpus.formats.chat_messages import NoConversationError, documents_of
from tokenizer_lib.corpus.formats.chat_shapes import PREFERENCES, ChatShape
from tokenizer_lib.corpus.formats.columns import text_columns

FieldPath = tuple[str, ...]
TextField = tuple[FieldPath, ...] | ChatShape
"""Where the records of a file have their text."""
Record = tuple[int, Any]

_HEAD_RECORDS = 1000
_HEAD_CHARACTERS = 1_000_000
_SAMPLE_VALUES = 200
_LONGEST_NUMBER = 4000  # Python refuses to parse more digits


class Number(str):
    """A JSON number as it was written. It is text in a text column, but makes no column a text column."""

    __slots__ = ()


def record_rows(
    records: Iterator[Record], context: FileContext, field: TextField | None = None, *, by_line: bool = False
) -> Iterator[Row]:
    """``by_line`` says that a record's line is also its row."""
    head: list[Record] = []
    if context.options.chat:
        yield from conversation_rows(map(_with_numbers, records), context, by_line=by_line)
        return
    if field is None:
        field = find_field(records, head, context)
    if isinstance(field, ChatShape):
        yield from message_rows(chain(head, records), field, context)
        return
    keep_gaps = context.reading.aligned
    for number, record in chain(head, records):
        yield number, [value for path in field for value in values_at(record, path, keep_gaps)]


def message_rows(records: Iterable[Record], shape: ChatShape, context: FileContext) -> Iterator[Row]:
    """Each message's text as a cell. A row that is no whole conversation gives the text that it has."""
    reading = context.reading
    reading.note(TAKEN_APART)
    for number, holder in ((number, holder) for number, record in records for holder in shape.holders(record)):
        try:
            messages = shape.conversation(holder, reading.skipped)
        except NoConversationError:
            paths = [(name,) for name in shape.fields] if len(shape.fields) > 1 else [(*shape.fields, shape.text_key)]
            yield number, [value for path in paths for value in values_at(holder, path)]
        else:
            reading.skip("tool call", sum(len(message.get("tool_calls", ())) for message in messages))
            reading.skip("rejected answer", len(messages.fields.keys() & PREFERENCES.values()))
            yield number, [text for message in messages for text in documents_of(message)]


def find_field(records: Iterable[Record], head: list[Record], context: FileContext) -> TextField:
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
        return ((),)
    paths = {".".join(path): path for path in samples}
    if shape := text_shape((record for _, record in head), context.options.column):
        context.found(shape.column, paths)
        return shape
    asked = context.options.column if list(paths) != [""] else None  # a list of strings has no columns to ask for
    columns = text_columns(context.name, {name: samples[path] for name, path in paths.items()}, asked)
    context.found(", ".join(columns), paths)
    return tuple(paths[column] for column in columns)


def values_at(value: Any, path: FieldPath, keep_gaps: bool = False) -> list[object]:
    """With ``keep_gaps``, an item that lacks the field gives None."""
    for depth, key in enumerate(path):
        if type(value) is dict and key in value:
            value = value[key]
        elif (items := _items(value)) is not None:
            return [found for item in items for found in values_at(item, path[depth:], keep_gaps)]
        else:
            return [None] if keep_gaps else []
    if type(value) is not str and (items := _items(value)) is not None:
        return [found for item in items for found in values_at(item, ())]
    return [value]


def _with_numbers(record: Record) -> Record:
    """A chat template writes the numbers in a tool's schema without quotes."""

    def restored(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: restored(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(restored, value))
        return json.loads(value) if type(value) is Number and len(value) < _LONGEST_NUMBER else value

    return record[0], restored(record[1])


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
