"""Make a ``transformers`` model follow its tokenizer through every extension and trim since its base."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from tokenizer_lib.adapting.checks import check_is_tokenizer
from tokenizer_lib.adapting.model_settings import give_roles, renumbered_settings
from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.tokenizer import Tokenizer

# Kept in the model's config, and so in its saved folder: which new ids have had their rows started, and the last trim.
_STARTED, _TRIMMED = "tokenizer_workbench_rows", "tokenizer_workbench_trim"
# Models round their tables up, Phi-2 by 905 rows. One with far more has another vocabulary, and those rows are trained.
_MOST_SPARE_ROWS = 4096


class _Change(NamedTuple):
    """One trim, or one or more extensions in a row."""

    old_ids: list[int]
    parts: Mapping[int, Any]
    base: Mapping[str, Any]

    @property
    def ids_before(self) -> int:
        return min(self.parts) if self.parts else int(self.base["vocab_size"])

    def fits(self, rows: int) -> bool:
        most = max(self.parts) + 1 if self.parts else self.ids_before
        return self.ids_before <= rows <= most + _MOST_SPARE_ROWS


def resize_embeddings(model: Any, tokenizer: Tokenizer) -> list[int]:
    """Change ``model`` in place to fit an extended or a trimmed tokenizer. Returns the ids whose rows are new.

    After an extension, each new id's rows start at the mean of those of the old ids that spell it. Spare rows are
    used first, and rows that an earlier call started are left alone, since they may have been trained.
    After a trim, each entry keeps its rows under its new id, and the ids in the model's configs follow.
    """
    check_is_tokenizer(tokenizer, "The tokenizer")
    if tokenizer.provenance.base is None:
        raise TokenizerError(
            f"{tokenizer.name} has no map of new ids. Give a result of extend() or trim(), or its whole saved folder."
        )
    if not hasattr(model, "resize_token_embeddings"):
        raise TokenizerError(f"A {type(model).__name__} is not a transformers model. Give one from from_pretrained().")
    changes, started = _changes(tokenizer), list[int]()
    for change in _still_to_make(model, changes, tokenizer.name):
        if change.old_ids:
            _cut(model, change.old_ids, change.ids_before)
            kept = set(started)
            started = [new_id for new_id, old_id in enumerate(change.old_ids) if old_id in kept]
        else:
            started += _grow(model, change, tokenizer if change is changes[-1] else None)
    give_roles(model, tokenizer)
    return started


def _changes(tokenizer: Tokenizer) -> list[_Change]:
    """The earliest first."""
    history = tokenizer.provenance
    step: Mapping[str, Any] = {"old_ids": history.old_ids, "new_token_parts": history.new_token_parts}
    base, changes = history.base, []
    while base:
        parts = {int(new_id): old for new_id, old in step.get("new_token_parts", {}).items()}
        if parts or step.get("old_ids"):
            changes.append(_Change(list(step.get("old_ids", ())), parts, base))
        step, base = base, base.get("base")
    return changes[::-1]


def _still_to_make(model: Any, changes: list[_Change], name: str) -> list[_Change]:
    rows, last_trim = _rows(model), getattr(model.config, _TRIMMED, None)
    made = [place for place, change in enumerate(changes) if change.old_ids and _digest(change.old_ids) == last_trim]
    left = changes[made[-1] + 1 :] if made else changes
    for place, change in enumerate(left):
        if change.fits(rows):
            return left[place:]
        if change.old_ids and last_trim:
            raise TokenizerError(f"The model was trimmed for another tokenizer than {name}. Load the original again.")
    if left:
        raise TokenizerError(
            f"The model has {rows:,} embedding rows, but the base of {name} has {left[0].ids_before:,} ids. "
            "Give the model that belongs to that base."
        )
    return []


def _cut(model: Any, old_ids: list[int], ids_before: int) -> None:
    import torch  # a transformers model has brought it along

    new_ids = {old_id: new_id for new_id, old_id in enumerate(old_ids)}
    settings = renumbered_settings(model, new_ids, ids_before)  # this may refuse, so nothing has changed yet
    layers = [layer for layer in model.modules() if getattr(layer, "num_embeddings", None) == _rows(model)]
    paddings = {layer: new_ids.get(layer.padding_idx) for layer in layers if layer.padding_idx is not None}
    with torch.no_grad():
        for table in _tables(model, ids_before):
            table[: len(old_ids)] = table[old_ids]
    model.resize_token_embeddings(len(old_ids), mean_resizing=False)
    for layer, padding in paddings.items():
        layer.padding_idx = padding
    for holder, name, value in settings:
        setattr(holder, name, value)
    setattr(model.config, _TRIMMED, _digest(old_ids))
    vars(model.config).pop(_STARTED, None)


def _grow(model: Any, change: _Change, tokenizer: Tokenizer | None) -> list[int]:
    """``tokenizer`` is None where a trim follows, which leaves no pieces to check the model's record against."""
    import torch

    parts, rows = change.parts, _rows(model)
    size = max(parts) + 1
    first = _first_unstarted(model, change, tokenizer)
    if size > rows:
        model.resize_token_embeddings(size, mean_resizing=False)
    started = [new_id for new_id in sorted(parts) if new_id >= first]
    with torch.no_grad():
        for table in _tables(model, size):
            for new_id in started:
                # A character that the base dropped has no parts, and starts as the average token.
                old = table[list(parts[new_id])] if parts[new_id] else table[: min(parts)]
                table[new_id] = old.float().mean(dim=0).to(table.dtype)
    if tokenizer:
        setattr(model.config, _STARTED, {"ids": size, "digest": _digest(_new_pieces(tokenizer, size))})
    return started


def _first_unstarted(model: Any, change: _Change, tokenizer: Tokenizer | None) -> int:
    record, rows = getattr(model.config, _STARTED, None), _rows(model)
    if isinstance(record, dict):
        ids = int(record.get("ids", 0))
        if tokenizer is None or record.get("digest") == _digest(_new_pieces(tokenizer, ids)):
            return ids
    # Without a record, the model may have been resized by other means for an earlier tokenizer of the line.
    earlier_sizes = [change.base.get("vocab_size"), None if tokenizer else max(change.parts) + 1]
    return rows if rows in earlier_sizes else 0


def _new_pieces(tokenizer: Tokenizer, size: int) -> list[str]:
    return [tokenizer.id_to_token(new_id) for new_id in sorted(tokenizer.provenance.new_token_parts) if new_id < size]


def _digest(items: list[Any]) -> str:
    return hashlib.sha256(json.dumps(items).encode()).hexdigest()[:16]


def _rows(model: Any) -> int:
    return len(model.get_input_embeddings().weight)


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
