"""Parquet, a batch of one column at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tokenizer_lib.corpus.blocks import CHUNK_BYTES
from tokenizer_lib.corpus.formats.cells import FileContext, Row
from tokenizer_lib.corpus.formats.columns import named_column, text_column
from tokenizer_lib.corpus.formats.records import FieldPath, values_at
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
        path = _text_field(table, context)
        size = _stored_size(table.metadata, path[0])
        if context.reading.rows_left is None:
            budget.expect(size)
        # The stored size hides repeated values, so where there are limits a batch has few rows whatever it says.
        most = 64 if budget.limits else _MOST_BATCH_ROWS
        batch_rows = max(1, min(most, context.reading.rows_left or most, CHUNK_BYTES * table.metadata.num_rows // size))
        number = 0
        for batch in table.iter_batches(batch_rows, columns=[path[0]], use_threads=False):
            size = 0
            for value in batch.column(path[0]).to_pylist():
                number += 1
                values = [_as_text(found) for found in values_at(value, path[1:])]
                size += sum(len(found) for found in values if isinstance(found, str))
                yield number, values
            budget.spend(size + batch.num_rows)


def _text_field(table: Any, context: FileContext) -> FieldPath:
    """By name where that is enough, which spares reading the other columns."""
    leaves = [leaf for field in table.schema_arrow for leaf in _text_leaves(field.type, (field.name,))]
    paths = {".".join(path): path for path, _ in leaves}
    column = named_column(context.name, list(paths), context.options.column)
    if column is None:
        strings = [path for path, is_string in leaves if is_string]
        tops = list(dict.fromkeys(path[0] for path in strings))
        batches = table.iter_batches(_SAMPLE_ROWS, columns=tops, use_threads=False) if len(strings) > 1 else ()
        records: list[Any] = next((batch.to_pylist() for batch in batches), [])
        samples = {
            ".".join(path): [value for value in values_at(records, path) if isinstance(value, str)] for path in strings
        }
        column = text_column(context.name, samples, None)
    context.found(column, paths)
    return paths[column]


def _text_leaves(kind: Any, path: FieldPath) -> Iterator[tuple[FieldPath, bool]]:
    """Each field that can hold text, and whether it says so. Some writers store text as plain bytes."""
    from pyarrow import types

    if types.is_struct(kind):
        for field in kind:
            yield from _text_leaves(field.type, (*path, field.name))
    elif hasattr(kind, "value_type"):  # a list, or a column of categories
        yield from _text_leaves(kind.value_type, path)
    elif "string" in str(kind) and not types.is_nested(kind):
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
