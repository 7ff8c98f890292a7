"""What a model makes of some texts, to compare before and after its vocabulary changes."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.adapting.model_running import encoder_of, most_positions, opening_ids, written_after
from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.probes import spread

_MOST_TEXTS, _MOST_BYTES = 64, 500
_ROOM_FOR_TEMPLATE = 8
_CONTINUED_TOKENS = 16


def fitting_texts(model: Any, texts: Iterable[str]) -> list[str]:
    """Some of the texts, each cut so short that it fits the model even at a token a byte."""
    most = max(min(_MOST_BYTES, most_positions(model) - _ROOM_FOR_TEMPLATE), 1)
    chosen = spread([text for text in texts if text.strip()], _MOST_TEXTS)
    return [text[:most].encode()[:most].decode(errors="ignore") for text in chosen]


def bits_per_byte(model: Any, tokenizer: Tokenizer, texts: Sequence[str], progress: Progress) -> float:
    """Unlike perplexity, it can be compared between two vocabularies."""
    import torch

    opening, nats = opening_ids(tokenizer), 0.0
    for done, row in enumerate(tokenizer.encode_batch(texts, add_special_tokens=False, special_as_text=True)):
        progress(Step("Running the model", done, len(texts), "texts"))
        ids = torch.tensor([[*opening, *row]], device=model.device)
        with torch.no_grad():
            logits = model(input_ids=ids).logits[0, :-1].float()
            nats += torch.nn.functional.cross_entropy(logits, ids[0, 1:], reduction="sum").item()
    return nats / math.log(2) / sum(len(text.encode()) for text in texts)


def sentence_vectors(model: Any, tokenizer: Tokenizer, texts: Sequence[str], progress: Progress) -> NDArray[np.float64]:
    """The mean of each text's last hidden states, at length 1."""
    import torch

    encoder, vectors = encoder_of(model), []
    for done, row in enumerate(tokenizer.encode_batch(texts, special_as_text=True)):
        progress(Step("Running the model", done, len(texts), "texts"))
        with torch.no_grad():
            states = encoder(input_ids=torch.tensor([row], device=model.device)).last_hidden_state[0]
        vectors.append(states.cpu().double().mean(dim=0).numpy())
    table: NDArray[np.float64] = np.stack(vectors)
    table /= np.maximum(np.linalg.norm(table, axis=1, keepdims=True), 1e-30)
    return table


def continuation(model: Any, tokenizer: Tokenizer, prompt: str) -> str:
    """The likeliest few tokens after ``prompt``, as text."""
    import torch

    row = [*opening_ids(tokenizer), *tokenizer.encode(prompt, add_special_tokens=False, special_as_text=True)]
    ids, room = torch.tensor([row], device=model.device), min(_CONTINUED_TOKENS, most_positions(model) - len(row))
    (written,) = written_after(model, ids, torch.ones_like(ids), do_sample=False, max_new_tokens=room)
    known = [one for one in (*row, *written) if one <= tokenizer.highest_id]  # a model may have spare rows
    # Decoded alone, the first token could lose its leading space.
    return tokenizer.decode(known, skip_special_tokens=True).removeprefix(
        tokenizer.decode(row, skip_special_tokens=True)
    )
