"""Training against other trainers. Name parts to run only those: ``python -m benchmarks.training bpe scaling``.

A ratio of times is from the file to the finished tokenizer, with compiled code loaded. Memory is the whole process's.
"""

import json
import random
import re
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tokenizers import Tokenizer as LibraryTokenizer

from benchmarks.harness import SHARED_DATA, Report, as_installed, best_seconds, corpus_file, run_python
from tokenizer_lib.corpus import hold_out, read_corpus
from tokenizer_lib.recipe.presets import PRESETS
from tokenizer_lib.training.counts import count_words
from tokenizer_lib.training.train import train
from tokenizer_lib.wording import byte_size


class Run(NamedTuple):
    seconds: float
    peak_bytes: int
    saved: Path


@dataclass
class Bench:
    report: Report
    folder: Path

    def train(self, trainer: str, kind: str, size: int, file: Path) -> Run:
        saved = self.folder / f"{trainer}-{kind}-{file.stem}.json"
        process = run_python("-m", "benchmarks.training_runs", trainer, kind, size, file, saved)
        seconds, cpu_seconds = process.json
        self.report.figure(
            f"`{kind}` {size:,} on {file.stem} ({byte_size(file.stat().st_size)}): {trainer}",
            f"{seconds:.2f} s ({cpu_seconds:.1f} s of CPU); "
            f"whole process {process.seconds:.1f} s and {byte_size(process.peak_bytes)}",
        )
        return Run(seconds, process.peak_bytes, saved)

    def written(self, name: str, lines: Iterable[str]) -> Path:
        with (self.folder / name).open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(line + "\n" for line in lines)
        return self.folder / name

    def split(self, name: str) -> tuple[Path, list[str]]:
        split = hold_out(read_corpus(corpus_file(name), unit="line"))
        return self.written(f"most-of-{name}", split.training), split.held_out


def bpe(bench: Bench) -> None:
    # Written out again, so that every trainer gets the same documents whatever it makes of blank lines.
    file = bench.written("all.txt", read_corpus(corpus_file("all.txt"), unit="line"))
    ours, library, giga = (bench.train(name, "bpe", 32_000, file) for name in ("workbench", "tokenizers", "gigabpe"))
    for name in ("gigatoken", "rustbpe"):
        bench.train(name, "bpe", 32_000, file)
    bench.report.at_least("`bpe`: times as fast as tokenizers", library.seconds / ours.seconds, 8)
    bench.report.at_least("`bpe`: times as fast as gigabpe", giga.seconds / ours.seconds, 1)
    bench.report.at_most("`bpe`: memory over that of tokenizers", ours.peak_bytes / library.peak_bytes, 0.5)
    mine, theirs = (json.loads(run.saved.read_bytes())["model"]["merges"] for run in (ours, library))
    same = sum(one == other for one, other in zip(mine, theirs, strict=False))
    bench.report.holds("`bpe`: the merges of tokenizers", mine == theirs, f"{same:,} of {len(theirs):,}", "all")


def wordpiece(bench: Bench) -> None:
    file, held_out = bench.split("all.txt")
    ours, library = (bench.train(name, "wordpiece", 32_000, file) for name in ("workbench", "tokenizers"))
    bench.report.at_least("`wordpiece`: times as fast as tokenizers", library.seconds / ours.seconds, 5)
    bench.report.at_most("`wordpiece`: held-out tokens over theirs", _token_ratio(ours, library, held_out), 1.005)


def unigram(bench: Bench) -> None:
    file, held_out = bench.split("pydoc.txt")
    names = ("workbench", "tokenizers", "sentencepiece")
    ours, library, google = (bench.train(name, "unigram", 16_000, file) for name in names)
    bench.report.at_least("`unigram`: times as fast as tokenizers", library.seconds / ours.seconds, 12)
    bench.report.at_least("`unigram`: times as fast as sentencepiece", google.seconds / ours.seconds, 2)
    ratio = _token_ratio(ours, library, held_out)
    bench.report.at_most("`unigram`: held-out tokens over those of tokenizers", ratio, 0.97)


def scaling(bench: Bench) -> None:
    lines = list(read_corpus(corpus_file("pydoc.txt"), unit="line"))
    files = bench.written("pydoc.txt", lines), bench.written("pydoc-ten-times.txt", lines * 10)
    once, tenfold = (bench.train("workbench", "bpe", 16_000, file) for file in files)
    bench.report.at_most("Ten times the text: times the time", tenfold.seconds / once.seconds, 11)
    bench.report.at_most("Ten times the text: times the memory", tenfold.peak_bytes / once.peak_bytes, 1.3)


def no_spaces(bench: Bench) -> None:
    handbook = read_corpus(corpus_file("handbook.txt"), unit="line")
    chinese = (
        "".join(line.split()) for line in handbook if re.search("[一-鿿]", line) and not re.search("[ぁ-ヿ]", line)
    )
    chance = random.Random(0)
    reads = ("".join(chance.choices("ACGT", k=500)) for _ in range(2000))
    for file in (bench.written("Chinese.txt", chinese), bench.written("DNA.txt", reads)):
        for kind in ("bpe", "wordpiece", "unigram"):
            ours, library = (bench.train(name, kind, 8000, file) for name in ("workbench", "tokenizers"))
            what = f"`{kind}` on {file.stem}: times as fast as tokenizers"
            bench.report.at_least(what, library.seconds / ours.seconds, 1)


def counting(bench: Bench) -> None:
    corpus = read_corpus(corpus_file("handbook.txt"), unit="line")
    bert, plain = best_seconds(lambda: count_words(corpus, PRESETS["bert"]), lambda: count_words(corpus))
    detail = f"{bert:.2f} s against {plain:.2f} s"
    bench.report.at_least("Counting handbook.txt: speed under `bert` over that under `bpe`", plain / bert, 0.5, detail)


def documents(bench: Bench) -> None:
    """What the rule on documents costs."""
    corpus, unseen = (read_corpus(SHARED_DATA / "biomedical" / name) for name in ("train.txt", "test.txt"))
    for kind in ("bpe", "wordpiece", "unigram"):
        ruled, free = (
            len(train(corpus, kind=kind, vocab_size=8000, min_documents=least).encode_corpus(unseen).ids)
            for least in (3, 1)
        )
        what = f"`{kind}` on biomedical: % more tokens with the rule"
        bench.report.at_most(what, 100 * (ruled / free - 1), 0.3, f"{ruled:,} against {free:,}")
    large = read_corpus(corpus_file("all.txt"), unit="line")
    slow, fast = best_seconds(*(partial(train, large, vocab_size=32_000, min_documents=least) for least in (3, 1)))
    bench.report.figure("`bpe` on all.txt: time with the rule, and without", f"{slow:.1f} s against {fast:.1f} s")


def _token_ratio(ours: Run, theirs: Run, texts: list[str]) -> float:
    tokenizers = (LibraryTokenizer.from_file(str(run.saved)) for run in (ours, theirs))
    mine, other = (sum(map(len, one.encode_batch_fast(texts, add_special_tokens=False))) for one in tokenizers)
    return float(mine / other)


PARTS = {part.__name__: part for part in (bpe, wordpiece, unigram, scaling, no_spaces, counting, documents)}


def main() -> None:
    names = sys.argv[1:] or list(PARTS)
    if unknown := set(names) - set(PARTS):
        sys.exit(f"There is no part {unknown.pop()!r}. The parts are {', '.join(PARTS)}.")
    as_installed()
    report = Report("Training")
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            PARTS[name](Bench(report, Path(folder)))
    report.finish()


if __name__ == "__main__":
    main()
