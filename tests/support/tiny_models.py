"""Models of real architectures with random weights, small enough to make in milliseconds."""

import copy


def tiny_model(family, rows):
    import transformers

    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    if family == "t5":
        config = transformers.T5Config(vocab_size=rows, d_model=8, d_kv=8, d_ff=8, num_layers=1, num_heads=1)
        return transformers.T5ForConditionalGeneration(config)
    if family == "bart":
        own = {"layers": 1, "attention_heads": 1, "ffn_dim": 8}
        sides = {f"{side}_{name}": value for side in ("encoder", "decoder") for name, value in own.items()}
        return transformers.BartForConditionalGeneration(transformers.BartConfig(vocab_size=rows, d_model=8, **sides))
    if family == "bert":
        return transformers.BertForMaskedLM(transformers.BertConfig(vocab_size=rows, **sizes))
    if family == "roberta":
        return transformers.RobertaForMaskedLM(transformers.RobertaConfig(vocab_size=rows, **sizes))
    return transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=rows, tie_word_embeddings=False, **sizes))


_WIDTH = 16
_LAYERS = {"hidden_size": _WIDTH, "intermediate_size": 24, "num_hidden_layers": 2, "num_attention_heads": 2}
_DECODER = _LAYERS | {"num_key_value_heads": 1, "head_dim": 8}
_PER_LAYER = _DECODER | {"hidden_size_per_layer_input": 4, "layer_types": ["sliding_attention", "full_attention"]}
_SIDES = {"d_model": _WIDTH} | {
    f"{side}_{name}": value
    for side in ("encoder", "decoder")
    for name, value in {"layers": 1, "attention_heads": 2, "ffn_dim": 24}.items()
}
_T5 = {"d_model": _WIDTH, "d_kv": 8, "d_ff": 24, "num_layers": 1, "num_heads": 2}
_VISION = _LAYERS | {"image_size": 8, "patch_size": 4}

# Each class with its settings. The text's own config, where there is one, is under "text_config" or "decoder".
ARCHITECTURES = {
    "LlamaForCausalLM": _DECODER,
    "Qwen3ForCausalLM": _DECODER | {"tie_word_embeddings": True},
    "Qwen3MoeForCausalLM": _DECODER | {"moe_intermediate_size": 8, "num_experts": 4, "num_experts_per_tok": 2},
    "PhiForCausalLM": _LAYERS,
    "Gemma3ForCausalLM": _DECODER,
    "Gemma3nForCausalLM": _PER_LAYER | {"num_kv_shared_layers": 0, "laurel_rank": 4},
    "Gemma4ForCausalLM": _PER_LAYER,
    "GPT2LMHeadModel": {"n_embd": _WIDTH, "n_layer": 1, "n_head": 2},
    "GPTNeoXForCausalLM": _LAYERS,
    "OPTForCausalLM": {"hidden_size": _WIDTH, "ffn_dim": 24, "num_hidden_layers": 1, "num_attention_heads": 2}
    | {"word_embed_proj_dim": 8},
    "BloomForCausalLM": {"hidden_size": _WIDTH, "n_layer": 1, "n_head": 2},
    "MambaForCausalLM": {"hidden_size": _WIDTH, "num_hidden_layers": 1, "state_size": 4},
    "LlamaForSequenceClassification": _DECODER,
    "BertForPreTraining": _LAYERS,
    "RobertaForMaskedLM": _LAYERS,
    "DebertaV2ForMaskedLM": _LAYERS,
    "DistilBertForQuestionAnswering": {"dim": _WIDTH, "hidden_dim": 24, "n_layers": 1, "n_heads": 2},
    "AlbertForMaskedLM": _LAYERS | {"embedding_size": 8},
    "ElectraForTokenClassification": _LAYERS | {"embedding_size": 8},
    "MobileBertForMaskedLM": _LAYERS | {"embedding_size": 8, "intra_bottleneck_size": 8},
    "ModernBertForMaskedLM": _LAYERS | {"cls_token_id": 0, "sep_token_id": 2},
    "MPNetModel": _LAYERS,
    "XLMWithLMHeadModel": {"emb_dim": _WIDTH, "n_layers": 1, "n_heads": 2},
    "T5ForConditionalGeneration": _T5,
    "T5EncoderModel": _T5,
    "BartForConditionalGeneration": _SIDES,
    "M2M100ForConditionalGeneration": _SIDES,
    "PegasusForConditionalGeneration": _SIDES,
    "MarianMTModel": _SIDES | {"decoder_start_token_id": 0},
    "WhisperForConditionalGeneration": _SIDES | {"decoder_start_token_id": 0, "begin_suppress_tokens": None},
    "Speech2TextForConditionalGeneration": _SIDES | {"conv_channels": 8},
    "MoonshineForConditionalGeneration": {"hidden_size": _WIDTH, "intermediate_size": 24}
    | {f"{side}_num_{what}": 2 for side in ("encoder", "decoder") for what in ("hidden_layers", "attention_heads")},
    "Qwen2AudioForConditionalGeneration": {
        "text_config": _DECODER | {"model_type": "qwen2"},
        "audio_config": {"d_model": _WIDTH, "encoder_layers": 1, "encoder_attention_heads": 2, "encoder_ffn_dim": 24},
        "audio_token_index": -1,
    },
    "CLIPModel": {"text_config": _LAYERS | {"eos_token_id": 3}, "vision_config": _VISION},
    "SiglipModel": {"text_config": _LAYERS, "vision_config": _VISION},
    "BlipForConditionalGeneration": {
        "text_config": _LAYERS | {"encoder_hidden_size": _WIDTH, "sep_token_id": 2},
        "vision_config": _VISION,
    },
    "LlavaForConditionalGeneration": {
        "text_config": _DECODER | {"model_type": "llama"},
        "vision_config": _VISION | {"model_type": "clip_vision_model"},
        "image_token_index": -1,
    },
    "Gemma3ForConditionalGeneration": {"text_config": _DECODER, "vision_config": _VISION, "mm_tokens_per_image": 4}
    | dict.fromkeys(("image_token_index", "boi_token_index", "eoi_token_index"), -1),
    "VisionEncoderDecoderModel": {
        "encoder": _VISION | {"model_type": "vit"},
        "decoder": _LAYERS | {"model_type": "bert", "is_decoder": True, "add_cross_attention": True},
    },
}


def random_model(name, rows, **text_settings):
    """One of ``ARCHITECTURES``. No two of its rows or biases are alike, and an id of -1 stands for the last row."""
    import torch
    import transformers

    settings = {key: rows - 1 if value == -1 else value for key, value in copy.deepcopy(ARCHITECTURES[name]).items()}
    text = settings.get("text_config") or settings.get("decoder") or settings
    text |= {"vocab_size": rows, "bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2} | text | text_settings
    if "hidden_size_per_layer_input" in text:
        text["vocab_size_per_layer_input"] = rows
    model_class = getattr(transformers, name)
    torch.manual_seed(0)
    model = model_class(model_class.config_class(**settings)).eval()
    for path, tensor in model.state_dict().items():
        if tensor.is_floating_point() and "positions" not in path:
            tensor.add_(torch.randn_like(tensor), alpha=0.2)
    return model
