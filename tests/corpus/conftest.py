import pytest

from tokenizer_lib.corpus import read_corpus
from tokenizer_lib.corpus.formats import json_records
from tokenizer_lib.corpus.streams import decoding


@pytest.fixture
def saved(tmp_path):
    """``saved("a.csv", "text\\nhi")`` writes the file and gives its path."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(saved):
    """``read("a.csv", "text\\nhi")`` is the corpus of such a file."""
    return lambda name, content, **options: read_corpus(saved(name, content), **options)


@pytest.fixture
def chunk_bytes(monkeypatch):
    """Make files arrive in small chunks, so that small tests reach what happens between two."""

    def change(size):
        monkeypatch.setattr(decoding, "READ_BYTES", size)
        monkeypatch.setattr(json_records, "CHUNK_BYTES", size)

    return change
