"""``encode_batch`` with special tokens, against each back end's own fastest way to the same lists of ids."""

from collections.abc import Callable
from itertools import islice

from sentencepiece import SentencePieceProcessor

import tokenizer_lib as tl
from benchmarks.harness import Report, best_seconds, corpus_file
from tokenizer_lib import settings

LINES = 40_000
PRETRAINED = ("openai-community/gpt2", "google-bert/bert-base-uncased", "google-t5/t5-small")
TRAINED = ("sentencepiece-bpe", "sentencepiece-unigram")


def back_end(tokenizer: tl.Tokenizer, texts: list[str]) -> Callable[[], list[list[int]]]:
    if tokenizer.sentencepiece_model is None:
        return lambda: [encoding.ids for encoding in tokenizer.library.encode_batch_fast(texts)]
    processor, cores = SentencePieceProcessor(model_proto=tokenizer.sentencepiece_model), settings.current().cores
    return lambda: processor.encode(texts, add_eos=True, num_threads=cores)


def measure(report: Report, tokenizer: tl.Tokenizer, texts: list[str]) -> None:
    # SentencePiece never matches a special token in text, so for those lines the two would not do the same job.
    texts = [text for text in texts if not any(token in text for token in tokenizer.special_tokens)]
    bare = back_end(tokenizer, texts)
    if tokenizer.encode_batch(texts) != bare():
        raise RuntimeError(f"{tokenizer.name} and its back end give different ids")
    ours, theirs = best_seconds(lambda: tokenizer.encode_batch(texts), bare, rounds=7)
    speed = sum(len(text.encode()) for text in texts) / ours / 1e6
    detail = f"{ours:.2f} s against {theirs:.2f} s, {speed:.1f} MB/s"
    report.at_most(f"{tokenizer.name}: time / its back end's", ours / theirs, 1.2, detail)


def main() -> None:
    texts = list(islice(tl.read_corpus(corpus_file("pydoc.txt"), unit="line"), LINES))
    report = Report(f"Encoding {len(texts):,} lines in one batch")
    for repo in PRETRAINED:
        measure(report, tl.load(repo), texts)
    for kind in TRAINED:
        measure(report, tl.train(texts, kind=kind, vocab_size=8000, template="A </s>"), texts)
    report.finish()


if __name__ == "__main__":
    main()
