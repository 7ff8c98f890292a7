"""One training run in a process of its own: ``python -m benchmarks.training_runs TRAINER KIND SIZE FILE OUT``.

It prints the seconds from the file to the finished tokenizer. Each trainer imports only what it needs.
"""

import importlib
import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

Work = Callable[[], Any]


def _lines(file: Path) -> Iterator[str]:
    with file.open(encoding="utf-8", newline="\n") as stream:
        for line in stream:
            yield line.removesuffix("\n")


def workbench(kind: Any, size: int, file: Path, out: Path) -> Work:
    from tokenizer_lib.corpus import read_corpus
    from tokenizer_lib.training.train import train

    # The peers learn from plain lines, and keep no rule on documents.
    return lambda: train(read_corpus(file, unit="line"), kind=kind, vocab_size=size, min_documents=1).library.save(
        str(out)
    )


def tokenizers(kind: Any, size: int, file: Path, out: Path) -> Work:
    """The bare library, on the pipeline of the same recipe."""
    from tokenizers import models, pre_tokenizers, trainers

    from tokenizer_lib.recipe import Recipe
    from tokenizer_lib.recipe.pipeline import build_pipeline

    recipe = Recipe(kind=kind)
    common = {"vocab_size": size, "special_tokens": list(recipe.special_tokens), "show_progress": False}
    if kind == "bpe":
        longest = recipe.max_token_length + 1  # its tokens stay one short of this
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        model, trainer = (
            models.BPE(),
            trainers.BpeTrainer(**common, initial_alphabet=alphabet, max_token_length=longest),
        )
    elif kind == "wordpiece":
        model, trainer = models.WordPiece(), trainers.WordPieceTrainer(**common)
    else:
        model, trainer = models.Unigram(), trainers.UnigramTrainer(**common, unk_token=recipe.roles.unk)
    pipeline = build_pipeline(recipe, model)
    return lambda: (pipeline.train_from_iterator(_lines(file), trainer), pipeline.save(str(out)))


def sentencepiece(kind: str, size: int, file: Path, out: Path) -> Work:
    trainer = importlib.import_module("sentencepiece").SentencePieceTrainer
    options = {"model_type": kind, "vocab_size": size, "num_threads": os.cpu_count(), "minloglevel": 2}
    return lambda: trainer.train(input=str(file), model_prefix=str(out), **options)


def rustbpe(kind: str, size: int, file: Path, out: Path) -> Work:
    from tokenizer_lib.recipe.pipeline import PATTERNS

    tokenizer = importlib.import_module("rustbpe").Tokenizer()
    return lambda: tokenizer.train_from_iterator(_lines(file), size, pattern=PATTERNS["gpt2"])


def gigatoken(kind: str, size: int, file: Path, out: Path) -> Work:
    train = importlib.import_module("gigatoken").train_bpe
    return lambda: train(file, size, ["<|endoftext|>"], separator=b"\n")


def gigabpe(kind: str, size: int, file: Path, out: Path) -> Work:
    train = importlib.import_module("gigabpe").train_tokenizer
    return lambda: train([str(file)], size, str(out), pretokenizer="bytelevel", special_tokens=["<|endoftext|>"])


TRAINERS = {
    trainer.__name__: trainer for trainer in (workbench, tokenizers, sentencepiece, rustbpe, gigatoken, gigabpe)
}


def main() -> None:
    trainer, kind, size, file, out = sys.argv[1:]
    work = TRAINERS[trainer](kind, int(size), Path(file), Path(out))
    start, start_of_cpu = time.perf_counter(), time.process_time()
    work()
    print("\n" + json.dumps([time.perf_counter() - start, time.process_time() - start_of_cpu]))


if __name__ == "__main__":
    main()
