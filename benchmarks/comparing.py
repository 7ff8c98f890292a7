"""A full comparison against ``encode_batch_fast`` alone, and its memory as the corpus grows."""

import json
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import tokenizer_lib as tl
from benchmarks.harness import SHARED_DATA, Report, as_installed, best_seconds, corpus_file, run_python
from tokenizer_lib.corpus import as_corpus

GPT2, BERT, T5 = "openai-community/gpt2", "google-bert/bert-base-uncased", "google-t5/t5-small"
_BATCH = 10_000


def encode_all(tokenizers: Sequence[tl.Tokenizer], lines: list[str]) -> None:
    for tokenizer in tokenizers:
        for start in range(0, len(lines), _BATCH):
            tokenizer.library.encode_batch_fast(lines[start : start + _BATCH], add_special_tokens=False)


def speed(report: Report, what: str, sources: Sequence[str | Path], lines: list[str], target: float) -> None:
    """Every round opens its tokenizers anew, so that nothing which they cache is counted as free."""
    rounds = 2
    fresh = [[tl.load(source) for source in sources] for _ in range(2 * rounds)]
    ours, theirs = best_seconds(
        lambda: tl.compare(fresh.pop(), lines), lambda: encode_all(fresh.pop(), lines), rounds=rounds
    )
    detail = f"{ours:.2f} s against {theirs:.2f} s"
    report.at_least(f"{what}: times as fast as `encode_batch_fast`", theirs / ours, target, detail)


def compare_copies(copies: int) -> None:
    """Runs in a process of its own. Copies of one file differ in size alone, so they show what size costs."""
    corpus = as_corpus(line for _ in range(copies) for line in tl.read_corpus(corpus_file("pydoc.txt"), unit="line"))
    tl.compare([tl.load(GPT2), tl.load(BERT)], corpus)
    print(json.dumps(corpus.fingerprint()))


def one_long_line(report: Report) -> None:
    prose = (SHARED_DATA / "wikitext-2" / "valid.txt").read_bytes().replace(b"\n", b" ")
    with tempfile.TemporaryDirectory() as folder:
        line = Path(folder) / "line.txt"
        line.write_text((prose * 45)[:50_000_000].decode(errors="ignore"), encoding="utf-8")
        run = run_python("-m", "tokenizer_lib", "compare", GPT2, BERT, "--corpus", line)
    report.at_most("Peak memory of the command on one line of 50 MB, in MB", run.peak_bytes / 1e6, 800)


def main() -> None:
    report = Report("Comparing")
    as_installed()
    speed(report, "kernel.txt, gpt2", [GPT2], list(tl.read_corpus(corpus_file("kernel.txt"), unit="line")), 4)
    speed(
        report,
        "pydoc.txt, gpt2, BERT and T5",
        [GPT2, BERT, T5],
        list(tl.read_corpus(corpus_file("pydoc.txt"), unit="line")),
        1,
    )
    # These two are small, so what is done once for each tokenizer weighs more.
    speed(
        report,
        "FLORES in ten languages, gpt2",
        [GPT2],
        list(tl.read_corpus(str(SHARED_DATA / "flores200" / "*.txt"))),
        1,
    )
    training, prose = (tl.read_corpus(SHARED_DATA / "wikitext-2" / name) for name in ("valid.txt", "test.txt"))
    with tempfile.TemporaryDirectory() as folder:
        saved = tl.train(training, kind="sentencepiece-bpe", vocab_size=4000).save(Path(folder) / "model")
        speed(report, "WikiText, sentencepiece-bpe", [saved], list(prose), 1)

    # With fewer copies, the threads' tables of known words would still be filling.
    small, large = (run_python("-m", "benchmarks.comparing", copies) for copies in (6, 14))
    more = large.json["documents"] - small.json["documents"]
    peaks = f"{small.peak_bytes / 1e6:.0f} MB for {small.json['bytes'] / 1e6:.0f} MB of text, "
    peaks += f"{large.peak_bytes / 1e6:.0f} MB for {large.json['bytes'] / 1e6:.0f} MB"
    growth = (large.peak_bytes - small.peak_bytes) / more / 2
    report.at_most("Further peak memory for each further document and tokenizer, in bytes", growth, 32, peaks)
    one_long_line(report)
    report.finish()


if __name__ == "__main__":
    compare_copies(int(sys.argv[1])) if sys.argv[1:] else main()
