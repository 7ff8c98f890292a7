"""What training the new rows does for a model: ``python -m benchmarks.new_rows [CASE...]``.

Each case runs ``extend --model`` with no other option than the number of tokens, and scores the folder with
``transformers`` alone. The method and its settings were chosen on other corpora: the Linux kernel's documentation and
WikiText-2 for SmolLM2, and FLORES German for MiniLM.
"""

import math
import re
import resource
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer

import tokenizer_lib as tl
from benchmarks.harness import SHARED_DATA, Report, run_python
from tokenizer_lib.adapting.model_folder import quiet_models

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
ENCODERS = ("sentence-transformers/all-MiniLM-L6-v2", "google-bert/bert-base-uncased")
COLUMNS = ("original", "mean rows", "trained")


class Loaded(NamedTuple):
    model: Any
    tokenizer: Any


def lines(name: str) -> list[str]:
    return (SHARED_DATA / name).read_text(encoding="utf-8").splitlines()


def three_models(
    report: Report, repo: str, corpus: str, new_tokens: int, folder: Path, auto: Any
) -> tuple[list[Loaded], float]:
    """The original, the one with mean rows and the trained one, and the seconds that the command took."""
    command = ("extend", repo, SHARED_DATA / corpus, "--new-tokens", new_tokens, "--model", "--out", folder)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    finished = run_python("-m", "tokenizer_lib", *command, timeout=7200)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    steps = re.findall(r"--train-steps (\d+)", finished.output)[-1]
    report.figure(
        f"{repo}, {new_tokens:,} tokens from {corpus}", f"{steps} steps, {finished.seconds:.0f} s, {cpu:.0f} s of CPU"
    )
    report.figure("Its headline", finished.output.splitlines()[0])
    sources = [(repo, repo), (repo, folder), (folder, folder)]
    loaded = [
        Loaded(auto.from_pretrained(model, dtype=torch.float32), AutoTokenizer.from_pretrained(tokenizer))
        for model, tokenizer in sources
    ]
    tl.resize_embeddings(loaded[1].model, tl.load(folder))
    return loaded, finished.seconds


def bits_per_byte(loaded: Loaded, texts: list[str]) -> float:
    nats = 0.0
    for row in loaded.tokenizer(texts, add_special_tokens=False)["input_ids"]:
        ids = torch.tensor([[0, *row]])
        nats += loaded.model(ids, labels=ids).loss.item() * len(row)
    return nats / math.log(2) / len("".join(texts).encode())


def answer(loaded: Loaded, question: str, begun: str, tokens: int) -> str:
    chat = [{"role": "user", "content": question}]
    prompt = loaded.tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False) + begun
    inputs = loaded.tokenizer(prompt, add_special_tokens=False, return_tensors="pt")
    written = loaded.model.generate(**inputs, do_sample=False, max_new_tokens=tokens)
    return str(loaded.tokenizer.decode(written[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True))


def keeps(loaded: Loaded, word: str) -> bool:
    tokens = len(loaded.tokenizer.tokenize(f" {word}")) + 2
    said = answer(loaded, f"Repeat this sentence exactly: We studied {word} in rats.", "We studied", tokens)
    return bool(re.match(rf" {word}\b", said))


def names_it(loaded: Loaded, word: str) -> bool:
    return word.lower() in answer(loaded, f"What is {word} used for?", "", 12).lower()


def side_by_side(values: list[float], spelling: str = ".3f") -> str:
    return ", ".join(f"{column} {value:{spelling}}" for column, value in zip(COLUMNS, values, strict=True))


def loss_against_original(
    report: Report, what: str, models: list[Loaded], texts: list[str], most: float | None
) -> None:
    bits = [bits_per_byte(loaded, texts) for loaded in models]
    what, ratio = f"Bits per byte on {len(texts)} lines of {what}, over the original's", bits[2] / bits[0]
    if most is None:
        report.figure(what, f"{ratio:.3f} ({side_by_side(bits)})")
    else:
        report.at_most(what, ratio, most, side_by_side(bits))


def general_english() -> list[str]:
    return lines("flores200/eng_Latn.devtest.txt")[::10][:100]


def biomedical(report: Report, folder: Path) -> None:
    models, seconds = three_models(report, SMOLLM2, "biomedical/train.txt", 500, folder, AutoModelForCausalLM)
    report.at_most("Seconds for the whole command", seconds, 600)
    loss_against_original(report, "its test file", models, lines("biomedical/test.txt")[::31][:150], 0.985)
    loss_against_original(report, "FLORES English", models, general_english(), 1.005)
    old, new = models[0].tokenizer, models[2].tokenizer
    tokens = [new.decode([one]) for one in range(len(old), len(new))]
    long_words = [token[1:] for token in tokens if re.fullmatch(r" [A-Za-z]{7,}", token)]
    words = [long_words[place * len(long_words) // 40] for place in range(40)]
    kept = [sum(keeps(loaded, word) for word in words) for loaded in models]
    report.at_least(
        "New words kept, of 40, in a sentence that it is asked to repeat", kept[2], 36, side_by_side([*kept], "d")
    )
    named = [sum(names_it(loaded, word) for word in words[::2]) for loaded in models]
    report.figure("Answers that name the word, of 20, when asked what it is used for", side_by_side([*named], "d"))
    answers = [" ".join(answer(loaded, "What is doxorubicin used for?", "", 48).split()) for loaded in models]
    for column, said in zip(COLUMNS[:2], answers, strict=False):
        report.figure(f"What is doxorubicin used for? ({column})", said)
    is_right = "doxorubicin" in answers[2].lower() and bool(re.search("cancer|chemotherap|tumou?r", answers[2]))
    report.holds("What is doxorubicin used for? (trained)", is_right, answers[2], "names it, and cancer")


def language(report: Report, folder: Path) -> None:
    """The manual's recipe."""
    models, _ = three_models(report, SMOLLM2, "flores200/est_Latn.dev.txt", 500, folder, AutoModelForCausalLM)
    loss_against_original(report, "FLORES Estonian", models, lines("flores200/est_Latn.devtest.txt")[::10][:100], 0.995)
    loss_against_original(report, "FLORES English", models, general_english(), None)


def sentence_vectors(loaded: Loaded, texts: list[str]) -> torch.Tensor:
    inputs = (loaded.tokenizer(text, return_tensors="pt") for text in texts)
    return torch.stack([loaded.model(**one).last_hidden_state[0].mean(dim=0) for one in inputs])


def encoder_gap(report: Report, repo: str, folder: Path) -> None:
    models, _ = three_models(report, repo, "biomedical/train.txt", 500, folder, AutoModel)
    vectors = [sentence_vectors(loaded, lines("biomedical/test.txt")[::31][:150]) for loaded in models]
    cosines = [torch.cosine_similarity(vectors[0], one).mean().item() for one in vectors]
    closed = (cosines[2] - cosines[1]) / (1 - cosines[1])
    report.at_least(
        "Share of the gap in cosine closed, on 150 lines of its test file", closed, 0.5, side_by_side(cosines, ".4f")
    )


CASES: dict[str, Callable[[Report, Path], None]] = {
    "biomedical": biomedical,
    "language": language,
    "minilm": lambda report, folder: encoder_gap(report, ENCODERS[0], folder),
    "bert": lambda report, folder: encoder_gap(report, ENCODERS[1], folder),
}


def main() -> None:
    names = sys.argv[1:] or list(CASES)
    if strangers := set(names) - set(CASES):
        sys.exit(f"There is no case {strangers.pop()}. The cases are {', '.join(CASES)}.")
    report = Report("Training the new rows")
    for name in names:
        with tempfile.TemporaryDirectory() as folder, quiet_models(), torch.no_grad():
            CASES[name](report, Path(folder) / name)
    report.finish()


if __name__ == "__main__":
    main()
