"""Whole models, made by llama.cpp's converter and quantiser and run by an unpatched llama.cpp."""

import re
import shutil
import subprocess
from types import SimpleNamespace

import gguf
import numpy as np
import pytest

import tokenizer_lib as tl
from tests.support.llama import convert, llama_ids, llama_program, llama_rows, quantise
from tests.support.needs import SHARED_DATA, SMOLLM2, needs_torch, pretrained, shared_lines
from tests.support.real_tokenizers import real_file
from tokenizer_lib.hub.gguf_header import read_header

pytestmark = pytest.mark.slow

TABLES = {"token_embd.weight": "get_input_embeddings", "output.weight": "get_output_embeddings"}


def medical():
    return shared_lines("biomedical/train.txt")[:3000]


def adapted(base_folder, tokenizer, out):
    from transformers import AutoModelForCausalLM

    model = AutoModelForCausalLM.from_pretrained(base_folder)
    tl.resize_embeddings(model, tokenizer)
    model.save_pretrained(out)
    tokenizer.save(out, overwrite=True)
    return model


def exported(folder, weights, out):
    return tl.export_tokenizer(tl.load(folder), "gguf", out, weights=weights, model=folder, texts=medical()[:20])


def tensors(path):
    return {tensor.name: tensor for tensor in gguf.GGUFReader(path).tensors}


def complete(path, prompt, *flags):
    """The answer, and the ids that llama.cpp made of the prompt."""
    command = [llama_program("llama-completion"), "-m", path, "-p", prompt, "--verbose-prompt", "--no-warmup", *flags]
    command += ["-n", "16", "--temp", "0", "-t", "1", "-c", "256"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout, list(map(int, re.findall(r" (\d+) -> '", done.stderr)))


@pytest.fixture(scope="module")
def smollm2(tmp_path_factory):
    from huggingface_hub import hf_hub_download

    pretrained(SMOLLM2)
    folder = tmp_path_factory.mktemp("smollm2")
    for name in ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"):
        (folder / name).symlink_to(hf_hub_download(SMOLLM2, name))
    official = convert(folder, folder / "official.gguf", "--outtype", "f16")
    yield SimpleNamespace(folder=folder, official=official, small=quantise(official, folder / "q4.gguf", "Q4_K_M"))
    shutil.rmtree(folder)


def test_the_official_gguf_of_smollm2_opens_with_the_ids_of_llama_tokenize(smollm2):
    tokenizer = tl.load(smollm2.official)
    files = sorted(SHARED_DATA.glob("flores200/*.devtest.txt"))
    texts = [line for file in files for line in shared_lines(f"flores200/{file.name}")]
    assert len(texts) == 10_120
    assert tokenizer.encode_batch(texts) == llama_rows(smollm2.official, texts, "<|im_end|>")
    chat = [{"role": "user", "content": "Hello"}]
    assert tokenizer.encode_chat(chat) == pretrained(SMOLLM2).encode_chat(chat)
    assert tokenizer.special_tokens == pretrained(SMOLLM2).special_tokens


@pytest.mark.parametrize("change", ["extend", "trim"])
def test_smollm2_chats_with_our_ids_after_a_change(smollm2, change, cli, tmp_path):
    base = pretrained(SMOLLM2)
    if change == "extend":
        tokenizer = tl.extend(base, medical(), new_tokens=300)
    else:
        tokenizer = tl.trim(base, medical() + shared_lines("wikitext-2/valid.txt"), vocab_size=24_000)
    adapted(smollm2.folder, tokenizer, tmp_path / "mine")
    out = tmp_path / "mine.gguf"
    report = cli("export", tmp_path / "mine", "--to", "gguf", "--weights", smollm2.small, "--out", out, "--json").json
    assert report["read_back"]["agrees"]
    question = "I take haloperidol. What is the capital of France?"
    answer, ids = complete(out, question, "--jinja", "--single-turn")
    chat = [{"role": "user", "content": question}]
    assert ids == tokenizer.encode_chat(chat, add_generation_prompt=True)
    assert ids != base.encode_chat(chat, add_generation_prompt=True)
    assert "Paris" in answer
    held_out = shared_lines("biomedical/test.txt")
    assert llama_rows(out, held_out, "<|im_end|>") == tokenizer.encode_batch(held_out)


@pytest.fixture(scope="module")
def llama2(tmp_path_factory):
    """Llama 2's tokenizer files around a random model, untied, and just wide enough for K-quants."""
    torch = needs_torch()
    import transformers

    root = tmp_path_factory.mktemp("llama2")
    (folder := root / "base").mkdir()
    shutil.copyfile(real_file("llama2"), folder / "tokenizer.model")
    transformers.LlamaTokenizer.from_pretrained(folder, add_bos_token=True).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 256, "intermediate_size": 512, "num_hidden_layers": 1, "num_attention_heads": 4}
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=32_000, **sizes))
    model.to(torch.bfloat16).save_pretrained(folder)
    base = tl.load(folder)
    assert base.sentencepiece_model is None
    tokenizers = {
        "extend": tl.extend(base, medical(), new_tokens=300),
        "trim": tl.trim(base, medical(), vocab_size=4000),
    }
    models = {name: adapted(folder, tokenizer, root / name) for name, tokenizer in tokenizers.items()}
    f16 = convert(folder, root / "f16.gguf", "--outtype", "f16")
    k_quant = quantise(f16, root / "q4.gguf", "Q4_K_M")
    yield SimpleNamespace(root=root, tokenizers=tokenizers, models=models, f16=f16, k_quant=k_quant)
    shutil.rmtree(root)


@pytest.mark.parametrize("change", ["extend", "trim"])
def test_an_adapted_llama_2_has_our_ids_through_the_official_converter_and_our_file_equals_its(
    llama2, change, tmp_path
):
    import sentencepiece

    folder, tokenizer = llama2.root / change, llama2.tokenizers[change]
    texts = [*shared_lines("flores200/eng_Latn.devtest.txt"), *shared_lines("biomedical/test.txt")]
    expected = tokenizer.encode_batch(texts, add_special_tokens=False)
    assert sentencepiece.SentencePieceProcessor(str(folder / "tokenizer.model")).encode(texts) == expected
    official = convert(folder, tmp_path / "official.gguf", "--outtype", "f16")
    ours = exported(folder, llama2.f16, tmp_path / "ours.gguf").path
    assert llama_rows(official, texts, "</s>") == llama_rows(ours, texts, "</s>") == expected
    assert llama_ids(ours, "a", bos=True) == tokenizer.encode("a")
    found, theirs = tensors(ours), tensors(official)
    assert {name: one.data.tobytes() for name, one in found.items()} == {
        name: one.data.tobytes() for name, one in theirs.items()
    }


@pytest.mark.parametrize(("change", "types"), [("extend", ["Q8_0", "Q8_0"]), ("trim", ["Q4_K", "Q6_K"])])
def test_both_tables_of_a_quantised_base_follow_and_the_rest_is_copied(llama2, change, types, tmp_path):
    export = exported(llama2.root / change, llama2.k_quant, tmp_path / "mine.gguf")
    before, after = tensors(llama2.k_quant), tensors(export.path)
    assert [after[name].tensor_type.name for name in TABLES] == types
    assert len(export.notes) == types.count("Q8_0") + 1  # and one on spaces
    for name, getter in TABLES.items():
        rows = getattr(llama2.models[change], getter)().weight.detach().float().numpy()
        error = gguf.dequantize(after[name].data, after[name].tensor_type) - rows
        assert (np.linalg.norm(error, axis=1) < 0.1 * np.linalg.norm(rows, axis=1)).all()
    assert all(np.array_equal(after[name].data, before[name].data) for name in before.keys() - TABLES.keys())
    prompt = "Haloperidol induced catalepsy"
    assert complete(export.path, prompt, "-no-cnv")[1] == llama2.tokenizers[change].encode(prompt)


@pytest.mark.parametrize("name", ["model.norm.weight", "lm_head.weight", "model.layers.0.mlp.down_proj.weight"])
def test_a_gguf_of_another_model_with_the_same_shapes_is_refused(llama2, name, tmp_path):
    from safetensors.torch import load_file, save_file

    folder = shutil.copytree(llama2.root / "trim", tmp_path / "tuned")
    weights = load_file(llama2.root / "trim" / "model.safetensors")
    weights[name] = weights[name] * 1.02 if "norm" in name else weights[name].flip(0)
    save_file(weights, folder / "model.safetensors")
    with pytest.raises(tl.TokenizerError, match="It is another model"):
        exported(folder, llama2.k_quant, tmp_path / "mine.gguf")
    assert list(tmp_path.iterdir()) == [folder]


def test_a_wrong_file_or_folder_is_one_message_and_writes_nothing(llama2, smollm2, cli, tmp_path):
    (tmp_path / "short.gguf").write_bytes(llama2.k_quant.read_bytes()[:-1000])
    alone = llama2.tokenizers["extend"].save(tmp_path / "alone")
    unfollowed = shutil.copytree(llama2.root / "base", tmp_path / "unfollowed")
    llama2.tokenizers["extend"].save(unfollowed, overwrite=True)
    vocabulary = tl.export_tokenizer(llama2.tokenizers["trim"], None, tmp_path / "vocab.gguf").path
    mine, there = llama2.root / "extend", set(tmp_path.iterdir())
    for folder, weights, out, message in [
        (mine, smollm2.small, "x.gguf", "another vocabulary"),
        (mine, tmp_path / "short.gguf", "x.gguf", "cut off"),
        (mine, tmp_path / "absent.gguf", "x.gguf", "Cannot read"),
        (mine, mine / "model.safetensors", "x.gguf", "does not start as a GGUF"),
        (mine, vocabulary, "x.gguf", "no language model"),
        (mine, llama2.f16, "x", "ends in .gguf"),
        (alone, llama2.f16, "x.gguf", "holds no model.safetensors"),
        (unfollowed, llama2.f16, "x.gguf", "32,000 rows for 32,300 ids"),
    ]:
        outcome = cli("export", folder, "--to", "gguf", "--weights", weights, "--out", tmp_path / out)
        assert (outcome.code, message in " ".join(outcome.err.split())) == (2, True), outcome.err
    assert set(tmp_path.iterdir()) == there


def test_the_bases_other_keys_stay_and_their_ids_follow_a_trim(llama2, tmp_path):
    base, tokenizer = tl.load(llama2.root / "base"), llama2.tokenizers["trim"]
    reader, writer = gguf.GGUFReader(llama2.f16), gguf.GGUFWriter(tmp_path / "base.gguf", "llama")
    for key, field in reader.fields.items():
        if not key.startswith("GGUF.") and key != "general.architecture":
            writer.add_key_value(key, field.contents(), *field.types)
    writer.add_custom_alignment(128)
    writer.add_eot_token_id(base.token_to_id("▁patients"))
    writer.add_eom_token_id(base.token_to_id("▁Москва") or base.token_to_id("▁году"))
    writer.add_license("mit")
    for tensor in reader.tensors:
        writer.add_tensor(tensor.name, tensor.data)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    path = exported(llama2.root / "trim", tmp_path / "base.gguf", tmp_path / "mine.gguf").path
    with path.open("rb") as file:
        values = read_header(file).values
    assert values["tokenizer.ggml.eot_token_id"] == tokenizer.token_to_id("▁patients")
    assert "tokenizer.ggml.eom_token_id" not in values
    assert (values["general.license"], values["llama.vocab_size"]) == ("mit", 4000)
    assert np.array_equal(tensors(path)["output_norm.weight"].data, np.ones(256))
