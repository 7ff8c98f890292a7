"""``progress=True`` draws a bar wherever the library runs."""

import inspect
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

import tokenizer_lib as tl
from tests.support.needs import ROOT, needs_torch
from tests.support.small import prose, small
from tests.support.tiny_models import tiny_model


def pack(progress):
    Path("a.txt").write_text("one two\nthree four\n")
    return tl.pack("a.txt", "a.txt", "shards", kind="bpe", vocab_size=300, progress=progress)


def pair():
    return [small("bpe"), small("unigram")]


def train_new_rows(**shown):
    needs_torch()
    extended = tl.extend(small("bpe"), terms=["zolpidem"])
    model = tiny_model("llama", small("bpe").vocab_size)
    tl.resize_embeddings(model, extended)
    tl.train_new_rows(model, extended, prose(), steps=2, **shown)


CALLS = {
    "check": lambda **shown: tl.check(small("bpe"), **shown),
    "compare": lambda **shown: tl.compare(pair(), prose(), **shown),
    "compare_languages": lambda **shown: tl.compare_languages(pair(), **shown),
    "costly_words": lambda **shown: tl.costly_words(small("bpe"), prose(), **shown),
    "count_words": lambda **shown: tl.count_words(prose(), **shown),
    "diff": lambda **shown: tl.diff(*pair(), **shown),
    "differences": lambda **shown: tl.differences(pair(), prose(), **shown),
    "export_tokenizer": lambda **shown: tl.export_tokenizer(small("bpe"), "json", "a.json", **shown),
    "extend": lambda **shown: tl.extend(small("bpe"), prose(), 5, **shown),
    "full_comparison": lambda **shown: tl.full_comparison(pair(), prose(), **shown),
    "hold_out": lambda **shown: tl.hold_out(prose(), **shown),
    "learn": lambda **shown: tl.learn(prose(), tl.Recipe(vocab_size=300), **shown),
    "learning_steps": lambda **shown: tl.learning_steps(prose(), **shown),
    "pack": pack,
    "push": lambda **shown: tl.push(small("bpe"), "tester/mine", **shown),
    "run_extension": lambda **shown: tl.run_extension(small("bpe"), prose(), **shown),
    "size_curve": lambda **shown: tl.size_curve(tl.learn(prose(), tl.Recipe(vocab_size=300)), prose(), **shown),
    "study_corpus": lambda **shown: tl.study_corpus(small("bpe"), prose(), **shown),
    "study_languages": lambda **shown: tl.study_languages(small("bpe"), **shown),
    "sweep": lambda **shown: tl.sweep(prose(), kinds=["bpe"], sizes=[300], **shown),
    "train": lambda **shown: tl.train(prose(), vocab_size=300, **shown),
    "train_and_score": lambda **shown: tl.train_and_score(prose(), tl.Plan(tl.Recipe(vocab_size=300)), **shown),
    "train_new_rows": train_new_rows,
    "trim": lambda **shown: tl.trim(small("bpe"), prose(), 400, **shown),
    "verify": lambda **shown: tl.verify(small("bpe"), **shown),
    "vocabulary": lambda **shown: tl.vocabulary(small("bpe"), **shown),
    "write_tokens": lambda **shown: tl.write_tokens(small("bpe"), prose(), "tokens", **shown),
}
METHODS = {
    "Corpus.summary": lambda **shown: tl.Corpus.from_text("a b").summary(**shown),
    "Corpus.fingerprint": lambda **shown: tl.Corpus.from_text("a b").fingerprint(**shown),
    "Mix.summary": lambda **shown: tl.mix({"a": ["a b"]}).summary(**shown),
    "Mix.fingerprint": lambda **shown: tl.mix({"a": ["a b"]}).fingerprint(**shown),
    "Ladder.at": lambda **shown: tl.learn(prose(), tl.Recipe(vocab_size=300)).at(400, **shown),
}


def test_every_public_function_with_progress_is_tried():
    functions = {name: getattr(tl, name) for name in tl.__all__ if inspect.isfunction(getattr(tl, name))}
    assert set(CALLS) == {name for name, one in functions.items() if "progress" in inspect.signature(one).parameters}


@pytest.mark.parametrize("name", [*CALLS, *METHODS])
def test_a_log_gets_each_stage_once_and_standard_output_nothing(name, capsys, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    if name == "push":
        monkeypatch.setenv("HF_TOKEN", request.getfixturevalue("hub").TOKEN)
    (CALLS | METHODS)[name](progress=True)
    out, err = capsys.readouterr()
    stages = err.splitlines()
    assert (out, len(set(stages))) == ("", len(stages))
    assert stages


@pytest.mark.parametrize("progress", [False, None])
def test_without_it_nothing_is_printed(progress, capsys):
    CALLS["train"](progress=progress)
    assert capsys.readouterr() == ("", "")


def test_any_other_value_is_an_error_of_ours():
    with pytest.raises(tl.WorkbenchError, match="Give True for a progress bar"):
        CALLS["train"](progress="yes")


def test_a_terminal_gets_a_bar_and_its_cursor_back_even_after_an_error():
    program = "import tokenizer_lib as tl; tl.train(['text', 1], progress=True)"
    ours, theirs = pty.openpty()
    child = subprocess.Popen(
        [sys.executable, "-c", program], cwd=ROOT, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    )
    os.close(theirs)
    screen = b""
    with os.fdopen(ours, "rb", 0) as terminal, pytest.raises(OSError):
        while True:  # Linux ends a terminal's output with an error
            screen += terminal.read(4096)
    child.wait()
    bar, _, error = screen.decode().partition("Traceback")
    assert "━" in bar and "\x1b[?25h" in bar
    assert "CorpusError" in error
