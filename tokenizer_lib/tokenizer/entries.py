"""A vocabulary by id: how each entry reads, and what sort of entry it is."""

import functools
import unicodedata

from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.spelling import BYTE_PIECES, readable
from tokenizer_lib.words.byte_alphabet import BYTE_ALPHABET, BYTE_LETTERS, from_byte_alphabet


def pieces_by_id(tokenizer: Tokenizer) -> dict[int, str]:
    """Unlike ``get_vocab``, this keeps both ids of a piece that a Unigram model lists twice. Ids may have gaps."""
    piece_of = tokenizer.library.id_to_token
    pieces = {token_id: piece for token_id in range(tokenizer.vocab_size) if (piece := piece_of(token_id)) is not None}
    if len(pieces) < tokenizer.vocab_size or piece_of(tokenizer.vocab_size) is not None:
        pieces |= {token_id: piece for piece, token_id in tokenizer.get_vocab().items()}
    return dict(sorted(pieces.items()))


def byte_ids(tokenizer: Tokenizer) -> set[int]:
    """The entries that are there to spell any byte: a byte-level alphabet, or the ``<0xNN>`` pieces."""
    spelling = tokenizer.spelling
    pieces = BYTE_ALPHABET if spelling.byte_level else BYTE_PIECES if spelling.byte_pieces else ()
    return {token_id for piece in pieces if (token_id := tokenizer.token_to_id(piece)) is not None}


def entry_text(tokenizer: Tokenizer, token_id: int) -> str:
    """``ĠcafÃ©`` is " café", and half a character is ``\\xe2\\x80``."""
    return readable(tokenizer.token_bytes(token_id))


def spelled_text(tokenizer: Tokenizer, word: str) -> str:
    """The readable form of text that is in the vocabulary's spelling but is no entry, so has no word-edge marks."""
    spelling = tokenizer.spelling
    if spelling.byte_level and set(word) <= BYTE_LETTERS:
        return readable(from_byte_alphabet(word))
    return word.replace(spelling.space_mark, " ") if spelling.space_mark else word


def entry_type(tokenizer: Tokenizer, token_id: int, raw: bytes) -> str:
    """Such as "number" or "bytes", from the entry's true bytes. A "word" is letters with a space at their edge."""
    if added := tokenizer.added_tokens.get(token_id):
        return "special" if added.special else "added"
    try:
        text = raw.decode()
    except UnicodeDecodeError:
        return "bytes"
    if len(raw) == 1 and tokenizer.spelling.byte_pieces and tokenizer.id_to_token(token_id) == BYTE_PIECES[raw[0]]:
        return "bytes"
    core = text.strip()
    classes = {"word part"} if core.isalpha() else set(map(_character_class, core))
    if len(classes) != 1:
        return "mixed" if classes else "whitespace"
    return "word" if classes == {"word part"} and core != text else classes.pop()


@functools.cache
def _character_class(character: str) -> str:
    group = unicodedata.category(character)[0]
    return "word part" if group in "LM" else "number" if group == "N" else "punctuation"
