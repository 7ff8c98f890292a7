import csv
import io
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tokenizer_lib.corpus import ColumnError
from tokenizer_lib.errors import CorpusError

TEXTS = ["The café opens at nine, and closes late.", 'She said "no";\nthen she left the room for good.', "NA", "007"]


def table(header, *, delimiter=",", above=(), between=(), extra=(), **dialect):
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=delimiter, **dialect)
    writer.writerows([*above, [*header, *extra]])
    for number, text in enumerate(TEXTS):
        writer.writerows([[number, text, "1,5", *extra], *between])
    return buffer.getvalue()


@pytest.mark.parametrize("name", ["text", " Content ", "remark"])
@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"quoting": csv.QUOTE_ALL},
        {"above": [["Notes of May, 2024"], []]},
        {"above": [["Notes of May", "", ""], ["", "", ""]]},
        {"above": [["Exported:", "today"], ["By", "me"], []]},
        {"above": [["Key", "Values", ""]]},
        {"between": [[], ["", "", ""]]},
        {"extra": [""]},
        {"lineterminator": "\n", "doublequote": False, "escapechar": "\\", "quoting": csv.QUOTE_ALL},
    ],
    ids=str,
)
def test_a_table_as_people_save_it_gives_the_same_documents(read, name, delimiter, layout):
    corpus = read("NOTES.CSV", table(["id", name, "score"], delimiter=delimiter, **layout))
    assert list(corpus) == TEXTS
    assert corpus.summary().column == name.strip()


@settings(max_examples=200)
@given(
    texts=st.lists(st.text('ab ,;\t|"\né', min_size=1, max_size=12).filter(str.strip), min_size=1, max_size=6),
    delimiter=st.sampled_from(",;\t"),
    first=st.booleans(),
)
def test_what_the_csv_module_writes_comes_back(read, texts, delimiter, first):
    buffer = io.StringIO()
    rows = [["text", "id"], *([text, number] for number, text in enumerate(texts))]
    csv.writer(buffer, delimiter=delimiter).writerows(row if first else row[::-1] for row in rows)
    assert list(read("a.csv", buffer.getvalue())) == texts


@pytest.mark.parametrize(
    ("name", "content", "documents"),
    [
        ("a.csv", "text\nnull\nNA\nnan\n1e3\n007\n", ["null", "NA", "nan", "1e3", "007"]),
        ("a.csv", 'text\nHello, you\nBye, now\n"Two\nlines"\n', ["Hello, you", "Bye, now", "Two\nlines"]),
        ("a.csv", "review\nGood, but slow.\nFine.\nNo, no, no.\n", ["Good, but slow.", "Fine.", "No, no, no."]),
        ("a.csv", "It was good.\nIt was bad, I think.\n", ["It was good.", "It was bad, I think."]),
        ("a.csv", "sep=;\nid;text\n1;a, b\n", ["a, b"]),
        ("a.csv", 'id, text\n1, "a, b"\n2, c\n', ["a, b", "c"]),
        ("a.csv", "id,text\n1, indented\n", [" indented"]),
        ("a.csv", ",body\n0,first one\n1,second one\n", ["first one", "second one"]),
        (
            "a.csv",
            "type,body\ntext,Hello there and welcome back\nimage,A cat on a mat at noon\n",
            ["Hello there and welcome back", "A cat on a mat at noon"],
        ),
        ("a.csv", "review\nGood, fine\nBad, slow\n", ["Good, fine", "Bad, slow"]),
        ("a.csv", "Well, it was good.\nOh, it was bad.\n", ["Well, it was good.", "Oh, it was bad."]),
        ("a.tsv", 'id\ttext\n1\t"Hi," he said\n2\t"Open\n3\t"Whole"\n', ['"Hi," he said', '"Open', '"Whole"']),
        (
            "a.tsv",
            "ham\tSee you at the station at six.\nspam\tYou have won a great prize!\n",
            ["See you at the station at six.", "You have won a great prize!"],
        ),
    ],
)
def test_tables_that_bend_the_rules_are_read_as_they_were_meant(read, name, content, documents):
    assert list(read(name, content)) == documents


def test_a_table_without_a_header_says_so_and_can_be_told_otherwise(read):
    content = "1,The first of the two sentences.\n2,The second of the two sentences.\n"
    assert "first row" in read("a.csv", content).summary().notes[0]
    assert len(list(read("a.csv", content, header=True))) == 1
    assert list(read("a.csv", "red,green\nblue,black\n", header=False, column=2)) == ["green", "black"]


def test_a_spreadsheets_unicode_text_export_is_a_table_once_a_column_is_named(read):
    assert list(read("a.txt", "id\tbody\r\n1\tcafé\r\n".encode("utf-16"), column="body")) == ["café"]


def test_a_cell_may_be_longer_than_the_csv_module_allows(read):
    long = "word\n" * 500_000
    assert list(read("a.csv", f'id,text\n1,"{long}"\n2,short\n')) == [long, "short"]


def test_an_unclear_column_is_asked_for_with_the_choices(read):
    content = "id,title,abstract\n1,A study of long titles in papers,We find that titles are long these days.\n"
    with pytest.raises(ColumnError, match="'id', 'title' and 'abstract'") as refusal:
        read("a.csv", content)
    copied = pickle.loads(pickle.dumps(refusal.value))
    assert (copied.columns, str(copied)) == (("id", "title", "abstract"), str(refusal.value))
    assert list(read("a.csv", content, column="TITLE")) == ["A study of long titles in papers"]
    with pytest.raises(ColumnError, match="no column 'body'"):
        read("a.csv", content, column="body")


def test_ids_addresses_and_dates_are_not_taken_for_the_text(read):
    row = "https://example.org/some/long/path,0f8fad5b-d9cb-469f-a165-70867728950e,2024-03-01T10:00:00+00:00"
    assert list(read("a.csv", f"url,key,when,said\n{row},We will meet again on Friday\n")) == [
        "We will meet again on Friday"
    ]


@pytest.mark.parametrize("broken", ["3,one,too many", "3", '3,"never closed', '3,"a "quote" inside"'])
def test_a_broken_row_is_reported_by_line_or_skipped_alone(read, broken):
    content = f'id,text\n1,"two\nlines"\n{broken}\n4,"after, it"\n5,last\n'
    with pytest.raises(CorpusError, match=r"a\.csv, line 4 has .*skip_bad=True"):
        read("a.csv", content)
    corpus = read("a.csv", content, skip_bad=True)
    assert list(corpus) == ["two\nlines", "after, it", "last"]
    assert corpus.summary().skipped == {"broken row": 1}


def test_a_bad_byte_costs_only_its_cell(read):
    content = "id,text\n" + "1,é\n" * 5 + '2,"b\nc\udcff"\n3,è\n'
    corpus = read("a.csv", content.encode(errors="surrogateescape"), skip_bad=True)
    assert (list(corpus), corpus.summary().skipped) == ([*"ééééé", "è"], {"cell with bad bytes": 1})


def test_everything_left_out_is_counted(read):
    summary = read("a.csv", "A title\n\nid,text,n\n1,a,1\n2,,1\n,,\n3,b\n").summary()
    assert summary.skipped == {"empty row": 2, "row above the header": 1, "empty cell": 1}
    assert "line 7 has 2 cells" in summary.notes[0]


@pytest.mark.parametrize(
    ("unit", "documents"), [("line", list("abcd")), ("paragraph", ["a\nb", "c", "d"]), ("file", ["a\nb\n\nc\nd"])]
)
def test_cells_can_be_cut_or_joined(read, unit, documents):
    assert list(read("a.csv", 'text\n"a\nb\n\nc"\nd\n', unit=unit)) == documents
