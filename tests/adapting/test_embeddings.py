import pytest

import tokenizer_lib as tl
from tests.support.extension_bases import notes, prose, small_base
from tests.support.needs import T5, needs_torch, pretrained
from tests.support.tiny_models import tiny_model
from tests.support.trimming_bases import many_scripts, trimmed

DISTILGPT2 = "distilbert/distilgpt2"


@pytest.fixture
def torch():
    torch = needs_torch()
    torch.manual_seed(0)
    return torch


def assert_means(torch, table, tokenizer, ids=None):
    parts = tokenizer.provenance.new_token_parts
    for new_id in ids or parts:
        torch.testing.assert_close(table[new_id], table[list(parts[new_id])].mean(dim=0))


@pytest.mark.slow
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


def logits(torch, model, ids):
    ids = torch.tensor([ids])
    with torch.no_grad():
        return model.eval()(ids, **({"decoder_input_ids": ids} if model.config.is_encoder_decoder else {})).logits


@pytest.mark.parametrize("family", ["bert", "llama", "t5", "roberta", "bart"])
def test_a_trimmed_model_gives_the_old_logits_under_the_new_ids_also_after_saving(torch, family, tmp_path):
    base, small = many_scripts("unigram"), trimmed("unigram")
    model, old_ids = tiny_model(family, base.vocab_size + 3), list(small.provenance.old_ids)
    for name, table in model.state_dict().items():
        if "bias" in name:
            table.normal_()
    ids = small.encode("the statement is true")
    before = logits(torch, model, [old_ids[token_id] for token_id in ids])[..., old_ids]
    for _ in range(2):
        assert tl.resize_embeddings(model, small) == []
        torch.testing.assert_close(logits(torch, model, ids), before)
        model.save_pretrained(tmp_path)
        model = type(model).from_pretrained(tmp_path)


def test_the_ids_in_both_configs_follow_a_trim(torch):
    base = tl.extend(small_base("bpe"), special_tokens=["<|stop|>"])
    small, model = tl.trim(base, notes(), 400), tiny_model("llama", base.vocab_size)
    old_ids = small.provenance.old_ids
    dropped, stop = next(old for old in range(base.vocab_size) if old not in old_ids), base.token_to_id("<|stop|>")
    model.config.pad_token_id = model.get_input_embeddings().padding_idx = stop
    generation = model.generation_config
    generation.eos_token_id, generation.suppress_tokens = [0, stop], [dropped, old_ids[390]]
    generation.bad_words_ids = [[dropped, 5], [old_ids[380], 5]]

    generation.bos_token_id = dropped
    with pytest.raises(tl.TokenizerError, match=f"bos_token_id is {dropped}"):
        tl.resize_embeddings(model, small)
    generation.bos_token_id = None
    tl.resize_embeddings(model, small)
    assert (model.config.vocab_size, model.config.pad_token_id) == (400, 399)
    assert model.get_input_embeddings().padding_idx == 399
    assert (generation.eos_token_id, generation.suppress_tokens) == ([0, 399], [390])
    assert generation.bad_words_ids == [[380, 5]]


@pytest.mark.parametrize("steps_taken", range(4))
def test_a_model_follows_a_line_of_trims_and_extensions_from_wherever_it_stands(torch, steps_taken, tmp_path):
    line = [small_base("bpe")]
    for step in (tl.extend, tl.trim, tl.extend, tl.trim):
        made = step(line[-1], notes(), 10 if step is tl.extend else line[-1].vocab_size - 200)
        line.append(tl.load(made.save(tmp_path / str(len(line)))))
    model = tiny_model("llama", line[0].vocab_size)
    for tokenizer in line[1 : steps_taken + 1]:
        tl.resize_embeddings(model, tokenizer)
    trained = model.get_input_embeddings().weight.data.normal_().clone()
    started = tl.resize_embeddings(model, line[-1])
    old = line[steps_taken].get_vocab()
    table = model.get_input_embeddings().weight
    assert len(table) == line[-1].vocab_size
    assert started == [new_id for piece, new_id in line[-1].get_vocab().items() if piece not in old]
    assert all(
        torch.equal(table[one], trained[old[piece]]) for piece, one in line[-1].get_vocab().items() if piece in old
    )


def test_a_model_that_was_trimmed_otherwise_is_refused(torch):
    base = small_base("bpe")
    model = tiny_model("llama", base.vocab_size)
    tl.resize_embeddings(model, tl.trim(base, notes(), 400))
    with pytest.raises(tl.TokenizerError, match="trimmed for another tokenizer"):
        tl.resize_embeddings(model, tl.trim(base, prose(), 400))


def test_the_model_learns_of_new_roles_and_still_stops_at_its_old_eos(torch):
    base = small_base("bpe")
    grown, model = tl.extend(base, roles={"pad": "<|pad|>", "eos": "<|stop|>"}), tiny_model("llama", base.vocab_size)
    old_eos = model.generation_config.eos_token_id
    tl.resize_embeddings(model, grown)
    assert (model.config.pad_token_id, model.config.eos_token_id) == (grown.pad_token_id, grown.eos_token_id)
    assert model.generation_config.eos_token_id == [grown.eos_token_id, old_eos]
    roberta = tiny_model("roberta", base.vocab_size)
    tl.resize_embeddings(roberta, grown)
    assert roberta.config.pad_token_id == 1
