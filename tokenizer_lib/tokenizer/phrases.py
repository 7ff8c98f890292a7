"""The entries of a vocabulary that span words."""

import re

from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.entries import pieces_by_id

_TWO_WORDS = re.compile(r"[^\W\d_]\S*\s.*[^\W\d_]", re.DOTALL)
_INNER_SPACE = re.compile(r"[^\sĠ▁][\sĠ▁Ċĉč]")  # in any spelling; a quick look before the real one


def is_phrase(text: str) -> bool:
    """Whether it has letters on both sides of a space: " of the" has, and "x = " has not."""
    return _TWO_WORDS.search(text) is not None


def phrases_of(tokenizer: Tokenizer) -> dict[int, str]:
    """By id. Added tokens were not learnt, and are left out."""
    texts = {
        token_id: tokenizer.token_bytes(token_id).decode(errors="replace")
        for token_id, piece in pieces_by_id(tokenizer).items()
        if _INNER_SPACE.search(piece) and token_id not in tokenizer.added_tokens
    }
    return {token_id: text for token_id, text in texts.items() if is_phrase(text)}
