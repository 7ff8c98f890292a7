"""Splitting and rendering 2,000 characters, against the bare ``encode`` call of `tokenizers`."""

import tokenizer_lib as tl
from benchmarks.harness import SHARED_DATA, Report, best_seconds
from tokenizer_lib.render.parts.token_view import token_view
from tokenizer_lib.workflows.split import split_row

TEXTS = {"English": "biomedical/test.txt", "Hindi": "flores200/hin_Deva.dev.txt"}
TOKENIZERS = ("openai-community/gpt2", "google-bert/bert-base-uncased", "FacebookAI/xlm-roberta-base")


def measure(report: Report, tokenizer: tl.Tokenizer, language: str) -> None:
    text = (SHARED_DATA / TEXTS[language]).read_text(encoding="utf-8")[:2000]
    ours, bare = best_seconds(
        lambda: token_view([split_row(tokenizer, text)]),
        lambda: tokenizer.library.encode(text, add_special_tokens=False),
        rounds=200,
    )
    detail = f"{ours * 1000:.1f} ms against {bare * 1000:.2f} ms"
    report.at_most(f"{tokenizer.name}, {language}: time / `encode`", ours / bare, 10, detail)


def main() -> None:
    report = Report("Splitting and rendering 2,000 characters")
    for repo in TOKENIZERS:
        for language in TEXTS:
            measure(report, tl.load(repo), language)
    report.finish()


if __name__ == "__main__":
    main()
