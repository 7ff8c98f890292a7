import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tokenizer_lib.corpus import Corpus, aligned_sample
from tokenizer_lib.errors import CorpusError

LINES = ["café au lait", "  Müller said “no” – twice", "NA", "007 costs 5 €"]
PAST_THE_FIRST_CHUNKS = b"plain words in a line\n" * 150_000


def plainly(text, unit):
    text = re.sub(r"\r\n?", "\n", text)
    lines = [line if line.strip(" \t") else "" for line in text.split("\n")]
    if unit == "file":
        return [text] if any(lines) else []
    return list(filter(None, lines if unit == "line" else re.split(r"\n\n+", "\n".join(lines).strip("\n"))))


@settings(max_examples=300)
@given(
    text=st.text("ab é語🦩\n\n\r\t\u2028\x0c", max_size=40),
    unit=st.sampled_from(["line", "paragraph", "file"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    size=st.integers(1, 12),
)
def test_documents_are_those_of_a_plain_reader_wherever_the_chunks_end(read, chunk_bytes, text, unit, encoding, size):
    chunk_bytes(size)
    text += "z"
    assert list(read("a.txt", text.encode(encoding), unit=unit, encoding=encoding)) == plainly(text, unit)
    assert list(Corpus.from_text(text, unit=unit)) == plainly(text, unit)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32-le", "cp1252"])
def test_a_file_as_people_save_it_gives_the_same_documents(read, encoding, line_end):
    corpus = read("NOTES.TXT", line_end.join(LINES).encode(encoding))
    assert list(corpus) == LINES
    assert corpus.summary().encoding_guessed == (encoding not in ("utf-8", "utf-8-sig", "utf-16"))


@pytest.mark.parametrize(
    ("language", "encoding", "label"),
    [
        ("French", "cp1252", "Windows-1252"),
        ("German", "cp1252", "Windows-1252"),
        ("Japanese", "shift_jis", "Shift-JIS"),
        ("Japanese", "euc_jp", "EUC-JP"),
        ("Japanese", "iso2022_jp", "ISO2022-JP"),
        ("Chinese", "gbk", "GBK"),
        ("Chinese", "utf-16-le", "UTF-16LE"),
        ("Korean", "euc_kr", "EUC-KR"),
        ("Russian", "cp1251", "Windows-1251"),
        ("Russian", "utf-16-be", "UTF-16BE"),
        ("Russian", "cp866", "CP866"),
        ("French", "mac_roman", "Mac Roman"),
        ("Hindi", "utf-16-le", "UTF-16LE"),
        ("Hindi", "utf-16-be", "UTF-16BE"),
        ("Greek", "cp1253", "Windows-1253"),
        ("Turkish", "cp1254", "Windows-1254"),
    ],
)
def test_a_guessed_encoding_is_said_under_a_name_that_can_be_given_back(read, language, encoding, label):
    lines = aligned_sample()[language][:6]
    content = "\n".join(lines).encode(encoding)
    guessed = read("a.txt", content)
    assert list(guessed) == lines
    assert f"was read as {label}, which is a guess" in guessed.notes[0]
    told = read("a.txt", content, encoding=label)
    assert (list(told), told.notes) == (lines, ())


@pytest.mark.parametrize(("text", "encoding"), [("café", "cp1252"), ("5 €", "cp1252"), ("東京", "cp932")])
def test_a_few_words_are_ambiguous_so_the_guess_is_said_and_can_be_overridden(read, text, encoding):
    guessed = read("a.txt", text.encode(encoding))
    assert len(list(guessed)) == 1
    assert "which is a guess" in guessed.notes[0]
    assert list(read("a.txt", text.encode(encoding), encoding=encoding)) == [text]


def test_a_guess_can_be_overridden(read):
    assert list(read("a.txt", b"caf\xe9", encoding="cp1251")) == ["cafй"]


def test_an_accent_after_megabytes_of_ascii_still_settles_the_encoding(read):
    line = "Nous avons déjà vu ce film l’été dernier."
    assert list(read("a.txt", PAST_THE_FIRST_CHUNKS + line.encode("cp1252")))[-1] == line


@pytest.mark.parametrize("filler", [b"", PAST_THE_FIRST_CHUNKS], ids=["near", "far"])
@pytest.mark.parametrize("bad", [b"\xff", b"\xe9", b"\xc3", b"\x81"])
def test_one_bad_byte_is_reported_by_line_and_changes_nothing_else(read, filler, bad):
    content = "naïve\n".encode() * 5 + filler + b"bro" + bad + " ken\nlast café\n".encode()
    line = 6 + filler.count(b"\n")
    with pytest.raises(CorpusError, match=rf"a\.txt, line {line:,} has a byte that is not UTF-8, after 'bro'"):
        list(read("a.txt", content))
    corpus = read("a.txt", content, skip_bad=True)
    documents = list(corpus)
    assert (documents[0], documents[-1], len(documents)) == ("naïve", "last café", line)
    assert corpus.summary().skipped == {"line with bad bytes": 1}
    assert f"line {line:,}" in corpus.notes[-1]


def test_lines_in_two_encodings_are_reported_and_not_guessed_at(read):
    with pytest.raises(CorpusError, match="line 6 has a byte"):
        read("a.txt", "café\n".encode() * 5 + "déjà été répété\n".encode("cp1252"))


def test_marks_of_files_joined_with_cat_are_not_learnt(read):
    assert list(read("a.txt", "one\n".encode("utf-8-sig") + "two\n".encode("utf-8-sig") + b"\x1a")) == ["one", "two"]


def test_spaces_accents_and_controls_inside_a_line_stay_as_they_are(read):
    lines = [" cafe\u0301\xa0au lait ", "\x1b[1mbold\x1b[0m and a NUL\x00", "a\u2028b\x85c"]
    assert list(read("a.txt", "\n".join(lines))) == lines


def test_a_sample_that_ends_inside_a_character_is_still_utf8(read):
    for lead in ("", "a", "ab"):
        corpus = read("a.txt", lead + "語" * 3000)
        assert (list(corpus), corpus.notes) == ([lead + "語" * 3000], ())


def test_cells_that_are_parted_by_a_control_code_are_text(read):
    assert list(read("a.txt", "1\x01café\x01ok\n2\x01thé\x01no")) == ["1\x01café\x01ok", "2\x01thé\x01no"]


def test_blank_lines_are_counted(read):
    assert read("a.txt", "a\n\n \t\nb\n\n").summary().skipped == {"empty line": 3}


def test_source_code_is_read_by_the_file_so_that_indentation_is_learnt(read):
    corpus = read("main.PY", "def f():\r\n\r\n    return 1\r\n")
    assert (list(corpus), corpus.unit) == (["def f():\n\n    return 1\n"], "file")
    assert list(read("main.py", "def f():\n    return 1\n", unit="line")) == ["def f():", "    return 1"]


def test_a_language_code_is_not_taken_for_a_programming_language(read):
    assert read("train.pl", "Dzień dobry.\nDo widzenia.\n").unit == "line"
    assert read("test.pl", "#!/usr/bin/perl\nprint 1;\n").unit == "file"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoding": "klingon"}, "not a text encoding"),
        ({"encoding": "zlib"}, "not a text encoding"),
        ({"unit": "word"}, "Choose line, paragraph, file or cell"),
        ({"unit": "cell"}, "has no cells"),
        ({"colum": "x"}, "no option 'colum'"),
        ({"sample_size": 0}, "at least 1"),
        ({"delimiter": "::"}, "one character"),
    ],
)
def test_a_wrong_option_is_refused_with_what_would_do(read, options, message):
    with pytest.raises(CorpusError, match=message):
        read("a.txt", "hello", **options)
