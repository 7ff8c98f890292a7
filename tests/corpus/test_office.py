import datetime
import io
import zipfile

import docx
import openpyxl
import pytest
from docx.oxml import parse_xml

import tokenizer_lib as tl
from tests.corpus.packed import zipped
from tokenizer_lib.corpus import read_uploads
from tokenizer_lib.settings import Limits

REVIEWS = ["Good value, and fast delivery.", "It broke\nafter a week.", "Très bien, merci beaucoup 🦩"]
TABLE = [
    ["id", "review", "day"],
    *([number, text, datetime.date(2024, 5, 1)] for number, text in enumerate(REVIEWS, 1)),
]
WORD_XML = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "rows",
    [TABLE, [["Reviews of May"], [], *TABLE, []], [[None, None, *row] for row in TABLE], [[text] for text in REVIEWS]],
    ids=["clean", "with a title", "not in the corner", "one column"],
)
def test_a_workbook_is_a_table(rows, tmp_path):
    corpus = tl.read_corpus(workbook(tmp_path / "a.xlsx", data=rows))
    assert (list(corpus), corpus.summary().formats) == (REVIEWS, ("Excel",))


def test_a_workbook_is_known_by_its_content_and_read_past_a_wrong_size(tmp_path):
    with zipfile.ZipFile(workbook(tmp_path / "a.xlsx", data=TABLE)) as archive:
        members = {name: archive.read(name).replace(b'ref="A1:C4"', b'ref="A1:A1"') for name in archive.namelist()}
    assert b'ref="A1:A1"' in members["xl/worksheets/sheet1.xml"]
    (tmp_path / "all.zip").write_bytes(zipped({"reviews.csv": zipped(members), "~$reviews.xlsx": b"\x05Owner"}))
    assert list(tl.read_corpus(tmp_path / "all.zip", column="review,day"))[-2:] == [REVIEWS[-1], "2024-05-01"]


def test_a_sheet_of_remarks_is_text_only_where_there_is_no_table(tmp_path):
    remarks = [["About this file"], ["Exported on 2018-04-20"]]
    corpus = tl.read_corpus(workbook(tmp_path / "a.xlsx", about=remarks, data=TABLE, more=[["text"], ["One more"]]))
    assert list(corpus) == [*REVIEWS, "One more"]
    assert corpus.summary().skipped == {"sheet of remarks": 1}
    path = workbook(tmp_path / "b.xlsx", one=remarks, totals=[["a", "b"], [1, 2]], two=remarks)
    assert list(tl.read_corpus(path)) == ["Exported on 2018-04-20"] * 2
    pairs = [["question", "answer"], *zip(REVIEWS, REVIEWS, strict=True)]
    with pytest.raises(tl.ColumnError, match="Choose from 'question' and 'answer'"):
        tl.read_corpus(workbook(tmp_path / "c.xlsx", about=remarks, totals=[["a", "b"], [1, 2]], data=pairs))


def test_every_visible_sheet_with_text_is_read_and_the_others_are_said(tmp_path):
    path = workbook(tmp_path / "a.xlsx", totals=[["a", "b"], [1, 2]], may=TABLE, empty=[], hidden=TABLE, june=TABLE[:3])
    corpus = tl.read_corpus(path)
    assert list(corpus) == REVIEWS + REVIEWS[:2]
    assert corpus.summary().skipped == {"hidden sheet": 1, "sheet without a text column": 1}
    with pytest.raises(tl.ColumnError, match="has no column 'body'"):
        tl.read_corpus(path, column="body")


def test_a_word_file_gives_its_paragraphs_as_they_read(tmp_path):
    document = docx.Document()
    document.add_heading("Title")
    document.add_paragraph("")
    paragraph = document.add_paragraph("One\ttab, ")
    paragraph.add_run("bold").bold = True
    for change in (
        "<w:ins {}><w:r><w:t>, new</w:t></w:r></w:ins>",
        "<w:del {}><w:r><w:tab/><w:delText>old</w:delText></w:r></w:del>",
    ):
        paragraph._p.append(parse_xml(change.format(WORD_XML)))
    cells = document.add_table(1, 2).rows[0].cells
    cells[0].merge(cells[1]).text = "In a table"
    document.save(tmp_path / "a.docx")
    corpus = tl.read_corpus(tmp_path / "a.docx")
    assert (list(corpus), corpus.unit) == (["Title", "One\ttab, bold, new", "In a table"], "paragraph")


def test_the_hosted_limit_counts_what_an_office_file_unpacks_to(tmp_path):
    limits = Limits(unpacked_bytes=2_000_000)
    document = docx.Document()
    document.add_paragraph("a " * 1_500_000)
    document.save(tmp_path / "a.docx")
    repeated = workbook(tmp_path / "a.xlsx", data=[["text"], *[["word " * 6000]] * 100])
    for path in (tmp_path / "a.docx", repeated):
        assert path.stat().st_size < 100_000
        with pytest.raises(tl.LimitError, match="over the limit of 2 MB"):
            list(read_uploads([path], limits))


def test_a_damaged_office_file_says_so(tmp_path):
    saved = io.BytesIO()
    docx.Document().save(saved)
    with zipfile.ZipFile(saved) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    (tmp_path / "a.docx").write_bytes(zipped({**members, "word/document.xml": b"<w:document"}))
    with pytest.raises(tl.CorpusError, match="a Word file that is damaged"):
        tl.read_corpus(tmp_path / "a.docx")


def test_an_opendocument_spreadsheet_is_a_table(read):
    rows = "".join(
        '<table:table-row><table:table-cell office:value-type="string">'
        f"<text:p>{text}</text:p></table:table-cell></table:table-row>"
        for text in ("text", "Très bien")
    )
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f'<office:spreadsheet><table:table table:name="a">{rows}</table:table></office:spreadsheet>',
    }
    corpus = read("a.ods", zipped(members))
    assert (list(corpus), corpus.summary().formats) == (["Très bien"], ("OpenDocument spreadsheet",))


def test_columns_count_from_a_and_whole_numbers_stay_whole(tmp_path):
    path = workbook(tmp_path / "a.xlsx", data=[[None, *row] for row in TABLE])
    assert list(tl.read_corpus(path, column="2")) == ["1", "2", "3"]
