"""The chat templates that the ``trl`` package ships, each on a small vocabulary that has its markers."""

import functools
import re
from importlib.util import find_spec
from pathlib import Path

import tokenizer_lib as tl
from tests.support.chats import chat_tokenizer
from tests.support.needs import missing
from tokenizer_lib.internals import copy_of
from tokenizer_lib.recipe.chat_markers import markers_in

# What each family's generation_config.json stops at, by the start of a template's name. The rest is ChatML.
_STOPS = {
    "cohere": ["<|END_OF_TURN_TOKEN|>"],
    "deepseek": ["<｜end▁of▁sentence｜>"],
    "gemma4": ["<turn|>", "<|tool_response>"],
    "diffusion_gemma": ["<turn|>", "<|tool_response>"],
    "gemma": ["<end_of_turn>"],
    "glm": ["<|endoftext|>", "<|user|>", "<|observation|>"],
    "gptoss": ["<|return|>", "<|call|>"],
    "idefics": ["<end_of_utterance>"],
    "smolvlm": ["<end_of_utterance>"],
    "inkling": ["<|content_model_end_sampling|>"],
    "laguna": ["</assistant>"],
    "llama3": ["<|eot_id|>", "<|eom_id|>"],
    "llava": ["</s>"],
    "mistral": ["</s>"],
    "tinyllama": ["</s>"],
    "muse": ["<|eot|>"],
    "olmo": ["<|endoftext|>", "<|im_end|>"],
    "phi3": ["<|endoftext|>", "<|end|>"],
    "phi4_mini": ["<|endoftext|>", "<|end|>"],
}


@functools.cache
def trl_templates():
    """By name. The package is not imported, since only its files are installed."""
    spec = find_spec("trl")
    if spec is None:
        missing("trl is not installed: pip install --no-deps trl")
    files = sorted((Path(spec.origin).parent / "chat_templates").glob("*.jinja"))
    return {file.stem: file.read_text(encoding="utf-8") for file in files}


def trl_tokenizer(name):
    template = trl_templates()[name]
    stops = next((tokens for start, tokens in _STOPS.items() if name.startswith(start)), ["<|im_end|>"])
    library = copy_of(chat_tokenizer("preset").library)
    library.add_special_tokens(["<s>", *stops, *markers_in(template), *re.findall(r"<\|\w+>|<\w+\|>", template)])
    config = {"chat_template": template, "stop_tokens": stops}
    return tl.Tokenizer(library, name=name, config=config).with_roles(bos="<s>", eos=stops[0])
