"""The stages of a pretrained tokenizer, kept in a recipe so that training needs no second download."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tokenizer_lib.errors import RecipeError, Setting

if TYPE_CHECKING:
    from tokenizers import Tokenizer as LibraryTokenizer

STAGES = ("normalizer", "pre_tokenizer", "decoder")
# SentencePiece's own, for which a recipe has no field.
TRAINER_SWITCHES = ("split_by_unicode_script", "split_by_number", "allow_whitespace_only_pieces")
_LIKE = Setting("like", ...)
_TABLES = ("stages", "model", "token_flags", "config", "fields")


@dataclass(frozen=True)
class BorrowedPipeline:
    source: str
    """A Hub id, or else a name. Never a path."""
    content: str
    """JSON, so that a recipe stays hashable. ``part`` reads it."""

    @staticmethod
    def from_dict(saved: object) -> "BorrowedPipeline":
        whole = isinstance(saved, Mapping) and all(isinstance(saved.get(name), Mapping) for name in _TABLES)
        if not whole or not isinstance(saved, Mapping) or not isinstance(saved.get("source"), str):
            raise RecipeError(
                f"A recipe's like is a stored pipeline, not {repr(saved)[:60]}. Give the tokenizer to train itself (",
                _LIKE,
                ").",
            )
        pipeline = BorrowedPipeline(saved["source"], json.dumps({name: saved[name] for name in _TABLES}))
        pipeline.stages()
        return pipeline

    def to_dict(self) -> dict[str, Any]:
        return {"source": self.source, **json.loads(self.content)}

    def part(self, name: str) -> dict[str, Any]:
        """``model`` has the model's settings, ``token_flags`` those of the special tokens, ``config`` such things as
        the chat template, and ``fields`` the recipe fields that the source implies."""
        return dict(json.loads(self.content)[name])

    @property
    def word_marks(self) -> dict[str, str]:
        """How its entries mark the inside or the end of a word, as in ``##ing`` or ``ing</w>``."""
        model = self.part("model")
        return {name: model[name] for name in ("continuing_subword_prefix", "end_of_word_suffix") if model.get(name)}

    @property
    def sentencepiece(self) -> dict[str, Any]:
        """If it was a ``.model``: its ``trainer`` switches, its ``normalizer`` and its ``user_defined`` pieces."""
        return dict(self.part("model").get("sentencepiece", {}))

    def stages(self) -> "LibraryTokenizer":
        """Its normalizer, pre-tokenizer and decoder, around an empty model."""
        from tokenizer_lib.internals import from_json, is_failure

        stages = self.part("stages")
        try:
            return from_json({name: stages.get(name) for name in STAGES})
        except BaseException as error:
            if not is_failure(error):
                raise
            raise RecipeError(
                f"The stored pipeline of {self.source} is damaged ({error}). Give that tokenizer again (", _LIKE, ")."
            ) from error
