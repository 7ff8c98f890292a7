"""Write a copy of the base that has only some of its entries. They keep their order, and are numbered anew."""

from collections.abc import Mapping, Sequence
from typing import Any

from tokenizer_lib.adapting.lineage import derived
from tokenizer_lib.internals import Json, from_json, json_of, stage_steps
from tokenizer_lib.tokenizer import Provenance, Tokenizer
from tokenizer_lib.tokenizer.sentencepiece_proto import parse_model


def build(base: Tokenizer, content: Json, old_ids: Sequence[int], *, name: str, provenance: Provenance) -> Tokenizer:
    """``content`` is the base's ``tokenizer.json``, which is left as it is."""
    new_ids = {old_id: new_id for new_id, old_id in enumerate(old_ids)}
    added = [token | {"id": new_ids[token["id"]]} for token in content["added_tokens"] if token["id"] in new_ids]
    processor = base.library.post_processor and json_of(base.library.post_processor)
    for step in stage_steps(processor):
        _renumber_template(step, new_ids)
    model = cut_model(content["model"], new_ids)
    if base.model_type != "Unigram":
        # An added token that the model lacks is numbered from the model's size on loading, so its id would shift.
        last = max(model["vocab"].values())
        model["vocab"] |= {token["content"]: token["id"] for token in added if token["id"] < last}
    library = from_json(content | {"model": model, "added_tokens": added, "post_processor": processor})
    return derived(base, library, _cut_sentencepiece(base, new_ids), name=name, provenance=provenance)


def cut_model(model: Json, new_ids: Mapping[int, int]) -> Json:
    if model["type"] == "Unigram":
        vocab = [entry for old_id, entry in enumerate(model["vocab"]) if old_id in new_ids]
        return model | {"vocab": vocab, "unk_id": new_ids.get(model["unk_id"])}
    ids = {piece: new_ids[old_id] for piece, old_id in model["vocab"].items() if old_id in new_ids}
    if model["type"] != "BPE":
        return model | {"vocab": ids}
    prefix = model["continuing_subword_prefix"] or ""
    merges = [
        (left, right)
        for left, right in model["merges"]
        if left in ids and right in ids and left + right.removeprefix(prefix) in ids
    ]
    return model | {"vocab": ids, "merges": merges}


def _renumber_template(step: Json, new_ids: Mapping[int, int]) -> None:
    for token in step.get("special_tokens", {}).values():
        token["ids"] = [new_ids.get(old_id, old_id) for old_id in token["ids"]]  # one that is listed may be unused
    for role in ("cls", "sep"):
        if role in step:
            step[role] = [step[role][0], new_ids[step[role][1]]]


def _cut_sentencepiece(base: Tokenizer, new_ids: Mapping[int, int]) -> Any:
    if base.sentencepiece_model is None:
        return None
    whole = parse_model(base.sentencepiece_model)
    proto = parse_model(base.sentencepiece_model)
    proto.ClearField("pieces")
    proto.pieces.extend(piece for old_id, piece in enumerate(whole.pieces) if old_id in new_ids)
    spec = proto.trainer_spec
    for field in ("unk_id", "bos_id", "eos_id", "pad_id"):
        setattr(spec, field, new_ids.get(getattr(spec, field), -1))
    return proto
