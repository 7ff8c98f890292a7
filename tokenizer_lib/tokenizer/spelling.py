"""The true bytes behind a vocabulary's pieces: ``Ġcaf``, ``▁caf`` and a word-initial ``caf`` are all b" caf"."""

import re
from dataclasses import dataclass

from tokenizers import Tokenizer as LibraryTokenizer
from tokenizers import models

from tokenizer_lib.internals import stage_steps
from tokenizer_lib.recipe.pipeline import SPACE_MARK
from tokenizer_lib.words.byte_alphabet import BYTE_LETTERS, from_byte_alphabet

BYTE_PIECES = tuple(f"<0x{byte:02X}>" for byte in range(256))
BYTE_PIECE = re.compile(r"<0x([0-9A-F]{2})>")


def readable(raw: bytes) -> str:
    """Text where the bytes are whole characters, and ``\\xe2`` where they are not."""
    return raw.decode("utf-8", "backslashreplace")


@dataclass(frozen=True)
class Spelling:
    """How one vocabulary writes bytes, spaces and word edges."""

    byte_level: bool
    byte_pieces: bool
    space_mark: str | None
    continuation_prefix: str | None
    word_end_suffix: str | None

    @staticmethod
    def of(library: LibraryTokenizer) -> "Spelling":
        stages = (library.normalizer, library.pre_tokenizer, library.decoder)
        steps = [step for stage in stages for step in stage_steps(stage)]
        marks = [step["replacement"] for step in steps if step["type"] == "Metaspace"]
        marks += [SPACE_MARK for step in steps if step["type"] == "Replace" and step["content"] == SPACE_MARK]
        model = library.model
        return Spelling(
            byte_level=any(step["type"] == "ByteLevel" for step in steps),
            byte_pieces=not isinstance(model, models.WordPiece) and model.token_to_id("<0x0A>") is not None,
            space_mark=next(iter(marks), None),
            continuation_prefix=getattr(model, "continuing_subword_prefix", None) or None,
            word_end_suffix=getattr(model, "end_of_word_suffix", None) or None,
        )

    def true_bytes(self, piece: str) -> bytes:
        before = after = b""
        if prefix := self.continuation_prefix:
            continues = piece.startswith(prefix) and piece != prefix
            piece, before = (piece[len(prefix) :], b"") if continues else (piece, b" ")
        if self.word_end_suffix and piece.endswith(self.word_end_suffix):
            piece, after = piece.removesuffix(self.word_end_suffix), b" "
        if self.byte_level and BYTE_LETTERS.issuperset(piece):
            return before + from_byte_alphabet(piece) + after
        if self.byte_pieces and (byte := BYTE_PIECE.fullmatch(piece)):
            return bytes.fromhex(byte[1])
        return before + (piece.replace(self.space_mark, " ") if self.space_mark else piece).encode() + after
