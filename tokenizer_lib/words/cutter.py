"""Cut blocks of text into the words of a pipeline: compiled where a step has a twin, and by the library elsewhere.

Every stage turns a block (texts, each followed by 0xFF) into another. A pre-tokenizer makes each word a text.
What counts as a letter, a digit or a space is asked of the library, whose Unicode tables are not Python's.
"""

import functools
import itertools
from collections.abc import Callable, Iterator

import numpy as np
from tokenizers import Regex, pre_tokenizers
from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.corpus.blocks import bounds
from tokenizer_lib.internals import Json, word_echo
from tokenizer_lib.recipe.pipeline import PATTERNS
from tokenizer_lib.words import scanner
from tokenizer_lib.words.byte_alphabet import BYTE_ALPHABET
from tokenizer_lib.words.cutting import is_byte_level, steps_of
from tokenizer_lib.words.scanner import Scanner
from tokenizer_lib.words.table import Spans

Rewrite = Callable[[bytes], bytes]

_END = bytes([scanner.END_BYTE])
_LIBRARY_BATCH_BYTES = 100_000  # its encodings take some hundred times the memory of their text

# On ASCII text these look at one character at a time.
_SIMPLE_ON_ASCII = {"NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "BertNormalizer"}

_THREE_KINDS = ((r"\p{L}", scanner.LETTER), (r"\p{N}", scanner.NUMBER), (r"\s", scanner.SPACE))
_PATTERN_RULES = {
    PATTERNS["gpt2"]: (scanner.GPT2, _THREE_KINDS),
    PATTERNS["gpt4"]: (scanner.GPT4, _THREE_KINDS),
    PATTERNS["gpt4"].replace(r"\p{N}{1,3}", r"\p{N}"): (scanner.QWEN, _THREE_KINDS),
    PATTERNS["whitespace"]: (scanner.SPACED, ((r"\s", scanner.SPACE),)),
}


class Cutter:
    """Threads may share one."""

    def __init__(self, cutting: str) -> None:
        normalizers, cuts = steps_of(cutting)
        twins = [_twin(cut, last=cut is cuts[-1]) for cut in cuts]
        self.compiled = None not in twins and all(step["type"] != "ByteLevel" for step in normalizers)
        if self.compiled:
            stages = [*_normalizing(normalizers), *(stage for twin in twins for stage in twin or ())]
        else:
            stages = [functools.partial(_cut_by_library, word_echo(normalizers, cuts), is_byte_level(cutting))]
        last = stages[-1] if stages else None
        self._rewrites, self._find = (stages[:-1], last.spans) if isinstance(last, Scanner) else (stages, _whole_texts)

    def words(self, block: bytes) -> Iterator[Spans]:
        for rewrite in self._rewrites:
            block = rewrite(block)
        return self._find(block)


@functools.lru_cache(maxsize=8)
def cutter_for(cutting: str) -> Cutter:
    return Cutter(cutting)


def _whole_texts(block: bytes) -> Iterator[Spans]:
    starts, ends = bounds(block)
    filled = starts < ends
    yield Spans(np.frombuffer(block, np.uint8), starts[filled], ends[filled])


def _twin(cut: Json, *, last: bool) -> list[Rewrite] | None:
    """The stages that do what a pre-tokenizer does, or None if only the library can."""
    match cut:
        case {"type": "ByteLevel"} if last:
            prefix: list[Rewrite] = [functools.partial(_open_with, b" ")] if cut["add_prefix_space"] else []
            return [*prefix, _by_pattern(PATTERNS["gpt2"])] if cut["use_regex"] else prefix
        case {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated"} if pattern in _PATTERN_RULES:
            return [_by_pattern(pattern)]
        case {"type": "BertPreTokenizer" | "WhitespaceSplit"} | {"type": "Digits", "individual_digits": True}:
            return [Scanner(scanner.BY_KIND, functools.partial(_kinds_by_trial, word_echo([], [cut]).pre_tokenizer))]
        case {"type": "Metaspace", "prepend_scheme": "never" | "always", "replacement": mark}:
            stages: list[Rewrite] = [functools.partial(_replace, b" ", mark.encode())]
            if cut["prepend_scheme"] == "always":
                stages.append(functools.partial(_open_with, mark.encode()))
            return [*stages, _opening_at(mark)] if cut["split"] else stages
    return None


def _by_pattern(pattern: str) -> Scanner:
    rule, classes = _PATTERN_RULES[pattern]
    removers = [(pre_tokenizers.Split(Regex(f"{name}+"), "removed"), kind) for name, kind in classes]

    def classify(characters: str) -> list[int]:
        kinds: dict[str, int] = {}
        for remover, kind in removers:
            kept = "".join(piece for piece, _ in remover.pre_tokenize_str(characters))
            kinds |= dict.fromkeys(set(characters) - set(kept), kind)
        return [kinds.get(character, scanner.OTHER) for character in characters]

    return Scanner(rule, classify)


def _kinds_by_trial(cut: pre_tokenizers.PreTokenizer, characters: str) -> list[int]:
    """See what becomes of each character between letters."""
    words = {word for word, _ in cut.pre_tokenize_str(f"aa{'aa'.join(characters)}aa")}
    kept = set("".join(words))
    return [scanner.ALONE if one in words else scanner.OTHER if one in kept else scanner.DROPPED for one in characters]


def _opening_at(mark: str) -> Scanner:
    return Scanner(scanner.BY_KIND, lambda page: [scanner.OPENER if one == mark else scanner.OTHER for one in page])


def _normalizing(steps: list[Json]) -> Iterator[Rewrite]:
    for simple, run in itertools.groupby(steps, lambda step: step["type"] in _SIMPLE_ON_ASCII):
        if simple:
            yield _sparing_ascii(word_echo(list(run), []))
            continue
        for step in run:
            match step:
                case {"type": "Replace", "pattern": {"String": old}, "content": new} if old:
                    yield functools.partial(_replace, old.encode(), new.encode())
                case {"type": "Prepend", "prepend": prefix}:
                    yield functools.partial(_prepend, prefix.encode())
                case _:
                    yield functools.partial(_cut_by_library, word_echo([step], []), False)


def _sparing_ascii(echo: LibraryTokenizer) -> Rewrite:
    """A normalizer that sends the library only the texts that go past ASCII, and looks the others up in a table."""
    results = [echo.normalizer.normalize_str(chr(byte)) for byte in range(128)]
    table = bytes(ord(result or "\0") for result in results) + bytes(range(128, 256))
    deleted = bytes(byte for byte, result in enumerate(results) if not result)

    def normalize(block: bytes) -> bytes:
        texts = block.split(_END)
        plain = _END.join([text for text in texts if text.isascii()]).translate(table, deleted)
        others = _END.join([text for text in texts if not text.isascii()])
        return plain + _END + _cut_by_library(echo, False, others)

    return normalize


def _replace(old: bytes, new: bytes, block: bytes) -> bytes:
    return block.replace(old, new)


def _prepend(prefix: bytes, block: bytes) -> bytes:
    texts = list(filter(None, block.split(_END)))
    return prefix + (_END + prefix).join(texts) + _END if texts else b""


def _open_with(prefix: bytes, block: bytes) -> bytes:
    """Prepend to the texts that do not start so yet."""
    return (_END + _prepend(prefix, block)).replace(_END + 2 * prefix, _END + prefix)


def _cut_by_library(echo: LibraryTokenizer, byte_level: bool, block: bytes) -> bytes:
    words = []
    for texts in _batches(block):
        tokens = [token for encoding in echo.encode_batch(texts) for token in encoding.tokens]
        words.append(_true_bytes(tokens) if byte_level else _END.join(map(str.encode, tokens)))
    return _END.join([*words, b""])


def _batches(block: bytes) -> Iterator[list[str]]:
    start = 0
    while start < len(block):
        end = block.find(_END, start + _LIBRARY_BATCH_BYTES) + 1 or len(block)
        yield [text.decode() for text in block[start:end].split(_END) if text]
        start = end


_FROM_STAND_INS = np.full(1 << 9, scanner.END_BYTE, np.uint8)
_FROM_STAND_INS[[ord(letter) for letter in BYTE_ALPHABET]] = range(256)


def _true_bytes(tokens: list[str]) -> bytes:
    """``["Ġa", "b"]`` is ``b" a\\xffb"``."""
    return _FROM_STAND_INS.take(np.frombuffer("\n".join(tokens).encode("utf-32-le"), np.uint32), mode="clip").tobytes()
