"""The start of a GGUF file: its settings, which hold the tokenizer, and the list of its tensors.

The reader of the ``gguf`` package maps a whole local file. This one reads a stream, and stops before the weights.
"""

import struct
from typing import IO, Any, NamedTuple

from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.wording import byte_size

MAGIC = b"GGUF"
MOST_BYTES = 256 << 20
"""Gemma's header, with 262,144 entries and their merges, has 16 MB."""

# By the format's number for each type of value.
_STRING, _ARRAY = 8, 9
_NUMBERS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_AGAIN = "Download or convert it again."


class GgufTensor(NamedTuple):
    name: str
    shape: tuple[int, ...]
    """With the rows first, as NumPy has it. The file lists them last."""
    type: int
    offset: int
    """From the first tensor."""


class GgufHeader(NamedTuple):
    values: dict[str, Any]
    types: dict[str, tuple[int, ...]]
    """Of each value, and for an array also of its items."""
    tensors: list[GgufTensor]
    size: int


def read_header(file: IO[bytes], most_bytes: int = MOST_BYTES, copy: IO[bytes] | None = None) -> GgufHeader:
    """All that is read is also written to ``copy``."""
    reader = _Reader(file, most_bytes, copy)
    if reader.take(len(MAGIC)) != MAGIC:
        raise TokenizerError(f"It does not start as a GGUF file does. {_AGAIN}")
    if (version := reader.number("I")) not in (2, 3):
        what = f"of version {version}" if version & 0xFFFF else "for big-endian machines"
        raise TokenizerError(f"It is a GGUF file {what}. Give an ordinary one, of version 2 or 3.")
    tensor_count, value_count = reader.numbers("Q", 2)
    values, types = {}, {}
    for _ in range(value_count):
        key = reader.text()
        values[key], types[key] = reader.value()
    tensors = [reader.tensor() for _ in range(tensor_count)]
    return GgufHeader(values, types, tensors, reader.size)


class _Reader:
    def __init__(self, file: IO[bytes], most_bytes: int, copy: IO[bytes] | None) -> None:
        self._file, self._most_bytes, self._copy, self.size = file, most_bytes, copy, 0

    def take(self, count: int) -> bytes:
        self.size += count
        if self.size > self._most_bytes:
            raise TokenizerError(f"Its GGUF header is damaged, or over {byte_size(self._most_bytes)}. {_AGAIN}")
        if len(data := self._file.read(count)) < count:
            raise TokenizerError(f"It is a GGUF file that is cut off. {_AGAIN}")
        if self._copy:
            self._copy.write(data)
        return data

    def numbers(self, code: str, count: int) -> list[Any]:
        data = self.take(count * struct.calcsize(f"<{code}"))
        return list(struct.unpack(f"<{count}{code}", data))

    def number(self, code: str) -> Any:
        return self.numbers(code, 1)[0]

    def text(self) -> str:
        """Some vocabularies hold bytes that are not UTF-8, and those must survive a copy."""
        return self.take(int.from_bytes(self.take(8), "little")).decode(errors="surrogateescape")

    def value(self) -> tuple[Any, tuple[int, ...]]:
        if (value_type := self.number("I")) != _ARRAY:
            return self._items(value_type, 1)[0], (value_type,)
        item_type, count = self.number("I"), self.number("Q")
        return self._items(item_type, count), (_ARRAY, item_type)

    def tensor(self) -> GgufTensor:
        name, shape = self.text(), self.numbers("Q", self.number("I"))
        return GgufTensor(name, tuple(reversed(shape)), self.number("I"), self.number("Q"))

    def _items(self, item_type: int, count: int) -> list[Any]:
        if item_type == _STRING:
            return [self.text() for _ in range(count)]
        if item_type not in _NUMBERS:
            raise TokenizerError(f"Its GGUF header is damaged: it has a value of type {item_type}. {_AGAIN}")
        return self.numbers(_NUMBERS[item_type], count)
