"""A cutting is a normalizer and a pre-tokenizer as JSON. This module reads one, and has the library run it."""

import json
from collections.abc import Iterator
from typing import Any

from tokenizers import Tokenizer as LibraryTokenizer
from tokenizers import models

Stage = dict[str, Any]

_NAMES = ("normalizer", "pre_tokenizer")


def cutting_of(tokenizer: LibraryTokenizer) -> str:
    """What ``word_cutting`` is for a recipe, for any tokenizer."""
    stages = {name: getattr(tokenizer, name) for name in _NAMES}
    saved = {name: None if stage is None else json.loads(stage.__getstate__()) for name, stage in stages.items()}
    return json.dumps(saved, sort_keys=True)


def steps_of(cutting: str) -> tuple[list[Stage], list[Stage]]:
    """The normalizers and the pre-tokenizers, each as a flat list."""
    stages = json.loads(cutting)
    return list(_flatten(stages["normalizer"])), list(_flatten(stages["pre_tokenizer"]))


def is_byte_level(cutting: str) -> bool:
    return any(step["type"] == "ByteLevel" for steps in steps_of(cutting) for step in steps)


def word_echo(normalizers: list[Stage], pre_tokenizers: list[Stage]) -> LibraryTokenizer:
    """A tokenizer whose tokens are the words that these steps make, which lets the library cut on all cores.

    Its Unigram model knows no piece, and Unigram spells a run of unknown text as the text itself.
    """
    saved = json.loads(LibraryTokenizer(models.Unigram([("\U0010ffff", 0.0)], 0)).to_str())
    if normalizers:
        saved["normalizer"] = {"type": "Sequence", "normalizers": normalizers}
    if pre_tokenizers:
        saved["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": pre_tokenizers}
    return LibraryTokenizer.from_str(json.dumps(saved))


def _flatten(stage: Stage | None) -> Iterator[Stage]:
    if stage and stage["type"] == "Sequence":
        for inner in stage.get("normalizers") or stage.get("pretokenizers") or ():
            yield from _flatten(inner)
    elif stage:
        yield stage
