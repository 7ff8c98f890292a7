"""Lines that hold only a separator part the documents of a text file."""

import pytest

from tokenizer_lib import CorpusError
from tokenizer_lib.corpus import Corpus
from tokenizer_lib.corpus.formats import text as text_format

STORIES = ["One day.\nIt rained.\n", "Another </s> day.\n\nIt shone.\n", "The last.\n"]


@pytest.mark.parametrize("line", ["<|endoftext|>", "</s>", " <|end_of_text|>\t"])
def test_the_usual_ones_need_no_option(read, line):
    text = f"{line}\n" + f"{line}\n".join(STORIES) + f"{line}\n\n{line}"
    corpus = read("a.txt", text)
    assert list(corpus) == list(Corpus.from_text(text)) == list(read("b.txt", text.replace("\n", "\r\n"))) == STORIES
    assert corpus.notes == (f"Lines that hold only {line.strip()} part the documents, and are not text.",)
    assert corpus.origin.options.separator == line.strip()


def test_a_named_one_joins_the_usual_ones_and_holds_under_a_unit(read):
    text = "a\nb\n%\nc\n</s>\nd\n"
    assert list(read("a.txt", text, separator="%")) == ["a\nb\n", "c\n", "d\n"]
    assert list(read("a.txt", text, separator="%", unit="paragraph")) == ["a\nb", "c\n</s>\nd"]


def test_a_unit_the_word_none_and_source_code_leave_them_as_text(read):
    text = "a\n</s>\nb\n"
    assert list(read("a.txt", text, unit="line")) == list(read("a.txt", text, separator="none")) == ["a", "</s>", "b"]
    assert list(read("a.xml", text, format="code")) == [text]


def test_one_that_comes_late_is_still_no_text(read):
    assert list(read("a.txt", "A line.\n" * 20_000 + "</s>\nlast\n"))[-2:] == ["A line.", "last"]


def test_long_documents_stay_whole_also_where_the_first_is_one(read):
    documents = ["A line.\n" * 20_000] * 2 + STORIES * 6
    assert list(read("a.txt", "</s>\n".join(documents))) == documents


def test_a_document_past_the_limit_is_cut_at_line_ends(read, monkeypatch):
    monkeypatch.setattr(text_format, "_LONGEST_DOCUMENT_BYTES", 100)
    assert list(read("a.txt", "a\n</s>\n" + "A line.\n" * 20)) == ["a\n", "A line.\n" * 12, "A line.\n" * 8]


def test_a_cluster_can_divide_such_a_file(read):
    corpus = read("a.txt", "</s>\n".join(STORIES * 100))
    parts = corpus.parts(200)
    assert (len(parts) > 20, [document for part in parts for document in part]) == (True, STORIES * 100)


@pytest.mark.parametrize("separator", [" ", "a\nb", 3])
def test_one_that_is_no_line_is_refused(read, separator):
    with pytest.raises(CorpusError, match="Give the text of one line"):
        read("a.txt", "a\n", separator=separator)
