"""Parquet, a batch of one column at a time."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tokenizer_lib.corpus.blocks import CHUNK_BYTES
from tokenizer_lib.corpus.formats.cells import FileContext, Row
from tokenizer_lib.corpus.formats.chat_documents import RECORDS_TO_DECIDE, conversation_rows, text_shape
from tokenizer_lib.corpus.formats.chat_shapes import CHAT_FIELDS, ChatShape
from tokenizer_lib.corpus.formats.columns import named_columns, text_columns
from tokenizer_lib.corpus.formats.records import FieldPath, Record, message_rows, values_at
from tokenizer_lib.corpus.reading import UnreadableError
from tokenizer_lib.corpus.streams.stream import Budget, Stream

_SAMPLE_ROWS = 200
_MOST_BATCH_ROWS = 4096


def parquet_rows(stream: Stream, context: FileContext, budget: Budget) -> Iterator[Row]:
    from pyarrow import parquet

    with stream.seekable() as file, _damage_named(context.name):
        table = parquet.ParquetFile(file, buffer_size=4 * CHUNK_BYTES, pre_buffer=False)
        if not table.metadata.num_rows:
            return
        leaves = [leaf for field in table.schema_arrow for leaf in _text_leaves(field.type, (field.name,))]
        tops = list(dict.fromkeys(path[0] for path, is_string in leaves if is_string))
        if context.options.chat:
            only_bytes = {path[0] for path, _ in leaves}.difference(tops)
            columns = [name for name in table.schema_arrow.names if name not in only_bytes]
            yield from conversation_rows(_records(table, columns, context, budget), context)
        elif shape := _chat_shape(table, leaves, tops, context):
            yield from message_rows(_records(table, tops, context, budget), shape, context)
        else:
            paths = _text_fields(table, leaves, context)
            columns = list(dict.fromkeys(path[0] for path in paths))
            picks = [(columns.index(path[0]), path[1:]) for path in paths]
            for number, row in _values(table, columns, context, budget):
                yield number, [_as_text(found) for index, path in picks for found in values_at(row[index], path)]


def _values(table: Any, columns: list[str], context: FileContext, budget: Budget) -> Iterator[Record]:
    """Each row's number, and its values in these columns."""
    size = max(1, sum(_stored_size(table.metadata, column) for column in columns))
    if context.reading.rows_left is None:
        budget.expect(size)
    # The stored size hides repeated values, so where there are limits a batch has few rows whatever it says.
    most = 64 if budget.limits else _MOST_BATCH_ROWS
    batch_rows = max(1, min(most, context.reading.rows_left or most, CHUNK_BYTES * table.metadata.num_rows // size))
    done = 0
    for batch in table.iter_batches(batch_rows, columns=columns, use_threads=False):
        values = [batch.column(name).to_pylist() for name in columns]
        yield from enumerate(zip(*values, strict=True), done + 1)
        done += batch.num_rows
        budget.spend(batch.num_rows + (_text_size(values) if budget.limits else 0))


def _records(table: Any, columns: list[str], context: FileContext, budget: Budget) -> Iterator[Record]:
    types = {field.name: field.type for field in table.schema_arrow}
    for number, row in _values(table, columns, context, budget):
        yield number, _as_saved(dict(zip(columns, row, strict=True)), types)


def _as_saved(value: Any, kind: Any) -> Any:
    """The value as it went into the table. ``kind`` is its Arrow type, or for an object the type of each field.

    A column gives every object the fields of all the others, as None, and holds free-form values as JSON text.
    """
    if isinstance(value, dict):
        types = kind if isinstance(kind, dict) else {field.name: field.type for field in kind}
        return {key: _as_saved(item, types[key]) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        if hasattr(kind, "item_type"):  # a map, which comes as pairs
            return {key: _as_saved(item, kind.item_type) for key, item in value}
        return [_as_saved(item, kind.value_type) for item in value]
    return json.loads(value) if value and isinstance(value, str) and _is_json(kind) else value


def _is_json(kind: Any) -> bool:
    return getattr(kind, "extension_name", None) == "arrow.json"


def _text_size(value: Any) -> int:
    if isinstance(value, dict | list):
        return sum(map(_text_size, value.values() if isinstance(value, dict) else value))
    return len(value) if isinstance(value, str | bytes) else 0


def _chat_shape(
    table: Any, leaves: list[tuple[FieldPath, bool]], tops: list[str], context: FileContext
) -> ChatShape | None:
    """No row is read for this unless the names of the fields allow conversations."""
    if CHAT_FIELDS.isdisjoint(path[-1] for path, _ in leaves):
        return None
    head = next(table.iter_batches(RECORDS_TO_DECIDE, columns=tops, use_threads=False)).to_pylist()
    types = {field.name: field.type for field in table.schema_arrow}
    if shape := text_shape((_as_saved(record, types) for record in head), context.options.column):
        context.found(shape.column, (".".join(path) for path, _ in leaves))
    return shape


def _text_fields(table: Any, leaves: list[tuple[FieldPath, bool]], context: FileContext) -> list[FieldPath]:
    """By name where that is enough, which spares reading the other columns."""
    paths = {".".join(path): path for path, _ in leaves}
    columns = named_columns(context.name, list(paths), context.options.column)
    if not columns:
        strings = [path for path, is_string in leaves if is_string]
        tops = list(dict.fromkeys(path[0] for path in strings))
        batches = table.iter_batches(_SAMPLE_ROWS, columns=tops, use_threads=False) if len(strings) > 1 else ()
        records: list[Any] = next((batch.to_pylist() for batch in batches), [])
        samples = {
            ".".join(path): [value for value in values_at(records, path) if isinstance(value, str)] for path in strings
        }
        columns = text_columns(context.name, samples, None)
    context.found(", ".join(columns), paths)
    return [paths[column] for column in columns]


def _text_leaves(kind: Any, path: FieldPath) -> Iterator[tuple[FieldPath, bool]]:
    """Each field that can hold text, and whether it says so. Some writers store text as plain bytes."""
    from pyarrow import types

    if types.is_struct(kind):
        for field in kind:
            yield from _text_leaves(field.type, (*path, field.name))
    elif hasattr(kind, "value_type"):  # a list, or a column of categories
        yield from _text_leaves(kind.value_type, path)
    elif _is_json(kind) or ("string" in str(kind) and not types.is_nested(kind)):
        yield path, True
    elif types.is_binary(kind) or types.is_large_binary(kind):
        yield path, False


def _stored_size(metadata: Any, top: str) -> int:
    indexes = [
        index for index in range(metadata.num_columns) if f"{metadata.schema.column(index).path}.".startswith(top + ".")
    ]
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    return max(1, int(sum(group.column(index).total_uncompressed_size for group in groups for index in indexes)))


def _as_text(value: object) -> object:
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return value
    return value


@contextmanager
def _damage_named(name: str) -> Iterator[None]:
    from pyarrow import ArrowException

    try:
        yield
    except MemoryError:
        raise
    except (ArrowException, OSError, ValueError, KeyError, OverflowError) as error:
        raise UnreadableError(
            f"{name} is a Parquet file that is cut off or damaged", "Download or write it again"
        ) from error
