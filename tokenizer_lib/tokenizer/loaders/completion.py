"""Give a loaded tokenizer what its file leaves out: roles, a decoder, a template."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tokenizers import AddedToken, Regex, decoders
from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.internals import from_json, stage_steps
from tokenizer_lib.recipe import Roles
from tokenizer_lib.recipe.pipeline import space_mark_decoder
from tokenizer_lib.recipe.roles import USUAL_NAMES
from tokenizer_lib.recipe.templates import pair_template_for, post_processor_json
from tokenizer_lib.tokenizer import transformers_config
from tokenizer_lib.tokenizer.loaders.config_files import declared_tokens
from tokenizer_lib.tokenizer.provenance import Provenance
from tokenizer_lib.tokenizer.spelling import Spelling
from tokenizer_lib.tokenizer.tokenizer import Tokenizer

# Their templates look like BERT's, but their models refuse type ids.
_WITHOUT_TYPE_IDS = ("distilbert", "modernbert", "mpnet")


def complete(
    library: LibraryTokenizer, config: dict[str, Any], provenance: Provenance, model: bytes | None = None
) -> Tokenizer:
    if library.model.id_to_token(0) is None and not library.get_vocab_size(with_added_tokens=False):
        raise TokenizerError("Its vocabulary is empty. Train it before saving it.")
    baked = tuple(setting for setting in ("padding", "truncation") if getattr(library, setting))
    library.no_padding()
    library.no_truncation()
    if dropout := getattr(library.model, "dropout", None):
        library.model.dropout = None
    added = library.get_added_tokens_decoder().values()
    declared = declared_tokens(config, {token.content for token in added})
    # A SentencePiece model matches its ordinary added tokens itself, and the twin must do as it does.
    library.add_tokens([token for token in declared if token.special or model is None])
    model_type = config.get("model_type") or provenance.model_type
    roles = settle_roles(
        library, config | {"model_type": model_type}, marks_specials=any(token.special for token in added)
    )
    add_missing_decoder(library)
    decode_word_ends(library)
    kept = {"model_input_names": ["input_ids", "attention_mask"]} if model_type in _WITHOUT_TYPE_IDS else {}
    return Tokenizer(
        library,
        roles=roles,
        provenance=replace(provenance, baked_lengths=baked, baked_dropout=dropout or None, model_type=model_type),
        sentencepiece_model=model,
        config=kept | kept_settings(config, model_type),
    )


def kept_settings(config: Mapping[str, Any], model_type: str | None) -> dict[str, Any]:
    """Every setting. What saving writes anyway for the generic class is left out: its name, the roles, a default."""
    spelt = transformers_config.for_both_versions(config)
    settings = {name: value for name, value in spelt.items() if transformers_config.is_setting(name)}
    settings.pop("model_type", None)
    if transformers_config.is_generic(settings.get("tokenizer_class")):
        del settings["tokenizer_class"]
        if model_type:  # which alone would imply the model's own class
            settings["tokenizer_class"] = transformers_config.GENERIC_CLASS
        if settings.get("clean_up_tokenization_spaces") is False:
            del settings["clean_up_tokenization_spaces"]
        for name in transformers_config.ROLE_SETTINGS:
            if settings.get(name):
                del settings[name]
    return settings


def settle_roles(library: LibraryTokenizer, config: Mapping[str, Any], *, marks_specials: bool) -> Roles:
    """The config's roles where it speaks, else the usual names. Each role's token becomes a special token."""
    added = {token.content: token for token in library.get_added_tokens_decoder().values()}
    usual = [name for names in USUAL_NAMES.values() for name in names]
    candidates = added if marks_specials else [name for name in usual if library.token_to_id(name) is not None]
    # A model's own class brings default roles, which the usual names stand in for. The generic class has none.
    guessing = config.get("tokenizer_class") not in ("PreTrainedTokenizerFast", "TokenizersBackend")
    guessing = guessing or not any(f"{role}_token" in config for role in USUAL_NAMES)
    roles: dict[str, Any] = Roles.from_usual_names(candidates if guessing else ()).assigned()
    if unknown := getattr(library.model, "unk_token", None):
        roles["unk"] = unknown
    if {"bos", "eos", "mask"} <= roles.keys():
        roles = {"cls": roles["bos"], "sep": roles["eos"]} | roles  # as RoBERTa and XLM-R use them
    if config.get("model_type") == "gpt2":
        roles.setdefault("unk", roles.get("eos"))
    for role in USUAL_NAMES:
        token = config.get(f"{role}_token", roles.get(role))
        roles[role] = token.get("content") if isinstance(token, dict) else token
    roles = {role: token for role, token in roles.items() if token and library.token_to_id(token) is not None}
    unmarked = [token for token in dict.fromkeys(roles.values()) if token not in added]
    library.add_special_tokens([AddedToken(token, special=True, normalized=False) for token in unmarked])
    return Roles(**roles)


def add_missing_decoder(library: LibraryTokenizer) -> None:
    if library.decoder is not None:
        return
    spelling = Spelling.of(library)
    cuts = stage_steps(library.pre_tokenizer)
    if spelling.byte_level:
        library.decoder = decoders.ByteLevel()
    elif spelling.continuation_prefix:
        library.decoder = decoders.WordPiece(spelling.continuation_prefix)
    elif spelling.word_end_suffix:
        library.decoder = decoders.BPEDecoder(spelling.word_end_suffix)
    elif spelling.space_mark:
        prefixed = any(step.get("prepend_scheme", "never") != "never" for step in cuts) or any(
            step["type"] == "Prepend" for step in stage_steps(library.normalizer)
        )
        library.decoder = space_mark_decoder(
            byte_fallback=spelling.byte_pieces, strip_first_space=prefixed, mark=spelling.space_mark
        )
    elif library.token_to_id(" ") is not None:
        library.decoder = decoders.Sequence([decoders.ByteFallback(), decoders.Fuse()])


def decode_word_ends(library: LibraryTokenizer) -> None:
    """CLIP's file leaves it to its class to turn ``</w>`` into a space."""
    suffix = getattr(library.model, "end_of_word_suffix", None)
    if suffix and [step["type"] for step in stage_steps(library.decoder)] == ["ByteLevel"]:
        last_space = decoders.Replace(Regex(r" \z"), "")
        library.decoder = decoders.Sequence([library.decoder, decoders.Replace(suffix, " "), last_space])


def set_template(library: LibraryTokenizer, template: str, pair_template: str | None = None) -> None:
    special_ids = {token.content: token_id for token_id, token in sorted(library.get_added_tokens_decoder().items())}
    processor = post_processor_json(template, pair_template or pair_template_for(template), special_ids)
    library.post_processor = from_json({"post_processor": processor}).post_processor
