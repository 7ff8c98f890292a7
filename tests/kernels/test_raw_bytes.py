"""Lengths lie around the 64 bytes that a kernel looks at together."""

import random

from tokenizer_lib.kernels.raw_bytes import as_array, count_between, has_part


def texts():
    chance = random.Random(0)
    return (bytes(chance.choices(b"ab<>\n\xff", k=length)) for length in range(300) for _ in range(5))


def test_bytes_are_counted_as_python_counts_them():
    for text in texts():
        assert count_between(as_array(text), 0xFF, 0xFF) == text.count(b"\xff")
        assert count_between(as_array(text), 0, ord("a")) == sum(byte <= ord("a") for byte in text)


def test_a_part_is_found_as_python_finds_it():
    for text in texts():
        for part in (b"\xff", b"<a>", b"<ab>", b"<a\nb>", text[-70:] or b"a", text + b"a"):
            assert has_part(as_array(text), as_array(part)) == (part in text)
