"""Aligned files for the tests of packing, and a plain way to take shards apart again."""

import functools
from collections import Counter

import tokenizer_lib as tl
from tests.support.needs import shared_lines
from tokenizer_lib.corpus import aligned_sample


def flores(language):
    return shared_lines(f"flores200/{language}.dev.txt") + shared_lines(f"flores200/{language}.devtest.txt")


def sample_pairs():
    sample = aligned_sample()
    return list(zip(sample["English"], sample["French"], strict=True))


@functools.cache
def small_tokenizer():
    texts = [text for pair in sample_pairs() for text in pair]
    return tl.train(texts, kind="sentencepiece-bpe", vocab_size=600, byte_fallback=True)


def write_pairs(folder, pairs):
    folder.mkdir(parents=True, exist_ok=True)
    paths = folder / "train.en", folder / "train.fr"
    for side, path in enumerate(paths):
        path.write_bytes("".join(pair[side] + "\n" for pair in pairs).encode())
    return paths


def bare_ids(row, side):
    """Checks that the row is BOS, ids, EOS and then only padding."""
    ids = row.tolist()
    while ids[-1] == side.pad_id:
        ids.pop()
    assert (ids[0], ids[-1]) == (side.bos_id, side.eos_id)
    return tuple(ids[1:-1])


def packed_pairs(packed, batches=None):
    return Counter(
        (bare_ids(src, packed.src), bare_ids(tgt, packed.tgt))
        for batch in (tl.read_batches(packed.folder) if batches is None else batches)
        for src, tgt in zip(batch["src"], batch["tgt"], strict=True)
    )


def encoded_pairs(pairs, source, target):
    return Counter(
        tuple(
            tuple(tokenizer.encode(text, add_special_tokens=False, special_as_text=True))
            for tokenizer, text in zip((source, target), pair, strict=True)
        )
        for pair in pairs
    )


def decoded_pairs(packed, batches=None):
    source, target = (tl.load(packed.folder / side.tokenizer) for side in (packed.src, packed.tgt))
    return Counter((source.decode(src), target.decode(tgt)) for src, tgt in packed_pairs(packed, batches).elements())


def folder_bytes(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
