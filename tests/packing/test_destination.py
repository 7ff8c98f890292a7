import contextlib
import itertools
import json
from pathlib import Path

import pytest

import tokenizer_lib as tl
from tests.support.parallel_text import folder_bytes, sample_pairs, small_tokenizer, write_pairs
from tokenizer_lib.errors import PackError
from tokenizer_lib.files import Draft

SMALL = {"tokens_per_batch": 600, "batches_per_shard": 4}


def test_an_earlier_result_stays_unless_asked(pack):
    before = folder_bytes(pack().folder)
    for options in ({}, {"tokens_per_batch": 500}):
        with pytest.raises(tl.OutputError, match=r"already holds a packed result.*overwrite=True"):
            folder = pack(**options).folder
    folder = pack(overwrite=True).folder
    assert folder_bytes(folder) == before


def test_overwriting_removes_the_whole_earlier_result_and_nothing_else(pack, tmp_path):
    pack(tokenizer=None, vocab_size=200, clean=True, save_dropped=True, prefix="old", **SMALL)
    (tmp_path / "out" / "notes.txt").write_text("mine")
    assert folder_bytes(pack(overwrite=True).folder) == folder_bytes(pack(out="fresh").folder) | {"notes.txt": b"mine"}
    assert not (tmp_path / "out" / "tokenizer.encoder").exists()


def test_metadata_cannot_have_other_files_deleted(pack, tmp_path):
    metadata = pack().folder / "metadata.tokens.16000.json"
    (tmp_path / "out" / "notes.txt").write_text("mine")
    metadata.write_text(
        json.dumps(json.loads(metadata.read_text()) | {"tar_files": ["notes.txt"], "dropped_file": "../train.en"})
    )
    pack(overwrite=True)
    assert (tmp_path / "out" / "notes.txt").exists()
    assert (tmp_path / "train.en").exists()


def test_a_tokenizer_given_from_the_earlier_result_survives_overwriting(pack, tmp_path):
    model = tmp_path / "out" / pack(tokenizer=None, shared_tokenizer=True).src.sentencepiece_model
    pack(tokenizer=model, overwrite=True)
    assert model.exists()


def test_the_folder_may_hold_the_text_but_a_file_in_the_way_is_kept(pack, tmp_path):
    stranger = tmp_path / f"shared_tokenizer.{small_tokenizer().vocab_size}.BPE.model"
    stranger.write_text("mine")
    with pytest.raises(tl.OutputError, match=r"BPE\.model already exists"):
        pack(out=".")
    assert stranger.read_text() == "mine"
    stranger.write_bytes(small_tokenizer().sentencepiece_model)
    assert pack(out=".").kept == len(sample_pairs())


def test_a_failed_overwrite_leaves_the_earlier_result_whole(pack):
    folder = pack().folder
    before = folder_bytes(folder)
    with pytest.raises(PackError):
        pack(overwrite=True, clean=True, max_length=2)
    assert folder_bytes(folder) == before


def test_a_run_that_dies_at_any_move_never_looks_finished_and_the_next_completes_it(pack, tmp_path, monkeypatch):
    expected = folder_bytes(pack(out="whole", **SMALL).folder)
    replace = Path.replace
    for last_move in range(len(expected) + 1):
        moves = itertools.count()

        def dying_replace(path, target, moves=moves, last_move=last_move):
            if next(moves) == last_move:
                raise KeyboardInterrupt
            return replace(path, target)

        with monkeypatch.context() as patch, contextlib.suppress(KeyboardInterrupt):
            patch.setattr(Path, "replace", dying_replace)
            patch.setattr("shutil.rmtree", lambda *_, **__: None)  # a killed process does not tidy up
            pack(out=str(last_move), **SMALL)
        with pytest.raises(PackError, match="no packing finished"):
            tl.read_batches(tmp_path / str(last_move))
        assert folder_bytes(pack(out=str(last_move), **SMALL).folder) == expected


def test_a_second_run_into_the_same_folder_is_turned_away(pack):
    refusals = []

    def start_another(step):
        if step.stage == "Writing shards":
            with pytest.raises(tl.OutputError, match="Another run") as caught:
                pack()
            refusals.append(caught.value)

    assert pack(progress=start_another).kept == len(sample_pairs())
    assert refusals


@pytest.mark.parametrize("kept", [5, 40])
def test_files_that_change_during_the_run_are_refused(tmp_path, kept):
    files = write_pairs(tmp_path, sample_pairs())

    def rewrite(step):
        if step.stage.startswith("Training"):
            files[0].write_text("line\n" * kept)

    with pytest.raises(PackError, match="changed while"):
        tl.pack(*files, tmp_path / "out", src_tokenizer=small_tokenizer(), vocab_size=200, progress=rewrite)


def test_a_file_is_no_place_for_shards(pack):
    with pytest.raises(tl.OutputError, match="is a file"):
        pack(out="train.en")
    with pytest.raises(tl.OutputError, match="Cannot write"):
        pack(out="train.en/out")


@pytest.mark.parametrize("tidies_up", [True, False], ids=["interrupted", "killed"])
def test_an_overwrite_that_stops_at_any_move_keeps_the_earlier_result(pack, monkeypatch, tidies_up):
    folder = pack(**SMALL).folder
    before, replace = folder_bytes(folder), Path.replace
    for last_move in itertools.count():
        moves = itertools.count()

        def dying_replace(path, target, moves=moves, last_move=last_move):
            if next(moves) == last_move:
                raise KeyboardInterrupt
            return replace(path, target)

        with monkeypatch.context() as patch, contextlib.suppress(KeyboardInterrupt):
            patch.setattr(Path, "replace", dying_replace)
            if not tidies_up:
                patch.setattr(Draft, "settle", lambda draft: False)
            pack(overwrite=True)
            break
        with pytest.raises(tl.OutputError, match="already holds a packed result"):
            pack()
        assert folder_bytes(folder) == before
    assert last_move > len(before)
