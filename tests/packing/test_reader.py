import contextlib
import io
import json
import pickle
import pickletools
import tarfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokenizer_lib as tl
from tokenizer_lib.errors import PackError
from tokenizer_lib.packing.pickles import dump_batch, load_batch

BATCH = {"src": np.array([[1, 65535, 2], [1, 2, 3]]), "tgt": np.array([[1, 250_001], [65536, 0]])}


def as_lists(batches):
    return [{side: matrix.tolist() for side, matrix in batch.items()} for batch in batches]


def shard_of(folder, content):
    with tarfile.open(folder / "given.tar", "w") as archive:
        member = tarfile.TarInfo("fragment-0-batch-0.pkl")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return folder / "given.tar"


def test_a_pickle_names_nothing_that_old_numpy_lacks():
    content = dump_batch(BATCH)
    steps = list(pickletools.genops(content))
    assert {argument for opcode, argument, _ in steps if opcode.name == "GLOBAL"} == {"numpy array"}
    assert max(opcode.proto for opcode, _, _ in steps) == 4
    for loaded in (pickle.loads(content), load_batch(content)):
        assert as_lists([loaded]) == as_lists([BATCH])
        assert loaded["src"].dtype == loaded["tgt"].dtype == np.int64


@pytest.mark.parametrize("protocol", [3, 4, 5])
def test_shards_that_nemo_wrote_are_read_too(tmp_path, protocol):
    content = pickle.dumps(BATCH, protocol)
    shard_of(tmp_path, content.replace(b"numpy._core", b"numpy.core") if protocol == 3 else content)
    (tmp_path / "metadata.tokens.8.json").write_text(json.dumps({"num_batches": 1, "tar_files": ["/moved/given.tar"]}))
    assert as_lists(tl.read_batches(tmp_path)) == as_lists([BATCH])


def test_a_pickle_that_calls_something_else_is_refused_and_not_run(tmp_path):
    class MakesAFile:
        def __reduce__(self):
            return open, (str(tmp_path / "made"), "w")

    with pytest.raises(PackError, match=r"would call _?io\.open"):
        list(tl.read_batches(shard_of(tmp_path, pickle.dumps({"src": MakesAFile(), "tgt": MakesAFile()}))))
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    "src", [np.array([[1], [2]], object), np.ones((2, 2)), np.array([1, 2]), np.array([[1]]), [[1], [2]]]
)
def test_only_two_matching_matrices_of_integers_are_a_batch(tmp_path, src):
    with pytest.raises(PackError, match=r"Cannot load fragment-0-batch-0\.pkl"):
        list(tl.read_batches(shard_of(tmp_path, pickle.dumps(BATCH | {"src": src}))))


@given(st.integers(0, len(dump_batch(BATCH)) - 1), st.integers(0, 255))
def test_a_damaged_pickle_gives_a_batch_or_a_refusal(place, byte):
    content = bytearray(dump_batch(BATCH))
    content[place] = byte
    with contextlib.suppress(ValueError):
        assert all(matrix.ndim == 2 for matrix in load_batch(bytes(content)).values())


def test_shuffling_gives_the_same_batches_in_an_order_that_the_seed_repeats(pack):
    folder = pack(tokens_per_batch=200, batches_per_shard=5).folder
    plain, mixed, again = (as_lists(tl.read_batches(folder, shuffle_seed=seed)) for seed in (None, 1, 1))
    assert plain != mixed == again
    assert sorted(map(str, plain)) == sorted(map(str, mixed))


@pytest.mark.parametrize(
    ("kept", "message"), [(None, "is missing"), (0, "cut off"), (700, "cut off"), (-1, "metadata says")]
)
def test_a_damaged_folder_is_never_read_as_a_shorter_one(pack, kept, message):
    packed = pack(tokens_per_batch=200, batches_per_shard=5)
    shard = packed.folder / packed.shards[-1]
    with tarfile.open(shard) as archive:
        last_member = archive.getmembers()[-1].offset
    if kept is None:
        shard.unlink()
    else:
        shard.write_bytes(shard.read_bytes()[: last_member if kept == -1 else kept])
    with pytest.raises(PackError, match=message):
        list(tl.read_batches(packed.folder))
