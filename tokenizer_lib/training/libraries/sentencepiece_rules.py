"""A recipe's normalisation as the table of rules that a SentencePiece model carries.

The table is read off the recipe's own normalizer: every character, and every way to compose one. SentencePiece
replaces the longest match, so it does not put a pile of combining marks into canonical order as Unicode does.
"""

import functools
import unicodedata
from collections.abc import Iterator

from tokenizers import normalizers

from tokenizer_lib.internals import stage_steps
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.pipeline import text_changes

# No rule can hold NUL. Between these ranges lie surrogates, then private and unassigned planes.
_CODE_POINTS = (range(1, 0xD800), range(0xE000, 0x30000), range(0xE0000, 0xE01F0))
_SEPARATOR = "\U00030000"  # an ideograph that no normalizer changes, and that composes with nothing


def rule_table(recipe: Recipe) -> bytes:
    """Empty when the recipe changes nothing."""
    fields = ("replacements", "unicode_form", "lowercase", "strip_accents", "bert_cleanup")
    return _compiled(Recipe(**{name: getattr(recipe, name) for name in fields}))


@functools.lru_cache(maxsize=8)
def _compiled(recipe: Recipe) -> bytes:
    import sentencepiece
    from sentencepiece import sentencepiece_model_pb2

    steps = text_changes(recipe)
    if not steps:
        return b""
    normalizer = normalizers.Sequence(steps)
    sources = [chr(code) for codes in _CODE_POINTS for code in codes]
    if {"NFC", "NFKC"} & {step["type"] for step in stage_steps(normalizer)}:
        sources += _compositions(sources, compatible=recipe.unicode_form == "NFKC")
    results = normalizer.normalize_str(_SEPARATOR.join(sources)).split(_SEPARATOR)
    rules = {source: result for source, result in zip(sources, results, strict=True) if source != result}
    rules |= {old: normalizer.normalize_str(old) for old, _ in recipe.replacements}
    sentencepiece.set_min_log_level(2)
    compiled = sentencepiece.SentencePieceNormalizer(norm_map=list(rules.items())).serialized_normalizer_spec()
    return bytes(sentencepiece_model_pb2.NormalizerSpec.FromString(compiled).precompiled_charsmap)


def _compositions(characters: list[str], *, compatible: bool) -> list[str]:
    """For ệ: e + dot + hat, ẹ + hat, e + hat + dot and ê + dot. Under NFKC also half-width kana with their marks."""
    found = {spelling for character in characters for spelling in _spellings(character)}
    if compatible:
        kana = [chr(code) for code in range(0xFF66, 0xFF9E)]
        found |= {letter + mark for letter in kana for mark in "\uff9e\uff9f"}
    return sorted(found)


def _spellings(character: str) -> Iterator[str]:
    parts = unicodedata.normalize("NFD", character)
    if len(parts) > 1:
        for order in (parts, parts[0] + parts[:0:-1]):
            if unicodedata.normalize("NFD", order) == parts:
                yield from (unicodedata.normalize("NFC", order[:cut]) + order[cut:] for cut in range(1, len(order)))
