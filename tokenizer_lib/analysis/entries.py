"""A vocabulary by id, and what sort of entry each id is."""

from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.spelling import BYTE_ALPHABET, BYTE_PIECES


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
