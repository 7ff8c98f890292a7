"""Encodes many texts into one flat array of ids: in compiled code where that is exact and worth the wait."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from operator import ne
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib import settings
from tokenizer_lib.corpus import Corpus, blocks
from tokenizer_lib.display import short_repr
from tokenizer_lib.internals import stage_steps
from tokenizer_lib.locks import ForkSafeLock
from tokenizer_lib.tokenizer.encoders.plan import NoTwinError, StagePlan, plan_stages
from tokenizer_lib.tokenizer.model_tables import once_per_tokenizer
from tokenizer_lib.tokenizer.tokenizer import Tokenizer
from tokenizer_lib.wording import counted
from tokenizer_lib.words.byte_alphabet import BYTE_ALPHABET

if TYPE_CHECKING:
    from tokenizer_lib.tokenizer.encoders.compiled_encoder import CompiledEncoder

Item = TypeVar("Item")
Result = TypeVar("Result")

BLOCK_BYTES = 1 << 18
# The library encodes so much text in the time that it takes to load the kernels, or to read one entry into tables.
BYTES_FOR_LOADING, BYTES_FOR_AN_ENTRY = 300_000, 4
LEAST_BYTES = 100_000
_AHEAD_BYTES = 4_000_000
_MOST_THREADS = 8  # more would only wait for the GIL


@dataclass(frozen=True, eq=False)
class TokenIds:
    """The ids of many texts. Those of text ``i`` are ``ids[offsets[i] : offsets[i + 1]]``."""

    ids: NDArray[np.uint32]
    offsets: NDArray[np.int64]
    notes: tuple[str, ...] = ()
    """Says why, if the texts went through the slower library."""

    def __repr__(self) -> str:
        return short_repr(self, f"{counted(len(self.ids), 'id')} of {counted(len(self.offsets) - 1, 'text')}")


class EncoderChoice:
    """Leaves a tokenizer to the library until it has had enough text to pay for a compiled encoder."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.obstacle: str | None = None
        """The part of the tokenizer that has no compiled twin."""
        self._compiled: CompiledEncoder | None = None
        self._bytes = 0
        self._lock = ForkSafeLock()
        self._plan = StagePlan([])
        try:
            if tokenizer.sentencepiece_model is None:
                self._plan = plan_stages(tokenizer.library, tokenizer.added_tokens)
        except NoTwinError as error:
            self.obstacle = str(error)

    def encoder(self, tokenizer: Tokenizer, more_bytes: int) -> "CompiledEncoder | None":
        enough = max(LEAST_BYTES, BYTES_FOR_AN_ENTRY * tokenizer.vocab_size)
        if "llvmlite" not in sys.modules:
            enough += BYTES_FOR_LOADING
        with self._lock:
            self._bytes += more_bytes
            if self._compiled or self.obstacle or self._bytes < enough:
                return self._compiled
            from tokenizer_lib.tokenizer.encoders.compiled_encoder import CompiledEncoder

            try:
                self._compiled = CompiledEncoder(tokenizer, self._plan)
            except NoTwinError as error:
                self.obstacle = str(error)
            return self._compiled


choice_for = once_per_tokenizer(EncoderChoice)


def encode_corpus(tokenizer: Tokenizer, texts: Iterable[str]) -> TokenIds:
    size, coming = looked_ahead(_blocks(tokenizer, texts))
    encoding = _Encoding(tokenizer, size)
    return encoding.joined(in_threads(encoding, coming))


def encode_block(tokenizer: Tokenizer, block: bytes) -> TokenIds:
    """On this thread, for a caller that streams a corpus through threads of its own."""
    encoding = _Encoding(tokenizer, len(block))
    return encoding.joined(map(encoding, blocks.of_about(BLOCK_BYTES, [block])))


class _Encoding:
    """Encodes the blocks of one call, and notes why any had to go through the library."""

    def __init__(self, tokenizer: Tokenizer, size: int) -> None:
        choice = choice_for(tokenizer)
        self._tokenizer, self._compiled = tokenizer, choice.encoder(tokenizer, size)
        self._obstacles = {choice.obstacle}

    def __call__(self, block: bytes) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
        """The ids, and how many each document has."""
        if self._compiled:
            if found := self._compiled.encode(block):
                return found.ids.view(np.uint32), np.diff(found.edges)
            self._obstacles.add("some of this text")
        rows = self._tokenizer.encode_batch(blocks.texts_in(block), add_special_tokens=False, special_as_text=True)
        return np.fromiter(chain.from_iterable(rows), np.uint32), np.fromiter(map(len, rows), np.int64, len(rows))

    def joined(self, parts: Iterable[tuple[NDArray[np.uint32], NDArray[np.int64]]]) -> TokenIds:
        nothing = np.empty(0, np.uint32), np.zeros(1, np.int64)
        ids, lengths = map(np.concatenate, zip(nothing, *parts, strict=True))
        notes = (
            f"{self._tokenizer.name} went through the slower library, because the fast encoder cannot vouch for {one}."
            for one in filter(None, self._obstacles)
        )
        return TokenIds(ids, np.cumsum(lengths), tuple(notes))


def changed_documents(
    tokenizer: Tokenizer, block: bytes, ids: NDArray[np.integer[Any]], edges: NDArray[np.int64]
) -> NDArray[np.bool_]:
    """Which documents of a block do not come back from their ids as they were."""
    if _keeps_every_text(tokenizer):
        return np.zeros(len(edges) - 1, np.bool_)
    compiled = choice_for(tokenizer).encoder(tokenizer, 0)
    if compiled and compiled.round_trips:
        return compiled.round_trips.changed(block, ids.astype(np.int64, copy=False), edges)
    flat = ids.tolist()
    rows = [flat[first:after] for first, after in pairwise(edges.tolist())]
    decoded = tokenizer.library.decode_batch(rows, skip_special_tokens=False)
    return np.fromiter(map(ne, decoded, blocks.texts_in(block)), bool, len(rows))


@once_per_tokenizer
def _keeps_every_text(tokenizer: Tokenizer) -> bool:
    """A BPE with every byte, and no step that adds, drops or rewrites any, cannot change a text."""
    library = tokenizer.library
    steps = stage_steps(library.pre_tokenizer)
    cuts_only = [
        step["type"] == "Digits" or (step["type"] == "Split" and step["behavior"] == "Isolated") for step in steps[:-1]
    ]
    matched = [token for token in tokenizer.added_tokens.values() if not token.special]
    return (
        tokenizer.model_type == "BPE"
        and tokenizer.sentencepiece_model is None
        and not stage_steps(library.normalizer)
        and [step["type"] for step in steps[-1:]] == ["ByteLevel"]
        and [step["type"] for step in stage_steps(library.decoder)] == ["ByteLevel"]
        and all(cuts_only)
        and not steps[-1]["add_prefix_space"]
        and not (library.model.continuing_subword_prefix or library.model.end_of_word_suffix)
        and all(library.model.token_to_id(letter) is not None for letter in BYTE_ALPHABET)
        and all(token.content.isascii() and not (token.lstrip or token.rstrip) for token in matched)
        and not tokenizer.has_shared_ids
    )


def looked_ahead(coming: Iterable[bytes]) -> tuple[int, Iterator[bytes]]:
    """The bytes of the first blocks, as far as they can sway ``EncoderChoice``, and all the blocks."""
    coming, first, size = iter(coming), [], 0
    while size < _AHEAD_BYTES and (block := next(coming, None)):
        first.append(block)
        size += len(block)
    return size, chain(first, coming)


def in_threads(work: Callable[[Item], Result], coming: Iterator[Item]) -> Iterator[Result]:
    """The results in order. This thread reads, and keeps only a few items ahead, or none after a very large block."""
    first = list(islice(coming, 2))
    if len(first) < 2:
        yield from map(work, first)
        return
    threads = min(settings.current().cores, _MOST_THREADS)
    with ThreadPoolExecutor(threads, "encode") as pool:
        running = deque[Future[Result]]()
        for item in chain(first, coming):
            running.append(pool.submit(work, item))
            while len(running) > (0 if isinstance(item, bytes) and len(item) > _AHEAD_BYTES else 2 * threads):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def _blocks(tokenizer: Tokenizer, texts: Iterable[str]) -> Iterator[bytes]:
    if isinstance(texts, str) or not isinstance(texts, Iterable):
        tokenizer.encode_batch(texts)  # refuses it, and says why
    return blocks.of_about(BLOCK_BYTES, texts.utf8_blocks() if isinstance(texts, Corpus) else _joined(tokenizer, texts))


def _joined(tokenizer: Tokenizer, texts: Iterable[str]) -> Iterator[bytes]:
    texts, count = iter(texts), 16
    while batch := list(islice(texts, count)):
        try:
            block = _block_of(batch)
        except (TypeError, UnicodeEncodeError):
            tokenizer.encode_batch(batch)  # fails too, and says why
            raise
        yield block
        count = min(4 * count, BLOCK_BYTES * count // len(block) * 9 // 8 + 1)


def _block_of(texts: list[str]) -> bytes:
    """Encoding all at once is twice as fast, if no text holds the NUL that stands in for their ends."""
    block = "\0".join([*texts, ""]).encode()
    if blocks.occurrences(b"\0", block) == len(texts):
        return block.replace(b"\0", blocks.END)
    return blocks.joined(map(str.encode, texts))
