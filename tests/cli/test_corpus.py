import gzip
import json
import subprocess
import sys

import pytest

from tests.support.needs import ROOT
from tests.support.stand_in_hub import Repo
from tokenizer_lib.corpus import read_corpus, read_dataset, sample_corpus
from tokenizer_lib.workflows.repeat import corpus_arguments

FRENCH = "Le musée est fermé après six heures, même en été."


@pytest.fixture
def notes(tmp_path):
    path = tmp_path / "notes.csv"
    path.write_bytes(f'id;text\r\n1;{FRENCH}\r\n2;"two\r\nlines"\r\n3;\r\n4;[b]\x1b[2J\r\n'.encode("cp1252"))
    return path


def test_the_preview_says_what_was_read_and_text_stays_text(cli, notes):
    code, out, err = cli("corpus", notes)
    assert code == 0
    for fact in ("CSV", "Windows-1252 (guessed)", "3 cells", "1 empty cell", "two↵lines", "[b]␛[2J"):
        assert fact in out
    assert err.count("which is a guess") == 1
    assert cli("corpus", notes, "--json").json["skipped"] == {"empty cell": 1}


def test_documents_are_one_json_string_a_line_and_notes_go_elsewhere(cli, notes):
    _, out, err = cli("corpus", notes, "--documents")
    assert [json.loads(line) for line in out.splitlines()] == [FRENCH, "two\nlines", "[b]\x1b[2J"]
    assert "which is a guess" in err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Give a corpus"),
        (["a.txt", "--sample", "manual"], "only one corpus"),
        (["a.txt", "--rows", "5"], "need --dataset"),
        (["--sample", "novel"], "manual, code or multilingual"),
        (["nothing-*.txt"], "No file matches"),
    ],
)
def test_a_mistake_is_one_message_and_exit_2(cli, words, message):
    code, out, err = cli("corpus", *words)
    assert (code, out) == (2, "")
    assert message in err


def test_the_arguments_of_a_corpus_read_it_again(cli, hub, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "-odd name.dat").write_bytes("a:б\nc:d\nc:d\ne:f\n1:2:3\ng:h\n".encode("koi8_r"))
    hub.repos["datasets/some/data"] = Repo({"x/test.csv": b"a,b\n1,one\n2,two\n3,three\n"})
    table = {"format": "csv", "delimiter": ":", "header": False, "column": "2", "encoding": "koi8-r", "unit": "line"}
    for corpus in (
        read_corpus("-odd name.dat", skip_bad=True, drop_duplicates=True, sample_size=3, sample_seed=4, **table),
        read_dataset("some/data", config="x", split="test", column="b", rows=2),
        sample_corpus("multilingual", sample_size=5),
    ):
        assert cli("corpus", *corpus_arguments(corpus.origin), "--json").json["fingerprint"] == corpus.fingerprint()


def test_standard_input_is_read_without_loading_anything_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "tokenizer_lib", "corpus", "-", "--documents"]
    done = subprocess.run(
        command, input=gzip.compress('{"text": "hé"}\n'.encode()), capture_output=True, cwd=ROOT, check=True
    )
    assert done.stdout == '"hé"\n'.encode()
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"pandas", "pyarrow", "tokenizers", "huggingface_hub", "chardet"}
