"""Models of real architectures with random weights, small enough to make in milliseconds."""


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
