import gzip

import openpyxl
import pytest

import tokenizer_lib as tl
from tests.corpus.documents import paragraph, word_file
from tests.corpus.packed import zipped
from tokenizer_lib.corpus.formats import word

MB = 1_000_000
DEEP = "[" * 100_000 + "]" * 100_000


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.ipynb", f'{{"cells": [{{"cell_type": "code", "source": {DEEP}}}]}}'),
        ("a.json", DEEP),
        ("a.jsonl", f'{{"text": "a"}}\n{{"text": {DEEP}}}\n'),
        ("a.tmx", "<tmx>" + "<tu>" * 201),
        ("a.html", "<div>" * 5001),
        ("a.docx", word_file("<w:sdt>" * 201)),
    ],
    ids=lambda value: value if len(value) < 10 else "",
)
def test_deep_nesting_is_refused_with_the_limit(read, name, content):
    with pytest.raises(tl.CorpusError, match=f"{name}.* nested .*over the limit of (200|5,000) levels"):
        list(read(name, content))


def test_nesting_within_the_limit_is_read(read):
    assert list(read("a.json", '{"text": ' + "[" * 199 + '"deep"' + "]" * 199 + "}")) == ["deep"]
    assert list(read("a.docx", word_file(paragraph("<w:ins>" * 190 + "<w:t>deep</w:t>" + "</w:ins>" * 190)))) == [
        "deep"
    ]
    assert list(read("a.html", "<div>" * 5000 + "deep")) == ["deep"]


def test_a_deep_recipe_is_refused(saved):
    with pytest.raises(tl.RecipeError, match="nested too deeply"):
        tl.Recipe.load(saved("recipe.json", DEEP))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "start", "repeated", "options", "part"),
    [
        ("a.txt", "", "word ", {}, "a line over the limit of 256 MB"),
        ("a.txt", "", "word " * 199 + "word\n", {"unit": "paragraph"}, "a paragraph over the limit of 256 MB"),
        ("a.py", "", "word\n", {}, "a document over the limit of 256 MB"),
        ("a.json", '[{"text": "', "word ", {}, "a record over the limit of 100 MB"),
        ("a.html", "<p>", "word ", {}, "a web page over the limit of 100 MB"),
        ("a.tmx", "<tmx><tu><seg>", "word ", {}, "an XML element over the limit of 100 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) and "limit" in value else "",
)
def test_what_must_be_held_at_once_has_a_limit(read, name, start, repeated, options, part):
    megabyte = gzip.compress((repeated * (MB // len(repeated))).encode())
    with pytest.raises(tl.CorpusError, match=f"{name}.gz has {part}"):
        read(f"{name}.gz", gzip.compress(start.encode()) + megabyte * 300, **options)


@pytest.mark.parametrize("character", "aé=")
def test_one_endless_word_is_refused_and_many_short_ones_are_not(character):
    with pytest.raises(tl.LimitError, match="without a break between words for over the limit of 10 MB"):
        tl.compare([tl.load("sample-code-bpe")], [character * 12 * MB])
    assert tl.Corpus.from_text(f"{character * 9999} a" * 1200).summary().documents == 1


def test_a_chromosome_is_cut_and_kept(read):
    corpus = read("a.fasta", ">chr1\n" + ("ACGT" * 250 + "\n") * 12_000)
    assert list(map(len, corpus)) == [9 * MB, 3 * MB]
    assert corpus.notes == ("A long sequence was cut every 9,000,000 letters.",)


def test_a_word_file_of_empty_paragraphs_is_refused(read, monkeypatch):
    monkeypatch.setattr(word, "_MOST_PARAGRAPHS", 1000)
    with pytest.raises(tl.CorpusError, match="more paragraphs than the limit of 1,000"):
        read("a.docx", word_file("<w:p/>" * 1001))


def test_a_text_that_many_cells_share_counts_for_each(read):
    sheet = '<row><c t="s"><v>0</v></c></row>' * 40_000
    parts = {"xl/workbook.xml": "", "xl/sharedStrings.xml": f"<si><t>{'word ' * 6000}</t></si>"}
    with pytest.raises(tl.CorpusError, match="has a sheet over the limit of 1 GB"):
        read("a.xlsx", zipped({**parts, "xl/worksheets/sheet1.xml": sheet}))


def test_a_stray_cell_far_from_the_table_is_named(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["XFD1000000"] = "text"
    workbook.save(tmp_path / "a.xlsx")
    with pytest.raises(tl.CorpusError, match=r"100,000,000 cells, empty ones included\. Delete stray cells"):
        tl.read_corpus(tmp_path / "a.xlsx")
