"""The time of the bigram score against that of encoding its text: ``python -m benchmarks.bigram``."""

from functools import partial

import tokenizer_lib as tl
from benchmarks.harness import Report, as_installed, best_seconds, corpus_file
from tokenizer_lib.analysis.scores.bigram import bigram_bits, fitting_sample


def encode(tokenizer: tl.Tokenizer, *texts: list[str]) -> None:
    for documents in texts:
        tokenizer.encode_corpus(documents)


def main() -> None:
    report = Report("The bigram score")
    as_installed()
    training, held_out, _ = tl.hold_out(tl.read_corpus(corpus_file("pydoc.txt")))
    sample = fitting_sample(training)
    for kind, size in (("bpe", 1_000), ("bpe", 32_000), ("unigram", 100_000)):
        # It has met every word by the time that it is timed, so this is encoding at its fastest.
        tokenizer = tl.train(training, kind=kind, vocab_size=size)
        ids = tokenizer.encode_corpus(sample), tokenizer.encode_corpus(held_out)
        scoring, encoding = best_seconds(
            partial(bigram_bits, *ids, tokenizer.vocab_size), partial(encode, tokenizer, sample, held_out)
        )
        what = f"`{kind}` at {tokenizer.vocab_size:,}: fitting and scoring, over the time of encoding"
        report.at_most(what, scoring / encoding, 2, f"{1000 * scoring:.0f} ms")
    report.finish()


if __name__ == "__main__":
    main()
