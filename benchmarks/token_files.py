"""Writing token files: memory at ten times the corpus, and the time that writing adds to encoding."""

import tempfile
from functools import partial
from pathlib import Path

import tokenizer_lib as tl
from benchmarks.harness import Report, best_seconds, corpus_file, run_python
from tokenizer_lib.packing.token_files.options import FORMAT_NAMES
from tokenizer_lib.wording import byte_size

GPT2 = "openai-community/gpt2"
BERT = "google-bert/bert-base-uncased"


def tenth_of(corpus: Path, folder: Path) -> Path:
    """Every tenth line, so that both corpora have the same kinds of text."""
    tenth = folder / "tenth.txt"
    with corpus.open("rb") as lines, tenth.open("wb") as kept:
        kept.writelines(line for number, line in enumerate(lines) if number % 10 == 0)
    return tenth


def memory(report: Report, folder: Path) -> None:
    whole = corpus_file("all.txt")
    tenth = tenth_of(whole, folder)
    for name in FORMAT_NAMES:
        command = ("-m", "tokenizer_lib", "tokenize", GPT2, "--to", name, "--out", folder / name, "--overwrite")
        small, large = run_python(*command, tenth), run_python(*command, whole)
        peaks = f"{byte_size(large.peak_bytes)} against {byte_size(small.peak_bytes)}"
        report.at_most(f"{name}: memory at ten times the corpus", large.peak_bytes / small.peak_bytes, 1.2, peaks)
        report.figure(f"{name}: the whole command on {byte_size(whole.stat().st_size)}", f"{large.seconds:.1f} s")


def encode_only(tokenizer: tl.Tokenizer, corpus: tl.Corpus) -> None:
    for batch in corpus.batches():
        tokenizer.encode_corpus(batch)


def speed(report: Report, folder: Path) -> None:
    """BERT changes nearly every document, and finding that out takes decoding."""
    corpus = tl.read_corpus(corpus_file("pydoc.txt"), unit="line")
    for repo in (GPT2, BERT):
        tokenizer = tl.load(repo)
        writing, encoding = best_seconds(
            partial(tl.write_tokens, tokenizer, corpus, folder / "timed", overwrite=True),
            partial(encode_only, tokenizer, corpus),
            rounds=2,
        )
        times = f"{writing:.1f} s against {encoding:.1f} s"
        report.figure(f"{tokenizer.name}: `write_tokens` against reading and `encode_corpus`", times)


def main() -> None:
    report = Report("Token files")
    with tempfile.TemporaryDirectory() as folder:
        memory(report, Path(folder))
        speed(report, Path(folder))
    report.finish()


if __name__ == "__main__":
    main()
