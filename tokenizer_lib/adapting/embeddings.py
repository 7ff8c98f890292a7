"""Give a ``transformers`` model rows for an extended tokenizer's new ids."""

import hashlib
import json
from typing import Any

from tokenizer_lib.adapting.extension.request import check_is_tokenizer
from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.tokenizer import Tokenizer

# Kept in the model's config, and so in its saved folder: which new ids have had their rows started.
_STARTED = "tokenizer_workbench_rows"
# Models round their tables up, Phi-2 by 905 rows. One with far more has another vocabulary, and those rows are trained.
_MOST_SPARE_ROWS = 4096


def resize_embeddings(model: Any, tokenizer: Tokenizer) -> list[int]:
    """Grow ``model`` in place, and start each new id's rows at the mean of those of the old ids that spell it.

    A model is never shrunk: T5 has 32,128 rows for 32,100 ids, and its spare rows are used first. Rows that an
    earlier call started are left alone, since they may have been trained. Returns the ids that were started.
    """
    check_is_tokenizer(tokenizer, "The tokenizer")
    parts = tokenizer.provenance.new_token_parts
    if tokenizer.provenance.base is None:
        raise TokenizerError(
            f"{tokenizer.name} has no map of new ids. Give a result of extend(), or its whole saved folder."
        )
    if not hasattr(model, "resize_token_embeddings"):
        raise TokenizerError(f"A {type(model).__name__} is not a transformers model. Give one from from_pretrained().")
    import torch  # a transformers model has brought it along

    rows = model.get_input_embeddings().weight.shape[0]
    if not parts:
        return []
    size = max(parts) + 1
    if not min(parts) <= rows <= size + _MOST_SPARE_ROWS:
        raise TokenizerError(
            f"The model has {rows:,} embedding rows, but the base of {tokenizer.name} has {min(parts):,} ids. "
            "Give the model that belongs to that base."
        )
    first = _first_unstarted(model, tokenizer, rows)
    if size > rows:
        model.resize_token_embeddings(size, mean_resizing=False)
    started = [new_id for new_id in sorted(parts) if new_id >= first]
    with torch.no_grad():
        for table in _tables(model, size):
            for new_id in started:
                # A character that the base dropped has no parts, and starts as the average token.
                old = table[list(parts[new_id])] if parts[new_id] else table[: min(parts)]
                table[new_id] = old.float().mean(dim=0).to(table.dtype)
    setattr(model.config, _STARTED, {"ids": size, "digest": _digest(tokenizer, size)})
    return started


def _first_unstarted(model: Any, tokenizer: Tokenizer, rows: int) -> int:
    record = getattr(model.config, _STARTED, None)
    if isinstance(record, dict) and record.get("digest") == _digest(tokenizer, record.get("ids", 0)):
        return int(record["ids"])
    base = tokenizer.provenance.base or {}
    return rows if base.get("vocab_size") == rows else 0  # resized by other means for the base, itself an extension


def _digest(tokenizer: Tokenizer, size: int) -> str:
    pieces = [tokenizer.id_to_token(new_id) for new_id in sorted(tokenizer.provenance.new_token_parts) if new_id < size]
    return hashlib.sha256(json.dumps(pieces).encode()).hexdigest()[:16]


def _tables(model: Any, size: int) -> list[Any]:
    """Every tensor with a row for each id: embeddings, and the output layer's weights and bias. Tied ones come once."""
    layers = [model.get_input_embeddings(), model.get_output_embeddings()]
    if getattr(model.config, "is_encoder_decoder", False):
        sides = (getattr(model.base_model, side, None) for side in ("encoder", "decoder"))
        layers += [getattr(side, "embed_tokens", None) for side in sides]
    tables = [getattr(layer, name, None) for layer in layers for name in ("weight", "bias")]
    if hasattr(model, "final_logits_bias"):
        tables.append(model.final_logits_bias[0])
    return list({table.data_ptr(): table for table in tables if table is not None and len(table) >= size}.values())
