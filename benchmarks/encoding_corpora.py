"""``encode_corpus`` against ``tokenizers`` 1.0, its own back end and other encoders, on a list of lines.

Name corpora to run only those: ``python -m benchmarks.encoding_corpora handbook.txt``. A first call gets a tokenizer
that has just been opened, so ours includes building its tables. Peers build theirs before the timing starts.
"""

import importlib
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sentencepiece import SentencePieceProcessor

import tokenizer_lib as tl
from benchmarks.harness import ROOT, Report, as_installed, corpus_file, published_tokenizer, run_python
from tokenizer_lib import settings
from tokenizer_lib.internals import is_failure, stage_steps, without_post_processor
from tokenizer_lib.recipe.pipeline import PATTERNS

CORPORA = ("kernel.txt", "handbook.txt")
TOKENIZERS_1 = ROOT / "build" / "tokenizers1" / "bin" / "python"
"""``.ci/runtimes`` makes this environment."""
SENTENCEPIECE_TARGET = 5
_BY_TOKENIZERS_1 = """
import json, sys, time, tokenizers
lines = open(sys.argv[2], encoding="utf-8", newline="").read().split("\\n")
times = []
for _ in range(2):
    tokenizer = tokenizers.Tokenizer.from_file(sys.argv[1]).compile()
    start = time.perf_counter()
    rows = tokenizer.encode_batch(lines, add_special_tokens=False, encode_special_tokens=True)
    times.append(time.perf_counter() - start)
    tokens, rows = sum(map(len, rows)), None
print(json.dumps([tokenizers.__version__, min(times), tokens]))
"""
_BATCH = 10_000


class Encoder(NamedTuple):
    encode: Callable[[list[str]], Any]
    tokens: Callable[[Any], int]
    """Counts those of a result, which is not timed."""


def gigatoken(tokenizer: tl.Tokenizer, saved: Path) -> Encoder:
    peer, model = importlib.import_module("gigatoken").Tokenizer, tokenizer.sentencepiece_model
    flatten = importlib.import_module("awkward").flatten
    return Encoder(
        (peer.from_sentencepiece(model) if model else peer(saved)).encode_batch, lambda rows: len(flatten(rows))
    )


def tokie(tokenizer: tl.Tokenizer, saved: Path) -> Encoder:
    """It only counts, which is its fastest call for a list."""
    return Encoder(importlib.import_module("tokie").Tokenizer.from_json(str(saved)).count_tokens_batch, sum)


def tiktoken(tokenizer: tl.Tokenizer, saved: Path) -> Encoder:
    """A share of the lines to each core. Its own batch call makes a task of every line, and is slower."""
    if not tokenizer.spelling.byte_level:
        raise ValueError("It takes only byte-level BPE.")
    splits = [step["pattern"]["Regex"] for step in stage_steps(tokenizer.library.pre_tokenizer) if "pattern" in step]
    ids = [token_id for token_id in tokenizer.get_vocab().values() if token_id not in tokenizer.added_tokens]
    ranks = {tokenizer.token_bytes(token_id): token_id for token_id in ids}
    pattern, cores = splits[0] if splits else PATTERNS["gpt2"], settings.current().cores
    peer = importlib.import_module("tiktoken").Encoding(
        "peer", pat_str=pattern, mergeable_ranks=ranks, special_tokens={}
    )

    def encode(lines: list[str]) -> int:
        with ThreadPoolExecutor(cores) as pool:
            return sum(
                pool.map(lambda core: sum(map(len, map(peer.encode_ordinary, lines[core::cores]))), range(cores))
            )

    return Encoder(encode, int)


def by_back_end(tokenizer: tl.Tokenizer, lines: list[str]) -> tuple[float, Any]:
    """The seconds of its calls alone, and all the ids."""
    bare, model = without_post_processor(tokenizer.library), tokenizer.sentencepiece_model
    bare.encode_special_tokens = True
    processor = model and SentencePieceProcessor(model_proto=model, num_threads=settings.current().cores)
    total, parts = 0.0, []
    for start in range(0, len(lines), _BATCH):
        seconds, rows = timed(processor.encode if processor else bare.encode_batch_fast, lines[start : start + _BATCH])
        total += seconds
        parts.append(np.fromiter(chain.from_iterable(rows if processor else (row.ids for row in rows)), np.uint32))
    return total, np.concatenate(parts)


def timed(encode: Callable[[list[str]], Any], lines: list[str]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = encode(lines)
    return time.perf_counter() - start, result


def measure(report: Report, what: str, tokenizer: tl.Tokenizer, lines: list[str], folder: Path) -> None:
    theirs, expected = by_back_end(tokenizer, lines)
    twin = tokenizer.replace()
    first = min(timed(one.encode_corpus, lines)[0] for one in (tokenizer.replace(), twin))
    again, found = min((timed(twin.encode_corpus, lines) for _ in range(2)), key=lambda one: one[0])
    if found.notes or not np.array_equal(found.ids, expected):
        report.holds(f"{what}: ids", False, " ".join(found.notes) or "different", "the back end's, and compiled")
    report.figure(f"{what}: first call; second", f"{first:.2f} s; {again:.2f} s")
    tokenizer.library.save(str(folder / "tokenizer.json"))
    if tokenizer.sentencepiece_model:
        against = f"{what}: against sentencepiece {version('sentencepiece')}"
        report.at_least(against, theirs / first, SENTENCEPIECE_TARGET, f"{theirs:.1f} s")
    else:
        report.figure(f"{what}: against tokenizers {version('tokenizers')}", f"{theirs / first:.1f} ({theirs:.1f} s)")
        files = folder / "tokenizer.json", folder / "lines.txt"
        newest, seconds, tokens = run_python("-c", _BY_TOKENIZERS_1, *files, python=TOKENIZERS_1).json
        detail = f"{seconds:.2f} s; {tokens - len(expected):+,} tokens"
        report.at_least(f"{what}: against tokenizers {newest}", seconds / first, 2, detail)
    for peer in (tiktoken, gigatoken, tokie):
        try:
            encoder = peer(tokenizer, folder / "tokenizer.json")
            seconds, result = timed(encoder.encode, lines)
        except BaseException as error:
            if not is_failure(error) or isinstance(error, ImportError):
                raise
            report.figure(f"{what}: against `{peer.__name__}`", "it cannot")
            continue
        against, off = (
            f"{what}: against {peer.__name__} {version(peer.__name__)}",
            encoder.tokens(result) - len(expected),
        )
        report.figure(against, f"{seconds / first:.2f} ({seconds:.2f} s; {off:+,} tokens)")
        if peer is gigatoken:
            later = min(timed(encoder.encode, lines)[0] for _ in range(2))
            report.at_least(f"{against}, second calls", later / again, 1, f"{later:.2f} s")


def main() -> None:
    sources = {
        "gpt2": "openai-community/gpt2",
        "BERT": "google-bert/bert-base-uncased",
        "XLM-R": "FacebookAI/xlm-roberta-base",
        "o200k": published_tokenizer("o200k_base.tiktoken"),
        "Qwen3": published_tokenizer("qwen3"),
        "Llama 2": published_tokenizer("llama2.model"),
    }
    tokenizers = {name: tl.load(source) for name, source in sources.items()}
    report = Report("Encoding a corpus")
    as_installed()
    with tempfile.TemporaryDirectory() as folder:
        for corpus in sys.argv[1:] or CORPORA:
            lines = list(tl.read_corpus(corpus_file(corpus), unit="line"))
            Path(folder, "lines.txt").write_bytes("\n".join(lines).encode())
            for name, tokenizer in tokenizers.items():
                measure(report, f"{corpus}, {name}", tokenizer, lines, Path(folder))
    report.finish()


if __name__ == "__main__":
    main()
