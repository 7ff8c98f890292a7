"""Small handles that travel to a worker, which opens what they point at."""

import pickle
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from tokenizer_lib.corpus import Corpus, sample_corpus
from tokenizer_lib.errors import CorpusError
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.loaders.locate import load_local


@dataclass(frozen=True)
class TokenizerRef:
    name: str
    """As results show it."""
    source: str
    """As a command would name it: a Hub id, or a folder."""
    path: Path
    stamp: int = 0
    """Changes with the files, so that a worker never uses what it remembers of older ones."""
    hub_repo: str | None = None
    hub_commit: str | None = None

    def open(self) -> Tokenizer:
        return _opened(self)


@lru_cache(maxsize=16)
def _opened(ref: TokenizerRef) -> Tokenizer:
    tokenizer = load_local(ref.path, shown_as=ref.name)
    origin = replace(tokenizer.provenance, hub_repo=ref.hub_repo, hub_commit=ref.hub_commit)
    return tokenizer.replace(name=ref.name, provenance=origin if ref.hub_repo else None)


@dataclass(frozen=True)
class CorpusRef:
    name: str
    """Short, for naming what is made from it."""
    arguments: tuple[str, ...]
    """The words of a command that read it."""
    sample: str | None = None
    pickled: Path | None = None
    """Written by a worker of ours, never uploaded."""

    def check_is_there(self) -> None:
        if self.pickled and not self.pickled.exists():
            raise CorpusError(f"{self.name} has been read again since that run. Start a new run with it.")

    def open(self) -> Corpus:
        if self.pickled is None:
            return sample_corpus(str(self.sample))
        self.check_is_there()
        corpus: Corpus = pickle.loads(self.pickled.read_bytes())
        return corpus
