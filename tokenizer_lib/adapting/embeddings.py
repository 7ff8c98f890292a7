"""Make a ``transformers`` model follow its tokenizer through every extension and trim since its base."""

import hashlib
import json
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tokenizer_lib.adapting import model_settings
from tokenizer_lib.adapting.checks import check_is_tokenizer
from tokenizer_lib.adapting.id_tables import resize_tables, row_count
from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.tokenizer import Tokenizer

# Kept in the model's config, and so in its saved folder: which new ids have had their rows started, and the last trim.
_STARTED, _TRIMMED = "tokenizer_workbench_rows", "tokenizer_workbench_trim"
# Models round their tables up, Phi-2 by 905 rows. One with far more has another vocabulary, and those rows are trained.
_MOST_SPARE_ROWS = 4096


class VocabularyChange(NamedTuple):
    """One trim, or one or more extensions in a row."""

    old_ids: list[int]
    parts: Mapping[int, Any]
    base: Mapping[str, Any]

    @property
    def ids_before(self) -> int:
        return min(self.parts) if self.parts else int(self.base["vocab_size"])


class Stage(NamedTuple):
    """Where a model stands in its tokenizer's line of changes."""

    rows: int
    last_trim: str | None

    @staticmethod
    def of(model: Any) -> "Stage":
        return Stage(row_count(model), getattr(model.config, _TRIMMED, None))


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
    changes, started = changes_since(Stage.of(model), tokenizer), list[int]()
    for change in changes:
        if change.old_ids:
            _cut(model, change.old_ids, change.ids_before)
            kept = set(started)
            started = [new_id for new_id, old_id in enumerate(change.old_ids) if old_id in kept]
        else:
            started += _grow(model, change, tokenizer if change is changes[-1] else None)
    model_settings.give_roles(model, tokenizer)
    return started


def _changes(tokenizer: Tokenizer) -> list[VocabularyChange]:
    """The earliest first."""
    history = tokenizer.provenance
    step: Mapping[str, Any] = {"old_ids": history.old_ids, "new_token_parts": history.new_token_parts}
    base, changes = history.base, []
    while base:
        parts = {int(new_id): old for new_id, old in step.get("new_token_parts", {}).items()}
        if parts or step.get("old_ids"):
            changes.append(VocabularyChange(list(step.get("old_ids", ())), parts, base))
        step, base = base, base.get("base")
    return changes[::-1]


def changes_since(stage: Stage, tokenizer: Tokenizer) -> list[VocabularyChange]:
    """Those that a model at ``stage`` has yet to follow."""
    (rows, last_trim), changes, name = stage, _changes(tokenizer), tokenizer.name
    made = [place for place, change in enumerate(changes) if change.old_ids and _digest(change.old_ids) == last_trim]
    left = changes[made[-1] + 1 :] if made else changes
    for place, change in enumerate(left):
        if _fits(rows, left[place:], tokenizer):
            return left[place:]
        if change.old_ids and last_trim:
            raise TokenizerError(f"The model was trimmed for another tokenizer than {name}. Load the original again.")
    if left:
        raise TokenizerError(
            f"The model has {rows:,} embedding rows, but the base of {name} has {left[0].ids_before:,} ids. "
            "Give the model that belongs to that base."
        )
    return []


def _fits(rows: int, changes: Sequence[VocabularyChange], tokenizer: Tokenizer) -> bool:
    """Only special tokens may lack a row, as the image token does in Gemma 3's models of text alone."""
    special = set(tokenizer.special_tokens.values())
    for change in reversed(changes):
        special = {change.old_ids[one] for one in special} if change.old_ids else special
    first = changes[0]
    most = max(first.parts) + 1 if first.parts else first.ids_before
    return rows <= most + _MOST_SPARE_ROWS and special.issuperset(range(rows, first.ids_before))


def _cut(model: Any, old_ids: list[int], ids_before: int) -> None:
    def kept_rows(rows: Any, number: int) -> Any:
        """A class may ask for some more rows than its vocabulary has ids."""
        return rows[[*old_ids[: bisect_left(old_ids, len(rows))], *range(ids_before, len(rows))][:number]]

    rows = row_count(model)
    model_settings.check_no_times_past(model, ids_before, rows)
    edits = model_settings.Renumbering(old_ids, ids_before).edits(model, rows)
    sizes = model_settings.size_settings(model_settings.configs_of(model), rows)
    edits += [(config, name, bisect_left(old_ids, size)) for config, name, size in sizes]
    resize_tables(model, edits, kept_rows)
    setattr(model.config, _TRIMMED, _digest(old_ids))
    vars(model.config).pop(_STARTED, None)


def _grow(model: Any, change: VocabularyChange, tokenizer: Tokenizer | None) -> list[int]:
    """``tokenizer`` is None where a trim follows, which leaves no pieces to check the model's record against."""
    import torch  # a transformers model has brought it along

    def padded(rows: Any, number: int) -> Any:
        more = number - len(rows)
        return torch.cat([rows, _mean(rows[: min(parts)]).expand(more, *rows.shape[1:])]) if more else rows

    parts, size = change.parts, max(change.parts) + 1
    model_settings.check_no_times_past(model, change.ids_before, size)
    first = _first_unstarted(model, change, tokenizer)
    sizes = model_settings.size_settings(model_settings.configs_of(model), row_count(model))
    started = [new_id for new_id in sorted(parts) if new_id >= first]
    for table in resize_tables(model, [(config, name, max(old, size)) for config, name, old in sizes], padded):
        rows = table.rows
        for new_id in started:
            # A character that the base dropped has no parts, and starts as the average token.
            rows[new_id] = _mean(rows[list(parts[new_id])] if parts[new_id] else rows[: min(parts)])
    if tokenizer:
        model_settings.name_clips_eos(model, tokenizer)
        setattr(model.config, _STARTED, {"ids": size, "digest": _digest(_new_pieces(tokenizer, size))})
    return started


def _mean(rows: Any) -> Any:
    """Whole numbers, such as the experts that an id is sent to, have no mean."""
    return rows.float().mean(dim=0).to(rows.dtype) if rows.is_floating_point() else rows[0]


def _first_unstarted(model: Any, change: VocabularyChange, tokenizer: Tokenizer | None) -> int:
    record, rows = getattr(model.config, _STARTED, None), row_count(model)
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
