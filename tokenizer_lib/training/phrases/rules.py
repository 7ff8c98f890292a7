"""What may become an entry of a superword vocabulary."""

import re

from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.kinds import MOST_WORDS
from tokenizer_lib.recipe.pipeline import build_pipeline
from tokenizer_lib.tokenizer.long_entries import is_long
from tokenizer_lib.words.byte_alphabet import to_byte_alphabet


class PhraseRules:
    """Digits and line ends need no rule here, because no stretch holds them beside other text."""

    def __init__(self, recipe: Recipe) -> None:
        self._phrases_only = recipe.phrases_only
        self._reserved = set(recipe.added_tokens)
        self._added_token = re.compile(b"|".join(re.escape(token.encode()) for token in recipe.added_tokens) or b"(?!)")
        self._cut = build_pipeline(recipe).pre_tokenizer.pre_tokenize_str

    def forbid(self, piece: bytes) -> bool:
        """For too many words between spaces, or for an added token inside, which encoding takes out first."""
        return (
            len(piece.decode(errors="replace").split()) > MOST_WORDS
            or self._added_token.search(piece) is not None
            or to_byte_alphabet(piece) in self._reserved
        )

    def may_be_rare(self, piece: bytes) -> bool:
        """Whether plain BPE could learn it from one document. A phrase never may, however short."""
        if not self._phrases_only and is_long(piece):
            return False
        return len(piece.split()) <= 1 and len(self._cut(piece.decode(errors="ignore"))) <= 1
