"""Superwords against plain BPE. Name parts to run only those: ``python -m benchmarks.superwords tokens large``.

Tokens are counted on held-out lines, by plain ``tokenizers`` from the saved file. No constant of either superword kind
was chosen on the corpora of ``tokens``.
"""

import re
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tokenizers import Tokenizer as LibraryTokenizer

import tokenizer_lib as tl
from benchmarks.harness import SHARED_DATA, Report, as_installed, best_seconds, corpus_file, run_python
from tokenizer_lib.wording import byte_size

MERGES, SHORTEST = "superword-bpe", "superword-unigram"
BREAKS_A_RULE = re.compile(r"(\S+\s+){4}\S|[\r\n][^\r\n]|\d\D|\D\d|\d{4}")


class Case(NamedTuple):
    name: str
    training: list[str]
    held_out: list[str]
    size: int
    target: float | None = None
    """The percentage of the tokens of ``bpe`` that ``superword-bpe`` must save."""
    aim: float | None = None
    """What ``superword-unigram`` was hoped to save."""


def lines(*files: Path) -> list[str]:
    return [line for file in files for line in file.read_text(encoding="utf-8").split("\n") if line]


def in_blocks(text: list[str]) -> tuple[list[str], list[str]]:
    """Every tenth block of 200 lines is held out, from the first on."""
    training = [line for number, line in enumerate(text) if number // 200 % 10]
    return training, [line for number, line in enumerate(text) if not number // 200 % 10]


def cases() -> Iterator[Case]:
    medical, flores = SHARED_DATA / "biomedical", SHARED_DATA / "flores200"
    yield Case("biomedical", lines(medical / "train.txt"), lines(medical / "test.txt"), 8_000, 12, 18)
    yield Case("pydoc", *in_blocks(lines(corpus_file("pydoc.txt"))), 32_000, 27, 35)
    yield Case("gcide's first 200,000 lines", *in_blocks(lines(corpus_file("gcide.txt"))[:200_000]), 32_000)
    dev, devtest = (lines(*sorted(flores.glob(f"*.{part}.txt"))) for part in ("dev", "devtest"))
    yield Case("ten FLORES languages", dev, devtest, 16_000)


def counted(case: Case, kind: str, folder: Path, report: Report) -> int:
    start = time.perf_counter()
    tokenizer = tl.train(case.training, kind=kind, splitting="gpt4", vocab_size=case.size)
    seconds = time.perf_counter() - start
    saved = LibraryTokenizer.from_file(str(tokenizer.save(folder / kind, overwrite=True) / "tokenizer.json"))
    rows = [encoding.ids for encoding in saved.encode_batch_fast(case.held_out, add_special_tokens=False)]
    tokens, what = sum(map(len, rows)), f"{case.name} at {saved.get_vocab_size():,}: `{kind}`"
    report.figure(what, f"{tokens:,} tokens, trained in {seconds:.1f} s")
    if tokenizer.traits.phrases:
        entries = saved.decode_batch([[token_id] for token_id in range(saved.get_vocab_size())])
        # Part of a character decodes as U+FFFD, and may be part of a digit.
        faults = sum(BREAKS_A_RULE.search(entry.strip("\ufffd")) is not None for entry in entries)
        faults += sum(back != text for back, text in zip(saved.decode_batch(rows), case.held_out, strict=True))
        report.at_most(f"{what}, lines changed and entries against the rules", faults, 0)
    return tokens


def tokens(report: Report, folder: Path) -> None:
    gains = []
    for case in cases():
        plain, merges, shortest = (counted(case, kind, folder, report) for kind in ("bpe", MERGES, SHORTEST))
        what, saving = f"{case.name}: % fewer than `bpe`, `{MERGES}`", 100 * (1 - merges / plain)
        if case.target:
            report.at_least(what, saving, case.target)
        else:
            report.figure(what, f"{saving:.1f}")
        gains.append(100 * (1 - shortest / merges))
        aim = f"; the aim was {case.aim}" if case.aim else ""
        report.figure(
            f"{case.name}: % fewer than `bpe`, `{SHORTEST}`",
            f"{100 * (1 - shortest / plain):.1f} ({gains[-1]:.1f} fewer than `{MERGES}`{aim})",
        )
    report.at_least(f"`{SHORTEST}`: % fewer than `{MERGES}`, on average", statistics.mean(gains), 3)


def large(report: Report, folder: Path) -> None:
    """Then the saved file encodes a corpus that it has learnt from."""
    seconds, peaks, file = {}, {}, corpus_file("all.txt")
    for kind in ("bpe", MERGES):
        process = run_python("-m", "benchmarks.training_runs", "workbench", kind, 32_000, file, folder / "large.json")
        seconds[kind], peaks[kind] = process.json[0], process.peak_bytes
        report.figure(
            f"`{kind}` at 32,000 on {byte_size(file.stat().st_size)}",
            f"{seconds[kind]:.1f} s, {byte_size(peaks[kind])}",
        )
    report.at_most(f"`{MERGES}`: time over that of `bpe`", seconds[MERGES] / seconds["bpe"], 10)
    report.at_most(f"`{MERGES}`: GB at its peak", peaks[MERGES] / 1e9, 3)

    as_installed()
    texts, saved = lines(corpus_file("pydoc.txt")), LibraryTokenizer.from_file(str(folder / "large.json"))
    # Each round takes a tokenizer that has met no word yet.
    fresh = [tl.load(folder / "large.json") for _ in range(3)]
    fast, slow = best_seconds(
        lambda: fresh.pop().encode_corpus(texts), lambda: saved.encode_batch_fast(texts), rounds=2
    )
    report.figure("Encoding pydoc: times as fast as tokenizers", f"{slow / fast:.1f} ({fast:.2f} s)")
    ours = fresh.pop().encode_corpus(texts).ids.tolist()
    theirs = [token_id for encoding in saved.encode_batch_fast(texts) for token_id in encoding.ids]
    report.holds("Encoding pydoc: ids", ours == theirs, f"{len(ours):,}", "those of tokenizers")


def main(names: list[str]) -> None:
    parts, report = {"tokens": tokens, "large": large}, Report("Superwords")
    with tempfile.TemporaryDirectory() as folder:
        for name in names or parts:
            parts[name](report, Path(folder))
    report.finish()


if __name__ == "__main__":
    main(sys.argv[1:])
