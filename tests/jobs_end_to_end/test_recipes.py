"""Each recipe of the manual, command for command, on public corpora and real models."""

import csv
import itertools
import json
import re
from pathlib import Path

import numpy as np
import pytest

import tokenizer_lib as tl
from tests.support.chats import seeded_records, write_jsonl
from tests.support.manual import follow, section
from tests.support.needs import SHARED_DATA, SMOLLM2, pretrained, shared_file, shared_lines
from tests.support.real_tokenizers import fill_tiktoken_cache, real, real_file


@pytest.fixture
def recipe(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(fill_tiktoken_cache(tmp_path / "tiktoken")))
    return lambda title, *flags: follow(section("recipes.md", title), lambda *words: cli(*words, *flags))


def write_lines(path, lines):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("\n".join(lines), encoding="utf-8")


def tokens(tokenizer, texts):
    return len(tokenizer.encode_corpus(texts).ids)


def test_count_and_price_a_chat_dataset(recipe):
    records = seeded_records(200)
    for place, record in enumerate(records[::20]):
        essay = " ".join(shared_lines("flores200/eng_Latn.dev.txt")[: 10 * place])
        record["messages"].append({"role": "user", "content": f"Shorten this. {essay}"})
    write_jsonl(Path("chats.jsonl"), records)
    # A path wins over a Hub id, and the Hub that tests reach need not have Qwen3.
    Path("Qwen").mkdir()
    Path("Qwen/Qwen3-0.6B").symlink_to(real_file("qwen3"))
    (outcome,), _ = recipe("Count and price a chat dataset")

    with Path("too-long.csv").open(encoding="utf-8-sig", newline="") as table:
        too_long = list(csv.DictReader(table))
    for name, model, price in (
        ("Qwen3-0.6B", real("qwen3"), 0.10),
        ("SmolLM2-135M-Instruct", pretrained(SMOLLM2), 0.05),
    ):
        lengths = [len(model.encode_chat(record["messages"], record.get("tools"))) for record in records]
        shown = re.search(rf"^{name} .* {sum(lengths):,} +([\d.]+) ", outcome.out, re.MULTILINE)
        assert float(shown[1]) == pytest.approx(sum(lengths) * price / 1e6, rel=0.02)
        listed = {int(row["row"]) for row in too_long if row["tokenizer"] == name}
        assert listed == {row for row, length in enumerate(lengths, 1) if length > 1024} != set()
    assert "The count for gpt-4o is an estimate." in outcome.out


def test_make_a_tokenizer_for_a_new_chat_model(recipe):
    from transformers import AutoTokenizer

    write_lines("prose.txt", shared_lines("wikitext-2/valid.txt"))
    for number, source in enumerate(itertools.islice(tl.sample_corpus("code"), 40)):
        write_lines(f"src/module{number}.py", [source])
    records = seeded_records(400)
    write_jsonl(Path("chats.jsonl"), records)
    (trained, *_), _ = recipe("Make a tokenizer for a new chat model")

    assert all(re.search(rf"^{source} ", trained.out, re.MULTILINE) for source in ("prose", "code", "chats"))
    theirs = AutoTokenizer.from_pretrained("my-chat")
    written = {
        folder: np.concatenate([np.fromfile(file, np.uint16) for file in (f"{folder}/train.bin", f"{folder}/val.bin")])
        for folder in ("pretraining", "fine-tuning")
    }
    documents = theirs.decode(written["pretraining"].tolist()).split("<|endoftext|>")[:-1]
    prose = [document for document in documents if document not in set(tl.read_corpus("src"))]
    assert (len(documents) - len(prose), len(prose)) == (40, 2)  # the prose has a training and a validation part
    assert sorted(line for part in prose for line in part.splitlines()) == sorted(
        Path("prose.txt").read_text("utf-8").splitlines()
    )
    prompts = (theirs.apply_chat_template(record["messages"], record.get("tools"))["input_ids"] for record in records)
    assert sorted(written["fine-tuning"].tolist()) == sorted(itertools.chain.from_iterable(prompts))


def test_teach_a_model_a_new_language(recipe):
    write_lines("estonian.txt", shared_lines("flores200/est_Latn.dev.txt"))
    base = pretrained(SMOLLM2)
    # The whole training takes minutes, so benchmarks/new_rows.py measures what it adds.
    (outcome,), names = recipe("Teach a model a new language", "--train-steps", 3)

    assert re.match(r"The model got better on your text .* on general English", outcome.out)
    unseen = shared_lines("flores200/est_Latn.devtest.txt")
    assert tokens(tl.load("smol-et"), unseen) < 0.85 * tokens(base, unseen)
    tokenizer, model = names["tokenizer"], names["model"]
    assert len(tokenizer) == model.get_input_embeddings().num_embeddings == len(base) + 500
    chat = [{"role": "user", "content": "What is the capital of France?"}]
    prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
    assert "Paris" in tokenizer.decode(model.generate(**prompt, max_new_tokens=8, do_sample=False)[0])


def test_shrink_a_multilingual_model(recipe):
    write_lines("english.txt", shared_lines("flores200/eng_Latn.dev.txt"))
    write_lines("german.txt", shared_lines("flores200/deu_Latn.dev.txt"))
    recipe("Shrink a multilingual model")
    from transformers import AutoModel, AutoTokenizer

    model, tokenizer = AutoModel.from_pretrained("minilm-en-de"), AutoTokenizer.from_pretrained("minilm-en-de")
    assert (len(tokenizer), round(model.num_parameters() / 1e6)) == (32_000, 34)
    sentences = ["The cat is asleep.", "Die Katze schläft.", "Prices rose last year."]
    cat, katze, prices = (
        model(**tokenizer(one, return_tensors="pt")).last_hidden_state[0].mean(0) for one in sentences
    )
    assert cat.dist(katze) < cat.dist(prices) / 2
    assert json.loads(Path("minilm-en-de/1_Pooling/config.json").read_bytes())["pooling_mode_mean_tokens"]


def test_build_one_vocabulary_that_is_fair_to_ten_languages(recipe):
    shared_file("flores200")
    languages = [file.name.removesuffix(".dev.txt") for file in (SHARED_DATA / "flores200").glob("*.dev.txt")]
    unseen = {language: shared_lines(f"flores200/{language}.devtest.txt") for language in languages}
    for language in languages:
        lines = shared_lines(f"flores200/{language}.dev.txt")
        english = shared_lines("wikitext-2/valid.txt") if language == "eng_Latn" else []
        write_lines(f"text/{language}.txt", [*lines, *english])
        write_lines(f"aligned/{language}.txt", lines[:400])
        write_lines(f"unseen/{language}.txt", unseen[language])
    (*_, compared), _ = recipe("Build one vocabulary that is fair to ten languages")

    assert compared.out.startswith("fair comes closest to charging all languages alike")
    fair, plain = ([tokens(tl.load(name), lines) for lines in unseen.values()] for name in ("fair", "plain"))
    assert len(fair) == 10
    assert max(fair) / min(fair) < 1.2 < max(plain) / min(plain)
