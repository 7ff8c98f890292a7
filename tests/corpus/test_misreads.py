"""Files that once gave a wrong corpus without a word."""

import json

import pytest

import tokenizer_lib as tl
from tests.corpus.packed import parquet, zipped
from tokenizer_lib.corpus import read_uploads

SAVED_AS = {
    "clean": str.encode,
    "crlf with a mark": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "no last line end": lambda text: text.rstrip("\n").encode(),
}
NOTEBOOK = {
    "cells": [
        {"cell_type": "markdown", "source": ["# Title\n", "Text"]},
        {"cell_type": "code", "source": "x = 1\n", "outputs": [{"text": ["an output"]}]},
        {"cell_type": "raw", "source": ["raw"]},
    ],
    "nbformat": 4,
}
FASTA = ">sp|P1 a protein\nMKTAYIAKQRQISFVKSHFS\nRQLE\n\n>sp|P2\n; a comment\nGAVLIM CFYW\n"
CUES = "1\n00:00:01,000 --> 00:00:03,000\nHello there.\n\n2\n00:00:04,000 --> 00:00:06,000\n<i>How are\nyou?</i>\n"
SPOKEN = ["Hello there.", "How are\nyou?"]
CASES = [
    (
        "years.csv",
        "Name;2023;2024\nSales in the north;12;15\nSales in the south;14;11\n",
        ["Sales in the north", "Sales in the south"],
    ),
    (
        "months.csv",
        "Item,2024-01,2024-02\nSales in the north,12,15\nSales in the south,4,1\n",
        ["Sales in the north", "Sales in the south"],
    ),
    (
        "pandas.csv",
        "0,1\n7,The first of the two sentences\n8,The second of them is here\n",
        ["The first of the two sentences", "The second of them is here"],
    ),
    (
        "open.tsv",
        'id\ttext\n1\t"I came\n2\tand left\n5\tthat was all"\n6\tThe end\n',
        ['"I came', "and left", 'that was all"', "The end"],
    ),
    ("quoted.tsv", 'id\ttext\n1\t"I came\nand left"\n2\tThe end\n', ["I came\nand left", "The end"]),
    (
        "inch.csv",
        'id,text\n1,"Best buy" they say\n2,A 27" monitor\n3,"a, b"\n',
        ['"Best buy" they say', 'A 27" monitor', "a, b"],
    ),
    ("spaces.csv", "id,text,note\n1, Spaced,\n2, Also spaced\n", [" Spaced", " Also spaced"]),
    ("nb.ipynb", json.dumps(NOTEBOOK, indent=1), ["# Title\nText", "x = 1\n"]),
    *(
        (name, FASTA, ["MKTAYIAKQRQISFVKSHFSRQLE", "GAVLIMCFYW"])
        for name in ("a.fasta", "a.fa", "a.fna", "a.FAA", "a.seq")
    ),
    ("train.fa", "سلام دنیا\nخوب هستی\n", ["سلام دنیا", "خوب هستی"]),
    ("sub.srt", CUES, SPOKEN),
    ("tight.srt", CUES.replace("\n\n", "\n"), SPOKEN),
    (
        "sub.vtt",
        "WEBVTT\n\nNOTE by hand\n\nintro\n00:01.000 --> 00:03.000 line:0\n<v Ann>Fish &amp; chips, 2 < 3\n",
        ["Fish & chips, 2 < 3"],
    ),
]


def written(folder, name, content):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize(("name", "content", "documents"), CASES, ids=[case[0] for case in CASES])
def test_only_the_text_is_read_however_the_file_was_saved(name, content, documents, saved_as, tmp_path):
    corpus = tl.read_corpus(written(tmp_path, name, SAVED_AS[saved_as](content)))
    assert list(corpus) == [text for part in corpus.parts(20) for text in part] == documents


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("id,review\n1,Good value, and fast.\n2,It broke, after a week.\n", "line 2 has 3 cells where the table has 2"),
        ("id;review\n1;Good value; and fast.\n2;It broke; after a week.\n", "line 2 has 3 cells where the table has 2"),
        ("id,text,note\n1,Good value, and fast.\n2,It broke.\n3,Late.,x\n", "line 2 seems to have a ',' inside a cell"),
        ("id,text,note\n1,Late.,x\n2,Good value, and fast.,\n", "line 3 seems to have a ',' inside a cell"),
        ("id,name,text\n1,Ann,Late.\n2,Smith, John,\n", "line 3 seems to have a ',' inside a cell"),
        ('id,text\n1,"I came\n2,and left\n3,that was all"\n4,The end\n', "line 2 has a quote that is never closed"),
    ],
)
def test_a_cell_that_lacks_its_quotes_is_named_by_its_line(content, words, tmp_path):
    with pytest.raises(tl.CorpusError, match=words):
        list(tl.read_corpus(written(tmp_path, "a.csv", content)))


def test_a_header_that_could_be_data_is_said(tmp_path):
    path = written(tmp_path, "a.csv", "great product\nterrible service\nwould buy again\n")
    assert "was taken as the header. If it is data, use header=False" in tl.read_corpus(path).summary().notes[0]
    assert len(list(tl.read_corpus(path, header=False))) == 3
    sure = written(tmp_path, "b.csv", "review\nThe service was terrible.\nI would buy it again.\n")
    assert tl.read_corpus(sure).summary().notes == ()


def test_a_few_lithuanian_lines_are_not_taken_for_western_ones(tmp_path):
    lines = [
        "Labas rytas, kaip sekasi?",
        "Šiandien labai graži diena.",
        "Ačiū už pagalbą.",
        "Rytoj važiuosiu į mokyklą.",
    ]
    assert list(tl.read_corpus(written(tmp_path, "lt.txt", "\r\n".join(lines).encode("cp1257")))) == lines


def test_a_notebook_with_large_outputs_gives_the_same_cells(tmp_path):
    heavy = {**NOTEBOOK, "cells": [{**cell, "outputs": ["a" * 900_000]} for cell in NOTEBOOK["cells"]]}
    assert list(tl.read_corpus(written(tmp_path, "a.ipynb", json.dumps(heavy)))) == ["# Title\nText", "x = 1\n"]


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("a.srt", {}, "no subtitles with times"),
        ("a.ipynb", {}, "not a notebook"),
        ("a.txt", {"format": "fasta"}, "not a FASTA header"),
    ],
)
def test_a_file_that_is_not_what_it_is_called_says_so(name, options, words, tmp_path):
    with pytest.raises(tl.CorpusError, match=words):
        tl.read_corpus(written(tmp_path, name, '{"a": 1}\n'), **options)


TABLE = {"id": ["1", "2"], "title": ["A", "B"], "body, long": ["a a", "b b"]}
ROWS = [dict(zip(TABLE, row, strict=True)) for row in zip(*TABLE.values(), strict=True)]
TABLES = {
    "a.csv": 'id,title,"body, long"\n1,A,a a\n2,B,b b\n',
    "a.jsonl": "\n".join(map(json.dumps, ROWS)),
    "a.parquet": parquet(TABLE),
}


@pytest.mark.parametrize("name", TABLES)
def test_several_columns_give_a_document_for_each_cell(name, tmp_path, cli):
    path = written(tmp_path, name, TABLES[name])
    for column in (["title", "body, long"], "Title, body, long", "2,3"):
        assert list(tl.read_corpus(path, column=column)) == ["A", "a a", "B", "b b"]
    assert cli("corpus", path, "--column", "body, long", "--column", "title", "--json").json["first_documents"] == [
        "a a",
        "A",
        "b b",
        "B",
    ]
    with pytest.raises(tl.ColumnError, match="has no column 'boyd'"):
        tl.read_corpus(path, column="title,boyd")


REPOSITORY = {
    "README.md": "# App\n\nHello\n",
    "node_modules/left-pad/index.js": "pad()\n",
    "package.json": '{\n  "name": "app",\n  "description": "A small program for the tests"\n}\n',
    "src/index.js": "if (a) {\n  b();\n}\n",
}


def test_a_repository_reads_as_code_without_its_dependencies(tmp_path):
    for name, content in REPOSITORY.items():
        written(tmp_path / "app", name, content)
    archive = written(
        tmp_path, "app.zip", zipped({f"app-main/{name}": content for name, content in REPOSITORY.items()})
    )
    for corpus in (tl.read_corpus(tmp_path / "app"), read_uploads([archive])):
        expected = [content for name, content in REPOSITORY.items() if "node_modules" not in name]
        assert list(corpus) == [text for part in corpus.parts(5) for text in part] == expected
        assert "This is a repository" in corpus.notes[0]
        assert "Skipped 1 installed dependency file." in corpus.notes


def test_json_is_code_among_code_and_data_among_data(tmp_path):
    settings = '{"extends": "the base settings of the team"}'
    for name, content in {"a.py": "a = 1\n", "b.py": "b = 2\n", "renovate.json": settings}.items():
        written(tmp_path / "code", name, content)
    assert list(tl.read_corpus(tmp_path / "code"))[-1] == settings
    for name, content in {"a.json": '[{"text": "A"}]', "b.json": '[{"text": "B"}]', "make.py": "run()\n"}.items():
        written(tmp_path / "data", name, content)
    assert list(tl.read_corpus(tmp_path / "data")) == ["A", "B", "run()\n"]
