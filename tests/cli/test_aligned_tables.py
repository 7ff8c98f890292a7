"""Languages, parity and pack give the same for tables and records as for files of lines."""

import csv
import json
import shlex
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import tokenizer_lib as tl
from tests.corpus.documents import tmx

SAMPLE = tl.aligned_sample()
LINES = {"en": [*SAMPLE["English"]], "hi": [*SAMPLE["Hindi"]]}
LINES["en"][3] = LINES["hi"][7] = ""
ROWS = [dict(zip(LINES, pair, strict=True)) for pair in zip(*LINES.values(), strict=True)]
TOKENIZER = "sample-multilingual-unigram"
TABLES = ["all.csv", "all.jsonl", "wrapped.json", "all.parquet", "all.xlsx", "all.tmx"]


def write(name, rows):
    path, filled = Path(name), [{key: value for key, value in row.items() if value} for row in rows]
    if path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([rows[0], *(row.values() if any(row.values()) else () for row in rows)])
    elif path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in [rows[0], *(row.values() for row in rows)]:
            book.active.append([cell or None for cell in row])
        book.save(path)
    elif path.suffix == ".parquet":
        pd.DataFrame(filled).to_parquet(path)
    elif path.suffix == ".tmx":
        path.write_text(tmx(*({key: row[key] for key in row if key in LINES} for row in filled)), encoding="utf-8")
    else:
        path.write_text("\n".join(map(json.dumps, filled)) if path.suffix == ".jsonl" else json.dumps({"data": filled}))
    return name


def write_table(name):
    return write(name, [{"id": f"s_{number}", "topic": "daily life", **row} for number, row in enumerate(ROWS)])


@pytest.fixture(autouse=True)
def plain_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for language, lines in LINES.items():
        Path(f"a.{language}").write_text("\n".join(lines) + "\n", encoding="utf-8")


def tokens(cli, *arguments):
    done = cli("languages", TOKENIZER, *arguments, "--json")
    assert done.code == 0, done.err
    return {row["language"]: row["tokens"] for row in json.loads(done.out)["costs"]}


def expected_tokens():
    tokenizer, whole = tl.load(TOKENIZER), [row for row in ROWS if all(row.values())]
    return {name: sum(len(tokenizer.encode(row[name], add_special_tokens=False)) for row in whole) for name in LINES}


@pytest.mark.parametrize("extension", ["csv", "jsonl", "json", "xlsx", "parquet"])
def test_a_table_for_each_language_stays_aligned_past_an_empty_cell(cli, extension):
    files = [write(f"{name}.{extension}", [{"text": line} for line in lines]) for name, lines in LINES.items()]
    assert tokens(cli, "--file", files[0], "--file", files[1]) == expected_tokens()


@pytest.mark.parametrize("name", TABLES)
def test_one_table_is_enough_for_languages(cli, name):
    assert tokens(cli, "--file", write_table(name)) == expected_tokens()
    assert list(tokens(cli, "--file", name, "--column", "hi,en")) == ["hi", "en"]


def batches(folder):
    return [{side: ids.tolist() for side, ids in batch.items()} for batch in tl.read_batches(folder)]


@pytest.mark.parametrize("name", TABLES)
def test_one_table_is_enough_for_pack(cli, name):
    tl.pack("a.en", "a.hi", "plain", tokenizer=TOKENIZER)
    done = json.loads(cli("pack", "--src", write_table(name), "--tokenizer", TOKENIZER, "--out", "table", "--json").out)
    assert batches("table") == batches("plain")
    assert "was taken as the source" in done["notes"][0]
    assert cli(*shlex.split(done["command"])[1:], "--overwrite").code == 0
    tl.pack("a.hi", "a.en", "plain-back", tokenizer=TOKENIZER)
    tl.pack(name, None, "back", tokenizer=TOKENIZER, src_column="hi")
    tl.pack(name, None, "named", tokenizer=TOKENIZER, column="hi,en")
    assert batches("back") == batches("named") == batches("plain-back")


@pytest.mark.parametrize("name", ["all.csv", "all.tmx"])
def test_one_table_is_enough_for_parity(cli, name):
    training = ["train", "--source", "en=a.en", "--source", "hi=a.hi", "--vocab-size", "300"]
    assert cli(*training, "--parity", "en=a.en", "--parity", "hi=a.hi", "--out", "plain").code == 0
    assert f"--parity {name} " in cli(*training, "--parity", write_table(name), "--out", "table").out
    assert Path("table/tokenizer.json").read_bytes() == Path("plain/tokenizer.json").read_bytes()


def test_what_is_not_clear_is_asked_for(cli):
    three = write("three.csv", [{**row, "fr": line} for row, line in zip(ROWS, SAMPLE["French"], strict=True)])
    sources = ["--source", "english=a.en", "--source", "hi=a.hi"]
    for arguments, advice in [
        (["pack", "--src", three, "--out", "x"], "Choose the source and the target (--src-column and --tgt-column)"),
        (["pack", "--src", "a.en", "--out", "x"], "a.en has only one language"),
        (["languages", TOKENIZER, "--file", "a.en"], "a.en has one"),
        (["train", *sources, "--parity", three], "Give one table with the columns english and hi"),
        (["train", *sources, "--parity", "a.en"], "a.en has no columns"),
    ]:
        done = cli(*arguments)
        assert done.code and advice in " ".join(done.err.split())


def test_lines_in_a_file_named_as_a_table_can_be_read_as_they_stand():
    Path("a.tsv").write_text("1\tOne\n2\tTwo\n")
    assert tl.pack("a.tsv", "a.tsv", "out", tokenizer=TOKENIZER, format="text").pairs == 2
