import pytest

import tokenizer_lib as tl
from tests.support.extension_bases import notes, small_base
from tests.support.needs import T5, needs_torch, pretrained

DISTILGPT2 = "distilbert/distilgpt2"


@pytest.fixture
def torch():
    torch = needs_torch()
    torch.manual_seed(0)
    return torch


def tiny_model(family, rows):
    import transformers

    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    if family == "t5":
        config = transformers.T5Config(vocab_size=rows, d_model=8, d_kv=8, d_ff=8, num_layers=1, num_heads=1)
        return transformers.T5ForConditionalGeneration(config)
    if family == "bert":
        return transformers.BertForMaskedLM(transformers.BertConfig(vocab_size=rows, **sizes))
    return transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=rows, tie_word_embeddings=False, **sizes))


def assert_means(torch, table, tokenizer, ids=None):
    parts = tokenizer.provenance.new_token_parts
    for new_id in ids or parts:
        torch.testing.assert_close(table[new_id], table[list(parts[new_id])].mean(dim=0))


def test_distilgpt2_gets_mean_rows_and_keeps_its_logits(torch):
    from transformers import AutoModelForCausalLM

    base = pretrained(DISTILGPT2)
    grown, model = tl.extend(base, notes(), 30), AutoModelForCausalLM.from_pretrained(DISTILGPT2).eval()
    text = "The weather is fine today."
    assert grown.encode(text) == base.encode(text)
    ids = torch.tensor([grown.encode(text)])
    with torch.no_grad():
        before = model(ids).logits
        assert tl.resize_embeddings(model, grown) == list(range(50_257, 50_287))
        after = model(ids).logits
        assert model(torch.tensor([grown.encode(notes()[0])])).logits.isfinite().all()
    assert after.shape[-1] == 50_287
    torch.testing.assert_close(after[..., :50_257], before)
    assert_means(torch, model.get_input_embeddings().weight, grown)


@pytest.mark.parametrize(("new_tokens", "rows"), [(10, 32_128), (40, 32_140)])
def test_t5_uses_its_spare_rows_and_never_shrinks(torch, new_tokens, rows):
    grown, model = tl.extend(pretrained(T5), notes(), new_tokens), tiny_model("t5", 32_128)
    old = model.get_input_embeddings().weight[:32_100].clone()
    tl.resize_embeddings(model, grown)
    for table in (model.encoder.embed_tokens.weight, model.decoder.embed_tokens.weight, model.lm_head.weight):
        assert len(table) == rows
        assert_means(torch, table, grown)
    assert torch.equal(model.get_input_embeddings().weight[:32_100], old)


@pytest.mark.parametrize("family", ["bert", "llama"])
def test_the_output_layer_and_its_bias_start_at_the_mean_too(torch, family):
    base = small_base("bpe")
    grown, model = tl.extend(base, notes(), 10), tiny_model(family, base.vocab_size)
    if family == "bert":
        torch.nn.init.normal_(model.get_output_embeddings().bias)
    tl.resize_embeddings(model, grown)
    for table in model.get_output_embeddings().parameters():
        assert_means(torch, table, grown)


def test_rows_that_were_started_and_trained_survive_a_second_extension(torch, tmp_path):
    base = small_base("bpe")
    first = tl.extend(base, notes(), 5)
    second, model = tl.extend(first, notes(), 5), tiny_model("llama", base.vocab_size)
    tl.resize_embeddings(model, first)
    model.get_input_embeddings().weight.data[-5:] = 7.0
    model.save_pretrained(tmp_path)
    model = type(model).from_pretrained(tmp_path)
    assert tl.resize_embeddings(model, first) == []
    started = tl.resize_embeddings(model, second)
    assert started == list(range(first.vocab_size, second.vocab_size))
    assert (model.get_input_embeddings().weight[base.vocab_size : first.vocab_size] == 7).all()
    assert_means(torch, model.get_input_embeddings().weight, second, started)


def test_a_fresh_model_gets_the_rows_of_both_extensions(torch):
    base = small_base("bpe")
    second, model = tl.extend(tl.extend(base, notes(), 5), notes(), 5), tiny_model("llama", base.vocab_size)
    assert len(tl.resize_embeddings(model, second)) == 10
    assert_means(torch, model.get_input_embeddings().weight, second)


@pytest.mark.parametrize("rows", [100, 30_522])
def test_a_model_of_another_base_is_refused(torch, rows):
    with pytest.raises(tl.TokenizerError, match=f"{rows:,} embedding rows"):
        tl.resize_embeddings(tiny_model("llama", rows), tl.extend(small_base("bpe"), notes(), 5))


def test_a_tokenizer_without_a_map_and_a_thing_that_is_no_model_are_refused():
    with pytest.raises(tl.TokenizerError, match="no map of new ids"):
        tl.resize_embeddings(object(), small_base("bpe"))
    with pytest.raises(tl.TokenizerError, match="not a transformers model"):
        tl.resize_embeddings(object(), tl.extend(small_base("bpe"), notes(), 5))
