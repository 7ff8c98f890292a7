import shlex
from pathlib import Path

import numpy as np
import pytest

from tests.support.small import prose, small
from tests.support.token_files import contents


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small("bpe").save("mine")
    Path("notes.txt").write_text("\n\n".join(prose()) + "\n")


def test_it_says_what_it_wrote_and_how_it_read_the_file(cli):
    outcome = cli("tokenize", "mine", "notes.txt", "--out", "tokens", "--validation", "0.1")
    assert outcome.code == 0
    assert f"{Path('tokens/val.bin').stat().st_size // 2:,} tokens" in outcome.out
    assert outcome.err.count("running text") == 1


@pytest.mark.parametrize("flags", [(), ("--keep-line-ends",)])
def test_the_ids_spell_the_file_and_one_eos(cli, flags):
    assert cli("tokenize", "mine", "notes.txt", "--out", "tokens", "--validation", "0", *flags).code == 0
    ids = np.memmap("tokens/train.bin", dtype=np.uint16, mode="r")
    assert small("bpe").decode(ids) == Path("notes.txt").read_text() + "<|endoftext|>"


def test_in_a_mix_only_the_text_file_is_running_text(cli):
    Path("rows.jsonl").write_text('{"text": "a\\nb"}\n')
    said = cli("tokenize", "mine", "--source", "notes=notes.txt", "--source", "rows=rows.jsonl", "--out", "tokens").err
    assert (said.count("running text"), said.count("notes: Each text file")) == (1, 1)


def test_the_corpus_notes_are_said_once(cli):
    Path("code.txt").write_text("if a:\n    b()\n" * 5)
    Path("rows.jsonl").write_text('{"text": "a"}\n{broken\n')
    said = cli("tokenize", "mine", "code.txt", "rows.jsonl", "--skip-bad", "--out", "tokens").err
    assert (said.count("line ends"), said.count("Skipped 1 ")) == (1, 1)


def test_the_command_that_it_shows_writes_the_same_files(cli):
    flags = "--to megatron --validation 0.1 --bos --part-tokens 5000 --unit paragraph --keep-line-ends --format text"
    result = cli("tokenize", "mine", "notes.txt", "--out", "my tokens", *flags.split(), "--json").json
    first = Path("my tokens").rename("first")
    assert cli(*shlex.split(result["command"])[1:]).code == 0
    assert contents(Path("my tokens")) == contents(first)
    assert result["train"]["parts"][1]["files"] == ["train-00001.bin", "train-00001.idx"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["notes.txt", "--out", "out", "--validation", "5"], "--validation is 5.0"),
        (["notes.txt", "--out", "out", "--eos-token", "x"], "(--eos-token)"),
        (["--out", "out"], "Give a corpus"),
        (["notes.txt", "--out", "notes.txt"], "is a file"),
        (["notes.txt", "--out", "mine", "--overwrite"], "holds other files"),
    ],
)
def test_a_mistake_is_one_message(cli, words, said):
    outcome = cli("tokenize", "mine", *words)
    assert (outcome.code, outcome.out) == (2, "")
    assert said in outcome.err
