"""The token ids in a model's config and generation config."""

from collections.abc import Iterator, Mapping
from typing import Any

from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.tokenizer import Tokenizer

# A model cannot do without the token of such a setting: eos_token_id, image_token_index, DeBERTa's pad_index.
_NEEDED_ENDINGS = ("_token_id", "_token_ids", "_token_index", "bos_index", "eos_index", "pad_index", "unk_index")
_NEEDED_TABLES = ("lang_to_id", "task_to_id")
_BANNED_IDS = ("suppress_tokens", "begin_suppress_tokens")


def renumbered_settings(model: Any, new_ids: Mapping[int, int], ids_before: int) -> list[tuple[Any, str, Any]]:
    """What to set after a trim, as ``(config, name, value)``. A ban on an entry that was dropped goes with it."""

    def needed(name: str, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [new_id for one in value if (new_id := needed(name, one)) is not None]
        if not isinstance(value, int) or value < 0:
            return value
        if value < ids_before and value not in new_ids:
            raise TokenizerError(
                f"The model's {name} is {value}, an ordinary entry that the trim dropped. Make that token a special "
                "one with extend, or add its text to the corpus, and trim again."
            )
        return new_ids.get(value)  # an id past the vocabulary meant nothing before either

    def all_kept(ids: list[int]) -> list[int] | None:
        return [new_ids[old_id] for old_id in ids] if all(old_id in new_ids for old_id in ids) else None

    def renumbered(name: str, value: Any) -> Any:
        if name.endswith(_NEEDED_ENDINGS) or name == "mask_index":
            return needed(name, value)
        if name in _NEEDED_TABLES:
            return {key: needed(name, old_id) for key, old_id in value.items()}
        if name == "forced_decoder_ids":
            return [[place, needed(name, old_id)] for place, old_id in value]
        if name in _BANNED_IDS:
            return [new_ids[old_id] for old_id in value if old_id in new_ids]
        if name == "bad_words_ids":
            return list(filter(None, map(all_kept, value))) or None
        if name == "sequence_bias":
            pairs = value.items() if isinstance(value, dict) else value
            return [[kept, bias] for ids, bias in pairs if (kept := all_kept(ids))] or None
        return value

    return [
        (config, name, new)
        for config in _configs(model)
        for name, value in vars(config).items()
        if value is not None and (new := renumbered(name, value)) is not value
    ]


def give_roles(model: Any, tokenizer: Tokenizer) -> None:
    """Tell the model of the roles that an extension gave. It still stops at its old EOS too."""
    given: set[str] = set()
    base = tokenizer.provenance.base
    while base:
        given.update(base.get("new_roles", ()))
        base = base.get("base")
    # RoBERTa counts positions from its padding id, so another one would shift them all.
    if hasattr(getattr(model.base_model, "embeddings", None), "padding_idx"):
        given.discard("pad")
    generation = getattr(model, "generation_config", None)
    for role in given.intersection(("pad", "bos", "eos")):
        name = f"{role}_token_id"
        if (token_id := getattr(tokenizer, name)) is None:
            continue
        setattr(model.config.get_text_config(), name, token_id)
        if generation is not None:
            old = getattr(generation, name, None) if role == "eos" else None
            stops = [one for one in (old if isinstance(old, list) else [old]) if one not in (None, token_id)]
            setattr(generation, name, [token_id, *stops] if stops else token_id)


def _configs(model: Any) -> Iterator[Any]:
    """A model's parts can have configs of their own, which may be the same object or a copy."""
    found = [getattr(part, name, None) for part in model.modules() for name in ("config", "generation_config")]
    return iter({id(config): config for config in found if hasattr(config, "to_dict")}.values())
