"""A visitor's tokenizers and corpora as requests hold them: small handles, which only a worker opens."""

import pickle
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from tokenizer_lib.corpus import Corpus, Origin, sample_corpus
from tokenizer_lib.errors import CorpusError
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.loaders.locate import load_local


@dataclass(frozen=True)
class TokenizerRef:
    name: str
    """As results show it."""
    argument: str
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
    origin: Origin
    pickled: Path | None = None
    """Written by a worker of ours, never uploaded. None for a sample as it comes."""

    @property
    def is_there(self) -> bool:
        """Reading a corpus again with other options deletes the earlier reading."""
        return self.pickled is None or self.pickled.exists()

    def open(self) -> Corpus:
        if self.pickled is None:
            return sample_corpus(str(self.origin.sample))
        if not self.is_there:
            raise CorpusError(f"{self.name} has been read again since that run. Start a new run with it.")
        corpus: Corpus = pickle.loads(self.pickled.read_bytes())
        return corpus
