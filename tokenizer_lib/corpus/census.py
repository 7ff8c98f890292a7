"""Whether a corpus has enough documents, or enough lines, to ask that a word occur in several."""

import io
from collections.abc import Iterable
from typing import NamedTuple

from tokenizer_lib.corpus.blocks import documents_in
from tokenizer_lib.corpus.corpus import Corpus

ENOUGH = 20


class Census(NamedTuple):
    by_lines: bool
    """Lines stand in for documents, because there are too few of those and nobody said what one is."""
    lines: int
    """Distinct ones, counted up to ``ENOUGH``."""

    @property
    def is_too_short(self) -> bool:
        return self.lines < ENOUGH

    @staticmethod
    def together(parts: Iterable["Census"]) -> "Census":
        by_lines, lines = zip(*parts, strict=True)
        return Census(any(by_lines), min(sum(lines), ENOUGH))


def take_census(corpus: Corpus) -> Census:
    """It reads only until it has seen enough. Holding text out never weakens the rule."""
    corpus = corpus.held_out_of or corpus
    documents: set[int] = set()
    lines: set[bytes] = set()
    for document in (document for block in corpus.utf8_blocks(least_bytes=1) for document in documents_in(block)):
        documents.add(hash(document))
        for line in filter(None, map(bytes.strip, io.BytesIO(document))):
            lines.add(line)
            if len(lines) >= ENOUGH:
                break
        if len(documents) >= ENOUGH and len(lines) >= ENOUGH:
            break
    return Census(len(documents) < ENOUGH and corpus.origin.options.unit is None, min(len(lines), ENOUGH))
