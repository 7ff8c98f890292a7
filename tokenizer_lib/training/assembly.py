"""From a learnt vocabulary to a whole Tokenizer: stages, special tokens, templates and notes."""

from dataclasses import replace
from typing import Any

from tokenizers import AddedToken, models
from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.errors import Message, Setting
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.chat_markers import CHATML_TEMPLATE
from tokenizer_lib.recipe.pipeline import build_pipeline
from tokenizer_lib.tokenizer import Provenance, Tokenizer
from tokenizer_lib.tokenizer.chat.forms import ANSWER, QUESTION
from tokenizer_lib.tokenizer.chat.template import ChatTemplate, RejectedError
from tokenizer_lib.tokenizer.loaders.completion import set_template
from tokenizer_lib.tokenizer.spelling import BYTE_PIECES
from tokenizer_lib.tokenizer.transformers_config import chat_templates, extra_tokens, for_both_versions, named_tokens
from tokenizer_lib.wording import counted, listed

Scored = list[tuple[str, float]]


def reserved_pieces(recipe: Recipe) -> tuple[str, ...]:
    """The entries that come first and are never learnt."""
    return recipe.added_tokens + (BYTE_PIECES if recipe.byte_fallback else ())


def unigram_model(recipe: Recipe, learnt: Scored) -> models.Model:
    """Unigram matches any entry in the text, so the reserved ones score below their own spelling in characters."""
    reserved = reserved_pieces(recipe)
    never = (max(map(len, reserved)) + 1) * min(-1.0, *(score for _, score in learnt))
    unknown_id = reserved.index(str(recipe.roles.unk))
    return models.Unigram([(piece, never) for piece in reserved] + learnt, unknown_id, recipe.byte_fallback)


def spelling_characters(recipe: Recipe, size: int) -> list[str]:
    """What a Unigram needs to spell a literal ``</s>`` or ``<0x41>``, if that takes under a quarter of its room."""
    reserved = reserved_pieces(recipe)
    characters = sorted(set("".join(reserved)))
    return characters if 4 * len(characters) <= size - len(reserved) else []


def assemble(model: models.Model, provenance: Provenance) -> Tokenizer:
    recipe = provenance.recipe
    assert recipe is not None
    if recipe.like is not None and (longest := recipe.like.part("model").get("max_input_chars_per_word")):
        model.max_input_chars_per_word = longest
    return complete(build_pipeline(recipe, model), provenance)


def complete(library: LibraryTokenizer, provenance: Provenance, sentencepiece_model: bytes | None = None) -> Tokenizer:
    recipe = provenance.recipe
    assert recipe is not None
    flags = recipe.like.part("token_flags") if recipe.like else {}
    library.add_special_tokens(
        [
            AddedToken(token, special=True, normalized=False, **dict.fromkeys(flags.get(token, ()), True))
            for token in recipe.all_special_tokens
        ]
    )
    library.add_tokens([AddedToken(token, special=False, normalized=False) for token in recipe.whole_tokens])
    set_template(library, recipe.template, recipe.pair_template)
    size = library.get_vocab_size()
    notes = (_why_smaller(recipe, size, provenance),) if size < recipe.vocab_size else ()
    config, about_chat = _config(recipe)
    return Tokenizer(
        library,
        name=f"{recipe.kind}-{size}",
        roles=recipe.roles,
        provenance=replace(provenance, notes=notes + about_chat + provenance.notes),
        sentencepiece_model=sentencepiece_model,
        config=config,
    )


def _config(recipe: Recipe) -> tuple[dict[str, Any], tuple[str, ...]]:
    """What ``tokenizer_config.json`` keeps, and a note if a chat template is faulty or had to go."""
    config = _without_lost_tokens(recipe.like.part("config"), recipe) if recipe.like else {}
    if recipe.chat_template:
        return config | {"chat_template": recipe.chat_template}, _template_faults(recipe.chat_template, recipe)
    if recipe.like is None:
        return config, ()
    templates = "\n".join(chat_templates(config).values())
    source = recipe.like.part("fields")
    lost = [
        token for token in source.get("special_tokens", ()) if token in templates and token not in recipe.added_tokens
    ]
    # A template can also ask for a token by its job, as in {{ bos_token }}.
    jobs = {
        f"{role}_token" for role, token in source.get("roles", {}).items() if token and not getattr(recipe.roles, role)
    }
    lost += sorted(name for name in jobs | (recipe.like.part("config").keys() - config.keys()) if name in templates)
    if not lost:
        return config, ()
    del config["chat_template"]
    note = Message(
        f"The chat template of {recipe.like.source} was left out, because it needs {listed(lost)}, which this "
        "vocabulary lacks. Keep its special tokens, or give a template of your own (",
        Setting("chat_template", ...),
        ").",
    )
    return config, (note,)


def _template_faults(template: str, recipe: Recipe) -> tuple[str, ...]:
    if template == CHATML_TEMPLATE:  # trying it would only cost the import of transformers
        return ()
    tokens = {f"{role}_token": token for role, token in recipe.roles.assigned().items()}
    try:
        ChatTemplate(recipe.kind, {"default": template}, tokens).run([QUESTION, ANSWER])
    except RejectedError as error:
        return (f"Your chat template fails on a plain question and its answer: {error.reason}. Correct it.",)
    return ()


def _without_lost_tokens(config: dict[str, Any], recipe: Recipe) -> dict[str, Any]:
    """``transformers`` would add a token that the settings name and the vocabulary lacks, and so give other ids."""
    lost = {name for name, token in named_tokens(config).items() if token not in recipe.special_tokens}
    kept = {name: value for name, value in config.items() if name not in lost}
    if lost:
        del kept["extra_special_tokens"]
    if extra := extra_tokens(config):
        kept["additional_special_tokens"] = [token for token in extra if token in recipe.special_tokens]
    return for_both_versions(kept) if kept != config else config


def left_out_note(recipe: Recipe, left_out: int) -> tuple[str, ...]:
    """For characters that the coverage wants and the size has no room for."""
    if left_out <= 0:
        return ()
    fate = "are spelt in bytes" if recipe.byte_fallback else f"become {recipe.roles.unk}"
    return (
        f"There was no room for {counted(left_out, 'character')} of the corpus. "
        f"The rarest go without an entry and {fate}. Raise the size to keep them.",
    )


def _why_smaller(recipe: Recipe, size: int, provenance: Provenance) -> str:
    if recipe.min_frequency > 1:
        why = f"nothing else occurs {recipe.min_frequency:,} times. Add text, or lower the minimum frequency."
    elif recipe.documents_for_words > 1 and not provenance.from_few_lines:
        why = (
            f"too few long pieces of the text occur in {recipe.min_documents} documents, and a rarer one could "
            "give away a name or a key. Add text, or ask for fewer."
        )
    elif recipe.traits.baseline:
        why = f"the corpus has no other {'characters' if recipe.traits.lists_characters else 'words'}."
    elif recipe.traits.model == "Unigram":
        why = "the corpus has no more pieces that earn an entry. Add text, or ask for fewer."
    else:
        why = "the corpus has nothing left to merge. Add text, or ask for fewer."
    return f"The vocabulary has {size:,} entries, not the {recipe.vocab_size:,} asked for: {why}"
