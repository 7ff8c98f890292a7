import shlex
from dataclasses import fields
from pathlib import Path

import pytest

import tokenizer_lib as tl
from tests.support.needs import BERT, pretrained
from tests.support.parallel_text import folder_bytes, sample_pairs, small_tokenizer, write_pairs
from tokenizer_lib.options import options_of
from tokenizer_lib.packing import PackOptions
from tokenizer_lib.workflows.requests.writing import PackRequest
from tokenizer_lib.workflows.sources import Place

OURS = ["pack", "--src", "train.en", "--tgt", "train.fr", "--out", "out"]
NEMOS = ["pack", "--src_fname", "train.en", "--tgt_fname=train.fr", "--out_dir", "out"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_pairs(tmp_path, [*sample_pairs(), ("", "vide")])


def test_the_summary_gives_pairs_drops_and_the_unknown_share(cli):
    result = cli(*OURS, "--clean", "--vocab-size", 200, "--coverage", 0.95)
    assert result.code == 0
    assert f"Packed {len(sample_pairs())} of {len(sample_pairs()) + 1} pairs into 1 batch in 1 shard" in result.out
    assert "Dropped  1 pair: a side is empty" in result.out
    assert "ids are unknown" in result.out


def test_every_option_of_the_library_has_a_flag():
    assert set(options_of(PackOptions)) == {field.name for field in fields(PackOptions)}


def test_every_nemo_flag_and_the_shown_command_mean_what_the_library_does(cli, files, tmp_path):
    result = cli(*NEMOS, *"""
        --clean --tar_file_prefix wmt --max_seq_length 60 --min_seq_length 20 --tokens_in_batch 900 --coverage 0.97
        --lines_per_dataset_fragment 11 --num_batches_per_tarfile 2 --n_preproc_jobs -2
        --byte_fallback --split_digits --no_split_by_whitespace --encoder_model_name None --decoder_model_name None
        --encoder_tokenizer_model None --encoder_tokenizer_name yttm --encoder_tokenizer_vocab_size 500
        --encoder_tokenizer_coverage 0.99 --encoder_tokenizer_bpe_dropout 0.2 --encoder_tokenizer_legacy
        --decoder_tokenizer_model None --decoder_tokenizer_name sentencepiece --decoder_tokenizer_vocab_size 450
        --decoder_tokenizer_bpe_dropout 0 --decoder_tokenizer_r2l --decoder_tokenizer_legacy
    """.split())  # fmt: skip  # noqa: SIM905
    assert result.code == 0, result.err
    assert "yttm stands for SentencePiece BPE" in result.err
    assert "sentencepiece ignores --decoder_tokenizer_r2l for the decoder" in result.err
    options = PackOptions(
        clean=True, prefix="wmt", max_length=60, min_length=20, tokens_per_batch=900, lines_per_fragment=11,
        batches_per_shard=2, byte_fallback=True, split_digits=True, merge_across_spaces=True,
        src_vocab_size=500, src_coverage=0.99, src_dropout=0.2,
        tgt_vocab_size=450, tgt_coverage=0.97, tgt_dropout=0, min_documents=1,
    ).changed_values()  # fmt: skip
    expected = folder_bytes(tl.pack(*files, "library", **options).folder)
    assert folder_bytes(tmp_path / "out") == expected
    request = PackRequest(*map(Place.typed, ("train.en", "train.fr", "my shards")), PackOptions(**options))
    assert cli(*shlex.split(request.command)[1:]).code == 0
    assert folder_bytes(tmp_path / "my shards") == expected


@pytest.mark.parametrize(
    "flags", [[], ["--bpe_dropout", 0.3], ["--encoder_tokenizer_bpe_dropout", 0.3, "--encoder_tokenizer_r2l"]]
)
def test_under_nemos_sentencepiece_every_row_is_what_sentencepiece_gives(cli, files, tmp_path, flags):
    from sentencepiece import SentencePieceProcessor

    shared = ["--shared_tokenizer", "--encoder_tokenizer_name", "sentencepiece", "--encoder_tokenizer_vocab_size", 400]
    result = cli(*NEMOS, *shared, *flags)
    assert ("sentencepiece ignores" in result.err) == bool(flags)
    model = SentencePieceProcessor(model_file=str(tmp_path / "out" / "shared_tokenizer.400.BPE.model"))
    for side, file in zip(("src", "tgt"), files, strict=True):
        rows = [row[row != model.pad_id()][1:-1].tolist() for batch in tl.read_batches("out") for row in batch[side]]
        assert sorted(rows) == sorted(model.encode(file.read_text(encoding="utf-8").splitlines()))


def test_our_own_flag_still_gives_dropout_beside_nemos_sentencepiece(cli):
    report = cli(*NEMOS, "--encoder_tokenizer_name", "sentencepiece", "--dropout", 0.2, "--json").json
    assert report["src"]["dropout"] == 0.2


def test_nemos_shared_tokenizer_takes_the_encoders_settings(cli):
    report = cli(
        *NEMOS, "--shared_tokenizer", "--encoder_tokenizer_vocab_size", 200, "--encoder_tokenizer_r2l", "--json"
    ).json
    assert report["tgt"]["sentencepiece_model"] == "shared_tokenizer.200.BPE.model"
    assert (report["src"]["right_to_left"], report["tgt"]["right_to_left"]) == (True, False)


def test_nemos_pretrained_encoder_and_given_decoder(cli, tmp_path):
    pretrained(BERT)
    (tmp_path / "fr.model").write_bytes(small_tokenizer().sentencepiece_model)
    encoder = [
        "--encoder_tokenizer_name",
        "huggingface",
        "--encoder_model_name",
        BERT,
        "--encoder_tokenizer_model",
        "unused",
    ]
    report = cli(
        *NEMOS, *encoder, "--encoder_tokenizer_bpe_dropout", 0.1, "--decoder_tokenizer_model", "fr.model", "--json"
    ).json
    assert (report["src"]["bos_id"], report["src"]["dropout"]) == (101, 0)
    assert (report["tgt"]["trained"], report["tgt"]["dropout"]) == (False, 0.1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pack", "--src", "train.en"], "needs --out"),
        ([*OURS, "--src", "absent.en"], "absent.en"),
        ([*OURS, "--src", "."], "Cannot read ."),
        ([*OURS, "--src_fname", "other.en"], "--src_fname and --src"),
        ([*OURS, "--kind", "bpx"], "no kind 'bpx'"),
        ([*NEMOS, "--encoder_tokenizer_name", "huggingface"], "--encoder_model_name"),
        ([*NEMOS, "--decoder_tokenizer_name", "tabular"], "Pick sentencepiece"),
        ([*NEMOS, "--encoder_tokenizer_model", "yttm.model"], "It is a YouTokenToMe model"),
    ],
)
def test_a_mistake_is_one_message_and_writes_nothing(cli, tmp_path, arguments, message):
    (tmp_path / "yttm.model").write_text("2 1\n9601 4\n97 5\n4 5 6\n1 0 2 3\n")
    result = cli(*arguments)
    assert result.code == 2
    assert message in result.err
    assert not (tmp_path / "out").exists()


def test_a_nemo_command_line_keeps_nemos_defaults_and_spells_them_out(cli, files):
    nemos = cli(*NEMOS, "--json").json
    recipe = tl.load("out/tokenizer.encoder").provenance.recipe
    assert (nemos["src"]["dropout"], recipe.character_coverage, recipe.byte_fallback) == (0.1, 0.999, False)
    first = folder_bytes(Path("out"))
    assert cli(*shlex.split(nemos["command"])[1:], "--overwrite").code == 0
    assert folder_bytes(Path("out")) == first
    ours = cli("pack", "--src", files[0], "--tgt", files[1], "--out", "ours", "--tokens_in_batch", 900, "--json").json
    assert (ours["src"]["dropout"], tl.load("ours/tokenizer.encoder").provenance.recipe.byte_fallback) == (0, True)
