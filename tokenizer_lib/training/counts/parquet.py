"""Word counts as a Parquet file: the columns ``word`` and ``count``, and in its metadata how they were made.

Weighted counts also have the column ``unweighted``. The column ``documents`` has each word's witnesses.
"""

import json
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tokenizer_lib.corpus.census import ENOUGH, Census
from tokenizer_lib.errors import CorpusError
from tokenizer_lib.files import PathLike, new_file
from tokenizer_lib.internals import word_echo
from tokenizer_lib.words.cutting import is_byte_level, steps_of

if TYPE_CHECKING:
    from tokenizer_lib.training.counts.word_counts import WordCounts

FORMAT_VERSION = 2

_KEY = b"tokenizer_workbench.word_counts"
_UNWEIGHTED, _DOCUMENTS = "unweighted", "documents"
_LONG_LINE_BYTES = 200
_REMAKE = "Make it with the count-words command, or with WordCounts.save."


def write(path: PathLike, words: "WordCounts", *, overwrite: bool) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    buffers = [None, pa.py_buffer(words.offsets), pa.py_buffer(words.text)]
    column = pa.Array.from_buffers(pa.large_binary(), len(words.counts), buffers)
    with suppress(pa.ArrowInvalid):  # words that end inside a character stay bytes
        column = column.cast(pa.large_string())
    about = {
        "format_version": FORMAT_VERSION,
        "cutting": json.loads(words.cutting),
        "sources": words.sources,
        "census": words.census._asdict(),
    }
    columns = {"word": column, "count": words.counts}
    if words.unweighted is not None:
        columns[_UNWEIGHTED] = words.unweighted
    if words.witnesses is not None:
        columns[_DOCUMENTS] = pa.FixedSizeListArray.from_arrays(words.witnesses.ravel(), words.witnesses.shape[1])
    table = pa.table(columns, metadata={_KEY: json.dumps(about)})
    with new_file(path, overwrite=overwrite) as draft, draft.open("wb") as file:
        pq.write_table(table, file, compression="zstd", use_dictionary=["count"], write_page_checksum=True)


def read(path: PathLike) -> dict[str, Any]:
    """The fields of a ``WordCounts``, with the rows as the file has them."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise CorpusError(f"Cannot read the word counts {path}: {error.strerror}. Check the name.") from error
    try:
        with file:
            saved = pq.ParquetFile(file, page_checksum_verification=True)
            about = _about(path, saved.schema_arrow.metadata or {})
            numbers = ["count", *([_UNWEIGHTED] if _UNWEIGHTED in saved.schema_arrow.names else [])]
            table = saved.read()
        if _DOCUMENTS in table.column_names and len(table):
            cells = table[_DOCUMENTS].combine_chunks().flatten().cast(pa.uint32())
            about["witnesses"] = cells.to_numpy().reshape(len(table), -1)
        cutting = about["cutting"]
        column = table["word"].cast(pa.large_binary() if is_byte_level(cutting) else pa.large_string()).combine_chunks()
        column.validate(full=True)
        counts, *unweighted = (table[name].cast(pa.int64()).fill_null(0).to_numpy() for name in numbers)
    except (pa.ArrowException, OSError, KeyError, ValueError, AttributeError) as error:
        raise CorpusError(f"{path} is damaged, or is not a Parquet file of word counts. {_REMAKE}") from error
    if not len(counts):
        raise CorpusError(f"{path} holds no words. {_REMAKE}")
    _, offset_buffer, text_buffer = column.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64)[column.offset :][: len(counts) + 1]
    if column.null_count or min(one.min() for one in (counts, *unweighted)) < 1 or np.diff(offsets).min() < 1:
        raise CorpusError(f"{path} has a row with no word, or with a count under 1. Remove such rows.")
    text = np.frombuffer(text_buffer, np.uint8)
    if "census" not in about:
        about["census"] = _census_of_version_1(about["sources"])
    return about | {"text": text, "offsets": offsets, "counts": counts, "unweighted": next(iter(unweighted), None)}


def _census_of_version_1(sources: Sequence[Mapping[str, Any]]) -> Census:
    """It counted no lines. So only a few short documents are taken for too few."""
    documents, size = (sum(source.get(name, math.inf) for source in sources) for name in ("documents", "bytes"))
    is_short = bool(sources) and documents < ENOUGH and size < ENOUGH * _LONG_LINE_BYTES
    return Census(by_lines=False, lines=int(documents) if is_short else ENOUGH)


def _about(path: PathLike, metadata: dict[bytes, bytes]) -> dict[str, Any]:
    if _KEY not in metadata:
        raise CorpusError(f"{path} is a Parquet file, but not one of word counts. {_REMAKE}")
    try:
        about = json.loads(metadata[_KEY])
        if (version := about["format_version"]) in (1, FORMAT_VERSION):
            cutting = json.dumps(about["cutting"], sort_keys=True)
            word_echo(*steps_of(cutting))
            found = {"cutting": cutting, "sources": tuple(dict(source) for source in about["sources"])}
            if census := about.get("census"):
                return found | {"census": Census(bool(census["by_lines"]), int(census["lines"]))}
            return found
    except Exception as error:  # the library refuses a pipeline with a bare Exception
        raise CorpusError(f"{path} does not say how its words were cut. {_REMAKE}") from error
    raise CorpusError(f"{path} has format version {version!r}. Upgrade Tokenizer Workbench to read it.")
