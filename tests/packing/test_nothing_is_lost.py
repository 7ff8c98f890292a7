import json
import re
import tarfile
from collections import Counter

import numpy as np
import pytest
import sentencepiece
import webdataset
from hypothesis import given, settings
from hypothesis import strategies as st

import tokenizer_lib as tl
from tests.support.parallel_text import (
    decoded_pairs,
    encoded_pairs,
    flores,
    folder_bytes,
    packed_pairs,
    sample_pairs,
    small_tokenizer,
    write_pairs,
)
from tokenizer_lib.packing.shards import batches_of

SEVERAL = {"tokens_per_batch": 2000, "lines_per_fragment": 700, "batches_per_shard": 20}


def with_webdataset(packed):
    metadata = json.loads((packed.folder / packed.metadata_file).read_text())
    shards = [str(packed.folder / name) for name in metadata["tar_files"]]
    batches = [sample["pkl"] for sample in webdataset.WebDataset(shards, shardshuffle=False).decode()]
    assert len(batches) == metadata["num_batches"]
    return batches


@pytest.fixture(scope="module")
def flores_pairs():
    return list(zip(flores("fra_Latn"), flores("eng_Latn"), strict=True))


def test_webdataset_finds_every_flores_pair_once_as_its_own_encoding(flores_pairs, tmp_path):
    losing = {"coverage": 0.999, "byte_fallback": False}
    packed = tl.pack(*write_pairs(tmp_path, flores_pairs), tmp_path / "out", vocab_size=2000, **losing, **SEVERAL)
    assert (packed.fragments, packed.kept) == (3, 2009)
    assert len(packed.shards) > 3
    french, english = (
        sentencepiece.SentencePieceProcessor(model_file=str(tmp_path / "out" / f"tokenizer.{coder}.2000.BPE.model"))
        for coder in ("encoder", "decoder")
    )
    assert (french.pad_id(), french.bos_id(), french.eos_id()) == (
        packed.src.pad_id,
        packed.src.bos_id,
        packed.src.eos_id,
    )
    expected = Counter((tuple(french.encode(src)), tuple(english.encode(tgt))) for src, tgt in flores_pairs)
    batches = with_webdataset(packed)
    assert packed_pairs(packed, batches) == expected

    ids = np.concatenate([src for src, _ in expected.elements()])
    assert packed.src.unknown_share == np.mean(ids == french.unk_id()) > 0
    padding = sum((batch[side] == french.pad_id()).sum() for batch in batches for side in ("src", "tgt"))
    assert packed.padding_share == pytest.approx(padding / (padding + packed.src.tokens + packed.tgt.tokens))


def test_with_byte_fallback_every_flores_pair_comes_back_as_its_exact_text(flores_pairs, tmp_path):
    files = write_pairs(tmp_path, flores_pairs)
    packed = tl.pack(*files, tmp_path / "out", shared_tokenizer=True, vocab_size=2000, dropout=0.1, **SEVERAL)
    assert (packed.src.dropout, packed.src.unknown_ids, packed.tgt.unknown_ids) == (0.1, 0, 0)
    assert decoded_pairs(packed, with_webdataset(packed)) == Counter(flores_pairs)


# SentencePiece reads ▁ as a space, and a file's first character may not be a byte order mark.
LINES = st.one_of(
    st.sampled_from([text for pair in sample_pairs() for text in pair] + ["", " ", "</s> <pad>", "a\u2028b\x85c\x0cd"]),
    st.text(st.characters(codec="utf-8", exclude_categories=["Cc"], exclude_characters="▁\ufeff"), max_size=30),
)


@settings(max_examples=30)
@given(
    pairs=st.lists(st.tuples(LINES, LINES), min_size=1, max_size=60),
    budget=st.integers(1, 3000),
    fragment=st.integers(1, 70),
    per_shard=st.integers(1, 12),
    jobs=st.integers(1, 4),
    dropout=st.sampled_from([0, 0.3]),
)
def test_any_sizes_keep_every_pair_once_and_within_the_budget(
    tmp_path_factory, pairs, budget, fragment, per_shard, jobs, dropout
):
    folder, tokenizer = tmp_path_factory.mktemp("pairs"), small_tokenizer()
    sizes = {"tokens_per_batch": budget, "lines_per_fragment": fragment, "batches_per_shard": per_shard}
    packed = tl.pack(
        *write_pairs(folder, pairs), folder / "out", tokenizer=tokenizer, dropout=dropout, jobs=jobs, **sizes
    )
    batches = with_webdataset(packed)
    assert decoded_pairs(packed, batches) == Counter(pairs)
    assert dropout or packed_pairs(packed, batches) == encoded_pairs(pairs, tokenizer, tokenizer)
    over = [batch for batch in batches if batch["src"].size + batch["tgt"].size > budget]
    assert [len(batch["src"]) for batch in over] == [1] * packed.oversized
    filled = [len(member_names(packed.folder / shard)) for shard in packed.shards]
    assert max(filled) <= min(per_shard, min(filled) + 1)


@given(st.lists(st.tuples(st.integers(2, 12), st.integers(2, 40)), max_size=300), st.integers(1, 1500))
def test_batches_are_sorted_and_as_full_as_eights_allow(lengths, budget):
    src, tgt = np.array(lengths, np.int64).reshape(-1, 2).T
    expected, waiting = [], sorted(lengths)
    while waiting:
        fits = [n for n in range(1, len(waiting) + 1) if n * sum(map(max, zip(*waiting[:n], strict=True))) <= budget]
        size = max((n for n in fits if n < 8 or n % 8 == 0 or n == len(waiting)), default=1)
        expected.append(waiting[:size])
        del waiting[:size]
    assert [[lengths[row] for row in batch] for batch in batches_of(src, tgt, budget)] == expected


def test_the_seed_alone_decides_the_bytes(pack):
    def packed_bytes(out, **options):
        packed = pack(sample_pairs() * 8, out, dropout=0.1, lines_per_fragment=30, tokens_per_batch=900, **options)
        return folder_bytes(packed.folder)

    assert packed_bytes("one", jobs=1) == packed_bytes("many", jobs=5)
    shard = "parallel.batches.tokens.900.0.tar"
    assert packed_bytes("again")[shard] != packed_bytes("other", seed=1)[shard]


def test_dropout_draws_anew_for_each_line_and_side_whatever_the_fragments(pack):
    pairs = [(sample_pairs()[0][0],) * 2] * 20
    rows = packed_pairs(pack(pairs, dropout=0.3))
    assert len({ids for pair in rows for ids in pair}) > 30
    assert packed_pairs(pack(pairs, "small", dropout=0.3, lines_per_fragment=3)) == rows


def member_names(shard):
    with tarfile.open(shard, "r:") as archive:
        return archive.getnames()


def test_files_and_members_have_nemos_names(pack):
    packed = pack(prefix="en-fr", tokens_per_batch=500, lines_per_fragment=20, batches_per_shard=4)
    assert packed.metadata_file == "metadata.tokens.500.json"
    assert packed.shards[:2] == ("en-fr.batches.tokens.500.0.tar", "en-fr.batches.tokens.500.1.tar")
    names = [name for shard in packed.shards for name in member_names(packed.folder / shard)]
    assert all(re.fullmatch(r"fragment-[01]-batch-\d+\.pkl", name) for name in names)
    assert {"fragment-0-batch-0.pkl", "fragment-1-batch-0.pkl"} < set(names)
    assert len(set(names)) == packed.batches
    assert str(packed.folder.parent) not in (packed.folder / packed.metadata_file).read_text()


@pytest.mark.parametrize(
    "saved", [lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"), lambda text: text[:-1].encode("utf-16")]
)
def test_a_file_as_people_save_it_gives_the_same_pairs(tmp_path, saved):
    pairs = [("", "vide"), *sample_pairs()]
    src, tgt = write_pairs(tmp_path, pairs)
    tgt.write_bytes(saved(tgt.read_text(encoding="utf-8")))
    assert decoded_pairs(tl.pack(src, tgt, tmp_path / "out", tokenizer=small_tokenizer())) == Counter(pairs)
