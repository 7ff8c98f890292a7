"""How a GGUF file says where words end. It holds no pattern, only a name that selects patterns built into llama.cpp."""

from typing import NamedTuple

from tokenizer_lib.recipe.pipeline import CONTRACTION, PATTERNS

KEY = "tokenizer.ggml."
"""What the keys of a vocabulary start with."""
TEMPLATE_KEY = "tokenizer.chat_template"
ROLE_KEYS = {
    "bos": f"{KEY}bos_token_id",
    "eos": f"{KEY}eos_token_id",
    "unk": f"{KEY}unknown_token_id",
    "sep": f"{KEY}seperator_token_id",  # the format's own spelling
    "pad": f"{KEY}padding_token_id",
    "mask": f"{KEY}mask_token_id",
}

DIGIT = r"\p{N}"
GPT2, GPT4, O200K, QWEN35 = (PATTERNS[name] for name in ("gpt2", "gpt4", "o200k", "qwen35"))
QWEN2 = GPT4.replace("{1,3}", "")
SUPERBPE = (r"\p{N}+", "(?=([0-9]{3})+(?![0-9]))")
_THREE_DIGITS = "[0-9][0-9][0-9]"
_BLOOM = r" ?[^(\s|.,!?…。，、।۔،)]+"
_DEEPSEEK_V3 = (
    r"\p{N}{1,3}",
    "[一-龥぀-ゟ゠-ヿ]+",
    "[!\"#$%&'()*+,\\-./:;<=>?@\\[\\\\\\]^_`{|}~][A-Za-z]+|[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+"
    "| ?[\\p{P}\\p{S}]+[\r\n]*|\\s*[\r\n]+|\\s+(?!\\S)|\\s+",
)

APPROXIMATE = (
    "llama.cpp only approximates the pattern of {name}: it takes no letter outside ASCII for a capital, and build 9222 "
    "cuts words at combining marks."
)


class WordRule(NamedTuple):
    patterns: tuple[str, ...]
    """Each cuts the words of the one before. A match is a word, and so is the text between two."""
    ignore_merges: bool = False
    add_bos: bool = False
    """Where the file does not say."""
    approximate: bool = False


# Of equal rules, the first name is the one that is written. Those come first that leave spaces alone on decoding.
_NAMES = {
    "trillion gpt-2 phi-2 mpt olmo jais granite-docling exaone4 gigachat a.x-4.0 mellum modern-bert roberta-bpe "
    "jina-es jina-de jina-v1-en jina-v2-es jina-v2-de jina-v2-code": WordRule((GPT2,)),
    "smollm starcoder refact command-r codeshell exaone minerva-7b mellum2": WordRule((DIGIT, GPT2)),
    "dbrx smaug-bpe chatglm-bpe": WordRule((GPT4,)),
    "llama-bpe llama3 llama-v3 falcon3 falcon-h1 midm-2.0 lfm2 jina-v5-nano": WordRule((GPT4,), True, True),
    "glm4 glm5": WordRule((GPT4,), True),
    "qwen2 deepseek-r1-qwen stablelm2 hunyuan solar-open grok-2 megrez kormo f2llmv2": WordRule((QWEN2,)),
    "qwen35": WordRule((QWEN35,)),
    "gpt-4o llama4 kanana2 minimax-m2": WordRule((O200K,), approximate=True),
    "tekken pixtral": WordRule((O200K.replace("{1,3}", "").replace(CONTRACTION, ""),), True, True, approximate=True),
    "superbpe": WordRule(SUPERBPE),
    "deepseek-v3 hunyuan-dense joyai-llm": WordRule(_DEEPSEEK_V3),
    "deepseek-coder": WordRule(("[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", "[一-龥ࠀ-一가-퟿]+", DIGIT)),
    "bloom poro-chat gpt3-finnish": WordRule((_BLOOM,)),
    "viking": WordRule((_BLOOM, DIGIT)),
    "falcon": WordRule((r"[\p{P}$+<=>^~|`]+", GPT2, _THREE_DIGITS)),
    "default": WordRule((r"[\p{P}$+<=>^~|]+", GPT2, r"\p{N}+", _THREE_DIGITS)),
}
WORD_RULES = {name: rule for names, rule in _NAMES.items() for name in names.split()}
