import codecs
import html
import quopri
import shutil
import subprocess

import pytest

import tokenizer_lib as tl
from tests.corpus.documents import STRICT, TRANSITIONAL, book, paragraph, pdf, run, tmx, word_file
from tests.corpus.packed import COMPRESSORS, zipped
from tests.support.needs import missing, shared_file, shared_lines
from tokenizer_lib.corpus import read_uploads
from tokenizer_lib.settings import Limits


def case(name):
    return shared_file(f"../cases/documents/{name}")


@pytest.mark.parametrize(
    ("name", "documents"),
    [
        ("shared_string_escape.xlsx", ["Open image_x1024_final.png to see it"]),
        ("escaped_emoji.xlsx", ["emoji 😀 in a sentence here"]),
        ("mem.tmx", ["Hello world.", "Bonjour."]),
        ("ud.conllu", ["Dogs bark."]),
        (
            "s.srt",
            [
                "NOTE this is spoken",
                "R&D at AT&T, law&regulation, a&notb",
                "It was\n1984",
                "One-dash arrow",
                "Colon millis",
            ],
        ),
    ],
)
def test_a_file_gives_what_its_writer_typed(name, documents):
    assert list(tl.read_corpus(case(name))) == documents


@pytest.mark.parametrize(
    ("name", "count"), [("twosheets.xlsx", 28), ("styled_last_column.xlsx", 2001), ("stories.txt", 3)]
)
def test_no_document_is_lost(name, count):
    assert tl.read_corpus(case(name)).summary().documents == count


def test_a_rich_word_file_reads_as_word_shows_it():
    corpus = tl.read_corpus(case("rich.docx"))
    assert list(corpus)[5:] == [
        *("Kept inserted end.", "First half of a joined paragraph.", "Link text control", "Field 7"),
        *("The area is πr2 square metres.", "Dose 5 µg daily", "before\nafter", "left\nright", "e-mail\tx\ny"),
        *("今日は漢字を書く", "Visible ", "Emoji 😊 here"),
    ]
    left_out = ["tracked deletion", "field code", "pronunciation guide", "hidden passage"]
    assert corpus.summary().skipped == dict.fromkeys([*left_out, "paragraph in a header or footer"], 1)


@pytest.mark.parametrize("namespace", [TRANSITIONAL, STRICT])
def test_a_word_file_has_its_notes_and_counts_the_rest(read, namespace):
    box = f"<w:txbxContent>{paragraph('In a box')}</w:txbxContent>"
    math = f"<m:f><m:num><m:d><m:e>{run('a+b')}</m:e></m:d></m:num><m:den>{run('2')}</m:den></m:f>"
    body = paragraph(
        "Take 5 ",
        run("m", '<w:rFonts w:ascii="Symbol"/>'),
        run("g", '<w:vanish w:val="0"/>'),
        run("secret", '<w:rStyle w:val="Heir"/>'),
        '<w:r><w:footnoteReference w:id="1"/><w:drawing/><w:sym w:font="Odd" w:char="F041"/></w:r>',
        f"<w:r><mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r>",
    )
    content = word_file(
        body + paragraph(f"<m:oMath>{math}</m:oMath>") + "<w:altChunk/>",
        namespace,
        styles='<w:style w:styleId="Heir"><w:basedOn w:val="Hidden"/></w:style>'
        '<w:style w:styleId="Hidden"><w:rPr><w:vanish/></w:rPr></w:style>',
        footnotes=f"<w:footnote>{paragraph('A footnote')}</w:footnote>",
        endnotes=f"<w:endnote>{paragraph('An endnote')}</w:endnote>",
        comments=f"<w:comment>{paragraph('Why?')}{paragraph('Ask.')}</w:comment>",
    )
    corpus = read("a.docm", content)
    assert list(corpus) == ["Take 5 µg", "In a box", "(a+b)/2", "A footnote", "An endnote"]
    assert corpus.notes == (
        "Skipped 2 paragraphs in a comment, 1 hidden passage, 1 picture or object, "
        "1 unknown symbol and 1 embedded file.",
    )


def test_a_pdf_gives_its_pages_and_counts_those_without_text(read):
    content = pdf(["One line", "and the next."], [], ["The last page."])
    for corpus in (read("a.pdf", content), read("misnamed.txt.gz", COMPRESSORS["gz"](content))):
        assert (list(corpus), corpus.unit) == (["One line\nand the next.", "The last page."], "page")
        assert corpus.summary().skipped == {"page without text": 1}


@pytest.mark.parametrize(
    ("page", "text"),
    [
        (["A well-", "known dog."], "A well-known dog."),
        (["A typical, ty-", "pical, won-", "derful dog."], "A typical, typical, wonderful dog."),
        ("BT 50 700 Td [(one) -1800 (three)] TJ ET BT 20 300 Td ET BT 74 700 Td (~) Tj ET", "one ж three"),
        (["^"], "لا"),
    ],
    ids=["the writer's hyphen", "the typesetter's", "a second font drawn last", "lam and alef"],
)
def test_a_pdf_gives_words_as_they_are_read(read, page, text):
    assert list(read("a.pdf", pdf(page))) == [text]


LOCK = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", pdf([]), "without text, such as a scan. Run text recognition"),
        ("a.pdf", pdf(["Secret"], trailer=LOCK), "a PDF that is locked"),
        ("a.pdf", pdf(["Lost"])[:40], "cut off or damaged"),
        ("a.epub", book({"a": "x"}, ["a"], encryption='<e><CipherReference URI="book/a"/></e>'), "locked with DRM"),
        ("a.epub", book({"a": "x", "b": None}, ["a", "b"]), "lacks its chapter book/b"),
        ("a.epub", zipped({"META-INF/container.xml": "<container/>"}), "an EPUB book that is damaged"),
        ("a.tmx", tmx({"en": "Fish & chips"}), "line 3 is XML that is cut off or damaged"),
        ("a.tmx", '<!DOCTYPE tmx [<!ENTITY a "b">]><tmx/>', "defines XML entities"),
        ("a.conllu", "Just a sentence.\n", "line 1 is not a word of CoNLL-U"),
        ("a.mhtml", "Subject: hello\n\nNo page", "without a page"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_a_document_that_cannot_be_read_says_why(read, name, content, cause):
    with pytest.raises(tl.CorpusError, match=cause):
        list(read(name, content))


def test_a_scan_among_other_files_is_counted(read):
    corpus = read("all.zip", zipped({"a.pdf": pdf(["Text"]), "scan.pdf": pdf([])}))
    assert (list(corpus), corpus.summary().skipped) == (["Text"], {"non-text file": 1})
    assert "scan.pdf is a PDF without text" in corpus.notes[-1]


PAGE = """<!DOCTYPE html><html><head><title>Tab</title><style>p {}</style></head><body>
<h1>A <em>head</em>ing</h1><script>let a = "<p>no</p>"</script>
<p>Fish &amp; chips,
   <b> hot </b><br> and 5&nbsp;µg.<p hidden>Hidden<p style="display: none">Hidden
<ul><li>One<ul><li>Inner</ul> after<li><ruby>漢<rp>(<rt>kan<rp>)</ruby></ul><!-- comment -->
<table><tr><td>Left<td>Right</table><pre>def f():
    pass</pre>"""
BLOCKS = [
    "A heading",
    "Fish & chips, hot\nand 5\xa0µg.",
    "One",
    "Inner",
    "after",
    "漢",
    "Left",
    "Right",
    "def f():\n    pass",
]


@pytest.mark.parametrize("name", ["a.html", "A.HTM", "saved"])
def test_a_web_page_gives_the_blocks_that_a_browser_shows(read, name):
    corpus = read(name, PAGE)
    assert (list(corpus), corpus.unit) == (BLOCKS, "paragraph")
    left_out = {"script or style": 2, "hidden passage": 2, "title outside the text": 1, "pronunciation guide": 1}
    assert corpus.summary().skipped == left_out
    assert list(read(name, PAGE, format="code")) == [PAGE]


def test_a_page_saved_as_one_file_reads_the_same(read):
    start = 'Content-Type: multipart/related; boundary="B"\n\n--B\nContent-Type: text/css\n\np {}\n--B\n'
    headers = "Content-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n"
    assert list(read("a.mhtml", (start + headers).encode() + quopri.encodestring(PAGE.encode()) + b"\n--B--")) == BLOCKS


@pytest.mark.parametrize("saved_as", ["iso-8859-2", "utf-8", "utf-16"])
def test_the_encoding_that_a_page_names_counts_unless_it_was_saved_anew(read, saved_as):
    corpus = read("a.html", '<meta charset="iso-8859-2"><p>Łódź</p>'.encode(saved_as))
    assert (list(corpus), corpus.summary().encoding_guessed) == (["Łódź"], False)


@pytest.mark.parametrize(
    ("others", "is_code"),
    [
        (["app.js", "style.css"], True),
        (["package.json"], True),
        (["b.html", "style.css"], False),
        (["a_files/one.js", "a_files/two.js", "a_files/style.css"], False),
    ],
)
def test_html_is_code_only_among_source_code(saved, tmp_path, others, is_code):
    files = {"a.html": "<p>Text</p>", **dict.fromkeys(others, "{}")}
    for name, content in files.items():
        saved(f"site/{name}", content)
    for corpus in map(tl.read_corpus, [tmp_path / "site", saved("site.zip", zipped(files)), f"{tmp_path}/site/*.*"]):
        assert ("<p>Text</p>" if is_code else "Text") in list(corpus)
    assert tl.read_corpus(tmp_path / "site").summary().skipped.get("file of a saved page", 0) == 3 * ("/" in others[0])


def test_a_book_is_read_in_the_order_of_its_spine(read):
    chapters = {
        "a.xhtml": "<p>Last</p>",
        "b c.xhtml": '<h1>First<a id="x"/></h1><script/><p>Then</p>',
        "toc": "Contents",
    }
    fonts = '<e><CipherReference URI="book/font.otf"/></e>'
    corpus = read("a.epub", book(chapters, ["b c.xhtml", "a.xhtml", "a.xhtml"], encryption=fonts))
    assert list(corpus) == ["First", "Then", "Last"]
    assert corpus.summary().skipped == {"page outside the reading order": 1, "script or style": 1}


def test_a_translation_memory_gives_the_language_that_is_asked_for(read):
    memory = tmx({"EN-US": "A <bpt>&lt;b></bpt>big<ept>&lt;/b></ept> <hi>dog</hi>", "fr": "Un chien"}, {"fr": "Oui"})
    wide = codecs.BOM_UTF16_LE + memory.replace("?>", ' encoding="UTF-16"?>').encode("utf-16-le")
    corpus = read("a.xml", wide, column="en")
    assert (list(corpus), corpus.summary().columns) == (["A big dog"], ("EN-US", "fr"))
    assert corpus.summary().skipped == {"formatting code": 2, "row without text": 1}
    assert list(read("a.tmx", memory, column="fr")) == ["Un chien", "Oui"]
    with pytest.raises(tl.ColumnError, match=r"has no language 'de'\. Choose from 'EN-US' and 'fr'"):
        read("a.tmx", memory, column="de")


def test_a_sentence_without_its_text_is_joined_from_its_words(read):
    words = [("1", "Voy", "_"), ("2-3", "al", "_"), ("2", "a", "_"), ("3", "el", "_"), ("3.1", "voy", "_")]
    words += [("4", "mar", "SpaceAfter=No"), ("5", ".", "_")]
    rows = "".join("\t".join([number, word, *"_" * 7, last]) + "\n" for number, word, last in words)
    assert list(read("a.conllu", f"{rows}\n# text_en = No\n# text = As given\n{rows}")) == ["Voy al mar.", "As given"]


@pytest.mark.parametrize("name", ["a.xml", "a.xliff"])
def test_other_xml_is_code_and_the_preview_says_so(read, name):
    corpus = read(name, content := '<?xml version="1.0"?>\n<a>Text</a>\n')
    assert list(corpus) == [content]
    assert "XML is read as source code" in corpus.summary().notes[0]


def test_rolling_captions_give_each_line_once_and_a_repeated_cry_twice(read):
    assert list(tl.read_corpus(case("rolling.vtt"))) == case("rolling.spoken.txt").read_text().splitlines()
    cues = "1\n00:00:01,000 --> 00:00:02,000\nNo!\n\n2\n00:00:02,000 --> 00:00:03,000\nNo!\n"
    assert list(read("a.srt", cues)) == ["No!", "No!"]


@pytest.mark.parametrize(
    "content", [pdf(*[["word " * 15] * 40] * 30), book({"a": "word " * 20_000}, ["a"])], ids=["pdf", "epub"]
)
def test_the_hosted_limit_counts_what_a_document_unpacks_to(saved, content):
    # The PDF is stored as it is, so only its text takes it past the limit.
    with pytest.raises(tl.LimitError, match="Unpacked, the corpus is over the limit"):
        list(read_uploads([saved("a", content)], Limits(unpacked_bytes=len(content) + 50_000)))


@pytest.mark.slow
def test_the_same_paragraphs_saved_by_libreoffice_give_the_same_words(tmp_path):
    if not shutil.which("soffice"):
        missing("needs LibreOffice")
    languages = ("eng_Latn", "deu_Latn", "rus_Cyrl")
    lines = [line for language in languages for line in shared_lines(f"flores200/{language}.dev.txt")[:40]]
    lines += ["Take 5 µg of a well-known <drug> & rest.", "An office's final fluffy waffle."]
    spaces = " ".join(f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "text"))
    body = "".join(f"<text:p>{html.escape(line)}</text:p>" for line in lines)
    (tmp_path / "a.fodt").write_text(
        f'<?xml version="1.0"?><office:document {spaces} office:mimetype="application/vnd.oasis.opendocument.text">'
        f"<office:body><office:text>{body}</office:text></office:body></office:document>",
        encoding="utf-8",
    )
    for extension in ("pdf", "docx", "html", "epub"):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        subprocess.run(
            ["soffice", profile, "--headless", "--convert-to", extension, "a.fodt"], cwd=tmp_path, check=True
        )
        assert " ".join(tl.read_corpus(tmp_path / f"a.{extension}")).split() == " ".join(lines).split(), extension
