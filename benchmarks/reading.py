"""Reading a corpus: memory must not grow with its size, and speed is set against plain Python on the same file."""

import csv
import gzip
import json
import tempfile
import zipfile
from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path

import pyarrow
import pyarrow.parquet
import zstandard

from benchmarks.harness import Report, best_seconds, corpus_file, run_python
from tokenizer_lib.corpus import hold_out, read_corpus
from tokenizer_lib.wording import byte_size

SMALL_BYTES = 12_000_000
LINES_A_DOCUMENT = 8

READ = "import sys, tokenizer_lib as tl; print(sum(1 for _ in tl.read_corpus(sys.argv[1])))"
HOLD_OUT = "import sys, tokenizer_lib as tl; print(sum(1 for _ in tl.hold_out(tl.read_corpus(sys.argv[1])).training))"


def write_text(path: Path, documents: list[str]) -> None:
    path.write_text("\n".join(documents), encoding="utf-8")


def write_gzip(path: Path, documents: list[str]) -> None:
    path.write_bytes(gzip.compress("\n".join(documents).encode(), 1))


def write_csv(path: Path, documents: list[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(documents)])


def write_json(path: Path, documents: list[str]) -> None:
    path.write_text(json.dumps({"data": [{"text": text} for text in documents]}))


def write_json_lines(path: Path, documents: list[str]) -> None:
    path.write_bytes(zstandard.compress("\n".join(json.dumps({"content": text}) for text in documents).encode(), 1))


def write_parquet(path: Path, documents: list[str]) -> None:
    pyarrow.parquet.write_table(pyarrow.table({"text": documents}), path)


def write_zip(path: Path, documents: list[str]) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("corpus.txt", "\n".join(documents))


WRITERS: dict[str, Callable[[Path, list[str]], None]] = {
    "txt": write_text,
    "txt.gz": write_gzip,
    "zip": write_zip,
    "csv": write_csv,
    "json": write_json,
    "jsonl.zst": write_json_lines,
    "parquet": write_parquet,
}


def small_corpus(source: Path) -> list[str]:
    """Stretches from all over the source, so that ten copies differ from one only in size."""
    with source.open(encoding="utf-8") as file:
        documents = list(iter(lambda: "".join(islice(file, LINES_A_DOCUMENT)), ""))
    return documents[:: max(1, round(source.stat().st_size / SMALL_BYTES))]


def measure_memory(report: Report, source: Path, folder: Path) -> None:
    documents = small_corpus(source)
    for extension, write in WRITERS.items():
        small, large = folder / f"small.{extension}", folder / f"large.{extension}"
        write(small, documents)
        write(large, [f"{copy} {text}" for copy in range(10) for text in documents])
        tasks = {"read": READ, "hold out": HOLD_OUT} if extension == "txt" else {"read": READ}
        for task, program in tasks.items():
            one, ten = (run_python("-c", program, path) for path in (small, large))
            detail = (
                f"{byte_size(one.peak_bytes)} for {one.json:,} documents, {byte_size(ten.peak_bytes)} for {ten.json:,}"
            )
            report.at_most(f"Memory to {task} ten times the .{extension}", ten.peak_bytes / one.peak_bytes, 1.2, detail)
        if extension == "csv":
            ours, plain = best_seconds(partial(read_blocks, large), partial(read_with_csv_module, large), rounds=2)
            report.figure("Time to read CSV / `csv.reader` alone", f"{ours / plain:.2f}")
        large.unlink()


def read_blocks(path: Path) -> None:
    deque(read_corpus(path).utf8_blocks(), 0)


def read_with_csv_module(path: Path) -> None:
    with path.open(encoding="utf-8", newline="") as file:
        deque((row[1] for row in csv.reader(file)), 0)


def measure_speed(report: Report, source: Path) -> None:
    def loop_over_lines() -> None:
        with source.open(encoding="utf-8") as file:
            deque((line.rstrip("\n") for line in file), 0)

    def read_training_side() -> None:
        deque(hold_out(read_corpus(source)).training.utf8_blocks(), 0)

    ours, plain, split = best_seconds(partial(read_blocks, source), loop_over_lines, read_training_side, rounds=3)
    speed = f"{byte_size(source.stat().st_size / ours)} a second"
    report.figure("Time to read and fingerprint lines / a Python loop over them", f"{ours / plain:.2f} ({speed})")
    report.figure("Time to hold out and read the rest / to read", f"{split / ours:.2f} ({split - ours:.2f} s more)")


def main() -> None:
    source = corpus_file("all.txt")
    report = Report("Reading a corpus")
    measure_speed(report, source)
    with tempfile.TemporaryDirectory() as folder:
        measure_memory(report, source, Path(folder))
    report.finish()


if __name__ == "__main__":
    main()
