"""Sources that keep only some of another's documents."""

import hashlib
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.corpus.blocks import RUNS_ON, STOP, count_documents, documents_in, joined
from tokenizer_lib.corpus.formats.chat_documents import ConversationTexts, without_place
from tokenizer_lib.corpus.options import ReadOptions
from tokenizer_lib.corpus.reading import Reading, Source


def filtered(source: Source, options: ReadOptions) -> Source:
    if options.drop_duplicates:
        source = Distinct(source, without_place if options.chat else _without_line_end if options.running else bytes)
    if options.sample_size:
        source = Sampled(source, options.sample_size, options.sample_seed)
    return ConversationTexts(source) if options.chat else source


def _without_line_end(document: bytes) -> bytes:
    return document.rstrip(b" \t\n" + RUNS_ON) if document.endswith(RUNS_ON) else document


@dataclass(frozen=True)
class Distinct:
    """The first of each set of equal documents. It remembers a hash of 8 bytes for each one that it has kept."""

    source: Source
    compared: Callable[[bytes], bytes] = bytes
    """The part of a document that makes it equal to another."""

    def blocks(self, reading: Reading) -> Iterator[bytes]:
        seen: list[NDArray[np.uint64]] = []  # sorted runs, each over twice as long as the next
        for block in self.source.blocks(reading):
            documents = documents_in(block)
            digests = b"".join([hashlib.blake2b(one, digest_size=8).digest() for one in map(self.compared, documents)])
            hashes, places = np.unique(np.frombuffer(digests, np.uint64), return_index=True)
            for run in seen:
                new = run.take(run.searchsorted(hashes), mode="clip") != hashes
                hashes, places = hashes[new], places[new]
            if len(places):
                while seen and len(seen[-1]) <= 2 * len(hashes):
                    hashes = np.concatenate((seen.pop(), hashes))
                    hashes.sort()
                seen.append(hashes)
            firsts = set(places.tolist())
            kept = [document for place, document in enumerate(documents) if place in firsts or document == STOP]
            reading.skip("duplicate", len(documents) - len(kept))
            if kept:
                yield joined(kept)

    def parts(self, target_bytes: int) -> list[Source]:
        return [self]


@dataclass
class Sampled:
    """Exactly ``size`` documents, each as likely as any other. A first pass counts them, so that none is held."""

    source: Source
    size: int
    seed: int
    population: int | None = None

    def blocks(self, reading: Reading) -> Iterator[bytes]:
        if self.population is None:
            counting = Reading(skip_bad=reading.skip_bad)
            self.population = sum(count_documents(block) for block in self.source.blocks(counting))
        picks = _picks(self.size, self.population, random.Random(self.seed))
        for block in self.source.blocks(reading):
            documents = documents_in(block)
            kept = [document for document in documents if document == STOP or next(picks, False)]
            reading.skip("document outside the sample", len(documents) - len(kept))
            if kept:
                yield joined(kept)

    def parts(self, target_bytes: int) -> list[Source]:
        return [self]


def _picks(wanted: int, population: int, generator: random.Random) -> Iterator[bool]:
    """Selection sampling: pick each with the chance ``still wanted / still to come``."""
    for to_come in range(population, 0, -1):
        picked = generator.random() * to_come < wanted
        wanted -= picked
        yield picked
