"""The stages that a recipe puts around its model: normalizer, pre-tokenizer and decoder."""

from typing import Any

from tokenizers import Regex, decoders, models, normalizers, pre_tokenizers
from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.internals import stage_steps
from tokenizer_lib.recipe.kinds import MARKING_SPACES
from tokenizer_lib.recipe.own_pattern import check_pattern_ends
from tokenizer_lib.recipe.recipe import Recipe

SPACE_MARK = "▁"

CONTRACTION = "(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
_SIGN, _UPPER, _LOWER = r"[^\r\n\p{L}\p{N}]?", r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"

# These keep every character, with a space joined to the word after it.
PATTERNS = {
    "gpt2": r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+",
    "gpt4": r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    "o200k": f"{_SIGN}{_UPPER}*{_LOWER}+{CONTRACTION}|{_SIGN}{_UPPER}+{_LOWER}*{CONTRACTION}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    # GPT-4's with single digits, and with combining marks as letters.
    "qwen35": r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}"
    r"| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    "whitespace": r" ?\S+|\s+(?!\S)|\s+",
}
STRETCHES = r"\p{N}{1,3}|[^\r\n\p{N}]+[\r\n]*|[\r\n]+"
"""What a phrase may span: the text between digits, up to and with its line end."""


def build_pipeline(recipe: Recipe, model: models.Model | None = None) -> LibraryTokenizer:
    """The recipe's stages around ``model``. Without one, the stages that training cuts words with."""
    if recipe.like is not None:
        return _borrowed(recipe, recipe.like.stages(), model)
    pipeline = LibraryTokenizer(models.BPE() if model is None else model)
    if steps := _normalizers(recipe):
        pipeline.normalizer = steps[0] if len(steps) == 1 else normalizers.Sequence(steps)
    cuts = _pre_tokenizers(recipe)
    if recipe.traits.phrases:
        # Words are counted inside the stretches, so that every entry fits into one. The file cuts no words.
        cuts = [pre_tokenizers.Split(Regex(STRETCHES), "isolated"), *(cuts if model is None else _only_bytes(recipe))]
    pipeline.pre_tokenizer = cuts[0] if len(cuts) == 1 else pre_tokenizers.Sequence(cuts)
    pipeline.decoder = _decoder(recipe)
    return pipeline


def space_mark_decoder(
    *, byte_fallback: bool, strip_first_space: bool = True, mark: str = SPACE_MARK
) -> decoders.Decoder:
    steps = [decoders.Replace(mark, " "), *_joining(byte_fallback)]
    return decoders.Sequence([*steps, decoders.Strip(" ", 1, 0)] if strip_first_space else steps)


def text_changes(recipe: Recipe) -> list[normalizers.Normalizer]:
    """The steps that change the text itself. By default there are none."""
    steps = [normalizers.Replace(old, new) for old, new in recipe.replacements]
    form = recipe.unicode_form
    if form:
        steps.append(getattr(normalizers, form)())
    if recipe.bert_cleanup:
        steps.append(normalizers.BertNormalizer(strip_accents=recipe.strip_accents, lowercase=recipe.lowercase))
    else:
        if recipe.lowercase:
            steps.append(normalizers.Lowercase())
        if recipe.strip_accents and form == "NFD":
            steps.append(normalizers.StripAccents())
        elif recipe.strip_accents:
            # An accent is a character of its own only under NFD; NFC then puts Hangul back together.
            steps += [normalizers.NFD(), normalizers.StripAccents(), normalizers.NFC()]
    return steps


def _borrowed(recipe: Recipe, pipeline: LibraryTokenizer, model: models.Model | None) -> LibraryTokenizer:
    if steps := text_changes(recipe):
        pipeline.normalizer = normalizers.Sequence(steps + _present(pipeline.normalizer))
    # After ByteLevel, Digits would take the stand-ins of some bytes for digits.
    cuts = [pre_tokenizers.Split(Regex("[0-9]"), "isolated")] if recipe.split_digits else []
    if model is None and (space := _space_inside_words(pipeline)):
        # Llama hands its model whole documents, but no token that it learnt runs into the next word.
        cuts.append(pre_tokenizers.Split(Regex(f"{space}+[^{space}]*"), "isolated"))
    if cuts:
        pipeline.pre_tokenizer = pre_tokenizers.Sequence(_present(pipeline.pre_tokenizer) + cuts)
    if recipe.byte_fallback and not any(step["type"] == "ByteFallback" for step in stage_steps(pipeline.decoder)):
        pipeline.decoder = decoders.Sequence([decoders.ByteFallback(), *_present(pipeline.decoder)])
    if model is not None:
        pipeline.model = model
    return pipeline


def _present(stage: Any) -> list[Any]:
    return [] if stage is None else [stage]


def _space_inside_words(pipeline: LibraryTokenizer) -> str | None:
    """How a pipeline that does not cut at spaces spells one."""
    text = "a b" if pipeline.normalizer is None else pipeline.normalizer.normalize_str("a b")
    cut = pipeline.pre_tokenizer
    words = [text] if cut is None else [word for word, _ in cut.pre_tokenize_str(text)]
    return words[0][-2] if len(words) == 1 and words[0][-2:-1] in (SPACE_MARK, " ", "Ġ") else None


def _normalizers(recipe: Recipe) -> list[normalizers.Normalizer]:
    steps = text_changes(recipe)
    if recipe.splitting == "metaspace":
        # Metaspace's own prefix is skipped when the text starts with a space, which loses that space.
        steps.append(normalizers.Prepend(SPACE_MARK))
    return steps


def _pre_tokenizers(recipe: Recipe) -> list[pre_tokenizers.PreTokenizer]:
    digits = [pre_tokenizers.Digits(individual_digits=True)] if recipe.split_digits else []
    if recipe.traits.continuation_prefix:
        words = pre_tokenizers.BertPreTokenizer() if recipe.splitting == "bert" else pre_tokenizers.WhitespaceSplit()
        return [words, *digits]
    if recipe.splitting == "metaspace":
        return [pre_tokenizers.Metaspace(prepend_scheme="never", split=not recipe.merge_across_spaces), *digits]
    if recipe.splitting == "albert":
        return [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace(), *digits]
    if recipe.traits.byte_level and recipe.splitting == "gpt2" and not digits:
        return [pre_tokenizers.ByteLevel(add_prefix_space=False)]
    to_bytes = [pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)] if recipe.traits.byte_level else []
    if recipe.pattern is not None:
        check_pattern_ends(recipe.pattern)
    return [pre_tokenizers.Split(Regex(recipe.pattern or PATTERNS[recipe.splitting]), "isolated"), *digits, *to_bytes]


def _only_bytes(recipe: Recipe) -> list[pre_tokenizers.PreTokenizer]:
    digits = [pre_tokenizers.Digits(individual_digits=True)] if recipe.split_digits else []
    return [*digits, pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)]


def _decoder(recipe: Recipe) -> decoders.Decoder:
    if recipe.traits.byte_level:
        return decoders.ByteLevel()
    if recipe.traits.continuation_prefix:
        return decoders.WordPiece(recipe.traits.continuation_prefix)
    if recipe.splitting in MARKING_SPACES:
        return space_mark_decoder(byte_fallback=recipe.byte_fallback)
    return decoders.Sequence(_joining(recipe.byte_fallback))


def _joining(byte_fallback: bool) -> list[decoders.Decoder]:
    return [decoders.ByteFallback(), decoders.Fuse()] if byte_fallback else [decoders.Fuse()]
