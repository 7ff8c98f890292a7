"""The true bytes behind a vocabulary's pieces: ``Ġcaf``, ``▁caf`` and a word-initial ``caf`` are all b" caf"."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tokenizers import Tokenizer as LibraryTokenizer
from tokenizers import models

from tokenizer_lib.recipe.pipeline import SPACE_MARK


def _byte_alphabet() -> str:
    """GPT-2's stand-ins: a printable Latin-1 byte is itself, and the others count up from U+0100."""
    spare = iter(range(256, 512))
    return "".join(chr(byte if byte != 32 and chr(byte).isprintable() else next(spare)) for byte in range(256))


BYTE_ALPHABET = _byte_alphabet()
BYTE_PIECES = tuple(f"<0x{byte:02X}>" for byte in range(256))
BYTE_PIECE = re.compile(r"<0x([0-9A-F]{2})>")

_TO_ALPHABET = dict(enumerate(BYTE_ALPHABET))
_FROM_ALPHABET = {ord(letter): byte for byte, letter in enumerate(BYTE_ALPHABET)}
_LETTERS = frozenset(BYTE_ALPHABET)


def to_byte_alphabet(raw: bytes) -> str:
    """``b" a"`` is "Ġa"."""
    return raw.decode("latin-1").translate(_TO_ALPHABET)


def readable(raw: bytes) -> str:
    """Text where the bytes are whole characters, and ``\\xe2`` where they are not."""
    return raw.decode("utf-8", "backslashreplace")


def stage_steps(stage: Any) -> list[dict[str, Any]]:
    """A normalizer, pre-tokenizer, post-processor or decoder as a flat list of its steps' JSON."""
    return [] if stage is None else list(_flatten(json.loads(stage.__getstate__())))


def _flatten(step: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if step["type"] != "Sequence":
        yield step
        return
    for inner in next(value for value in step.values() if isinstance(value, list)):
        yield from _flatten(inner)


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
        if self.byte_level and _LETTERS.issuperset(piece):
            return before + piece.translate(_FROM_ALPHABET).encode("latin-1") + after
        if self.byte_pieces and (byte := BYTE_PIECE.fullmatch(piece)):
            return bytes.fromhex(byte[1])
        return before + (piece.replace(self.space_mark, " ") if self.space_mark else piece).encode() + after
