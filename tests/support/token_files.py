"""Token files read back with NumPy and PyArrow alone, and the ids that they should hold."""

import numpy as np
import pyarrow.parquet as pq


def expected_rows(tokenizer, texts):
    rows = tokenizer.encode_batch(texts, add_special_tokens=False, special_as_text=True)
    return [[*row, tokenizer.eos_token_id] for row in rows]


def part_rows(files, part):
    path = files.folder / part.files[0]
    if files.format == "parquet":
        return pq.read_table(path)["input_ids"].to_pylist()
    ids = np.fromfile(path, files.dtype)
    *rows, rest = np.split(ids, np.flatnonzero(ids == files.eos_id) + 1)
    assert not len(rest)
    return [row.tolist() for row in rows]


def written_rows(files, split="train"):
    return [row for part in getattr(files, split).parts for row in part_rows(files, part)]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}
