"""The recipe that a run starts from: a saved one, a preset, or the pipeline of any tokenizer, with some changes."""

import base64
import os
from dataclasses import asdict, fields, replace
from typing import Any

from tokenizer_lib.errors import RecipeError
from tokenizer_lib.files import PathLike
from tokenizer_lib.internals import stage_steps, stages_json
from tokenizer_lib.recipe import KINDS, Recipe
from tokenizer_lib.recipe.borrowed import STAGES, TRAINER_SWITCHES, BorrowedPipeline
from tokenizer_lib.recipe.checks import can_be_special, check_choice, check_field_names
from tokenizer_lib.recipe.kinds import Kind, kind_of_file, kinds_that
from tokenizer_lib.recipe.pipeline import STRETCHES
from tokenizer_lib.recipe.presets import PRESETS
from tokenizer_lib.recipe.templates import TEXTS, Slot, parse_template
from tokenizer_lib.tokenizer import Tokenizer, load
from tokenizer_lib.tokenizer.inputs.template_layout import find_layout
from tokenizer_lib.tokenizer.sentencepiece_proto import parse_model, user_defined_pieces
from tokenizer_lib.tokenizer.transformers_config import extra_tokens, for_both_versions, named_tokens
from tokenizer_lib.wording import settings_listed

_MODEL_SETTINGS = ("continuing_subword_prefix", "end_of_word_suffix", "max_input_chars_per_word")
_SMALLEST_ROOM = 1024  # every byte, with and without both word marks
# The source's other settings belong to its class or to its ids.
_KEPT_SETTINGS = ("chat_template", "model_max_length", "model_input_names", "padding_side", "truncation_side")
_TOKEN_FLAGS = ("single_word", "lstrip", "rstrip")


def choose_recipe(
    *,
    recipe: Recipe | PathLike | None = None,
    preset: str | None = None,
    like: Tokenizer | PathLike | None = None,
    by_counts: bool = False,
    **changes: Any,
) -> Recipe:
    """``by_counts`` says that the text will be counted, or go to an engine, so SentencePiece cannot train it."""
    starts = [name for name, given in (("recipe", recipe), ("preset", preset), ("like", like)) if given is not None]
    if len(starts) > 1:
        raise RecipeError(
            settings_listed(starts), " each give a whole recipe. Give one of them, and change its fields."
        )
    check_field_names(changes, [field.name for field in fields(Recipe)])
    if preset is not None:
        check_choice("preset", preset, PRESETS)
        start = PRESETS[preset]
    elif like is not None:
        return _changed_like(like if isinstance(like, Tokenizer) else load(like), changes, by_counts=by_counts)
    elif recipe is not None:
        if not isinstance(recipe, Recipe | str | os.PathLike):
            raise RecipeError(f"recipe is a {type(recipe).__name__}. Give a Recipe, or the path of a saved one.")
        start = recipe if isinstance(recipe, Recipe) else Recipe.load(recipe)
    else:
        return Recipe(**changes)
    return start.changed(**changes) if changes else start


def rules_out_sentencepiece(engine: str | None, scheduler: str | None) -> bool:
    return scheduler is not None or engine not in (None, "sentencepiece")


def _changed_like(source: Tokenizer, changes: dict[str, Any], *, by_counts: bool) -> Recipe:
    """A ``.model`` is trained as its makers did, unless what is asked for needs one of our own kinds."""
    kind = KINDS.get(str(changes.get("kind")))
    own_kind = kind is not None and not kind.sentencepiece
    needs_ours = by_counts or own_kind or bool(changes.keys() & {"min_frequency", "splitting"})
    start = recipe_like(source, by_its_trainer=not needs_ours)
    return start.changed(**changes) if changes else start


def recipe_like(source: Tokenizer | PathLike, *, by_its_trainer: bool = True) -> Recipe:
    """Its kind, size, stages, special tokens, roles and templates. Added tokens that are not special stay behind."""
    tokenizer = source if isinstance(source, Tokenizer) else load(source)
    if tokenizer.provenance.recipe is not None:
        # How text is read, and how rare an entry may be, are no part of a pipeline.
        return replace(
            tokenizer.provenance.recipe, min_documents=Recipe.min_documents, phrases_only=False, plain_lines=False
        )
    library = tokenizer.library
    roles = tokenizer.roles.assigned()
    if tokenizer.unknown_id is not None:
        roles["unk"] = tokenizer.id_to_token(tokenizer.unknown_id)
    slots = [_slots(tokenizer, pair=pair) for pair in (False, True)]
    in_templates = [slot.name for template in slots for slot in template if slot.name not in TEXTS]
    needed = {*filter(can_be_special, tokenizer.special_tokens), *roles.values(), *in_templates}
    rules = _sentencepiece_rules(tokenizer) if by_its_trainer else {}
    kind = _kind(tokenizer, sentencepiece=bool(rules))
    if not kind.byte_level and "unk" not in roles:
        roles["unk"] = "<unk>"
    special_tokens = list(dict.fromkeys([*sorted(needed, key=library.token_to_id), *roles.values()]))
    fields = {
        "kind": kind.name,
        "vocab_size": max(tokenizer.vocab_size, _SMALLEST_ROOM + len(special_tokens)),
        "special_tokens": special_tokens,
        "roles": dict.fromkeys(asdict(tokenizer.roles)) | roles,
        "template": _template(slots[0], special_tokens, pair=False),
        "pair_template": _template(slots[1], special_tokens, pair=True),
        "byte_fallback": not kind.byte_level and tokenizer.spelling.byte_pieces,
        **rules,
    }
    saved = {
        "source": tokenizer.provenance.hub_name() or tokenizer.name,
        "stages": stages_json(library, STAGES),
        "model": _model_settings(tokenizer, sentencepiece=bool(rules)),
        "token_flags": _token_flags(tokenizer),
        "config": _settings(tokenizer, special_tokens),
        "fields": fields,
    }
    return Recipe.from_dict({**fields, "like": BorrowedPipeline.from_dict(saved)})


def _sentencepiece_rules(tokenizer: Tokenizer) -> dict[str, Any]:
    """How a ``.model`` was trained, as far as a recipe has fields for it."""
    if tokenizer.sentencepiece_model is None:
        return {}
    trainer = parse_model(tokenizer.sentencepiece_model).trainer_spec
    return {
        "split_digits": trainer.split_digits,
        "merge_across_spaces": not trainer.split_by_whitespace,
        "max_token_length": trainer.max_sentencepiece_length,
        "character_coverage": round(trainer.character_coverage, 6),  # it is stored in single precision
    }


def _model_settings(tokenizer: Tokenizer, *, sentencepiece: bool) -> dict[str, Any]:
    settings = {name: value for name in _MODEL_SETTINGS if (value := getattr(tokenizer.library.model, name, None))}
    if sentencepiece and tokenizer.sentencepiece_model is not None:
        proto = parse_model(tokenizer.sentencepiece_model)
        proto.normalizer_spec.ClearField("normalization_rule_tsv")  # a path on its maker's machine
        settings["sentencepiece"] = {
            "trainer": {name: getattr(proto.trainer_spec, name) for name in TRAINER_SWITCHES},
            "normalizer": base64.b64encode(proto.normalizer_spec.SerializeToString()).decode(),
            "user_defined": [piece for piece in user_defined_pieces(proto) if piece not in tokenizer.special_tokens],
        }
    return settings


def _settings(tokenizer: Tokenizer, special_tokens: list[str]) -> dict[str, Any]:
    config = tokenizer.config
    settings = {name: config[name] for name in _KEPT_SETTINGS if config.get(name) is not None}
    settings |= {name: token for name, token in named_tokens(config).items() if token in special_tokens}
    settings["additional_special_tokens"] = [token for token in extra_tokens(config) if token in special_tokens]
    return for_both_versions(settings)


def _kind(tokenizer: Tokenizer, *, sentencepiece: bool) -> Kind:
    model, byte_level = tokenizer.model_type, tokenizer.spelling.byte_level
    if any(cut.get("pattern") == {"Regex": STRETCHES} for cut in stage_steps(tokenizer.library.pre_tokenizer)):
        # With its pipeline alone, plain merges would learn whole sentences.
        able = kinds_that(lambda kind: kind.phrases)
        raise RecipeError(f"{tokenizer.name} has phrases as tokens, and came without its recipe. Pick {able} instead.")
    if model == "WordLevel" or (byte_level and model != "BPE"):
        what = "a list of whole words" if model == "WordLevel" else f"a byte-level {model}"
        raise RecipeError(f"{tokenizer.name} is {what}, which cannot be trained here. Pick a kind or a preset instead.")
    return kind_of_file(model, byte_level=byte_level, sentencepiece=sentencepiece)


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
