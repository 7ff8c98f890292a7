"""The recipe for a new vocabulary on the pipeline of any tokenizer."""

import json
from dataclasses import asdict
from typing import Any

from tokenizer_lib.errors import RecipeError
from tokenizer_lib.files import PathLike
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.borrowed import STAGES, BorrowedPipeline
from tokenizer_lib.recipe.checks import can_be_special
from tokenizer_lib.recipe.templates import TEXTS, Slot, parse_template
from tokenizer_lib.tokenizer import Tokenizer, load
from tokenizer_lib.tokenizer.layout import find_layout

_MODEL_SETTINGS = ("continuing_subword_prefix", "end_of_word_suffix", "max_input_chars_per_word")
_SMALLEST_ROOM = 1024  # every byte, with and without both word marks
_TOKEN_FLAGS = ("single_word", "lstrip", "rstrip")


def recipe_like(source: Tokenizer | PathLike) -> Recipe:
    """Its kind, size, stages, special tokens, roles and templates. Added tokens that are not special stay behind."""
    tokenizer = source if isinstance(source, Tokenizer) else load(source)
    if tokenizer.provenance.recipe is not None:
        return tokenizer.provenance.recipe
    library = tokenizer.library
    roles = tokenizer.roles.assigned()
    if tokenizer.unknown_id is not None:
        roles["unk"] = tokenizer.id_to_token(tokenizer.unknown_id)
    slots = [_slots(tokenizer, pair=pair) for pair in (False, True)]
    in_templates = [slot.name for template in slots for slot in template if slot.name not in TEXTS]
    needed = {*filter(can_be_special, tokenizer.special_tokens), *roles.values(), *in_templates}
    kind = _kind(tokenizer)
    if kind != "bpe" and "unk" not in roles:
        roles["unk"] = "<unk>"
    special_tokens = list(dict.fromkeys([*sorted(needed, key=library.token_to_id), *roles.values()]))
    fields = {
        "kind": kind,
        "vocab_size": max(tokenizer.vocab_size, _SMALLEST_ROOM + len(special_tokens)),
        "special_tokens": special_tokens,
        "roles": dict.fromkeys(asdict(tokenizer.roles)) | roles,
        "template": _template(slots[0], special_tokens, pair=False),
        "pair_template": _template(slots[1], special_tokens, pair=True),
        "byte_fallback": kind != "bpe" and tokenizer.spelling.byte_pieces,
    }
    stages = {name: getattr(library, name) for name in STAGES}
    saved = {
        "source": tokenizer.provenance.hub_repo or tokenizer.name,
        "stages": {name: None if one is None else json.loads(one.__getstate__()) for name, one in stages.items()},
        "model": {name: value for name in _MODEL_SETTINGS if (value := getattr(library.model, name, None))},
        "token_flags": _token_flags(tokenizer),
        "config": tokenizer.config,
        "fields": fields,
    }
    return Recipe.from_dict({**fields, "like": BorrowedPipeline.from_dict(saved)})


def _kind(tokenizer: Tokenizer) -> str:
    model, byte_level = tokenizer.model_type, tokenizer.spelling.byte_level
    if model == "WordLevel" or (byte_level and model != "BPE"):
        what = "a list of whole words" if model == "WordLevel" else f"a byte-level {model}"
        raise RecipeError(f"{tokenizer.name} is {what}, which cannot be trained here. Pick a kind or a preset instead.")
    return {"BPE": "bpe" if byte_level else "char-bpe"}.get(model, model.lower())


def _slots(tokenizer: Tokenizer, *, pair: bool) -> list[Slot]:
    return [
        Slot(tokenizer.id_to_token(part.token_id) if part.text is None else TEXTS[part.text], part.type_id)
        for part in find_layout(tokenizer.library, pair=pair).parts
    ]


def _template(slots: list[Slot], special_tokens: list[str], *, pair: bool) -> str:
    plain = " ".join(slot.name for slot in slots)
    if parse_template(plain, special_tokens, pair=pair) == slots:
        return plain
    return " ".join(f"{name}:{type_id}" if type_id or name in TEXTS else name for name, type_id in slots)


def _token_flags(tokenizer: Tokenizer) -> dict[str, Any]:
    """RoBERTa's ``<mask>`` takes the space before it along."""
    specials = [token for token in tokenizer.added_tokens.values() if token.special]
    flags = {token.content: [flag for flag in _TOKEN_FLAGS if getattr(token, flag)] for token in specials}
    return {token: names for token, names in flags.items() if names}
