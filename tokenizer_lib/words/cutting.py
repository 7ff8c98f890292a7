"""A cutting says how text becomes words: a normalizer and a pre-tokenizer, as JSON. Equal ones give equal counts."""

import json

from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.internals import Json, stage_steps, stages_json
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.pipeline import build_pipeline


def cutting_of(library: LibraryTokenizer) -> str:
    return json.dumps(stages_json(library, ("normalizer", "pre_tokenizer")), sort_keys=True)


def word_cutting(recipe: Recipe) -> str:
    """The cutting that a recipe's words are counted with."""
    return cutting_of(build_pipeline(recipe))


def steps_of(cutting: str) -> tuple[list[Json], list[Json]]:
    """The normalizers and the pre-tokenizers, each as a flat list."""
    stages = json.loads(cutting)
    return stage_steps(stages["normalizer"]), stage_steps(stages["pre_tokenizer"])


def is_byte_level(cutting: str) -> bool:
    return any(step["type"] == "ByteLevel" for steps in steps_of(cutting) for step in steps)
