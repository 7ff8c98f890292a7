"""Which compiled stages do what a tokenizer does before its model sees the text. This loads no compiled code."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.internals import Json, stage_steps
from tokenizer_lib.words.cutting import Literal, Stage, normalizer_twin, pre_tokenizer_twins


class NoTwinError(Exception):
    """Names the part of a tokenizer that only the library is known to get right."""


class StagePlan(NamedTuple):
    stages: list[Stage]
    opening: str = ""
    """Goes before each word that does not start with it, which is then done once for each distinct word."""


def plan_stages(library: LibraryTokenizer, added: Mapping[int, Any]) -> StagePlan:
    """As in the library: added tokens, the normalizer, the added tokens that are normalized, the pre-tokenizer."""
    normalizers, cuts = stage_steps(library.normalizer), stage_steps(library.pre_tokenizer)
    normalize = library.normalizer.normalize_str if library.normalizer else str
    raw = [_literal(token.content, token_id, token) for token_id, token in added.items() if not token.normalized]
    normal = [
        _literal(normalize(token.content), token_id, token) for token_id, token in added.items() if token.normalized
    ]
    stages = _matching(raw)
    for step in normalizers:
        stages += _required(normalizer_twin(step), step, "normalizer")
    stages += _matching(normal)
    match cuts:
        case [
            {"type": "WhitespaceSplit"},
            {"type": "Metaspace", "prepend_scheme": "always", "split": True, "replacement": mark},
        ] if not mark.isspace():
            return StagePlan([*stages, ("between spaces", mark)], mark)
    for cut, twin in zip(cuts, pre_tokenizer_twins(normalizers, cuts), strict=True):
        stages += _required(twin, cut, "pre-tokenizer")
    return StagePlan(stages)


def _required(twin: list[Stage] | None, step: Json, role: str) -> list[Stage]:
    if twin is None:
        raise NoTwinError(f"its {step['type']} {role}")
    return twin


def _literal(text: str, token_id: int, token: Any) -> Literal:
    if token.special:
        return Literal(text, None)
    return Literal(text, token_id, token.single_word, token.lstrip, token.rstrip)


def _matching(literals: list[Literal]) -> list[Stage]:
    matched = [literal for literal in literals if literal.new is not None]
    if not matched:
        return []
    if len({literal.old for literal in literals} - {""}) < len(literals):
        raise NoTwinError("added tokens that its normalizer makes equal or empty")
    # The library would match the second inside the spaces that the first has taken.
    if any(literal.rstrip for literal in matched) and any(literal.old[0].isspace() for literal in matched):
        raise NoTwinError("added tokens that compete for the same spaces")
    return [("literals", tuple(literals))]
