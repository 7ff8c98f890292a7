import gzip

import pytest
from tokenizer_lib.web.tasks.packing import PackOrder, pack_and_zip

from tests.support.parallel_text import sample_pairs, small_tokenizer, write_pairs
from tokenizer_lib.errors import LimitError
from tokenizer_lib.progress import silent
from tokenizer_lib.settings import Limits
from tokenizer_lib.web.state.sources import TokenizerRef


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"files": 10}, "this page writes 10"),
        ({"visitor_bytes": 1000}, "more than the 1 kB"),
        ({"unpacked_bytes": 500}, "500 bytes"),
    ],
)
def test_the_pages_limits_hold_for_what_is_read_and_written(tmp_path, limits, message):
    src, tgt = write_pairs(tmp_path, sample_pairs())
    (tmp_path / "train.en.gz").write_bytes(gzip.compress(src.read_bytes()))
    given = {"tokenizer": TokenizerRef("small", "small", small_tokenizer().save(tmp_path / "small"))}
    order = PackOrder(
        (tmp_path / "train.en.gz", tgt), given, {"tokens_per_batch": 1, "batches_per_shard": 1, "dropout": 0}
    )
    with pytest.raises(LimitError, match=message):
        pack_and_zip(order, tmp_path, Limits(**limits), silent)
