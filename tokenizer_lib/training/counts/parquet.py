"""Word counts as a Parquet file: the columns ``word`` and ``count``, and in its metadata how they were made.

Those of a mix with shares have a third column, ``unweighted``. It only helps, so a reader may pass over it.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from tokenizer_lib.errors import CorpusError
from tokenizer_lib.files import PathLike, new_file
from tokenizer_lib.internals import word_echo
from tokenizer_lib.words.cutting import is_byte_level, steps_of
from tokenizer_lib.words.table import Numbers, Words

FORMAT_VERSION = 1

_KEY = b"tokenizer_workbench.word_counts"
_UNWEIGHTED = "unweighted"
_REMAKE = "Make it with the count-words command, or with WordCounts.save."

Sources = tuple[dict[str, Any], ...]


def write(
    path: PathLike, words: Words, cutting: str, sources: Sources, unweighted: Numbers | None, *, overwrite: bool
) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    buffers = [None, pa.py_buffer(words.offsets), pa.py_buffer(words.text)]
    column = pa.Array.from_buffers(pa.large_binary(), len(words.counts), buffers)
    with suppress(pa.ArrowInvalid):  # words that end inside a character stay bytes
        column = column.cast(pa.large_string())
    about = {"format_version": FORMAT_VERSION, "cutting": json.loads(cutting), "sources": sources}
    columns = {"word": column, "count": words.counts} | ({} if unweighted is None else {_UNWEIGHTED: unweighted})
    table = pa.table(columns, metadata={_KEY: json.dumps(about)})
    with new_file(path, overwrite=overwrite) as draft, draft.open("wb") as file:
        pq.write_table(table, file, compression="zstd", use_dictionary=["count"], write_page_checksum=True)


def read(path: PathLike) -> tuple[Words, str, Sources, Numbers | None]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise CorpusError(f"Cannot read the word counts {path}: {error.strerror}. Check the name.") from error
    try:
        with file:
            saved = pq.ParquetFile(file, page_checksum_verification=True)
            cutting, sources = _about(path, saved.schema_arrow.metadata or {})
            numbers = ["count", *([_UNWEIGHTED] if _UNWEIGHTED in saved.schema_arrow.names else [])]
            table = saved.read(columns=["word", *numbers])
        column = table["word"].cast(pa.large_binary() if is_byte_level(cutting) else pa.large_string()).combine_chunks()
        column.validate(full=True)
        counts, *unweighted = (table[name].cast(pa.int64()).fill_null(0).to_numpy() for name in numbers)
    except (pa.ArrowException, OSError, KeyError) as error:
        raise CorpusError(f"{path} is damaged, or is not a Parquet file of word counts. {_REMAKE}") from error
    if not len(counts):
        raise CorpusError(f"{path} holds no words. {_REMAKE}")
    _, offset_buffer, text_buffer = column.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64)[column.offset :][: len(counts) + 1]
    if column.null_count or min(one.min() for one in (counts, *unweighted)) < 1 or np.diff(offsets).min() < 1:
        raise CorpusError(f"{path} has a row with no word, or with a count under 1. Remove such rows.")
    return Words(np.frombuffer(text_buffer, np.uint8), offsets, counts), cutting, sources, next(iter(unweighted), None)


def _about(path: PathLike, metadata: dict[bytes, bytes]) -> tuple[str, Sources]:
    if _KEY not in metadata:
        raise CorpusError(f"{path} is a Parquet file, but not one of word counts. {_REMAKE}")
    try:
        about = json.loads(metadata[_KEY])
        if (version := about["format_version"]) == FORMAT_VERSION:
            cutting = json.dumps(about["cutting"], sort_keys=True)
            word_echo(*steps_of(cutting))
            return cutting, tuple(dict(source) for source in about["sources"])
    except Exception as error:  # the library refuses a pipeline with a bare Exception
        raise CorpusError(f"{path} does not say how its words were cut. {_REMAKE}") from error
    raise CorpusError(f"{path} has format version {version!r}. Upgrade Tokenizer Workbench to read it.")
