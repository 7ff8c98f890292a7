"""The pattern and the special tokens that go with each well-known rank file, which holds neither."""

from collections.abc import Mapping
from typing import NamedTuple

from tokenizer_lib.recipe.pipeline import PATTERNS


class RankSettings(NamedTuple):
    pattern: str
    special_tokens: Mapping[str, int]
    template: str | None = None
    pad_token: str | None = None


def _numbered(first_id: int, names: list[str]) -> dict[str, int]:
    return {f"<|{name}|>": token_id for token_id, name in enumerate(names, first_id)}


def _reserved(start: int, stop: int, group: str = "") -> list[str]:
    return [f"{group}reserved_special_token_{number}" for number in range(start, stop)]


# Meta's own names. Those on the Hub number the reserved tokens differently from one release to the next.
_LLAMA_3 = [
    *["begin_of_text", "end_of_text", *_reserved(0, 2), "finetune_right_pad_id", "step_id"],
    *["start_header_id", "end_header_id", "eom_id", "eot_id", "python_tag", "image", *_reserved(2, 246)],
]
_LLAMA_4 = [
    *["begin_of_text", "end_of_text", "fim_prefix", "fim_middle", "fim_suffix"],
    *["header_start", "header_end", "eom", "eot", "step", *_reserved(0, 6, "text_post_train_")],
    *["python_start", "python_end", "finetune_right_pad", *_reserved(8, 69, "text_post_train_")],
    *["image_start", "image_end", *_reserved(0, 2, "vision_"), "tile_x_separator", "tile_y_separator"],
    *[*_reserved(2, 6, "vision_"), "image", *_reserved(6, 7, "vision_"), "patch", *_reserved(7, 1048, "vision_")],
    *[*_reserved(0, 8, "reasoning_"), "reasoning_thinking_start", "reasoning_thinking_end", *_reserved(0, 904)],
]
_CL100K = _numbered(100_257, ["endoftext", "fim_prefix", "fim_middle", "fim_suffix"]) | {"<|endofprompt|>": 100_276}
_O200K = {"<|endoftext|>": 199_999, "<|endofprompt|>": 200_018}
_GPT2 = RankSettings(PATTERNS["gpt2"], {"<|endoftext|>": 50_256})
# o200k's pattern, with runs of Chinese characters as words of their own, and no slashes after a line end.
KIMI = r"[\p{Han}]+|" + PATTERNS["o200k"].replace(r"\p{M}]", r"\p{M}&&[^\p{Han}]]").replace(r"\n/]", r"\n]")

# By the start of the file's SHA-256.
KNOWN_RANKS = {
    "306cd27f03c1a714": _GPT2,  # r50k_base
    "94b5ca7dff4d0076": _GPT2,  # p50k_base
    "223921b76ee99bde": RankSettings(PATTERNS["gpt4"], _CL100K),
    "446a9538cb6c348e": RankSettings(PATTERNS["o200k"], _O200K),
    "b6c497a7469b33ce": RankSettings(KIMI, {}),  # each Kimi model names its special tokens in its config
    "82e9d31979e92ab9": RankSettings(
        PATTERNS["gpt4"], _numbered(128_000, _LLAMA_3), "<|begin_of_text|> A", "<|finetune_right_pad_id|>"
    ),
    "d0bdbaf59b0762c8": RankSettings(
        PATTERNS["o200k"], _numbered(200_000, _LLAMA_4), "<|begin_of_text|> A", "<|finetune_right_pad|>"
    ),
}
