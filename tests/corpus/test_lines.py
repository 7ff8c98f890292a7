"""The compiled loops over lines and documents against plain Python, on seeded texts."""

import hashlib
import random
import re
import subprocess
import sys

import pytest

from tokenizer_lib.corpus import read_corpus
from tokenizer_lib.corpus.blocks import alongside, joined
from tokenizer_lib.corpus.formats.lines import count_lines
from tokenizer_lib.corpus.signatures import absent_from
from tokenizer_lib.kernels.raw_bytes import as_array

PIECES = ["a", "é", "word " * 14, " ", " " * 70, "\t", "\n", "\n", "\n\n", ";", "{", "}"]


def texts():
    chance = random.Random(0)
    return ["".join(["x", *chance.choices(PIECES, k=length), "\n"]) for length in range(120)]


def with_text(text):
    return [line for line in text.split("\n") if line.strip(" \t")]


def test_lines_and_those_like_code_are_counted():
    for text in texts():
        like_code = [line for line in with_text(text) if re.search(r"^\t|^ [ \t]|[{};]$", line)]
        assert count_lines(as_array(text.encode())) == (len(with_text(text)), len(like_code))


@pytest.mark.parametrize("size", [7, 100, 1 << 18])
def test_a_file_is_cut_where_a_regular_expression_cuts_it(read, chunk_bytes, size):
    chunk_bytes(size)
    for text in texts():
        assert list(read("a.txt", " \n" + text, unit="line", format="text")) == with_text(text)
        for unit, before in (("line", r"\n"), ("paragraph", r"\n[ \t]*\n")):
            expected = re.sub(rf"({before})(?=[ \t]*[^ \t\n])", "\\1\0", text).split("\0")
            assert list(read("a.txt", " \n" + text, unit=unit, keep_line_ends=True, format="text")) == expected


def test_only_an_equal_document_counts_as_present():
    chance = random.Random(0)
    # Long ones differ in a byte that no signature reads.
    documents = [b"a" * 9 + bytes([letter]) + b"a" * 40 for letter in range(100)]
    documents += [bytes(chance.choices(b"ab", k=length % 20)) for length in range(400)]
    corpus, sought = chance.sample(documents, 250), set(chance.sample(documents, 250))
    assert absent_from([joined(corpus[:90]), joined(corpus[90:])], sought) == sought - set(corpus)


def test_a_large_file_has_the_documents_and_the_fingerprint_of_its_parts(saved):
    stories = [f"Story {number} of naïve 語言.\n" * 2000 for number in range(30)]
    corpus = read_corpus(saved("a.txt", "<|endoftext|>\n\ufeff".join(stories)))
    assert b"".join(corpus.utf8_blocks()) == joined(map(str.encode, stories))
    assert corpus.fingerprint()["sha256"] == hashlib.sha256(joined(map(str.encode, stories))).hexdigest()


def test_work_beside_the_reading_keeps_its_order_and_its_errors():
    blocks, seen = [bytes([number]) * (9 if number % 3 else 100_000) for number in range(40)], []
    assert list(alongside(seen.append, blocks, threaded=True)) == seen == blocks
    with pytest.raises(UnicodeDecodeError):
        list(alongside(bytes.decode, [b"\xff" * 100_000], threaded=True))


def test_a_thread_can_read_a_corpus_after_the_main_one_has_ended(saved):
    script = (
        "import sys, threading, tokenizer_lib as tl\n"
        "corpus = tl.read_corpus(sys.argv[1])\n"
        "threading.Thread(target=lambda: (threading.main_thread().join(), print(len(list(corpus))))).start()"
    )
    file = saved("a.txt", "A line of text.\n" * 50_000)
    assert subprocess.check_output([sys.executable, "-c", script, file], text=True) == "50000\n"
