"""What the original model writes. It shows how often the new tokens belong in text other than the corpus."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from tokenizer_lib.adapting.model_running import most_positions, opening_ids, written_after
from tokenizer_lib.adapting.new_rows.snippets import Ids, ScoredText, old_split
from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.tokenizer import Tokenizer

_FREE_TOKENS, _ANSWER_TOKENS = 32, 10
_AT_ONCE = 48
_SAMPLING = {"do_sample": True, "temperature": 1.0, "top_k": 0, "top_p": 1.0}


def free_writing(model: Any, tokenizer: Tokenizer, passages: int) -> list[ScoredText]:
    """General text, in whatever languages the model knows."""
    prompts = [opening_ids(tokenizer)] * passages
    length = min(_FREE_TOKENS, most_positions(model) - len(prompts[0]))
    return _scored(tokenizer, prompts, _continued(model, tokenizer, prompts, length, _SAMPLING), length)


def answers_about(model: Any, tokenizer: Tokenizer, ids: Sequence[int], most: int) -> list[ScoredText]:
    """How a chat model begins to explain each of ``ids`` that is a word. Any other model gives no answers.

    It tends to begin with the word, capitalised. Once that is one token it can no longer spell it, and would go on to
    explain another: "Cocaine" for "lidocaine". So these answers begin with the new token instead.
    """
    words = {one: word for one in ids if (word := tokenizer.decode([one]).strip()).isalpha()}
    try:
        asked = {one: _question(tokenizer, word) for one, word in words.items()}
    except TokenizerError:
        return []
    parts, room = tokenizer.provenance.new_token_parts, most_positions(model) - _ANSWER_TOKENS
    usable = [one for one, row in asked.items() if one in row and len(old_split(row, parts)[0]) <= room][:most]
    prompts, answers = [asked[one] for one in usable], []
    texts = _continued(model, tokenizer, prompts, _ANSWER_TOKENS, {"do_sample": False})
    for one, text in zip(usable, texts, strict=True):
        word = words[one]
        spelling = word if tokenizer.encode(word, add_special_tokens=False) == [one] else f" {word}"
        answers.append(re.sub(rf"^\s*{word}\b", spelling, text, flags=re.IGNORECASE))
    return _scored(tokenizer, prompts, answers, _ANSWER_TOKENS)


def _question(tokenizer: Tokenizer, word: str) -> Ids:
    return tokenizer.encode_chat([{"role": "user", "content": f"What is {word}?"}], add_generation_prompt=True)


def _continued(
    model: Any, tokenizer: Tokenizer, prompts: Sequence[Ids], length: int, decoding: Mapping[str, Any]
) -> list[str]:
    """The model reads and writes old tokens alone."""
    parts, texts = tokenizer.provenance.new_token_parts, []
    for at in range(0, len(prompts), _AT_ONCE):
        rows = [old_split(prompt, parts)[0] for prompt in prompts[at : at + _AT_ONCE]]
        width = max(map(len, rows))
        written = written_after(
            model,
            torch.tensor([row[:1] * (width - len(row)) + row for row in rows], device=model.device),
            torch.tensor([[0] * (width - len(row)) + [1] * len(row) for row in rows]).to(model.device),
            min_new_tokens=length,
            max_new_tokens=length,
            suppress_tokens=list(parts),
            **decoding,
        )
        known = [[one for one in row if one <= tokenizer.highest_id] for row in written]
        texts += tokenizer.decode_batch(known)
    return texts


def _scored(tokenizer: Tokenizer, prompts: Sequence[Ids], texts: Sequence[str], length: int) -> list[ScoredText]:
    pairs = zip(prompts, tokenizer.encode_batch(texts, add_special_tokens=False), strict=True)
    return [ScoredText([*prompt, *(row[:length] or prompt[:1])], len(prompt)) for prompt, row in pairs]
