import hashlib
import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer as LibraryTokenizer
from tokenizers import models, pre_tokenizers

import tokenizer_lib as tl
from tests.support import needs
from tests.support.needs import BERT, GPT2, T5, pretrained
from tests.support.pipelines import compiled_from
from tests.support.small import KINDS_AND_PRETRAINED, awkward_text, prose, small, tokenizer_named
from tests.support.token_files import contents, expected_rows, part_rows, written_rows
from tests.support.training import LOSING_TEXT
from tokenizer_lib.corpus import as_corpus, blocks, held_out_again
from tokenizer_lib.packing.token_files import formats, writing
from tokenizer_lib.packing.token_files.options import FORMAT_NAMES
from tokenizer_lib.recipe import KINDS
from tokenizer_lib.render.token_files import reading_code, token_files_view
from tokenizer_lib.settings import Limits
from tokenizer_lib.tokenizer.encoders.corpus_encoder import changed_documents
from tokenizer_lib.workflows.requests.writing import TokenizeRequest
from tokenizer_lib.workflows.sources import GivenCorpus, GivenTokenizer, Place
from tokenizer_lib.workflows.tokenize import run_tokenize

TEXTS = [*prose(), "", "two\nlines 🦩", "a<|endoftext|>b"]


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    """So that a small corpus has many blocks, row groups and stretches of index."""
    monkeypatch.setattr(writing, "BLOCK_BYTES", 5000)
    monkeypatch.setattr(formats, "_ROW_GROUP_TOKENS", 4000)
    monkeypatch.setattr(formats, "_INDEX_ENTRIES_AT_ONCE", 50)


@pytest.fixture
def write(tmp_path):
    def run(tokenizer=None, texts=TEXTS, out="out", **options):
        return tl.write_tokens(tokenizer or small("bpe"), texts, tmp_path / out, **options)

    return run


def two_words(highest_id):
    """Its vocabulary has gaps, so its size says nothing about its ids."""
    library = LibraryTokenizer(models.WordLevel({"<unk>": 0, "</s>": 1, "low": 2, "high": highest_id}, "<unk>"))
    library.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    library.add_special_tokens(["<unk>", "</s>"])
    return tl.Tokenizer(library)


def request_for(folder, texts=TEXTS, tokenizer=None):
    source = GivenTokenizer.of(tokenizer or small("bpe"))
    return TokenizeRequest(source, GivenCorpus(as_corpus(texts)), Place(folder / "out", "tokens"))


@pytest.mark.parametrize("name", FORMAT_NAMES)
def test_every_document_is_written_once_and_validation_shares_none_with_training(write, name):
    texts = [*TEXTS, *TEXTS[::3]]
    files = write(texts=texts, format=name, validation=0.2)
    held_out = held_out_again(texts, files.holdout)
    training = [text for text in texts if text not in held_out]
    assert len(held_out) > 10
    assert len(training) + len(held_out) == len(texts)
    for split, wanted in (("train", training), ("val", held_out)):
        rows, counts = expected_rows(small("bpe"), wanted), getattr(files, split)
        assert written_rows(files, split) == rows
        assert (counts.documents, counts.tokens) == (len(rows), sum(map(len, rows)))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*Apex")
def test_megatron_reads_every_document_back(write):
    try:
        from megatron.core.datasets.indexed_dataset import IndexedDataset
    except ImportError:
        needs.missing("needs megatron-core")
    for tokenizer, texts, dtype in ((small("bpe"), TEXTS, np.uint16), (two_words(70_000), ["high low"] * 99, np.int32)):
        files = write(tokenizer, texts, format="megatron", validation=0, overwrite=True)
        names = {}
        exec(reading_code(files, str(files.folder)), names)
        dataset = names["train"]
        assert [row.tolist() for row in dataset[:]] == expected_rows(tokenizer, texts)
        assert dataset.document_indices.tolist() == list(range(len(texts) + 1))
        assert dataset[0].dtype == dtype

    files = write(format="megatron", validation=0.3, part_tokens=3000, overwrite=True)
    training, held_out, _ = tl.hold_out(TEXTS, 0.3)
    for split, texts in ((files.train, training), (files.val, held_out)):
        parts = [IndexedDataset(str(files.folder / part.files[0].removesuffix(".bin"))) for part in split.parts]
        assert len(parts) > 1
        assert [part[row].tolist() for part in parts for row in range(len(part))] == expected_rows(small("bpe"), texts)


@pytest.mark.slow
@pytest.mark.parametrize("part_tokens", [None, 3000])
def test_datasets_finds_both_splits_in_the_folder(write, tmp_path, monkeypatch, part_tokens):
    try:
        import datasets
    except ImportError:
        needs.missing("needs datasets")
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    files = write(format="parquet", validation=0.3, part_tokens=part_tokens)
    found = datasets.load_dataset(str(files.folder), cache_dir=str(tmp_path / "cache"))
    training, held_out, _ = tl.hold_out(TEXTS, 0.3)
    assert {name: split.to_dict() for name, split in found.items()} == {
        "train": {"input_ids": expected_rows(small("bpe"), training)},
        "validation": {"input_ids": expected_rows(small("bpe"), held_out)},
    }


@pytest.mark.parametrize(
    ("name", "highest_id", "dtype"),
    [("bin", 65_535, "uint16"), ("bin", 65_536, "uint32"), ("megatron", 65_536, "int32"), ("parquet", 3, "int32")],
)
def test_the_id_type_follows_the_highest_id(write, name, highest_id, dtype):
    files = write(two_words(highest_id), ["high low"], format=name, validation=0)
    assert (files.dtype, files.vocab_size, written_rows(files)) == (dtype, highest_id + 1, [[highest_id, 2, 1]])
    assert any("nanoGPT" in note for note in files.notes) == (dtype == "uint32")


@pytest.mark.parametrize("name", FORMAT_NAMES)
def test_parts_are_as_full_as_whole_documents_allow(write, name):
    texts = [*TEXTS[:150], "long " * 2000, *TEXTS[150:]]
    files = write(texts=texts, format=name, validation=0, part_tokens=1000)
    parts = [part_rows(files, part) for part in files.train.parts]
    sizes = [sum(map(len, rows)) for rows in parts]
    assert [row for rows in parts for row in rows] == expected_rows(small("bpe"), texts)
    assert sizes == [part.tokens for part in files.train.parts]
    assert all(size <= 1000 or len(rows) == 1 for size, rows in zip(sizes, parts, strict=True))
    assert all(size + len(following[0]) > 1000 for size, following in zip(sizes, parts[1:], strict=False))
    assert files.train.parts[1].files[0].startswith("train-00001.")


def test_bos_is_optional_and_an_encoders_cls_and_sep_stand_in(write):
    files = write(pretrained(BERT), ["hello", ""], bos=True)
    assert written_rows(files) == [[101, 7592, 102], [101, 102]]


def test_another_special_token_can_be_eos_and_the_saved_tokenizer_knows(write):
    tokenizer = small("bpe", special_tokens=("<|endoftext|>", "<|next|>"))
    files = write(tokenizer, ["a"], eos_token="<|next|>")
    assert written_rows(files)[0][-1] == tl.load(files.folder).eos_token_id == tokenizer.token_to_id("<|next|>")


@pytest.mark.parametrize("name", [*KINDS, GPT2, T5])
def test_special_token_text_is_ordinary_text(write, name):
    tokenizer = tokenizer_named(name)
    special = {token: found for token, found in tokenizer.special_tokens.items() if found != tokenizer.unknown_id}
    texts = ["The", *(f"a{token}b {token}" for token in special), "If"]
    files = write(tokenizer, texts, format="parquet", validation=0)
    rows = [row[:-1] for row in written_rows(files)]
    assert not set(special.values()) & {token_id for row in rows for token_id in row}
    assert tokenizer.decode_batch([rows[0], rows[-1]]) == [texts[0], texts[-1]]
    if name not in (*LOSING_TEXT, T5):
        assert tokenizer.decode_batch(rows) == texts


def test_unknown_and_changed_text_is_counted_and_said(write):
    files = write(pretrained(BERT), ["kept as it is", "Capital", "two  spaces", "🦩 and 🦩"], validation=0)
    assert (files.train.unknown_ids, files.train.changed_documents) == (2, 3)
    assert files.notes[:2] == files.warnings
    assert files.warnings[0].startswith("2 ids are unknown")
    assert files.warnings[1].endswith("3 documents (75%). Among the changes: case, spacing and missing characters.")


@pytest.mark.parametrize("name", [*KINDS_AND_PRETRAINED, "no decoder"])
def test_a_text_counts_as_changed_exactly_when_it_decodes_to_another(name):
    tokenizer = two_words(3) if name == "no decoder" else tokenizer_named(name)

    @settings(max_examples=40)
    @given(st.lists(awkward_text, max_size=10))
    def agrees(drawn):
        texts = [*drawn, "", "a.", "a .", "do not", "high low", " a", "a "]
        found = tokenizer.encode_corpus(texts)
        decoded = tokenizer.decode_batch(np.split(found.ids, found.offsets[1:-1]))
        changed = [one != other for one, other in zip(texts, decoded, strict=True)]
        block = blocks.joined(map(str.encode, texts))
        assert changed_documents(tokenizer, block, found.ids.astype(np.int64), found.offsets).tolist() == changed

    with compiled_from(0):
        agrees()


def test_the_manifest_ties_the_files_to_their_corpus_and_tokenizer(write):
    files = write(small("sentencepiece-bpe"), validation=0.1)
    saved = contents(files.folder)
    manifest = json.loads(saved["manifest.json"])
    assert (manifest["format_version"], manifest["corpus"]) == (1, as_corpus(TEXTS).fingerprint())
    assert manifest["tokenizer"] == {
        name: hashlib.sha256(saved[name]).hexdigest() for name in ("tokenizer.json", "tokenizer.model")
    }
    assert manifest["val"]["tokens"] * np.dtype(manifest["dtype"]).itemsize == len(saved["val.bin"])
    assert tl.load(files.folder).encode_batch(TEXTS) == small("sentencepiece-bpe").encode_batch(TEXTS)


@pytest.mark.parametrize("name", FORMAT_NAMES)
def test_the_number_of_cores_changes_no_byte(write, monkeypatch, name):
    written = []
    for cores in ("1", "4"):
        monkeypatch.setenv("TOKENIZER_WORKBENCH_CORES", cores)
        fresh = pickle.loads(pickle.dumps(small("sentencepiece-bpe")))  # its backend asks for the cores once
        written.append(contents(write(fresh, iter(TEXTS), out=cores, format=name, validation=0.1).folder))
    assert written[0] == written[1]


def test_a_validation_part_that_is_missing_or_far_from_its_share_is_said(write, monkeypatch):
    none = write(texts=["a", "b"], out="none")
    assert none.notes[0].startswith("There is no validation file")
    assert not (none.folder / "val.bin").exists()
    assert write(texts=["a", "b"], out="unasked", validation=0).notes == ()
    assert write(out="as asked", validation=0.1).notes == ()
    assert "none that is in training" in write(texts=[*TEXTS, *TEXTS[30:]], out="repeats", validation=0.4).notes[0]
    monkeypatch.setattr(writing, "MOST_VALIDATION_BYTES", 3000)
    capped = write(out="capped", validation=0.5)
    assert capped.holdout["bytes"] <= 3000
    assert capped.notes[0].endswith("it holds at most 3 kB.")


def test_only_an_earlier_result_is_replaced_and_only_when_asked(write, tmp_path):
    first = write(part_tokens=3000)
    with pytest.raises(tl.OutputError, match="overwrite=True"):
        write()
    write(format="parquet", overwrite=True)
    assert not list(first.folder.glob("*.bin"))

    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "train.parquet").write_text("my own corpus")
    with pytest.raises(tl.OutputError, match="holds other files"):
        write(out="mine", format="parquet", overwrite=True)
    assert contents(tmp_path / "mine") == {"train.parquet": b"my own corpus"}


@pytest.mark.parametrize("name", FORMAT_NAMES)
def test_a_run_that_stops_halfway_leaves_the_earlier_result(write, tmp_path, name):
    before = contents(write().folder)

    def stop(step):
        if step.stage == "Encoding for validation":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write(format=name, validation=0.1, overwrite=True, progress=stop)
    assert contents(tmp_path / "out") == before
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"format": "npy"}, "Choose bin, megatron or parquet"),
        ({"validation": 5}, "validation is 5"),
        ({"validation": float("nan")}, "validation is nan"),
        ({"validation": "0.1"}, "validation is '0.1'"),
        ({"part_tokens": 0}, "part_tokens is 0"),
        ({"part_tokens": 1e6}, "a whole number"),
        ({"bos": "no"}, "true or false"),
        ({"shards": 2}, "no option 'shards'"),
        ({"eos_token": "the"}, "not a special token"),
        ({"tokenizer": "gpt2"}, "Open it with load"),
        ({"texts": "corpus.txt"}, "read_corpus"),
        ({"tokenizer": two_words(3), "bos": True}, "no BOS token"),
        ({"tokenizer": two_words(3).with_roles(eos=None)}, r"no EOS token.*eos_token="),
        ({"tokenizer": tl.Tokenizer(LibraryTokenizer(models.BPE({"a": 0}, [])))}, "no special tokens"),
    ],
)
def test_a_mistake_is_refused_with_its_fix_and_writes_nothing(write, tmp_path, options, said):
    with pytest.raises(tl.WorkbenchError, match=said):
        write(**options)
    assert not list(tmp_path.iterdir())


def test_a_visitors_limits_hold(tmp_path):
    request = request_for(tmp_path)
    with pytest.raises(tl.LimitError, match="over the limit of 30 kB"):
        run_tokenize(replace(request, limits=Limits(visitor_bytes=30_000)))
    with pytest.raises(tl.LimitError, match="over 5 parts"):
        run_tokenize(replace(request, options=replace(request.options, part_tokens=1), limits=Limits(files=5)))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", FORMAT_NAMES)
def test_the_view_shows_the_start_of_the_file_and_the_command(tmp_path, name):
    request = request_for(tmp_path, ["<b>one", "two"])
    run = run_tokenize(replace(request, options=replace(request.options, format=name)))
    assert "".join(stretch.text for stretch in run.files.sample) == "<b>one<|endoftext|>two<|endoftext|>"
    view = token_files_view(run)
    assert "tw-good" in view.lead
    assert "--out tokens" in view.details
    assert "no validation file" in view.details
    assert "<b>" not in view.details
    assert str(tmp_path) not in view.lead + view.details


def test_the_sample_of_a_long_text_shows_its_start_and_its_eos(tmp_path):
    path = tmp_path / "book.txt"
    path.write_text("".join(f"Line {number} of the book.\n" for number in range(200_000)))
    files = tl.write_tokens(pretrained(GPT2), tl.read_corpus(path), tmp_path / "out", validation=0)
    start, gap, end, eos = files.sample
    assert start.text.startswith("Line 0 of the book.\nLine 1")
    assert (gap.kind, eos) == ("gap", ("<|endoftext|>", "special", False))
    assert end.text.endswith("Line 199999 of the book.\n")


def test_the_view_opens_with_what_was_lost(tmp_path):
    view = token_files_view(run_tokenize(request_for(tmp_path, ["Capital"], pretrained(BERT))))
    assert "tw-warn" in view.lead
    assert "changes the text of 1 document" in view.lead
    assert "exactly" not in view.lead
