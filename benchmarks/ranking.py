"""Which ranks tokenizers as trained models do: fewer tokens, or the bigram score? ``python -m benchmarks.ranking``

For each corpus, a small transformer is trained twice on each of eleven exact tokenizers of one size. The rule was
fixed before any result: the bigram score may choose a kind only if, on both corpora, its Spearman correlation with the
models' mean held-out bits per byte is higher than that of tokens.

This takes about an hour on one core, so ``make bench`` leaves it out. Each model's result is added to a file, by
default ``build/ranking.jsonl``, and a second run goes on from there. Delete the file to start again.
"""

import json
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import torch

import tokenizer_lib as tl
from benchmarks.harness import ROOT, SHARED_DATA, Report, corpus_file
from benchmarks.small_transformer import bits_spent, trained
from benchmarks.superwords import lines
from tokenizer_lib.analysis.scores.bigram import bigram_bits, with_boundaries

ENTRIES, SEEDS = 2_000, (0, 1)
BYTES_IN_A_ROW = 160
FROM_LITTLE_TEXT = "bpe, from a twentieth of the text"
SOUND: dict[str, dict[str, Any]] = {
    "bpe": {},
    "char-bpe": {"kind": "char-bpe"},
    "unigram": {"kind": "unigram"},
    "superword-bpe": {"kind": "superword-bpe"},
    "superword-unigram": {"kind": "superword-unigram"},
    "sentencepiece-unigram": {"kind": "sentencepiece-unigram"},
    "unigram, gpt2 splitting": {"kind": "unigram", "splitting": "gpt2"},
}
RECIPES: dict[str, dict[str, Any]] = {
    **SOUND,
    "bpe, no splitting": {"pattern": ".+"},
    "bpe, cut every 8 characters": {"pattern": ".{1,8}"},
    "bpe, 3 bytes at most": {"max_token_length": 3},
    FROM_LITTLE_TEXT: {"min_documents": 1},
}


class Text(NamedTuple):
    name: str
    training: list[str]
    held_out: list[str]
    passes: int


def texts() -> Iterator[Text]:
    """Each model reads about 3.5 MB: the medical sentences twice, or every third block of Python's manual once."""
    medical = lines(*(SHARED_DATA / "biomedical" / name for name in ("train.txt", "test.txt")))
    manual = [line for number, line in enumerate(lines(corpus_file("pydoc.txt"))) if not number // 200 % 3]
    for name, documents, passes in (("biomedical", medical, 2), ("pydoc", manual, 1)):
        split = tl.hold_out(documents, 0.1)
        yield Text(name, list(split.training), split.held_out, passes)


def tokenizer_for(name: str, text: Text) -> tl.Tokenizer:
    taught = text.training[: len(text.training) // 20] if name == FROM_LITTLE_TEXT else text.training
    tokenizer = tl.train(taught, vocab_size=ENTRIES, **RECIPES[name])
    fidelity = tl.compare([tokenizer], text.held_out, basic=True)["fidelity"].iloc[0]
    if (tokenizer.vocab_size, fidelity) != (ENTRIES, "exact"):
        sys.exit(f"On {text.name}, {name} cannot be compared: it has {tokenizer.vocab_size:,} entries ({fidelity}).")
    return tokenizer


def measured(tokenizer: tl.Tokenizer, text: Text, seed: int) -> dict[str, float]:
    training, held_out = tokenizer.encode_corpus(text.training), tokenizer.encode_corpus(text.held_out)
    ids, rows = with_boundaries(training, ENTRIES), _bytes_of(text.training) // BYTES_IN_A_ROW
    model = trained(ids, ENTRIES + 1, rows, text.passes, seed)
    bits = bits_spent(model, with_boundaries(held_out, ENTRIES), round(len(ids) / rows))
    return {
        "tokens": len(held_out.ids),
        "bigram": float(bigram_bits(training, held_out, ENTRIES).sum()) / _bytes_of(text.held_out),
        "model": bits / _bytes_of(text.held_out),
    }


def _bytes_of(documents: list[str]) -> int:
    return sum(len(document.encode()) for document in documents)


def results(file: Path) -> pd.DataFrame:
    file.parent.mkdir(parents=True, exist_ok=True)
    rows = [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []
    done = {(row["corpus"], row["tokenizer"], row["seed"]) for row in rows}
    corpora = {text.name: text for text in texts()}
    wanted = [
        (corpus, name, seed)
        for seed, corpus, name in product(SEEDS, corpora, RECIPES)
        if (corpus, name, seed) not in done
    ]
    # All are made first, so that one which cannot be compared stops the run at once.
    tokenizers = {(corpus, name): tokenizer_for(name, corpora[corpus]) for corpus, name in {one[:2] for one in wanted}}
    for corpus, name, seed in wanted:
        scores = measured(tokenizers[corpus, name], corpora[corpus], seed)
        rows.append({"corpus": corpus, "tokenizer": name, "seed": seed, **scores})
        with file.open("a") as saved:
            print(json.dumps(rows[-1]), file=saved)
    return pd.DataFrame(rows)


def spearman(one: pd.Series, other: pd.Series) -> float:
    return float(one.rank().corr(other.rank()))


def judge(corpus: str, rows: pd.DataFrame, report: Report) -> bool:
    """Whether the bigram score ranks this corpus's models better than tokens do."""
    scores = rows.groupby("tokenizer")[["tokens", "bigram", "model"]].mean().sort_values("model")
    first, second = (rows[rows["seed"] == seed].set_index("tokenizer")["model"] for seed in SEEDS)
    for name, row in scores.iterrows():
        report.figure(
            f"{corpus}: {name}",
            f"{row['tokens']:,.0f} tokens; bits per byte: bigram {row['bigram']:.3f}, "
            f"models {first[name]:.3f} and {second[name]:.3f}",
        )
    report.figure(
        f"{corpus}: one seed against the other",
        f"Spearman {spearman(first, second):.2f}; {(first - second).abs().mean():.3f} bits per byte apart on average",
    )
    beaten = int((scores["model"] < scores["bigram"]).sum())
    report.figure(f"{corpus}: models that beat their bigram model", f"{beaten} of {len(scores)}")
    agreement = {score: spearman(scores[score], scores["model"]) for score in ("tokens", "bigram")}
    for score, correlation in agreement.items():
        sound = spearman(scores.loc[list(SOUND), score], scores.loc[list(SOUND), "model"])
        report.figure(
            f"{corpus}: {score} against the models", f"Spearman {correlation:.2f}; {sound:.2f} among the sound ones"
        )
    return agreement["bigram"] > agreement["tokens"]


def main(file: Path) -> None:
    torch.set_num_threads(1)  # a second one hardly helps so small a model
    found, report = results(file), Report("Tokens and the bigram score against trained models")
    better = [judge(str(corpus), rows, report) for corpus, rows in found.groupby("corpus")]
    report.figure("The bigram score ranks better on both", "yes" if all(better) else "no")
    report.finish()


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "build" / "ranking.jsonl")
