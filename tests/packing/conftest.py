import pytest

import tokenizer_lib as tl
from tests.support.parallel_text import sample_pairs, small_tokenizer, write_pairs


@pytest.fixture
def pack(tmp_path):
    """Pack ``pairs`` into ``tmp_path / out``, by default with a small ready tokenizer and no dropout."""

    def run(pairs=None, out="out", **options):
        files = write_pairs(tmp_path, sample_pairs() if pairs is None else pairs)
        return tl.pack(*files, tmp_path / out, **{"tokenizer": small_tokenizer(), "dropout": 0} | options)

    return run
