"""The form in which documents travel: UTF-8, each followed by the byte 0xFF, which UTF-8 never uses.

``["a", "", "é"]`` is the block ``b"a\\xff\\xff\\xc3\\xa9\\xff"``. A block holds whole documents, and at least one.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from tokenizer_lib.kernels.raw_bytes import as_array, count_between, has_part

END = b"\xff"
BAD = b"\xfe"
"""Marks bytes that could not be decoded, until the document around them is dropped. UTF-8 never uses it either."""
BAD_CHARACTER = BAD.decode(errors="surrogateescape")
RUNS_ON, STOP = b"\xfd", b"\xfc"
"""Only in running text, which travels line by line. Each line ends in RUNS_ON, and a lone STOP follows the last."""
CHUNK_BYTES = 1 << 20

_FEW_BYTES = 1 << 16
"""Less is not worth loading a kernel or waking a thread."""
_MOST_BEHIND = 8


def joined(documents: Iterable[bytes]) -> bytes:
    return END.join([*documents, b""])


def documents_in(block: bytes) -> list[bytes]:
    return block.split(END)[:-1]


def texts_in(block: bytes) -> list[str]:
    return list(map(bytes.decode, documents_in(block)))


def starts_in(blocks: Iterable[bytes], characters: int) -> Iterator[str]:
    """The first characters of each document."""
    return (start_of(document, characters) for block in blocks for document in documents_in(block))


def start_of(document: bytes, characters: int) -> str:
    """A long document is not decoded whole, which could take four times its size."""
    return document[: 4 * characters].decode(errors="ignore")[:characters]


def occurrences(byte: bytes, data: bytes) -> int:
    """``data.count(byte)``, faster on a long text."""
    return data.count(byte) if len(data) < _FEW_BYTES else count_between(as_array(data), byte[0], byte[0])


def holds(part: bytes, data: bytes) -> bool:
    """``part in data``, faster on a long text."""
    return part in data if len(data) < _FEW_BYTES or not part else has_part(as_array(data), as_array(part))


def count_documents(block: bytes) -> int:
    """In running text, its lines."""
    return occurrences(END, block) - (occurrences(STOP, block) if STOP in block else 0)


def text_bytes(block: bytes) -> int:
    if len(block) < _FEW_BYTES:
        return len(block.translate(None, STOP + RUNS_ON + BAD + END))
    return count_between(as_array(block), 0, STOP[0] - 1)


def in_blocks(documents: Iterable[bytes]) -> Iterator[bytes]:
    waiting: list[bytes] = []
    size = 0
    for document in documents:
        waiting.append(document)
        size += len(document) + 32  # what holding it costs, so that tiny documents do not pile up
        if size >= CHUNK_BYTES:
            yield joined(waiting)
            waiting, size = [], 0
    if waiting:
        yield joined(waiting)


def at_least(size: int, blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Join small blocks, such as those of many small files."""
    waiting: list[bytes] = []
    held = 0
    for block in blocks:
        waiting.append(block)
        held += len(block)
        if held >= size:
            yield b"".join(waiting)
            waiting, held = [], 0
    if held:
        yield b"".join(waiting)


def of_about(size: int, blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Join small blocks and cut large ones, between documents."""
    for block in at_least(size, blocks):
        start = 0
        while start < len(block):
            last = len(block) - start < size * 3 // 2
            stop = len(block) if last else block.index(END, start + size - 1) + 1
            yield block[start:stop]
            start = stop


def alongside(work: Callable[[bytes], object], blocks: Iterable[bytes], *, threaded: bool) -> Iterator[bytes]:
    """The same blocks. ``work`` gets each in turn; if ``threaded``, while the next ones are read.

    A pass that a user's own loop drives gets no thread, because that loop may fork, or outlive the main thread.
    """
    helper = ThreadPoolExecutor(1, "alongside")
    running = deque[Future[object]]()
    try:
        for block in blocks:
            is_passed_on = threaded and _FEW_BYTES <= len(block) <= CHUNK_BYTES
            while len(running) > (_MOST_BEHIND if is_passed_on else 0):
                running.popleft().result()
            if is_passed_on:
                running.append(helper.submit(work, block))
            else:
                work(block)
            yield block
        for one in running:
            one.result()
    finally:
        helper.shutdown(wait=False)
