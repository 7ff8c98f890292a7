"""From a learnt vocabulary to a whole Tokenizer: stages, special tokens, templates and notes."""

from dataclasses import replace

from tokenizers import AddedToken, models
from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.pipeline import build_pipeline
from tokenizer_lib.tokenizer import Provenance, Tokenizer
from tokenizer_lib.tokenizer.loaders.completion import set_template
from tokenizer_lib.tokenizer.spelling import BYTE_PIECES
from tokenizer_lib.wording import counted

Scored = list[tuple[str, float]]


def reserved_pieces(recipe: Recipe) -> tuple[str, ...]:
    """The entries that come first and are never learnt."""
    return recipe.special_tokens + (BYTE_PIECES if recipe.byte_fallback else ())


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
            for token in recipe.special_tokens
        ]
    )
    set_template(library, recipe.template, recipe.pair_template)
    size = library.get_vocab_size()
    notes = (_why_smaller(recipe, size),) if size < recipe.vocab_size else ()
    return Tokenizer(
        library,
        name=f"{recipe.kind}-{size}",
        roles=recipe.roles,
        provenance=replace(provenance, notes=notes + provenance.notes),
        sentencepiece_model=sentencepiece_model,
        config=recipe.like.part("config") if recipe.like else None,
    )


def left_out_note(recipe: Recipe, left_out: int) -> tuple[str, ...]:
    """For characters that the coverage wants and the size has no room for."""
    if left_out <= 0:
        return ()
    fate = "are spelt in bytes" if recipe.byte_fallback else f"become {recipe.roles.unk}"
    return (
        f"There was no room for {counted(left_out, 'character')} of the corpus. "
        f"The rarest go without an entry and {fate}. Raise the size to keep them.",
    )


def _why_smaller(recipe: Recipe, size: int) -> str:
    if recipe.min_frequency > 1:
        why = f"nothing else occurs {recipe.min_frequency:,} times. Add text, or lower the minimum frequency."
    elif recipe.traits.model == "Unigram":
        why = "the corpus has no more pieces that earn an entry. Add text, or ask for fewer."
    else:
        why = "the corpus has nothing left to merge. Add text, or ask for fewer."
    return f"The vocabulary has {size:,} entries, not the {recipe.vocab_size:,} asked for: {why}"
