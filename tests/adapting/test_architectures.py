"""Tiny random models of many architectures follow a trim and an extension, and the proof tells when one does not."""

import copy
import functools
from dataclasses import replace

import pytest

import tokenizer_lib as tl
from tests.support.extension_bases import notes, prose
from tests.support.needs import needs_torch
from tests.support.tiny_models import ARCHITECTURES, random_model
from tokenizer_lib.adapting.id_tables import id_tables
from tokenizer_lib.adapting.model_proof import prove_same, record_outputs

TEXT = "The patient took warfarin."
pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def torch():
    return needs_torch()


@functools.cache
def base():
    """Its last id is a special token, which a trim moves."""
    trained = tl.train(prose(), kind="bpe", vocab_size=599)
    library = copy.deepcopy(trained.library)
    library.add_special_tokens(["<image>"])
    return tl.Tokenizer(library, name="base", roles=trained.roles)


@functools.cache
def adapted(how):
    return tl.trim(base(), notes(), 400) if how == "trim" else tl.extend(base(), prose()[:50], 10, min_documents=1)


def outputs(torch, model, ids):
    """The whole model, with a random image or sound where it takes one. The proof has neither."""
    ids, name, draw = torch.tensor([ids]), type(model).__name__, torch.Generator().manual_seed(1)
    inputs = {"input_ids": ids} if model.main_input_name == "input_ids" or "Blip" in name else {}
    if model.config.is_encoder_decoder and "EncoderModel" not in name:
        inputs["decoder_input_ids"] = ids
    if hasattr(model.config, "vision_config") or "Vision" in name:
        inputs["pixel_values"] = torch.randn(1, 3, 8, 8, generator=draw)
        if hasattr(model.config, "image_token_index"):
            inputs["input_ids"] = torch.cat([torch.full((1, 4), model.config.image_token_index), ids], dim=1)
    sounds = {"Whisper": (1, 80, 3000), "Speech2Text": (1, 20, 80), "Moonshine": (1, 2000)}
    if shape := sounds.get(name.partition("For")[0]):
        inputs[model.main_input_name] = torch.randn(shape, generator=draw)
    with torch.no_grad():
        return next(value for value in model(**inputs).values() if torch.is_tensor(value))


@pytest.mark.parametrize("how", ["trim", "extend"])
@pytest.mark.parametrize("name", ARCHITECTURES)
def test_a_saved_model_gives_the_originals_outputs_on_text_that_is_split_as_before(torch, name, how, tmp_path):
    made, model = adapted(how), random_model(name, 600)
    old_ids = list(made.provenance.old_ids or range(600))
    ids = [new_id for new_id in made.encode(TEXT) if new_id < len(old_ids)]
    before = outputs(torch, model, [old_ids[new_id] for new_id in ids])
    original = record_outputs(model, base(), made, notes())
    tl.resize_embeddings(model, made)
    model.save_pretrained(tmp_path)
    loaded, problems = type(model).from_pretrained(tmp_path, output_loading_info=True)
    assert not any(problems.values())
    for one in (model, loaded):
        after = outputs(torch, one, ids)
        if before.shape[-1] == 600:
            assert after.shape[-1] == made.vocab_size
            torch.testing.assert_close(after[..., : len(old_ids)], before[..., old_ids], rtol=1e-4, atol=1e-4)
        else:
            torch.testing.assert_close(after, before)
    assert outputs(torch, loaded, [made.vocab_size - 2]).isfinite().all()
    assert "gives the original's outputs" in prove_same(original, loaded).summary

    # The proof can fail for each table: here all of its rows slip by one.
    for table in id_tables(loaded):
        table.rows.copy_(table.rows.roll(1, 0))
        with pytest.raises(tl.TokenizerError, match="not the same model"):
            prove_same(original, loaded)
        table.rows.copy_(table.rows.roll(-1, 0))


def test_gemma_4_has_its_table_for_each_layer_reordered_too(torch):
    model, small = random_model("Gemma4ForCausalLM", 600), adapted("trim")
    before = model.model.embed_tokens_per_layer.weight.clone()
    tl.resize_embeddings(model, small)
    assert torch.equal(model.model.embed_tokens_per_layer.weight, before[list(small.provenance.old_ids)])
    assert model.config.vocab_size_per_layer_input == model.model.embed_tokens_per_layer.num_embeddings == 400
    assert model.lm_head.weight is model.model.embed_tokens.weight


def test_a_size_that_only_happens_to_equal_the_vocabularys_stays():
    model = random_model("BertForPreTraining", 600, max_position_embeddings=600, intermediate_size=600)
    tl.resize_embeddings(model, adapted("trim"))
    assert len(model.bert.embeddings.position_embeddings.weight) == model.config.intermediate_size == 600
    assert len(model.cls.predictions.bias) == 400


@pytest.mark.parametrize(("how", "rows"), [("trim", 399), ("extend", 610)])
def test_a_special_token_may_lie_past_the_last_row_as_in_gemma_3(how, rows):
    model = random_model("Gemma3ForCausalLM", 599)
    original = record_outputs(model, base(), adapted(how), notes())
    tl.resize_embeddings(model, adapted(how))
    assert len(model.lm_head.weight) == rows
    assert prove_same(original, model).unchecked == ()
    assert tl.resize_embeddings(model, adapted(how)) == []
    with pytest.raises(tl.TokenizerError, match="598 embedding rows"):
        tl.resize_embeddings(random_model("Gemma3ForCausalLM", 598), adapted(how))


def test_ids_follow_under_any_name_but_layer_numbers_and_other_vocabularies_do_not():
    model, old_ids = random_model("LlavaForConditionalGeneration", 600), adapted("trim").provenance.old_ids
    model.config.update({"im_newline_id": old_ids[390], "hook_ids": [5, 11], "routes": {"stop_token_id": 599}})
    model.config.label2id = {"customer_id": 599}
    model.config.vision_config.update({"vocab_size": 8192, "eos_token_id": 599})
    tl.resize_embeddings(model, adapted("trim"))
    config = model.config
    assert (config.image_token_index, config.im_newline_id, config.routes) == (399, 390, {"stop_token_id": 399})
    assert config.label2id == {"customer_id": 599}
    assert (config.hook_ids, config.vision_config.vocab_size, config.vision_config.eos_token_id) == ([5, 11], 8192, 599)


def test_the_proof_refuses_a_roberta_whose_positions_would_shift_with_its_padding_id():
    model = random_model("RobertaForMaskedLM", 600, pad_token_id=599, max_position_embeddings=800)
    original = record_outputs(model, base(), adapted("trim"), notes())
    tl.resize_embeddings(model, adapted("trim"))
    with pytest.raises(tl.TokenizerError, match="split as before, its logits move by up to"):
        prove_same(original, model)


def test_the_proof_refuses_a_model_that_takes_high_ids_for_something_else():
    model = random_model("LlamaForCausalLM", 600)
    model.model.embed_tokens.register_forward_pre_hook(lambda _, inputs: inputs[0].clamp(max=599))
    original = record_outputs(model, base(), adapted("extend"), notes())
    tl.resize_embeddings(model, adapted("extend"))
    with pytest.raises(tl.TokenizerError, match="does not read a new id as text"):
        prove_same(original, model)


def test_clip_still_reads_a_text_at_its_end_when_new_ids_are_larger(torch):
    ended = tl.Tokenizer(base().library, name="clip", roles=replace(base().roles, eos="<image>"))
    grown, model = tl.extend(ended, notes(), 10), random_model("CLIPModel", 600, eos_token_id=2)
    tl.resize_embeddings(model, grown)
    text = model.text_model(torch.tensor([[5, 609, 7, 599]]))
    assert torch.equal(text.pooler_output, text.last_hidden_state[:, -1])


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("LlavaForConditionalGeneration", "not checked: model.vision_tower and model.multi_modal_projector."),
        ("WhisperForConditionalGeneration", "not checked: model.encoder."),
        ("CLIPModel", "not checked: vision_model."),
    ],
)
def test_what_text_alone_does_not_reach_is_named(name, said):
    (unchecked,) = record_outputs(random_model(name, 600), base(), adapted("trim"), notes()).unchecked
    assert unchecked.endswith(said)


def test_a_model_that_takes_no_text_is_trimmed_and_said_to_be_unchecked(torch):
    from transformers import Wav2Vec2Config, Wav2Vec2ForCTC

    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1, "conv_dim": [4] * 7}
    model, small = Wav2Vec2ForCTC(Wav2Vec2Config(vocab_size=600, **sizes)).eval(), adapted("trim")
    sound = torch.randn(1, 2000)
    before, original = model(sound).logits, record_outputs(model, base(), small, notes())
    tl.resize_embeddings(model, small)
    torch.testing.assert_close(model(sound).logits, before[..., list(small.provenance.old_ids)])
    proof = prove_same(original, model)
    assert (proof.summary, "its outputs were not checked" in proof.unchecked[0]) == ("", True)


@pytest.mark.parametrize(("how", "rows"), [("extend", 600), ("trim", 700)])
def test_whisper_is_refused_where_a_word_would_be_read_as_a_time_or_times_be_dropped(how, rows):
    model = random_model("WhisperForConditionalGeneration", rows)
    model.generation_config.no_timestamps_token_id = 599
    with pytest.raises(tl.TokenizerError, match="reads every id after 599 as a time"):
        tl.resize_embeddings(model, adapted(how))
    assert len(model.proj_out.weight) == rows
