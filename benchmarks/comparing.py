"""A full comparison against ``encode_batch`` alone, and its memory as the corpus grows."""

import json
import sys
from collections.abc import Sequence
from itertools import islice

import tokenizer_lib as tl
from benchmarks.harness import SHARED_DATA, Report, best_seconds, corpus_file, run_python
from tokenizer_lib.corpus import as_corpus

GPT2, BERT, T5 = "openai-community/gpt2", "google-bert/bert-base-uncased", "google-t5/t5-small"
_BATCH = 10_000


def encode_all(tokenizers: Sequence[tl.Tokenizer], lines: list[str]) -> None:
    for tokenizer in tokenizers:
        for start in range(0, len(lines), _BATCH):
            tokenizer.library.encode_batch(lines[start : start + _BATCH], add_special_tokens=False)


def time_ratio(repos: Sequence[str], lines: list[str]) -> tuple[float, str]:
    """Every round opens its tokenizers anew, so that nothing which they cache is counted as free."""
    rounds = 2
    fresh = [[tl.load(repo) for repo in repos] for _ in range(2 * rounds)]
    ours, theirs = best_seconds(
        lambda: tl.compare(fresh.pop(), lines), lambda: encode_all(fresh.pop(), lines), rounds=rounds
    )
    return ours / theirs, f"{ours:.2f} s against {theirs:.2f} s"


def compare_copies(copies: int) -> None:
    """Runs in a process of its own. Copies of one file differ in size alone, so they show what size costs."""
    corpus = as_corpus(line for _ in range(copies) for line in tl.read_corpus(corpus_file("pydoc.txt")))
    tl.compare([tl.load(GPT2), tl.load(BERT)], corpus)
    print(json.dumps(corpus.fingerprint()))


def main() -> None:
    report = Report("Comparing")
    manual = list(tl.read_corpus(corpus_file("pydoc.txt")))
    for repos in ([GPT2], [GPT2, BERT, T5]):
        names = ", ".join(repo.partition("/")[2] for repo in repos)
        ratio, detail = time_ratio(repos, manual)
        report.at_most(f"pydoc.txt, {names}: time / `encode_batch`", ratio, 1.5, detail)
    dictionary = list(islice(tl.read_corpus(corpus_file("gcide.txt")), 200_000))
    ratio, detail = time_ratio([GPT2], dictionary)
    report.at_most("200,000 lines of gcide.txt, gpt2: time / `encode_batch`", ratio, 1.5, detail)
    # Small, and with few words that repeat: what is saved elsewhere is not saved here.
    mixed = list(tl.read_corpus(str(SHARED_DATA / "flores200" / "*.txt")))
    ratio, detail = time_ratio([GPT2], mixed)
    report.figure("FLORES in ten languages, gpt2: time / `encode_batch`", f"{ratio:.2f} ({detail})")
    # SentencePiece models get whole documents.
    prose = list(tl.read_corpus(SHARED_DATA / "wikitext-2" / "test.txt"))
    model = tl.train(
        tl.read_corpus(SHARED_DATA / "wikitext-2" / "valid.txt"), kind="sentencepiece-bpe", vocab_size=4000
    )
    ours, theirs = best_seconds(lambda: tl.compare([model], prose), lambda: encode_all([model], prose), rounds=2)
    detail = f"{ours:.2f} s against {theirs:.2f} s"
    report.figure("WikiText, sentencepiece-bpe: time / `encode_batch`", f"{ours / theirs:.2f} ({detail})")

    small, large = (run_python("-m", "benchmarks.comparing", copies) for copies in (2, 6))
    more = large.json["documents"] - small.json["documents"]
    peaks = f"{small.peak_bytes / 1e6:.0f} MB for {small.json['bytes'] / 1e6:.0f} MB of text, "
    peaks += f"{large.peak_bytes / 1e6:.0f} MB for {large.json['bytes'] / 1e6:.0f} MB"
    growth = (large.peak_bytes - small.peak_bytes) / more / 2
    report.at_most("Further peak memory for each further document and tokenizer, in bytes", growth, 32, peaks)
    report.finish()


if __name__ == "__main__":
    compare_copies(int(sys.argv[1])) if sys.argv[1:] else main()
