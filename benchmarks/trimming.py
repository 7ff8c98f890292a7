"""Tokens on unseen text after trimming, against keeping by frequency.

Both learn from WikiText and from English and German FLORES, and are scored by line on FLORES's other half. Both follow
the same rules: special tokens, bytes and alphabets stay, every entry can be reached, and room that the corpus leaves
goes to the base's commonest entries in the corpus's scripts.
"""

import time

import numpy as np

import tokenizer_lib as tl
from benchmarks.extending import lengths, lines
from benchmarks.harness import Report
from tokenizer_lib.adapting.trimming.building import build
from tokenizer_lib.adapting.trimming.general_cost import ENGLISH, general_cost
from tokenizer_lib.adapting.trimming.request import TrimOptions
from tokenizer_lib.adapting.trimming.trimming import learn_trimming
from tokenizer_lib.corpus import as_corpus
from tokenizer_lib.tokenizer import Provenance

TRAINING = ("wikitext-2/valid.txt", "flores200/eng_Latn.dev.txt", "flores200/deu_Latn.dev.txt")
TEST = ("flores200/eng_Latn.devtest.txt", "flores200/deu_Latn.devtest.txt")
CASES = {
    "FacebookAI/xlm-roberta-base": 32_000,
    "google-bert/bert-base-multilingual-cased": 32_000,
    "openai-community/gpt2": 16_000,
}
AIM = 0.8


def by_frequency(base: tl.Tokenizer, texts: list[str], size: int) -> tl.Tokenizer:
    trimming = learn_trimming(base, as_corpus(texts), TrimOptions(vocab_size=size))
    rules, counts = trimming.ranking, trimming.usage.counts
    entries, kept = rules.entries, set(np.flatnonzero(rules.required).tolist())

    def missing(token_id: int) -> set[int]:
        """The entry, and those that its merges pass through."""
        return set() if token_id in kept else {token_id}.union(*map(missing, entries.parents.get(token_id, ())))

    for token_id in np.lexsort((entries.ranks, ~rules.in_scripts, -counts)).tolist():
        if len(kept) + len(more := missing(token_id)) <= size:
            kept |= more
    return build(base, entries.content, sorted(kept), name="by frequency", provenance=Provenance())


def general_text_against_flores(report: Report) -> None:
    """The report's general English is model-written. It should tell of the same cost as text that people wrote."""
    base = tl.load("HuggingFaceTB/SmolLM2-135M-Instruct")
    trimmed = tl.trim(base, lines("biomedical/train.txt"), vocab_size=16_000)
    before, after = (sum(lengths(one.library, lines(TEST[0]))) for one in (base, trimmed))
    costs = f"+{general_cost(base, trimmed, ENGLISH).extra:.1%}, and +{after / before - 1:.1%} on FLORES English"
    report.figure(f"{base.name} at 16,000 for biomedical text: tokens on general English", costs)


def main() -> None:
    report = Report("Trimming")
    training, test = ([line for name in names for line in lines(name) if line.strip()] for names in (TRAINING, TEST))
    for repo, size in CASES.items():
        base = tl.load(repo)
        start = time.perf_counter()
        trimmed = tl.trim(base, training, vocab_size=size)
        seconds = time.perf_counter() - start
        rival = by_frequency(base, training, size)
        before, ours, theirs = (sum(lengths(one.library, test)) for one in (base, trimmed, rival))
        ratio = (ours - before) / (theirs - before)
        detail = f"+{ours / before - 1:.2%} against +{theirs / before - 1:.2%}; {seconds:.1f} s"
        report.at_most(f"{base.name} at {size:,}: extra tokens, to those by frequency", ratio, 1, detail)
        report.figure("  A fifth less", "reached" if ratio <= AIM else "not reached")
    general_text_against_flores(report)
    report.finish()


if __name__ == "__main__":
    main()
