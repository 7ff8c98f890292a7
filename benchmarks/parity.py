"""Parity against ``tokenizers``' ParityBpeTrainer, and against plain BPE.

All learn from the ten FLORES dev files, with WikiText and PubMed sentences added to English, and the dev files are the
aligned lines. Plain ``tokenizers`` counts the tokens of devtest from the saved files. A time is from the text files to
the saved one, with compiled code loaded.
"""

import sys
import tempfile
from pathlib import Path

from tokenizers import Tokenizer as LibraryTokenizer
from tokenizers import models, pre_tokenizers, trainers

import tokenizer_lib as tl
from benchmarks.harness import SHARED_DATA, Report, best_seconds
from tokenizer_lib.analysis.scores.formulas import gini

SIZE = 16_000
FLORES = SHARED_DATA / "flores200"
LANGUAGES = sorted(file.name.partition(".")[0] for file in FLORES.glob("*.dev.txt"))
MORE_TEXT = {"eng_Latn": [SHARED_DATA / "wikitext-2" / "valid.txt", SHARED_DATA / "biomedical" / "train.txt"]}


def flores(part: str) -> dict[str, tl.Corpus]:
    return {language: tl.read_corpus(FLORES / f"{language}.{part}.txt") for language in LANGUAGES}


def sources() -> dict[str, tl.Corpus]:
    return {
        language: tl.read_corpus([FLORES / f"{language}.dev.txt", *MORE_TEXT.get(language, ())])
        for language in LANGUAGES
    }


def train_ours(saved: Path, *, parity: bool) -> None:
    lines = flores("dev") if parity else None
    tl.train(tl.mix(sources()), parity=lines, vocab_size=SIZE, splitting="o200k", min_documents=1).library.save(
        str(saved)
    )


def train_theirs(saved: Path, ours: Path) -> None:
    """With our file's splitting and special token."""
    like = LibraryTokenizer.from_file(str(ours))
    special_tokens = [token.content for token in like.get_added_tokens_decoder().values()]
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    tokenizer = LibraryTokenizer(models.BPE())
    tokenizer.pre_tokenizer = like.pre_tokenizer
    trainer = trainers.ParityBpeTrainer(
        num_merges=SIZE - len(alphabet) - len(special_tokens),
        special_tokens=special_tokens,
        initial_alphabet=alphabet,
        show_progress=False,
    )
    trainer.train_from_iterator(
        tokenizer,
        train_iterators=[corpus.batches() for corpus in sources().values()],
        dev_iterators=[corpus.batches() for corpus in flores("dev").values()],
    )
    tokenizer.save(str(saved))


def costs(report: Report, name: str, saved: Path, seconds: float) -> list[int]:
    tokenizer = LibraryTokenizer.from_file(str(saved))
    tokens = {
        language: sum(map(len, tokenizer.encode_batch(list(lines), add_special_tokens=False)))
        for language, lines in flores("devtest").items()
    }
    costliest = max(tokens, key=tokens.__getitem__)
    report.figure(
        f"{name}, {tokenizer.get_vocab_size():,} entries",
        f"costliest {tokens[costliest]:,} ({costliest}), all {sum(tokens.values()):,}, "
        f"Gini {gini(list(tokens.values())):.4f}, {seconds:.2f} s",
    )
    return list(tokens.values())


def main() -> None:
    if not LANGUAGES:
        sys.exit(f"{FLORES} is missing. It holds the FLORES-200 files LANG.dev.txt and LANG.devtest.txt.")
    report = Report("Parity")
    with tempfile.TemporaryDirectory() as folder:
        plain, ours, theirs = (Path(folder) / f"{name}.json" for name in ("plain", "ours", "theirs"))
        plain_seconds, our_seconds = best_seconds(
            lambda: train_ours(plain, parity=False), lambda: train_ours(ours, parity=True), rounds=3
        )
        (their_seconds,) = best_seconds(lambda: train_theirs(theirs, ours), rounds=1)
        costs(report, "Plain `bpe`", plain, plain_seconds)
        their_tokens = costs(report, "`ParityBpeTrainer`", theirs, their_seconds)
        our_tokens = costs(report, "`parity`", ours, our_seconds)
    report.at_most("Costliest language, over `ParityBpeTrainer`'s", max(our_tokens) / max(their_tokens), 1.005)
    report.at_most("Gini", gini(our_tokens), 0.015)
    report.at_least("Times as fast as `ParityBpeTrainer`", their_seconds / our_seconds, 8)
    report.finish()


if __name__ == "__main__":
    main()
