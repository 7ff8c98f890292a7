"""Tokens on unseen text after extending, against ``add_tokens`` and ``bpe-continue``.

Each method learns from one file. Tokens are counted in another, by line, without special tokens.
"""

import random
import re
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

from tokenizers import AddedToken
from tokenizers import Tokenizer as LibraryTokenizer

import tokenizer_lib as tl
from benchmarks.harness import SHARED_DATA, Report, best_seconds, corpus_file, run_python
from tokenizer_lib.wording import byte_size

BIOMEDICAL = ("biomedical/train.txt", "biomedical/test.txt")
ESTONIAN = ("flores200/est_Latn.dev.txt", "flores200/est_Latn.devtest.txt")
ENGLISH = "flores200/eng_Latn.devtest.txt"
OUR_OWN = "char-bpe of 8,000 on wikitext-2"


class Case(NamedTuple):
    base: str
    files: tuple[str, str]
    new_tokens: int
    target: int | None
    """None: fewer than both other methods."""


CASES = (
    Case("FacebookAI/roberta-base", BIOMEDICAL, 500, 144_300),
    Case("FacebookAI/roberta-base", BIOMEDICAL, 2_000, 138_600),
    Case("openai-community/gpt2", ESTONIAN, 1_000, 41_800),
    Case("google-bert/bert-base-uncased", BIOMEDICAL, 500, 146_600),
    Case("google-t5/t5-small", BIOMEDICAL, 500, 157_200),
    Case(OUR_OWN, BIOMEDICAL, 500, None),
)


def lines(name: str) -> list[str]:
    if not (SHARED_DATA / name).exists():
        sys.exit(f"{SHARED_DATA / name} is missing. This benchmark needs the public corpora.")
    return (SHARED_DATA / name).read_text(encoding="utf-8").removesuffix("\n").split("\n")


def lengths(library: LibraryTokenizer, texts: list[str]) -> list[int]:
    return [len(encoding) for encoding in library.encode_batch_fast(texts, add_special_tokens=False)]


def with_added_words(base: tl.Tokenizer, texts: list[str], number: int, judged_on: list[str]) -> dict[str, int]:
    """``add_tokens`` with the whole words that save most, at its best of several ways to match them.

    Some ways swallow spaces, so those that decode to other text than the base does are listed apart.
    """
    normalizer = base.library.normalizer
    lowercases = normalizer is not None and "A" not in normalizer.normalize_str("A")
    text = "\n".join(texts)
    counts = Counter(re.findall(r"[^\W\d_]+", text.lower() if lowercases else text))
    costs = lengths(base.library, [f"a {word}" for word in counts])
    savings = {word: count * (cost - 2) for (word, count), cost in zip(counts.items(), costs, strict=True)}
    words = sorted(savings, key=lambda word: -savings[word])[:number]
    expected = round_trips(base.library, judged_on)
    best: dict[str, int] = {}
    for space, single_word, lstrip in product(("", " "), (False, True), (False, True)):
        library = LibraryTokenizer.from_str(base.library.to_str())
        library.add_tokens([AddedToken(space + word, single_word=single_word, lstrip=lstrip) for word in words])
        name = "add_tokens" if round_trips(library, judged_on) == expected else "add_tokens changing text"
        tokens = sum(lengths(library, judged_on))
        best[name] = min(tokens, best.get(name, tokens))
    return dict(sorted(best.items()))


def round_trips(library: LibraryTokenizer, texts: list[str]) -> list[str]:
    encodings = library.encode_batch_fast(texts, add_special_tokens=False)
    return list(library.decode_batch([encoding.ids for encoding in encodings]))


def with_continued_merges(base: tl.Tokenizer, texts: list[str], number: int, judged_on: list[str]) -> int:
    from bpe_continue import continue_training

    library = continue_training(base.library, texts=texts, vocab_size=base.vocab_size + number, show_progress=False)
    return sum(lengths(library, judged_on))


def measure(case: Case, report: Report) -> None:
    if case.base == OUR_OWN:
        wikitext = [*lines("wikitext-2/valid.txt"), *lines("wikitext-2/test.txt")]
        base = tl.train(wikitext, kind="char-bpe", vocab_size=8000, min_documents=1).replace(name=OUR_OWN)
    else:
        base = tl.load(case.base)
    training, test = map(lines, case.files)
    start = time.perf_counter()
    extended = tl.extend(base, training, new_tokens=case.new_tokens, merges_only=False, min_documents=1)
    seconds = time.perf_counter() - start
    ours = sum(lengths(extended.library, test))
    rivals = with_added_words(base, training, case.new_tokens, test)
    if base.model_type == "BPE":
        rivals["bpe-continue"] = with_continued_merges(base, training, case.new_tokens, test)

    what = f"{base.name} + {case.new_tokens:,}, {case.files[1]}"
    others = {"base": sum(lengths(base.library, test)), **rivals}
    detail = ", ".join(f"{name} {tokens:,}" for name, tokens in others.items()) + f"; {seconds:.1f} s"
    report.at_most(f"{what}: tokens", ours, case.target or min(rivals.values()) - 1, detail)
    if base.model_type == "BPE":
        merged = tl.extend(base, training, new_tokens=case.new_tokens, merges_only=True, min_documents=1)
        report.at_most("  With merges only", sum(lengths(merged.library, test)), rivals["bpe-continue"], "bpe-continue")
    usual = tl.extend(base, training, new_tokens=case.new_tokens)
    report.figure("  With no options", f"{sum(lengths(usual.library, test)):,}")
    before, after = (lengths(tokenizer.library, lines(ENGLISH)) for tokenizer in (base, usual))
    if base.model_type == "BPE":
        report.at_most("  English lines that get longer", sum(map(int.__gt__, after, before)), 0)
    else:
        report.at_most("  English tokens", sum(after), sum(before))


def measure_growth(report: Report) -> None:
    """The same amount of text in longer words, or on one line, must cost about the same."""
    t5, letters = tl.load("google-t5/t5-small"), "".join(random.Random(0).choices("ACGT", k=30_000))
    short, long = ([letters[at : at + size] for at in range(0, len(letters), size)] for size in (30, 300))
    seconds = best_seconds(*(partial(tl.extend, t5, words, 100, min_documents=1) for words in (long, short)), rounds=1)
    detail = "{:.1f} s against {:.1f} s".format(*seconds)
    report.at_most("t5-small + 100, 30 kB of DNA: time in words of 300, to 30", seconds[0] / seconds[1], 3, detail)

    text = corpus_file("pydoc.txt").read_text(encoding="utf-8")[:3_000_000]
    peaks = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in (("one", text.replace("\n", " ")), ("many", text)):
            file = Path(scratch, f"{name}.txt")
            file.write_text(content, encoding="utf-8")
            command = ("extend", "openai-community/gpt2", file, "--out", Path(scratch, name), "--json")
            peaks.append(run_python("-m", "tokenizer_lib", *command).peak_bytes)
    detail = " against ".join(map(byte_size, peaks))
    report.at_most("The command on 3 MB: peak memory on one line, to many", peaks[0] / peaks[1], 1.2, detail)


def main() -> None:
    report = Report("Extending")
    for case in CASES:
        measure(case, report)
    measure_growth(report)
    report.finish()


if __name__ == "__main__":
    main()
