import gzip

import pytest

from tests.support.parallel_text import sample_pairs, small_tokenizer, write_pairs
from tokenizer_lib.errors import LimitError
from tokenizer_lib.packing import PackOptions
from tokenizer_lib.settings import Limits
from tokenizer_lib.workflows.pack import run_pack
from tokenizer_lib.workflows.requests.writing import PackRequest
from tokenizer_lib.workflows.sources import GivenTokenizer, Place


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"files": 10}, "shards, over the limit of 10"),
        ({"visitor_bytes": 1000}, "1 kB"),
        ({"unpacked_bytes": 500}, "500 bytes"),
    ],
)
def test_limits_hold_for_what_is_read_and_written(tmp_path, limits, message):
    src, tgt = write_pairs(tmp_path, sample_pairs())
    (tmp_path / "train.en.gz").write_bytes(gzip.compress(src.read_bytes()))
    places = map(Place.typed, (tmp_path / "train.en.gz", tgt, tmp_path / "out"))
    options = PackOptions(tokens_per_batch=1, batches_per_shard=1, dropout=0)
    request = PackRequest(*places, options, {"tokenizer": GivenTokenizer.of(small_tokenizer())}, Limits(**limits))
    with pytest.raises(LimitError, match=message):
        run_pack(request)
