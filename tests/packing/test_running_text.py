"""In token files a text file is one document with its line ends."""

import random
from collections import Counter
from itertools import pairwise

import numpy as np
import pyarrow.parquet as pq
import pytest

import tokenizer_lib as tl
from tests.support.needs import BERT, GPT2, SMOLLM2, needs_torch, pretrained
from tests.support.real_tokenizers import real
from tests.support.small import small
from tests.support.token_files import contents
from tests.support.training import manual
from tokenizer_lib.corpus import held_out_again
from tokenizer_lib.corpus.streams import decoding
from tokenizer_lib.packing.token_files import running_text, writing

STORIES = ["A heron stood.\nIt waited.\n", "The baker lost her key.\n\nIt was in the flour.\n", "A mole dug.\n"]


def book(seed=0, lines=900):
    """Wrapped prose with blank lines, indentation and other scripts. Its last line has no line end."""
    chance, words = random.Random(seed), [*" ".join(manual()).split(), "語言模型", "naïve", "🦩", "12345"]
    starts, ends = ["", "", "", "    ", "\t"], ["\n", "\n", "\n\n", ".\n\n\n", " \n"]
    rows = (chance.choice(starts) + " ".join(chance.choices(words, k=9)) + chance.choice(ends) for _ in range(lines))
    return "\n" + "".join(rows) + "The end"


@pytest.fixture
def write(tmp_path):
    def run(tokenizer, *texts, out="out", reading=None, **options):
        for number, text in enumerate(texts):
            (tmp_path / f"{number}.txt").write_bytes(text.encode())
        corpus = tl.read_corpus([tmp_path / f"{number}.txt" for number in range(len(texts))], **reading or {})
        return tl.write_tokens(tokenizer, corpus, tmp_path / out, **{"validation": 0, **options})

    return run


@pytest.fixture
def short_passages(monkeypatch):
    monkeypatch.setattr(running_text, "PASSAGE_BYTES", 500)
    monkeypatch.setattr(writing, "BLOCK_BYTES", 7000)


def ids_of(files, name="train"):
    return np.fromfile(files.folder / f"{name}.bin", files.dtype).tolist()


def documents_of(files, tokenizer, name="train"):
    *documents, rest = tokenizer.decode(ids_of(files, name)).split(tokenizer.id_to_token(files.eos_id))
    assert rest == ""
    return documents


def named(name):
    return pretrained(name) if "/" in name else real(name) if name in ("llama2", "qwen3") else small(name)


@pytest.mark.usefixtures("short_passages")
@pytest.mark.parametrize("name", [GPT2, SMOLLM2, BERT, "llama2", "qwen3", "char-bpe", "unigram", "superword-bpe"])
def test_the_ids_are_those_of_the_whole_file_and_one_eos(write, name):
    tokenizer, text = named(name), book()
    files = write(tokenizer, text)
    assert ids_of(files) == [*tokenizer.encode(text, add_special_tokens=False), files.eos_id]
    assert (files.train.documents, files.train.changed_documents) == (1, name == BERT)


@pytest.mark.usefixtures("short_passages")
@pytest.mark.parametrize("lead", ["", "pi is 3.", "x "])
def test_a_long_number_keeps_the_ids_of_the_whole_file(write, lead):
    run = str(7**5000) * 3
    tokenizer = tl.train([run[:3000], run[1:2000]], splitting="gpt4", vocab_size=700, min_documents=1)
    files = write(tokenizer, lead + run)
    assert ids_of(files) == [*tokenizer.encode(lead + run, add_special_tokens=False), files.eos_id]


@pytest.mark.usefixtures("short_passages")
@pytest.mark.parametrize(
    "text", ["語" * 4000, "a" * 9000, "x" + "\n" * 9000, "1234567" * 2000], ids=lambda text: text[:2]
)
@pytest.mark.parametrize("name", [GPT2, "llama2", "qwen3"])
@pytest.mark.slow
def test_text_without_a_seam_still_decodes_to_the_file(write, name, text):
    tokenizer = named(name)
    assert tokenizer.decode(ids_of(write(tokenizer, text))[:-1]) == text


def test_windows_line_ends_and_the_size_of_a_block_change_nothing(write, monkeypatch):
    clean = contents(write(small("bpe"), book(), format="megatron").folder)
    monkeypatch.setattr(decoding, "READ_BYTES", 999)
    monkeypatch.setattr(writing, "BLOCK_BYTES", 3000)
    assert contents(write(small("bpe"), book().replace("\n", "\r\n"), out="crlf", format="megatron").folder) == clean


def test_each_file_is_a_document_with_its_own_bos(write):
    tokenizer, texts = small("char-bpe"), [book(1), "short\n", book(2)]
    expected = [[1, *tokenizer.encode(text), tokenizer.eos_token_id] for text in texts]
    assert ids_of(write(tokenizer, *texts, bos=True)) == [token_id for row in expected for token_id in row]


def test_a_unit_or_dropped_line_ends_give_a_document_a_line(write):
    for number, reading in enumerate([{"unit": "line"}, {"keep_line_ends": False}]):
        files = write(small("bpe"), "a b\n\n  c\n", out=str(number), reading=reading)
        assert documents_of(files, small("bpe")) == ["a b", "  c"]


@pytest.mark.parametrize("separator", ["<|endoftext|>", "</s>", "<|end_of_text|>", "-----"])
@pytest.mark.parametrize("name", [GPT2, "llama2"])
def test_separator_lines_become_eos_under_any_tokenizer(write, name, separator):
    tokenizer, reading = named(name), {"separator": separator} if separator == "-----" else {}
    files = write(tokenizer, "".join(f"{story}{separator}\n" for story in STORIES), reading=reading)
    rows = [[*tokenizer.encode(story, add_special_tokens=False), files.eos_id] for story in STORIES]
    assert (ids_of(files), files.train.documents) == ([token_id for row in rows for token_id in row], 3)


def test_long_texts_between_separators_stay_whole(write):
    for number, texts in enumerate([[book(1, 2000) + "\n", *STORIES], [*STORIES, book(2, 3000)]]):
        assert documents_of(write(small("bpe"), "</s>\n".join(texts), out=str(number)), small("bpe")) == texts


@pytest.mark.usefixtures("short_passages")
@pytest.mark.parametrize("name", [GPT2, "llama2", BERT])
def test_rows_are_cut_at_line_ends_with_no_eos_added(write, name):
    tokenizer, text = named(name), book().replace("    ", "").replace("\t", "")
    rows = pq.read_table(write(tokenizer, text, format="parquet").folder / "train.parquet")["input_ids"].to_pylist()
    assert [token_id for row in rows for token_id in row] == ids_of(write(tokenizer, text, out="bin"))
    assert len(rows) > 2
    assert all(4000 < len(row) <= 4096 for row in rows[:-1])
    if name == BERT:
        line_ends = np.cumsum([len(ids) for ids in tokenizer.encode_batch(text.split("\n"), add_special_tokens=False)])
        assert set(np.cumsum([len(row) for row in rows[:-1]])) <= set(line_ends)
    else:
        assert all(tokenizer.decode(row).endswith("\n") for row in rows[:-1])


@pytest.mark.slow
def test_megatron_reads_the_sequences_and_knows_which_make_a_document(write):
    needs_torch()
    from megatron.core.datasets.indexed_dataset import IndexedDataset

    files = write(small("bpe"), book(1), "short\n", book(2), format="megatron")
    dataset = IndexedDataset(str(files.folder / "train"))
    edges = dataset.document_indices.tolist()
    found = [np.concatenate(dataset[first:after]) for first, after in pairwise(edges)]
    assert [small("bpe").decode(ids[:-1]) for ids in found] == [book(1), "short\n", book(2)]
    assert (len(dataset) > 9, dataset.sequence_lengths.max() <= 4096) == (True, True)


def test_parts_end_at_line_ends_and_a_longer_line_gets_its_own(write):
    text = book(lines=200) + "\n" + "long " * 900 + "\nlast\n"
    files = write(small("bpe"), text, part_tokens=500)
    parts = [np.fromfile(files.folder / part.files[0], files.dtype) for part in files.train.parts]
    assert "".join(map(small("bpe").decode, parts)) == text + "<|endoftext|>"
    assert all(small("bpe").decode(part).rstrip(" \t").endswith("\n") for part in parts[:-1])
    assert sum(len(part) > 500 for part in parts) == 1


def test_validation_takes_whole_runs_of_lines_with_their_repeated_ones(write, tmp_path):
    lines = [line for number in range(3000) for line in (f"Line {number} says something new.\n", "Yes.\n")]
    files = write(small("bpe"), "".join(lines), validation=0.1)
    (train,), (val,) = (documents_of(files, small("bpe"), name) for name in ("train", "val"))
    assert Counter((train + val).splitlines(keepends=True)) == Counter(lines)
    numbers = [int(line.split()[1]) for line in val.splitlines() if line != "Yes."]
    assert (abs(val.count("Yes.") - len(numbers)) <= 20, np.count_nonzero(np.diff(numbers) > 1) <= 20) == (True, True)
    assert 0.08 < len(val) / len(train + val) < 0.12
    assert held_out_again(tl.read_corpus(tmp_path / "0.txt"), files.holdout) == [val]


def test_a_text_that_only_repeats_itself_gives_no_validation(write):
    assert write(small("bpe"), (book(lines=100) + "\n") * 40, validation=0.01).holdout is None


def test_validation_takes_whole_stories(write):
    stories = [f"Story {number} begins.\nIt goes on.\nThe end.\n" for number in range(500)]
    files = write(small("bpe"), "<|endoftext|>\n".join(stories), validation=0.1)
    train, val = (documents_of(files, small("bpe"), name) for name in ("train", "val"))
    assert (sorted(train + val), len(val) > 30) == (sorted(stories), True)


def test_duplicates_samples_and_weights_act_on_lines_and_each_file_still_ends(write, tmp_path):
    bpe = small("bpe")
    dropped = write(bpe, "a\nb\n\na\nend\n", "c\nb\nend", "a\n", reading={"drop_duplicates": True})
    assert documents_of(dropped, bpe) == ["a\nb\n\nend\n", "c\n"]
    texts = ["".join(f"{name} {number}\n" for number in range(100)) for name in "xy"]
    sampled = documents_of(write(bpe, *texts, out="sampled", reading={"sample_size": 30}), bpe)
    assert ([text[0] for text in sampled], "".join(sampled).count("\n")) == (["x", "y"], 30)
    mixed = tl.mix({name: tl.read_corpus(tmp_path / f"{name}.txt") for name in "01"}, shares={"0": 1, "1": 2.5})
    weighted = documents_of(tl.write_tokens(bpe, mixed, tmp_path / "mixed", validation=0), bpe)
    assert [text.count("\n") for text in weighted] == [100, 100, 100, pytest.approx(50, abs=2)]


def test_a_chat_models_documents_end_as_they_did_in_its_pretraining(write):
    chat = pretrained(SMOLLM2)
    files = write(chat, "Some text.\n")
    assert (chat.eos_token, chat.id_to_token(ids_of(files)[-1])) == ("<|im_end|>", "<|endoftext|>")
    assert ids_of(write(chat, "Some text.\n", out="told", eos_token="<|im_end|>"))[-1] == chat.eos_token_id
