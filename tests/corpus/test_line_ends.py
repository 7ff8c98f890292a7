import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.needs import SMOLLM2, pretrained
from tokenizer_lib.corpus import Corpus, read_corpus
from tokenizer_lib.corpus.reading import LINE_ENDS_NOTE

TEXT = "\n \ndef f():\n    return 1\n\n\t\nlast"
KEPT = {
    "line": ["def f():\n", "    return 1\n\n\t\n", "last\n"],
    "paragraph": ["def f():\n    return 1\n\n\t\n", "last\n"],
}


@pytest.mark.parametrize("unit", KEPT)
def test_a_document_keeps_its_line_end_and_the_blank_lines_after_it(read, unit):
    options = {"unit": unit, "keep_line_ends": True}
    assert list(read("a.txt", TEXT, **options)) == KEPT[unit]
    assert list(read("windows.txt", TEXT.replace("\n", "\r\n").encode("utf-16"), **options)) == KEPT[unit]
    assert list(read("a.jsonl", json.dumps({"text": TEXT}), **options)) == KEPT[unit]
    assert list(Corpus.from_text(TEXT, **options)) == KEPT[unit]


def test_indented_text_is_cut_at_blank_lines_so_that_a_newline_and_its_indentation_stay_together(read):
    code = "def f():\n    if a:\n        return 1\n\n" * 20
    corpus, tokenizer = read("code.txt", code, keep_line_ends=True), pretrained(SMOLLM2)
    assert (corpus.unit, Corpus.from_text(code, keep_line_ends=True).unit) == ("paragraph", "paragraph")
    assert "ĊĠĠĠ" in map(tokenizer.id_to_token, tokenizer.encode_corpus(corpus).ids.tolist())


@pytest.mark.parametrize(
    "text",
    ["  An indented sentence.\n" * 20, "A sentence.\n\n" * 6000 + "a\nb\n  c\n\n" * 9000],
    ids=["no blank line", "code only further down"],
)
def test_other_text_stays_a_line_a_document_in_every_part(read, text):
    corpus = read("a.txt", text, keep_line_ends=True)
    assert corpus.unit == "line"
    assert [document for part in corpus.parts(20_000) for document in part] == list(corpus)


@settings(max_examples=150)
@given(
    rest=st.lists(st.sampled_from(["a", "é", " ", "\t", "\n", "\n\n", "\r\n", "\r", "\n\ufeff", "\x0c"])).map("".join),
    unit=st.sampled_from(list(KEPT)),
    size=st.integers(4, 12),
)
def test_the_documents_join_to_the_file_however_it_is_cut(saved, chunk_bytes, rest, unit, size):
    text = f"a{rest}\n"
    corpus = read_corpus(saved("a.txt", text), unit=unit, keep_line_ends=True, encoding="utf-8")
    chunk_bytes(1 << 20)
    documents = list(corpus)
    assert "".join(documents) == re.sub(r"\r\n?", "\n", text).replace("\ufeff", "")
    assert [document for part in corpus.parts(size) for document in part] == documents
    chunk_bytes(size)
    assert list(corpus) == documents


@pytest.mark.parametrize(
    ("text", "needs"),
    [
        ("if a:\n    b()\n" * 3, True),
        ("a:\n\tb\n" * 3, True),
        ("a();\nb();\n}\n", True),
        ("A sentence.\n" * 50 + "  A quotation.\n" * 3, False),
        (" Each line of this corpus starts with a space . \n" * 9, False),
        ("a\n    \n" * 9, False),
    ],
)
def test_leaving_line_ends_out_of_code_is_noted(read, text, needs):
    summary = read("a.txt", text).summary()
    assert (summary.line_ends_left_out, summary.needs_line_ends) == (True, needs)
    assert (LINE_ENDS_NOTE in summary.notes) == needs
    for kept in (read("a.txt", text, keep_line_ends=True), read("a.txt", text, unit="file"), read("a.py", text)):
        assert (kept.summary().line_ends_left_out, kept.notes) == (False, ())


@pytest.mark.parametrize(
    "words", [("train", "--vocab-size", "300", "--out", "mine"), ("compare", "sample-code-bpe", "--corpus")]
)
def test_commands_say_so(cli, saved, tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    code = saved("code.txt", "".join(f"def f{number}():\n    return {number}\n" for number in range(50)))
    without = cli(*words, code)
    assert "(--keep-line-ends)" in without.out + without.err
    kept = cli(*words, code, "--keep-line-ends", "--overwrite")
    assert kept.code == 0
    assert "Line ends" not in kept.out + kept.err
