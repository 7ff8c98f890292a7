"""Whole commands against whole processes of the fastest peers: ``python -m benchmarks.commands tokenize train``."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from importlib.metadata import version
from pathlib import Path

import tokenizer_lib as tl
from benchmarks.harness import ROOT, SHARED_DATA, Report, as_installed, best_seconds, corpus_file, run_python
from tokenizer_lib.settings import PREFIX
from tokenizer_lib.wording import byte_size

GPT2 = "openai-community/gpt2"
COMMAND = ("-m", "tokenizer_lib")

_GIGATOKEN = """
import sys, awkward, gigatoken, numpy
tokenizer, text, out = sys.argv[1:]
rows = gigatoken.Tokenizer(tokenizer).encode_files(gigatoken.TextFileSource([text], separator=b"\\n"))
numpy.asarray(awkward.flatten(rows)).astype(numpy.uint16).tofile(out)
"""
_TOKENIZERS = """
import sys
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
tokenizer = Tokenizer(models.BPE())
tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
alphabet = pre_tokenizers.ByteLevel.alphabet()
tokenizer.train([sys.argv[1]], trainers.BpeTrainer(vocab_size=8000, initial_alphabet=alphabet, show_progress=False))
tokenizer.save(sys.argv[2])
"""


def _timed(*commands: tuple[object, ...], rounds: int = 3) -> list[float]:
    """Not through ``run_python``, whose watch on memory would take a part of one core."""
    run = partial(subprocess.run, cwd=ROOT, check=True, capture_output=True, timeout=900)
    return best_seconds(*(partial(run, [sys.executable, *map(str, one)]) for one in commands), rounds=rounds)


def tokenize(report: Report, folder: Path) -> None:
    """Both open gpt2 from a folder."""
    text, saved = corpus_file("all.txt"), tl.load(GPT2).save(folder / "gpt2")
    usual = (*COMMAND, "tokenize", saved, text, "--out", folder / "tokens", "--overwrite")
    ways = {"a line as a document": ("--unit", "line"), "no options": ()}
    ours = {
        (way, extra): (*usual, *options, *extra) for way, options in ways.items() for extra in ((), ("--validation", 0))
    }
    peer, *times = _timed(("-c", _GIGATOKEN, saved / "tokenizer.json", text, folder / "peer.bin"), *ours.values())
    for (way, extra), seconds in zip(ours, times, strict=True):
        what = (
            f"`tokenize`, {way}{', `--validation 0`' if extra else ''}: speed against gigatoken {version('gigatoken')}"
        )
        report.at_least(what, peer / seconds, 0.8 if extra else 0.6, f"{seconds:.1f} s against {peer:.1f} s")


def train(report: Report, folder: Path) -> None:
    """Ours also holds text out, scores it, draws the curve and saves a folder."""
    text = corpus_file("all.txt")
    usual = (*COMMAND, "train", text, "--vocab-size", 32_000, "--out", folder / "trained", "--overwrite")
    theirs = ("-m", "benchmarks.training_runs", "gigabpe", "bpe", 32_000, text, folder / "gigabpe.json")
    peer, *times = _timed(theirs, (*usual, "--unit", "line"), usual)
    for way, seconds in zip(("a line as a document", "no options"), times, strict=True):
        what = f"`train` on 125 MB, {way}: speed against gigabpe {version('gigabpe')}"
        report.at_least(what, peer / seconds, 1, f"{seconds:.1f} s against {peer:.1f} s")
    peaks = (byte_size(run_python(*command).peak_bytes) for command in (usual, theirs))
    report.figure("Their peak memory", " against ".join(peaks))


def _small_run(folder: Path) -> tuple[object, ...]:
    text = SHARED_DATA / "biomedical" / "train.txt"
    return (*COMMAND, "train", text, "--vocab-size", 8000, "--against", GPT2, "--out", folder / "small", "--overwrite")


def small(report: Report, folder: Path) -> None:
    bare = ("-c", _TOKENIZERS, SHARED_DATA / "biomedical" / "train.txt", folder / "bare.json")
    ours, peer = _timed(_small_run(folder), bare, rounds=5)
    what = f"`train` on biomedical, against gpt2: time over a bare script of tokenizers {version('tokenizers')}"
    report.at_most(what, ours / peer, 3, f"{ours:.2f} s against {peer:.2f} s")


def first_run(report: Report, folder: Path) -> None:
    """In a new environment with an empty cache, so the first run also downloads gpt2."""
    subprocess.run([sys.executable, "-m", "venv", folder / "new"], check=True)
    python, usual = folder / "new" / "bin" / "python", dict(os.environ)
    subprocess.run([python, "-m", "pip", "install", "--quiet", ROOT], check=True)
    os.environ[PREFIX + "CACHE_FOLDER"] = str(folder / "cache")
    try:
        first, second = (run_python(*_small_run(folder), python=python, folder=folder).seconds for _ in range(2))
    finally:
        os.environ.clear()
        os.environ.update(usual)
    report.at_most(
        "Its first run after installing, over its second", first / second, 3, f"{first:.1f} s, {second:.1f} s"
    )


def superwords(report: Report, folder: Path) -> None:
    options = ("--vocab-size", 32_000, "--unit", "line", "--out", folder / "phrases", "--overwrite")
    usual = (*COMMAND, "train", corpus_file("pydoc.txt"), *options, "--kind")
    unigram, bpe = _timed((*usual, "superword-unigram"), (*usual, "superword-bpe"), rounds=2)
    what = "`train` on pydoc.txt: time of `superword-unigram` over `superword-bpe`"
    report.at_most(what, unigram / bpe, 4, f"{unigram:.1f} s against {bpe:.1f} s")


def main(names: list[str]) -> None:
    parts = {part.__name__: part for part in (tokenize, train, small, first_run, superwords)}
    if unknown := set(names) - set(parts):
        sys.exit(f"There is no part {unknown.pop()!r}. The parts are {', '.join(parts)}.")
    as_installed()
    report = Report("Whole commands")
    with tempfile.TemporaryDirectory() as folder:
        for name in names or parts:
            parts[name](report, Path(folder))
    report.finish()


if __name__ == "__main__":
    main(sys.argv[1:])
