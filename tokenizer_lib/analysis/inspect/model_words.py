"""The words that a tokenizer's model is given, exactly as its earlier stages leave them."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.internals import word_echo
from tokenizer_lib.recipe.pipeline import SPACE_MARK
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.encoders.backends import SentencePieceBackend
from tokenizer_lib.tokenizer.model_tables import sentencepiece_pieces
from tokenizer_lib.tokenizer.spelling import BYTE_PIECE

Stage = Literal["added tokens", "normalizer", "pre-tokenizer"]

# A word's steps are shown whole, so their number and their width both grow with its length.
LONGEST_WORD = 1000

_WORD_START = re.compile(f"(?<=[^{SPACE_MARK}])(?={SPACE_MARK})")


class Fragment(NamedTuple):
    text: str
    added_id: int | None
    """The id of an added token, which the model never sees."""


class Word(NamedTuple):
    text: str
    """In the vocabulary's own spelling, such as ``Ġcaf``."""
    ids: list[int]
    added: bool = False


def parts_after(tokenizer: Tokenizer, text: str, stage: Stage) -> list[Fragment]:
    """The text as it leaves ``stage``."""
    library = tokenizer.library
    echo = word_echo()
    added = list(tokenizer.added_tokens.values())
    if isinstance(backend := tokenizer.backend, SentencePieceBackend):
        added = [token for token in added if token.special]
    elif stage == "added tokens":
        added = [token for token in added if not token.normalized or library.normalizer is None]
    else:
        if library.normalizer is not None:
            echo.normalizer = library.normalizer
        if library.pre_tokenizer is not None and stage == "pre-tokenizer":
            echo.pre_tokenizer = library.pre_tokenizer
    echo.add_tokens(added)
    real_ids = {at: tokenizer.token_to_id(token.content) for at, token in echo.get_added_tokens_decoder().items()}
    echoed = echo.encode(text)
    parts = [Fragment(part, real_ids.get(at)) for part, at in zip(echoed.tokens, echoed.ids, strict=True)]
    if isinstance(backend, SentencePieceBackend) and stage != "added tokens":
        return [
            Fragment(backend.processor.normalize(part.text), None) if part.added_id is None else part for part in parts
        ]
    return parts


def model_words(tokenizer: Tokenizer, text: str) -> list[Word]:
    """The words of ``text``, each with the ids that ``encode`` gives it."""
    tokenizer.encode(text)  # refuses what is not text, in the usual words
    backend = tokenizer.backend
    words: list[Word] = []
    stage: Stage = "added tokens" if isinstance(backend, SentencePieceBackend) else "pre-tokenizer"
    for part in parts_after(tokenizer, text, stage):
        if part.added_id is not None:
            words.append(Word(tokenizer.id_to_token(part.added_id), [part.added_id], added=True))
        elif isinstance(backend, SentencePieceBackend):
            words += _sentencepiece_words(tokenizer, backend.processor, part.text)
        else:
            words.append(Word(part.text, [token.id for token in tokenizer.library.model.tokenize(part.text)]))
    if (longest := max((len(word.text) for word in words), default=0)) > LONGEST_WORD:
        raise TokenizerError(
            f"{tokenizer.name} takes {longest:,} characters of this text as one word, and the steps of at most "
            f"{LONGEST_WORD:,} can be shown. Give a shorter text."
        )
    return words


def _sentencepiece_words(tokenizer: Tokenizer, processor: Any, text: str) -> Iterator[Word]:
    """SentencePiece takes a text whole. Where no piece reaches across a space, its words are independent."""
    normalized = processor.normalize(text)
    spans_words = sentencepiece_pieces(tokenizer).span_words
    tokens = zip(processor.encode(text), processor.encode(text, out_type=str), strict=True)
    for word in filter(None, [normalized] if spans_words else _WORD_START.split(normalized)):
        ids, left = [], len(word.encode())
        while left > 0:
            token_id, piece = next(tokens)
            ids.append(token_id)
            left -= 1 if BYTE_PIECE.fullmatch(piece) and processor.is_byte(token_id) else len(piece.encode())
        yield Word(word, ids)
