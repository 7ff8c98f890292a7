"""What the original model writes. It shows how often the new tokens belong in text other than the corpus."""

from collections.abc import Sequence
from typing import Any

import torch

from tokenizer_lib.adapting.model_running import most_positions, opening_ids
from tokenizer_lib.adapting.new_rows.snippets import Ids, Scored, old_split
from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.tokenizer import Tokenizer

_FREE_TOKENS, _ANSWER_TOKENS = 32, 16
_AT_ONCE = 48


def free_writing(model: Any, tokenizer: Tokenizer, passages: int) -> list[Scored]:
    """General text, in whatever languages the model knows."""
    length = min(_FREE_TOKENS, most_positions(model) - 1)
    return _continued(model, tokenizer, [opening_ids(tokenizer)] * passages, length)


def answers_to(model: Any, tokenizer: Tokenizer, snippets: Sequence[Ids]) -> list[Scored]:
    """How a chat model replies when it is told each snippet. Any other model gives no answers."""
    try:
        chats = ([{"role": "user", "content": text.strip()}] for text in tokenizer.decode_batch(snippets))
        prompts = [tokenizer.encode_chat(chat, add_generation_prompt=True) for chat in chats]
    except TokenizerError:
        return []
    parts, room = tokenizer.provenance.new_token_parts, most_positions(model) - _ANSWER_TOKENS
    fitting = [row for row in prompts if len(old_split(row, parts)[0]) <= room]
    return _continued(model, tokenizer, fitting, _ANSWER_TOKENS)


def _continued(model: Any, tokenizer: Tokenizer, prompts: Sequence[Ids], length: int) -> list[Scored]:
    """The model reads and writes old tokens alone. Its text is then split with the new ones."""
    parts, texts = tokenizer.provenance.new_token_parts, []
    for at in range(0, len(prompts), _AT_ONCE):
        rows = [old_split(prompt, parts)[0] for prompt in prompts[at : at + _AT_ONCE]]
        width = max(map(len, rows))
        written = model.generate(
            input_ids=torch.tensor([row[:1] * (width - len(row)) + row for row in rows], device=model.device),
            attention_mask=torch.tensor([[0] * (width - len(row)) + [1] * len(row) for row in rows]).to(model.device),
            do_sample=True,
            num_beams=1,
            temperature=1.0,
            top_k=0,
            top_p=1.0,
            min_new_tokens=length,
            max_new_tokens=length,
            suppress_tokens=list(parts),
        )
        known = [[one for one in row if one <= tokenizer.highest_id] for row in written[:, width:].tolist()]
        texts += tokenizer.decode_batch(known)
    pairs = zip(prompts, tokenizer.encode_batch(texts, add_special_tokens=False), strict=True)
    return [Scored([*prompt, *(row[:length] or prompt[:1])], len(prompt)) for prompt, row in pairs]
