"""Packing a million pairs, against encoding them and nothing else.

Each pair joins the start of one English-French FLORES-200 pair to the end of another, cut at the same share on both
sides. So nearly all pairs differ, and the lengths of their sides go together as in real translations.
"""

import argparse
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from sentencepiece import SentencePieceProcessor

import tokenizer_lib as tl
from benchmarks.harness import SHARED_DATA, Report, best_seconds, run_python
from tokenizer_lib import settings
from tokenizer_lib.wording import byte_size

LANGUAGES = ("eng_Latn", "fra_Latn")
CHUNK = 10_000


def flores(language: str) -> list[str]:
    files = sorted((SHARED_DATA / "flores200").glob(f"{language}.*.txt"))
    return [line for file in files for line in file.read_text(encoding="utf-8").removesuffix("\n").split("\n")]


def spliced(sentences: list[str], count: int) -> list[str]:
    words, draw = [sentence.split() for sentence in sentences], random.Random(0)
    lines = []
    for _ in range(count):
        start, end, kept, skipped = (
            draw.choice(words),
            draw.choice(words),
            draw.uniform(0.1, 0.9),
            draw.uniform(0.1, 0.9),
        )
        lines.append(" ".join(start[: round(kept * len(start))] + end[round(skipped * len(end)) :]))
    return lines


def written(folder: Path, sides: list[list[str]], count: int) -> tuple[Path, Path]:
    paths = folder / f"{count}.en", folder / f"{count}.fr"
    for path, lines in zip(paths, sides, strict=True):
        path.write_text("\n".join(lines[:count]) + "\n", encoding="utf-8")
    return paths


def chunks(sides: list[list[str]], count: int) -> list[list[str]]:
    return [lines[start : min(start + CHUNK, count)] for lines in sides for start in range(0, count, CHUNK)]


def peak_packing(folder: Path, tokenizer: Path, lines: list[str], joiner: str) -> int:
    """With dropout, which needs the most room for a long line."""
    file = folder / "three-megabytes.txt"
    file.write_text(joiner.join(lines)[:3_000_000] + "\nA short line.\n", encoding="utf-8")
    flags = ("--out", folder / "three-megabytes", "--overwrite", "--tokenizer", tokenizer, "--dropout", 0.1)
    return run_python("-m", "tokenizer_lib", "pack", "--src", file, "--tgt", file, *flags).peak_bytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=1_000_000)
    pairs, cores = parser.parse_args().pairs, settings.current().cores
    few, many = pairs // 40, pairs // 4
    report = Report(f"Packing {pairs:,} pairs")
    sentences = [flores(language) for language in LANGUAGES]
    tokenizer = tl.train(sentences[0] + sentences[1], kind="sentencepiece-bpe", vocab_size=8000)
    sides = [spliced(side, pairs) for side in sentences]

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(cores) as pool:
        folder = Path(scratch)
        files = {count: written(folder, sides, count) for count in (pairs, few, many)}

        def timed_pack(count: int, **options: Any) -> tuple[float, float]:
            start = time.perf_counter()
            packed = tl.pack(*files[count], folder / f"out-{time.monotonic_ns()}", tokenizer=tokenizer, **options)
            return time.perf_counter() - start, packed.padding_share

        # Both peers use every core, start from lines in memory, and throw their ids away.
        processor = SentencePieceProcessor(model_proto=tokenizer.sentencepiece_model)

        def encode(lines: list[str]) -> int:
            return len(processor.encode(lines, num_threads=1))

        def encode_with_dropout(lines: list[str]) -> int:
            return len(processor.encode(lines, num_threads=1, enable_sampling=True, alpha=0.1, nbest_size=-1))

        (alone,) = best_seconds(lambda: sum(pool.map(encode, chunks(sides, pairs))), rounds=1)
        seconds, padding = timed_pack(pairs, dropout=0)
        report.at_most("Time / SentencePiece encoding alone", seconds / alone, 1.5, f"{seconds:.1f} s / {alone:.1f} s")
        report.at_most("Padding, in percent", 100 * padding, 2)

        tokenizer.encode("Compile the kernels first.", dropout=0.1)
        (alone,) = best_seconds(lambda: sum(pool.map(encode_with_dropout, chunks(sides, pairs))), rounds=1)
        seconds, padding = timed_pack(pairs, dropout=0.1)
        report.at_most("The same with dropout 0.1", seconds / alone, 1.5, f"{seconds:.1f} s / {alone:.1f} s")
        report.at_most("Padding with dropout 0.1, in percent", 100 * padding, 2)

        saved = tokenizer.save(folder / "tokenizer")
        small, large = (
            run_python(
                *("-m", "tokenizer_lib", "pack", "--src", files[count][0], "--tgt", files[count][1]),
                *("--out", folder / str(count), "--tokenizer", saved, "--dropout", 0),
                *("--lines-per-fragment", few // 2),
            ).peak_bytes
            for count in (few, many)
        )
        detail = f"{byte_size(large)} / {byte_size(small)}"
        report.at_most("Peak memory for ten times the pairs, same fragment size", large / small, 1.2, detail)

        long, short = (peak_packing(folder, saved, sides[0], joiner) for joiner in " \n")
        detail = f"{byte_size(long)} / {byte_size(short)}"
        report.at_most("Peak memory for 3 MB on one line / on many", long / short, 1.5, detail)
    report.finish()


if __name__ == "__main__":
    main()
