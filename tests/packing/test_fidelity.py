"""What the shards do not give back is counted by pairs, and said."""

import pytest
from tokenizers import Tokenizer as LibraryTokenizer
from tokenizers import decoders, models

import tokenizer_lib as tl
from tests.support.needs import BERT, pretrained, shared_file, shared_lines
from tests.support.parallel_text import write_pairs
from tokenizer_lib.options import options_of
from tokenizer_lib.packing import PackOptions
from tokenizer_lib.recipe import KINDS
from tokenizer_lib.web.components.form import typed_form
from tokenizer_lib.web.tabs.pack_parallel_form import SHOWN, options_from

NAMES = [f"flores200/{language}.dev.txt" for language in ("eng_Latn", "deu_Latn")]


def decoded_pairs(packed):
    columns = []
    for name, side in (("src", packed.src), ("tgt", packed.tgt)):
        rows = [row[row != side.pad_id][1:-1] for batch in tl.read_batches(packed.folder) for row in batch[name]]
        columns.append(
            tl.load(packed.folder / side.tokenizer).decode_batch(
                row[::-1] if side.right_to_left else row for row in rows
            )
        )
    return list(zip(*columns, strict=True))


def test_the_pairs_that_lose_text_are_those_that_do_not_decode(tmp_path):
    packed = tl.pack(
        *map(shared_file, NAMES), tmp_path, vocab_size=2000, tgt_right_to_left=True, coverage=0.999, byte_fallback=False
    )
    originals = set(zip(*map(shared_lines, NAMES), strict=True))
    spoilt = sum(pair not in originals for pair in decoded_pairs(packed))
    assert packed.pairs_losing_text == spoilt > 100
    assert packed.notes[-1].startswith(f"Some text is lost in {spoilt} of 997 pairs")


@pytest.mark.parametrize("kind", [None, *(kind for kind in KINDS if kind != "wordpiece")])
def test_by_default_no_kind_loses_text_and_none_has_dropout(kind, tmp_path):
    lines = [[*shared_lines(name)[:120], "Zayat"] for name in NAMES]
    packed = tl.pack(*write_pairs(tmp_path, list(zip(*lines, strict=True))), tmp_path / "out", kind=kind)
    assert sorted(decoded_pairs(packed)) == sorted(zip(*lines, strict=True))
    assert (packed.pairs_losing_text, packed.src.dropout, packed.tgt.dropout) == (0, 0, 0)


def test_the_pages_form_starts_with_no_option_set():
    assert options_from({**typed_form({}, options_of(PackOptions)), **SHOWN}) == PackOptions()


@pytest.fixture
def files(tmp_path):
    (tmp_path / "a").write_text("Zayat\nplain\nab\n")
    (tmp_path / "b").write_text("café\nplain\nab\n", encoding="utf-8")
    return tmp_path / "a", tmp_path / "b"


def test_a_tokenizer_that_changes_text_is_said_to_and_how(files, tmp_path, cli):
    packed = tl.pack(*files, tmp_path / "out", tokenizer=pretrained(BERT))
    assert [(side.changed_lines, side.changes) for side in (packed.src, packed.tgt)] == [
        (1, ("case",)),
        (1, ("accents",)),
    ]
    done = cli("pack", "--src", files[0], "--tgt", files[1], "--out", tmp_path / "again", "--tokenizer", BERT)
    assert (done.out + done.err).count(
        "The target's tokenizer changes the text of 1 line (33%). Among the changes: accents."
    ) == 1


def test_characters_that_vanish_without_an_unknown_id_are_a_loss_too(files, tmp_path):
    library = LibraryTokenizer(models.BPE({"a": 0, "b": 1}, []))
    library.decoder = decoders.Fuse()
    packed = tl.pack(*files, tmp_path / "out", tokenizer=tl.Tokenizer(library), add_missing_tokens=True)
    assert (packed.pairs_losing_text, packed.src.unknown_ids) == (2, 0)
