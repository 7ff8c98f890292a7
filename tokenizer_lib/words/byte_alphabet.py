"""The letters in which a byte-level vocabulary spells bytes."""

import codecs


def _byte_alphabet() -> str:
    """GPT-2's stand-ins: a printable Latin-1 byte is itself, and the others count up from U+0100."""
    spare = iter(range(256, 512))
    return "".join(chr(byte if byte != 32 and chr(byte).isprintable() else next(spare)) for byte in range(256))


BYTE_ALPHABET = _byte_alphabet()
BYTE_LETTERS = frozenset(BYTE_ALPHABET)
_FROM_ALPHABET = {ord(letter): byte for byte, letter in enumerate(BYTE_ALPHABET)}


def to_byte_alphabet(raw: bytes) -> str:
    """``b" a"`` is "Ġa"."""
    return codecs.charmap_decode(raw, "strict", BYTE_ALPHABET)[0]


def from_byte_alphabet(letters: str) -> bytes:
    return letters.translate(_FROM_ALPHABET).encode("latin-1")
