"""``--model`` on ``extend`` and ``trim``, and saving into a model's folder."""

import json
import math
import shlex

import pytest

import tokenizer_lib as tl
from tests.support.extension_bases import notes, small_base
from tests.support.needs import needs_torch, pretrained, shared_lines
from tests.support.tiny_models import tiny_model


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("\n".join(notes()), encoding="utf-8")
    return tmp_path


def model_folder(family):
    needs_torch().manual_seed(0)
    tiny_model(family, 800).save_pretrained("base")
    small_base("bpe").save("base")


@pytest.mark.slow
def test_an_extended_language_model_is_one_folder_with_true_bits_per_byte(cli, folder):
    model_folder("llama")
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    report = cli("extend", "base", "notes.txt", "--new-tokens", 20, "--model", "--out", "grown", "--json").json
    assert not any(token["whole_word"] for token in report["tokens"])
    assert (report["model"]["trained_rows"], report["model"]["train_steps"]) == (20, 60)
    assert report["model"]["headline"].startswith("The model got better on your text (")
    assert "on general English" in report["model"]["headline"]
    texts = tl.hold_out(tl.read_corpus("notes.txt")).held_out
    for name, key in (("base", "bits_per_byte_before"), ("grown", "bits_per_byte_after")):
        model, tokenizer = AutoModelForCausalLM.from_pretrained(name), AutoTokenizer.from_pretrained(name)
        rows = [torch.tensor([[tokenizer.eos_token_id, *row]]) for row in tokenizer(texts)["input_ids"]]
        nats = sum(model(row, labels=row).loss.item() * (row.numel() - 1) for row in rows)
        assert report["model"][key] == pytest.approx(nats / math.log(2) / len("".join(texts).encode()), rel=1e-4)

    again = [*shlex.split(report["command"])[1:], "--overwrite"]
    assert {"--merges-only", "--train-steps"} <= set(again)
    weights = (folder / "grown" / "model.safetensors").read_bytes()
    shown = cli(*again).out
    assert shown.startswith(report["model"]["headline"])
    assert f"Given   {report['model']['generations'][0]['prompt']}" in shown
    assert (folder / "grown" / "model.safetensors").read_bytes() == weights
    assert "20 new rows are untrained" in cli(*again, "--train-steps", 0).err
    assert "Add --model" in cli("extend", "base", "notes.txt", "--train-steps", 5, "--out", "alone").err
    whole = cli("extend", "base", "--term", "zolpidem", "--model", "--no-merges-only", "--out", "whole")
    assert "--no-merges-only" in whole.out.splitlines()[-1]
    assert "2 whole-word entries" in whole.err


def test_a_trimmed_encoder_is_checked_by_cosine_and_keeps_its_pooler_and_companions(cli, folder):
    model_folder("bert")
    import torch
    from transformers import AutoModel, BertConfig, BertForPreTraining

    original = BertForPreTraining(BertConfig.from_pretrained("base"))
    original.save_pretrained("base")
    config = json.loads((folder / "base" / "config.json").read_text())
    (folder / "base" / "config.json").write_text(json.dumps(config | {"architectures": ["BertForMaskedLM"]}))
    (folder / "base" / "modules.json").write_text('[{"path": ""}, {"path": "1_Pooling"}]')
    (folder / "base" / "1_Pooling").mkdir()
    (folder / "base" / "1_Pooling" / "config.json").write_text("{}")

    roomy = cli("trim", "base", "notes.txt", "--vocab-size", 600, "--model", "--out", "small", "--json").json
    assert (roomy["scores"]["unchanged"], roomy["model"]["lowest_cosine"]) == (1, pytest.approx(1))
    assert roomy["parameters_saved"] == 200 * (8 + 1)
    assert torch.equal(AutoModel.from_pretrained("small").pooler.dense.weight, original.bert.pooler.dense.weight)
    assert (folder / "small" / "1_Pooling" / "config.json").exists()
    tight = cli("trim", "base", "notes.txt", "--vocab-size", 258, "--model", "--out", "small", "--overwrite")
    assert "Keep more entries, or fine-tune it" in tight.err

    (folder / "small" / "2024_results").mkdir()
    refused = cli("trim", "base", "notes.txt", "--vocab-size", 600, "--model", "--out", "small", "--overwrite")
    assert "such as 2024_results" in refused.err
    assert (folder / "small" / "2024_results").is_dir()


def test_a_model_that_is_missing_or_damaged_is_one_message(cli, folder):
    needs_torch()
    small_base("bpe").save("base")
    command = ("extend", "base", "--term", "zolpidem", "--model", "--out", "grown")
    assert "comes with no model" in cli(*command).err
    (folder / "base" / "model.safetensors").write_text("cut off")
    outcome = cli(*command)
    assert (outcome.code, "Cannot open the model" in outcome.err, (folder / "grown").exists()) == (2, True, False)


def test_saving_into_a_models_folder_replaces_only_the_tokenizer(cli, folder):
    model = {"config.json": '{"model_type": "llama"}', "model.safetensors": "weights", "README.md": "mine"}
    (folder / "base").mkdir()
    for name, content in model.items():
        (folder / "base" / name).write_text(content)
    small_base("bpe").save("base")
    (folder / "base" / "chat_template.jinja").write_text("old")
    with pytest.raises(tl.OutputError, match="already exists"):
        small_base("wordpiece").save("base")
    small_base("wordpiece").save("base", overwrite=True)
    assert (tl.load("base").kind, tl.load("base").config.get("chat_template")) == ("wordpiece", None)

    outcome = cli("trim", "base", "notes.txt", "--vocab-size", 500, "--out", "base", "--overwrite")
    assert "The model in base was not changed" in outcome.err
    assert {name: (folder / "base" / name).read_text() for name in model} == model


@pytest.mark.slow
@pytest.mark.parametrize(
    "repo", ["distilbert/distilgpt2", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"]
)
def test_a_trimmed_model_gives_the_originals_hidden_states_where_the_split_is_unchanged(repo, folder):
    torch = needs_torch()
    from transformers import AutoModel, AutoTokenizer

    base, model = pretrained(repo), AutoModel.from_pretrained(repo).eval()
    small = tl.trim(base, shared_lines("flores200/eng_Latn.dev.txt"), 20_000)
    texts = shared_lines("flores200/eng_Latn.devtest.txt")[:40]
    texts = [
        text for text in texts if [small.provenance.old_ids[one] for one in small.encode(text)] == base.encode(text)
    ]
    assert len(texts) >= 3
    with torch.no_grad():
        before = [model(torch.tensor([base.encode(text)])).last_hidden_state for text in texts]
        tl.resize_embeddings(model, small)
        model.save_pretrained("small")
        small.save("small")
        model, tokenizer = AutoModel.from_pretrained("small"), AutoTokenizer.from_pretrained("small")
        for text, old in zip(texts, before, strict=True):
            assert torch.equal(model(tokenizer(text, return_tensors="pt")["input_ids"]).last_hidden_state, old)
