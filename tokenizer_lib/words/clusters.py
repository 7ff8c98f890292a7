"""A normalizer on any script: the library works out each distinct cluster once, and kernels put the results in place.

A cluster is a character with the neighbours that can change what becomes of it, such as its accents. Most characters
are clusters of their own that stay as they are, and cost no more than a look at their kind.
"""

import re
import unicodedata
from collections.abc import Sequence
from itertools import accumulate, chain, takewhile

from tokenizer_lib.internals import Json, word_echo
from tokenizer_lib.kernels.compiled import kernel
from tokenizer_lib.kernels.raw_bytes import Bytes, Numbers
from tokenizer_lib.locks import ForkSafeLock
from tokenizer_lib.words.block import END, Block, Kinds, read
from tokenizer_lib.words.edits import Edits, Replacements, edited, note_edit
from tokenizer_lib.words.table import Spans, WordTable

_KEPT, _CHANGED, _JOINS_LEFT, _JOINS_BOTH = range(4)
_MOST_CLUSTERS, _MOST_BYTES = 100_000, 2_000_000
_EACH_CHARACTER = {"type": "Split", "pattern": {"Regex": r"[\s\S]"}, "behavior": "Isolated", "invert": False}

# The letters that compose with the one before them: Hangul's vowels and finals, and Kirat Rai's vowels.
_COMPOSING = re.compile("[\u1160-\u11ff\U00016d63-\U00016d6a]")
# Apart from marks and format characters, all that can share a grapheme: CR, letters that act as marks or as prefixes,
# Hangul's jamo, halves of flags, and skin tones.
_IN_GRAPHEMES = re.compile(
    "[\r\u0d4e\u0e33\u0eb3\uff9e\uff9f\U000111c2\U000111c3\U000113d1\U0001193f\U00011941\U00011a3a"
    "\U00011a84-\U00011a89\U00011d46\U00011f02\U00016d63-\U00016d6a\u1100-\u11ff\ua960-\ua97f\ud7b0-\ud7ff"
    "\U0001f1e6-\U0001f1ff\U0001f3fb-\U0001f3ff]"
)


class ClusterNormalizer:
    """For one step of ``cutting.BY_CLUSTER``. Threads may share one."""

    def __init__(self, normalizer: Json) -> None:
        self._by_grapheme = normalizer["type"] == "Precompiled"
        self._echo = word_echo([normalizer], [_EACH_CHARACTER])
        self._normalize = self._echo.normalizer.normalize_str
        self._kinds = Kinds(lambda page: list(map(self._kind_of, page)))
        self._lock = ForkSafeLock()
        self._forget()

    def __call__(self, block: Block) -> Block:
        edits = Edits.room(block)
        count = _find_clusters(block.text, self._kinds.covering(block.text), edits)
        starts, ends, _ = edits.cut_to(count)
        with self._lock:
            if len(self._clusters) > _MOST_CLUSTERS or self._clusters.text_bytes > _MOST_BYTES:
                self._forget()
            try:
                choices = self._choices(Spans(block.text, starts, ends))
            except BaseException:
                self._forget()  # after Ctrl-C, the table could hold clusters that have no result
                raise
            replacements = self._replacements
        return edited(block, Edits(starts, ends, choices), replacements)

    def _forget(self) -> None:
        self._clusters = WordTable()
        self._replacements = Replacements.of([], [])

    def _choices(self, clusters: Spans) -> Numbers:
        known = len(self._clusters)
        choices = self._clusters.add(clusters)
        if len(self._clusters) > known:
            texts, sources = zip(*map(self._result, self._clusters.since(known).each()), strict=True)
            self._replacements = self._replacements.followed_by(texts, [*chain.from_iterable(sources)])
        return choices

    def _result(self, cluster: bytes) -> tuple[bytes, Sequence[int]]:
        """The normalized bytes, each with the place in the cluster that it came from."""
        text = cluster.decode()
        result = self._normalize(text)
        if result == text:
            return cluster, range(len(cluster))
        if len(text) == 1 or not result:
            return result.encode(), [0] * len(result.encode())
        # When SentencePiece's table deletes the first characters, the library shifts every later offset.
        deleted = sum(1 for _ in takewhile(lambda character: not self._normalize(character), text))
        if not self._by_grapheme or self._normalize(text[deleted:]) != result:
            deleted = 0
        places = [0, *accumulate(len(character.encode()) for character in text)]
        offsets = zip(result, self._echo.encode(text[deleted:]).offsets, strict=True)
        return result.encode(), [places[deleted + start] for one, (start, _) in offsets for _ in one.encode()]

    def _kind_of(self, character: str) -> int:
        """Python's Unicode may be older than the library's, so a character that it does not know may be a mark."""
        result = self._normalize(character)
        if self._by_grapheme:
            category = unicodedata.category(character)
            if category[0] == "M" or category in ("Cf", "Cn") or _IN_GRAPHEMES.match(character) or not result:
                return _JOINS_BOTH
        else:
            first = unicodedata.normalize("NFKD", character)[0]
            if unicodedata.category(first) in ("Mn", "Mc", "Me", "Cn") or _COMPOSING.match(first) or not result:
                return _JOINS_LEFT
        return _KEPT if result == character else _CHANGED


@kernel
def _find_clusters(text: Bytes, kinds: Bytes, edits: Edits) -> int:
    """All but the lone characters that are kept."""
    count = start = place = 0
    last = END
    while place < len(text):
        kind, after = read(text, kinds, place)
        if kind == _KEPT and last == _KEPT:
            start, place = place, after
            continue
        if kind == END or last == END or (kind < _JOINS_LEFT and last != _JOINS_BOTH):
            if last != END and last != _KEPT:
                count = note_edit(edits, count, start, place, 0)
            start = place
        elif kind == _KEPT:
            kind = _CHANGED  # by what it is joined to
        last, place = kind, after
    return count
