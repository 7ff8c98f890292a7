"""A cutting says how text becomes words: a normalizer and a pre-tokenizer, as JSON. Equal ones give equal counts."""

import json
import re
from typing import Any, NamedTuple

from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.internals import Json, stage_steps, stages_json, word_echo
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.pipeline import CONTRACTION, PATTERNS, STRETCHES, build_pipeline

BY_CLUSTER = {"NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "BertNormalizer", "Precompiled", "Nmt"}
"""The normalizers that look no further than a character and its marks."""

RULE_NAMES = {
    PATTERNS["whitespace"]: "whitespace",
    PATTERNS["gpt2"]: "gpt2",
    PATTERNS["gpt4"]: "gpt4",
    PATTERNS["gpt4"].replace("{1,3}", ""): "qwen",
    PATTERNS["qwen35"]: "qwen35",
    PATTERNS["o200k"]: "o200k",
    PATTERNS["o200k"].replace("{1,3}", "").replace(CONTRACTION, ""): "tekken",
    STRETCHES: "stretches",
}
"""The patterns that the scanner has a rule for."""
_SPACED_WORDS = re.compile(r"([ ▁])\+\[\^\1\]\*")  # such as ▁+[^▁]*


def cutting_of(library: LibraryTokenizer) -> str:
    return json.dumps(stages_json(library, ("normalizer", "pre_tokenizer")), sort_keys=True)


def cutting_from(normalizers: list[Json], cuts: list[Json]) -> str:
    return cutting_of(word_echo(normalizers, cuts))


def word_cutting(recipe: Recipe) -> str:
    """The cutting that a recipe's words are counted with."""
    return cutting_of(build_pipeline(recipe))


def steps_of(cutting: str) -> tuple[list[Json], list[Json]]:
    """The normalizers and the pre-tokenizers, each as a flat list."""
    stages = json.loads(cutting)
    return stage_steps(stages["normalizer"]), stage_steps(stages["pre_tokenizer"])


def is_byte_level(cutting: str) -> bool:
    return any(step["type"] == "ByteLevel" for steps in steps_of(cutting) for step in steps)


class Literal(NamedTuple):
    """A fixed string that becomes another, or an id. With None it stays, but hides any match that overlaps it."""

    old: str
    new: str | int | None
    single_word: bool = False
    lstrip: bool = False
    rstrip: bool = False


Stage = tuple[Any, ...]
"""The name of a compiled stage in ``cutter.py``, and its arguments. Planning with these loads no compiled code."""


def normalizer_twin(step: Json) -> list[Stage] | None:
    """The stages that do what a normalizer does, or None if only the library can."""
    match step:
        case {"type": name} if name in BY_CLUSTER:
            return [("clusters", json.dumps(step))]
        case {"type": "Replace", "pattern": {"String": old}, "content": new} if old:
            return [("literals", (Literal(old, new),))]
        case {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": new}:
            return [("blanks", new, False, False)]
        case {"type": "Replace", "pattern": {"Regex": r"\A +| +\z"}, "content": new}:
            return [("blanks", new, True, True)]
        case {"type": "Strip", "strip_left": left, "strip_right": right}:
            return [("strip", left, right)] if left or right else []
        case {"type": "Prepend", "prepend": prefix} if prefix:
            return [("prefix", prefix, False, False)]
    return None


def pre_tokenizer_twins(normalizers: list[Json], cuts: list[Json]) -> list[list[Stage] | None]:
    """The same for each pre-tokenizer."""
    twins = [_twin(cut, last=cut is cuts[-1], untouched=cut is cuts[0] and not normalizers) for cut in cuts]
    match normalizers[-1:] + cuts[:1]:
        # Gemma cuts at spaces when none is left.
        case [
            {"type": "Replace", "pattern": {"String": " "}, "content": mark},
            {"type": "Split", "pattern": {"String": " "}, "invert": False},
        ] if " " not in mark:
            twins[0] = []
    return twins


def _twin(cut: Json, *, last: bool, untouched: bool) -> list[Stage] | None:
    match cut:
        case {"type": "ByteLevel"} if last:
            prefix: list[Stage] = [("prefix", " ", True, False)] if cut["add_prefix_space"] else []
            return [*prefix, ("pattern", "gpt2")] if cut["use_regex"] else prefix
        case {"type": "Split", "pattern": {"Regex": pattern}, "behavior": behavior}:
            # These patterns match all of a text, so removing what they do not match removes nothing.
            if pattern in RULE_NAMES and (behavior == "Isolated" or (behavior == "Removed" and cut["invert"])):
                return [("pattern", RULE_NAMES[pattern])]
            if behavior == "Isolated" and (words := _SPACED_WORDS.fullmatch(pattern)):
                return [("opening at", words[1], True)]
        case (
            {"type": "BertPreTokenizer" | "WhitespaceSplit"}
            | {"type": "Digits", "individual_digits": True}
            | {"type": "Punctuation", "behavior": "Isolated"}
        ):
            return [("trial", json.dumps(cut))]
        case {"type": "Whitespace"}:
            return [("words",)]
        # "first" asks where a text stood in its document, which only an untouched one still shows.
        case {"type": "Metaspace", "prepend_scheme": scheme, "replacement": mark} if scheme != "first" or untouched:
            stages: list[Stage] = [("literals", (Literal(" ", mark),))]
            if scheme != "never":
                stages.append(("prefix", mark, True, scheme == "first"))
            return [*stages, ("opening at", mark, False)] if cut["split"] else stages
    return None
