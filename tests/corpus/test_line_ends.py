import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.needs import SMOLLM2, pretrained
from tokenizer_lib.corpus import Corpus, read_corpus
from tokenizer_lib.corpus.corpus import LINE_ENDS_KEPT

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
def test_line_ends_are_kept_in_code_unless_the_user_says_otherwise(read, text, needs):
    corpus = read("a.txt", text)
    assert list(corpus) == list(read("a.txt", text, keep_line_ends=needs)) == list(Corpus.from_text(text))
    assert (next(iter(corpus)).endswith("\n"), LINE_ENDS_KEPT in corpus.notes) == (needs, needs)
    for told in (read("a.txt", text, unit="line"), read("a.txt", text, keep_line_ends=False)):
        assert (list(told), told.notes) == ([line for line in text.splitlines() if line.strip()], ())


def test_code_far_down_or_behind_a_table_counts_too(saved, tmp_path):
    saved("corpus/a.csv", "text\n" + "A cell of a table.\n" * 50_000)
    saved("corpus/b.txt", "A sentence.\n" * 40_000 + "if a:\n    b()\n" * 9000)
    assert list(read_corpus(tmp_path / "corpus"))[-1] == "    b()\n"


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_cluster_can_divide_a_file_that_is_read_by_paragraph(read, end):
    corpus = read("a.txt", "".join(f"def f{n}():\n    return {n}\n \n\n" for n in range(500)).replace("\n", end))
    parts = corpus.parts(1000)
    assert (corpus.unit, len(parts) > 10) == ("paragraph", True)
    assert [document for part in parts for document in part] == list(corpus)


@pytest.mark.parametrize(
    "words", [("train", "--vocab-size", "300", "--out", "mine"), ("compare", "sample-code-bpe", "--corpus")]
)
def test_commands_say_so_and_spell_it_out(cli, saved, tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    code = saved("code.txt", "".join(f"def f{number}():\n    return {number}\n" for number in range(50)))
    result = cli(*words, code, "--json").json
    assert LINE_ENDS_KEPT in result["notes"]
    assert "--keep-line-ends" in result["command"]
