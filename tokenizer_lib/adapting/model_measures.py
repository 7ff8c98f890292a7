"""What a model makes of some texts, to compare before and after its vocabulary changes."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.probes import spread

_MOST_TEXTS, _MOST_BYTES = 64, 500
_ROOM_FOR_TEMPLATE = 8


def fitting_texts(model: Any, texts: Iterable[str]) -> list[str]:
    """Some of the texts, each cut so short that it fits the model even at a token a byte."""
    positions = getattr(model.config.get_text_config(), "max_position_embeddings", None) or math.inf
    most = int(max(min(_MOST_BYTES, positions - _ROOM_FOR_TEMPLATE), 1))
    chosen = spread([text for text in texts if text.strip()], _MOST_TEXTS)
    return [text[:most].encode()[:most].decode(errors="ignore") for text in chosen]


def is_language_model(model: Any) -> bool:
    from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

    return type(model).__name__ in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.values()


def bits_per_byte(model: Any, tokenizer: Tokenizer, texts: Sequence[str], progress: Progress) -> float:
    """Unlike perplexity, it can be compared between two vocabularies."""
    import torch

    openers = [one for one in (tokenizer.bos_token_id, tokenizer.eos_token_id) if one is not None]
    opening = openers[:1] or tokenizer.encode("\n", add_special_tokens=False)[-1:]
    nats = 0.0
    for done, row in enumerate(tokenizer.encode_batch(texts, add_special_tokens=False, special_as_text=True)):
        progress(Step("Running the model", done, len(texts), "texts"))
        ids = torch.tensor([[*opening, *row]])
        with torch.inference_mode():
            logits = model(input_ids=ids).logits[0, :-1].float()
            nats += torch.nn.functional.cross_entropy(logits, ids[0, 1:], reduction="sum").item()
    return nats / math.log(2) / sum(len(text.encode()) for text in texts)


def sentence_vectors(model: Any, tokenizer: Tokenizer, texts: Sequence[str], progress: Progress) -> NDArray[np.float64]:
    """The mean of each text's last hidden states, at length 1."""
    import torch

    encoder = model.get_encoder() if model.config.is_encoder_decoder else model.base_model
    vectors = []
    for done, row in enumerate(tokenizer.encode_batch(texts)):
        progress(Step("Running the model", done, len(texts), "texts"))
        with torch.inference_mode():
            states = encoder(input_ids=torch.tensor([row])).last_hidden_state[0]
        vectors.append(states.double().mean(dim=0).numpy())
    table: NDArray[np.float64] = np.stack(vectors)
    table /= np.maximum(np.linalg.norm(table, axis=1, keepdims=True), 1e-30)
    return table
