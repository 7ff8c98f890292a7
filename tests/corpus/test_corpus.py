import hashlib
import pickle
import unicodedata
from collections import Counter
from pathlib import Path

import pytest

from tokenizer_lib.corpus import SAMPLES, Corpus, aligned_sample, as_corpus, hold_out, sample_corpus
from tokenizer_lib.errors import CorpusError

ODD = ["", " ", "a\r\nb", "\ufeffé", "\x00", "ÿ🦩", ""]


class Stream:
    """Not an iterator, but empty the second time."""

    def __init__(self, documents):
        self.documents = iter(documents)

    def __iter__(self):
        yield from self.documents


@pytest.mark.parametrize("wrap", [list, tuple, iter, Stream])
def test_given_documents_come_back_exactly_on_every_pass(wrap):
    corpus = as_corpus(wrap(ODD))
    assert list(corpus) == list(corpus) == list(pickle.loads(pickle.dumps(corpus))) == ODD
    assert [document for part in corpus.parts(3) for document in part] == ODD
    assert as_corpus(corpus) is corpus


def test_a_generator_survives_passes_that_stop_early_or_overlap():
    documents = [f"{number} " * 500 for number in range(3000)]
    corpus = as_corpus(iter(documents))
    assert next(iter(corpus)) == documents[0]
    assert list(zip(corpus, corpus, strict=True)) == list(zip(documents, documents, strict=True))
    assert all(sum(map(len, batch)) < 2_200_000 for batch in corpus.batches())


def test_a_generator_that_failed_is_not_mistaken_for_a_shorter_corpus():
    corpus = as_corpus(document for document in ["x" * 2_000_000, None])
    for _ in range(2):
        with pytest.raises(CorpusError, match="Document 2 is NoneType"):
            list(corpus)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("corpus.txt", r"read_corpus\(path\)"),
        (Path("corpus.txt"), r"read_corpus\(path\)"),
        ({"text": ["a"]}, "only its keys"),
        (7, "iterable of str"),
        ([], "no documents"),
        (iter([]), "no documents"),
        (["a", b"b"], "Document 2 is bytes"),
        (["a\ud800"], r"U\+D800"),
    ],
)
def test_what_is_not_documents_is_refused_with_the_fix(given, message):
    with pytest.raises(CorpusError, match=message):
        list(as_corpus(given))


def test_blank_pasted_text_is_refused():
    with pytest.raises(CorpusError, match="no text in the pasted text"):
        Corpus.from_text(" \r\n")


def test_the_fingerprint_depends_on_the_documents_alone(read):
    expected = {"sha256": hashlib.sha256(b"a\xff\xc3\xa9\xff").hexdigest(), "documents": 2, "bytes": 3}
    for corpus in (as_corpus(["a", "é"]), Corpus.from_text("a\n\né"), read("x.csv", "text\na\né".encode("utf-16"))):
        assert corpus.fingerprint() == expected


def test_a_complete_pass_leaves_the_fingerprint_and_a_partial_one_does_not(read, tmp_path):
    corpus = read("a.txt", "some words\n" * 400_000)
    next(iter(corpus))
    steps = []
    list(corpus.utf8_blocks(steps.append))
    (tmp_path / "a.txt").unlink()
    assert pickle.loads(pickle.dumps(corpus)).fingerprint()["documents"] == 400_000
    assert len(steps) > 1
    assert steps[-1].share == 1


def test_a_file_that_changes_after_text_was_held_out_is_noticed_where_no_copy_is_kept(read, saved):
    lines = "".join(f"line {number}\n" for number in range(5000))
    training = pickle.loads(pickle.dumps(hold_out(read("a.txt", lines)).training))
    saved("a.txt", lines + "one more\n")
    with pytest.raises(CorpusError, match="changed while"):
        list(training.utf8_blocks(measuring=False))


def test_a_file_that_changes_between_passes_is_noticed(read, saved):
    corpus = read("a.txt", "one\n")
    list(corpus)
    saved("a.txt", "one\ntwo\n")
    with pytest.raises(CorpusError, match="changed while"):
        list(corpus)


def test_duplicates_go_across_blocks_and_the_first_stays(read, chunk_bytes):
    chunk_bytes(50)
    lines = [str(number * number % 211) for number in range(600)]
    corpus = read("a.txt", "\n".join(lines), drop_duplicates=True)
    assert list(corpus) == list(corpus) == list(dict.fromkeys(lines))
    assert corpus.summary().skipped == {"duplicate": 600 - len(set(lines))}


def test_a_sample_is_seeded_in_order_of_the_size_asked_and_fair(read, chunk_bytes):
    def sample(size, seed):
        return [int(line) for line in read("a.txt", "\n".join(map(str, range(10))), sample_size=size, sample_seed=seed)]

    chunk_bytes(7)
    assert sample(4, 1) == sample(4, 1) == sorted(sample(4, 1)) != sample(4, 2)
    assert sample(99, 0) == list(range(10))
    picked = Counter(line for seed in range(200) for line in sample(3, seed))
    assert picked.total() == 600
    assert all(40 <= picked[line] <= 80 for line in range(10))


def test_the_summary_tells_what_was_read(read):
    french = "Le musée est fermé après six heures, même en été."
    summary = read("a.csv", f"id;text\n1;{french}\n2;\n3;{'x' * 400}\n".encode("cp1252")).summary()
    assert summary.facts() == [
        ("Format", "CSV"),
        ("Encoding", "Windows-1252 (guessed)"),
        ("Column", "text"),
        ("Documents", "2 cells"),
        ("Size", "455 bytes"),
        ("Skipped", "1 empty cell"),
    ]
    assert (summary.first_documents, summary.columns) == ((french, "x" * 300 + "…"), ("id", "text"))


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_is_large_enough_to_train_on_and_has_no_repeats(name):
    documents = list(sample_corpus(name))
    assert len(set(documents)) == len(documents) > 100
    assert sum(map(len, documents)) > 20_000


def test_the_manual_is_unwrapped_and_the_code_keeps_its_indentation():
    assert not any("\n" in text or "  " in text for text in sample_corpus("manual"))
    assert "\n        " in next(iter(sample_corpus("code")))


def test_the_aligned_sample_has_30_sentences_in_16_languages_and_8_scripts_and_is_labelled():
    sample = aligned_sample()
    assert len(sample) >= 16
    assert {len(set(sentences)) for sentences in sample.values()} == {32}
    assert len({unicodedata.name(sentences[0][0]).split()[0] for sentences in sample.values()}) >= 8
    assert "model-written" in SAMPLES["multilingual"]
