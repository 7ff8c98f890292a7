"""Cut blocks of text into the words of a pipeline: compiled where a step has a twin, and by the library elsewhere.

Every stage turns a block into another. A pre-tokenizer makes each word a text.
What counts as a letter, a digit or a space is asked of the library, whose Unicode tables are not Python's.
"""

import functools
import json
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from tokenizers import Regex, pre_tokenizers
from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.internals import is_failure, word_echo
from tokenizer_lib.recipe.own_pattern import endless_pattern, gave_up
from tokenizer_lib.words import scanner
from tokenizer_lib.words.block import BREAK, END_BYTE, Block, Kinds
from tokenizer_lib.words.byte_alphabet import BYTE_ALPHABET
from tokenizer_lib.words.clusters import ClusterNormalizer
from tokenizer_lib.words.cutting import Stage, is_byte_level, normalizer_twin, pre_tokenizer_twins, steps_of
from tokenizer_lib.words.edits import Matcher, Prefix, SpaceRuns
from tokenizer_lib.words.scanner import Scanner, whole_texts
from tokenizer_lib.words.table import Spans

Rewrite = Callable[[Block], Block]

_BREAK, _END = bytes([BREAK]), bytes([END_BYTE])
_LIBRARY_BATCH_BYTES = 100_000  # its encodings take some hundred times the memory of their text
FROM_STAND_INS = np.full(1 << 9, END_BYTE, np.uint8)
"""By code point, the byte behind each letter of a byte-level vocabulary. Any other gives 0xFF, which no word has."""
FROM_STAND_INS[[ord(letter) for letter in BYTE_ALPHABET]] = range(256)

_SPACES = {r"\s": scanner.SPACE}
_THREE_KINDS = {r"\p{L}": scanner.LETTER, r"\p{N}": scanner.NUMBER, **_SPACES}
_CASED_KINDS = {
    r"[\p{Lu}\p{Lt}]": scanner.UPPER,
    r"\p{Ll}": scanner.LOWER,
    r"[\p{Lm}\p{Lo}]": scanner.CASELESS,
    r"\p{M}": scanner.MARK,
    r"\p{N}": scanner.NUMBER,
    **_SPACES,
}
_RULES = {
    "whitespace": (scanner.SPACED, _SPACES),
    "gpt2": (scanner.GPT2, _THREE_KINDS),
    "gpt4": (scanner.GPT4, _THREE_KINDS),
    "qwen": (scanner.QWEN, _THREE_KINDS),
    "qwen35": (scanner.QWEN, {r"[\p{L}\p{M}]": scanner.LETTER, r"\p{N}": scanner.NUMBER, **_SPACES}),
    "o200k": (scanner.O200K, _CASED_KINDS),
    "tekken": (scanner.TEKKEN, _CASED_KINDS),
    "stretches": (scanner.STRETCHES, {r"\p{N}": scanner.NUMBER, r"[\r\n]": scanner.SPACE}),
}


class Cutter:
    """Stages, one after the other. Threads may share one."""

    def __init__(self, stages: Sequence[Rewrite], *, compiled: bool = True) -> None:
        self.compiled = compiled
        last = stages[-1] if stages else None
        self._rewrites, self.find = (stages[:-1], last.spans) if isinstance(last, Scanner) else (stages, whole_texts)

    def rewritten(self, block: Block) -> Block:
        """What ``find`` finds the words in."""
        for rewrite in self._rewrites:
            block = rewrite(block)
        return block

    def words(self, documents: bytes) -> Iterator[Spans]:
        return self.find(self.rewritten(Block.of(documents)).text)


@functools.lru_cache(maxsize=8)
def cutter_for(cutting: str) -> Cutter:
    """For counting. Where the library does a step, empty documents and the origins of the bytes are lost."""
    normalizers, cuts = steps_of(cutting)
    twins = pre_tokenizer_twins(normalizers, cuts)
    if None in twins or any(step["type"] == "ByteLevel" for step in normalizers):
        echo = word_echo(normalizers, cuts)
        return Cutter([functools.partial(_cut_by_library, echo, is_byte_level(cutting))], compiled=False)
    stages: list[Rewrite] = []
    for step in normalizers:
        if (twin := normalizer_twin(step)) is None:
            stages.append(functools.partial(_cut_by_library, word_echo([step], []), False))
        else:
            stages += map(built, twin)
    return Cutter([*stages, *(built(stage) for twin in twins for stage in twin or ())])


@functools.lru_cache(maxsize=32)
def built(stage: Stage) -> Rewrite:
    """Pipelines share their stages, and with them what those have learnt of Unicode."""
    name, *arguments = stage
    return _BUILDERS[name](*arguments)


def _by_pattern(name: str) -> Scanner:
    rule, classes = _RULES[name]
    removers = [(pre_tokenizers.Split(Regex(f"{name}+"), "removed"), kind) for name, kind in classes.items()]

    def classify(characters: str) -> list[int]:
        kinds: dict[str, int] = {}
        for remover, kind in removers:
            kept = "".join(piece for piece, _ in remover.pre_tokenize_str(characters))
            kinds |= dict.fromkeys(set(characters) - set(kept), kind)
        return [kinds.get(character, scanner.OTHER) for character in characters]

    return Scanner(rule, Kinds(classify))


def _by_trial(
    cut: pre_tokenizers.PreTokenizer, alone: int = scanner.ALONE, joined: int = scanner.OTHER
) -> Callable[[str], list[int]]:
    """See what becomes of each character between letters."""

    def classify(characters: str) -> list[int]:
        words = {word for word, _ in cut.pre_tokenize_str(f"aa{'aa'.join(characters)}aa")}
        kept = set("".join(words))
        return [alone if one in words else joined if one in kept else scanner.DROPPED for one in characters]

    return classify


def _opening_at(mark: str, whole_runs: bool) -> Scanner:
    kinds = Kinds(lambda page: [scanner.OPENER if one == mark else scanner.OTHER for one in page])
    return Scanner(scanner.OPENER_RUNS if whole_runs else scanner.BY_KIND, kinds)


def _between_spaces(mark: str) -> Scanner:
    """Whitespace is dropped, and ``mark`` starts a word."""
    by_trial = _by_trial(pre_tokenizers.WhitespaceSplit())

    def classify(page: str) -> list[int]:
        return [scanner.OPENER if one == mark else kind for one, kind in zip(page, by_trial(page), strict=True)]

    return Scanner(scanner.BY_KIND, Kinds(classify))


# \w and \s as Rust has them, which added tokens and Strip go by too.
_WORD_KINDS = Kinds(_by_trial(pre_tokenizers.Whitespace(), scanner.OTHER, scanner.LETTER))
_BLANK_KINDS = Kinds(lambda page: [scanner.DROPPED if one == " " else scanner.OTHER for one in page])
_BUILDERS: dict[str, Callable[..., Rewrite]] = {
    "clusters": lambda step: ClusterNormalizer(json.loads(step)),
    "literals": lambda literals: Matcher(literals, _WORD_KINDS),
    "blanks": functools.partial(SpaceRuns, _BLANK_KINDS),
    "strip": functools.partial(SpaceRuns, _WORD_KINDS, ""),
    "prefix": Prefix,
    "pattern": _by_pattern,
    "trial": lambda cut: Scanner(scanner.BY_KIND, Kinds(_by_trial(word_echo([], [json.loads(cut)]).pre_tokenizer))),
    "words": lambda: Scanner(scanner.BY_KIND, _WORD_KINDS),
    "opening at": _opening_at,
    "between spaces": _between_spaces,
}


def _cut_by_library(echo: LibraryTokenizer, byte_level: bool, block: Block) -> Block:
    documents = []
    for texts in _batches(block.text.tobytes()):
        try:
            rows = [encoding.tokens for encoding in echo.encode_batch(texts)]
        except BaseException as error:
            if is_failure(error) and gave_up(error):
                raise endless_pattern() from error
            raise
        for tokens in rows:
            if byte_level:
                documents.append(true_bytes("\n".join(tokens)).replace(_END, _BREAK))
            else:
                documents.append(_BREAK.join(map(str.encode, tokens)))
    return Block.of(_END.join([*documents, b""]))


def _batches(block: bytes) -> Iterator[list[str]]:
    start = 0
    while start < len(block):
        end = block.find(_END, start + _LIBRARY_BATCH_BYTES) + 1 or len(block)
        yield [text.decode() for text in block[start:end].split(_END) if text]
        start = end


def true_bytes(letters: str) -> bytes:
    """``"Ġa\\nb"`` is ``b" a\\xffb"``."""
    return FROM_STAND_INS.take(np.frombuffer(letters.encode("utf-32-le"), np.uint32), mode="clip").tobytes()
