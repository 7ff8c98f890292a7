"""A visitor's tokenizers and corpora as requests hold them: small handles, which only a worker opens."""

import pickle
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from tokenizer_lib.corpus import Corpus, Origin, sample_corpus
from tokenizer_lib.errors import CorpusError, TokenizerError
from tokenizer_lib.hub.names import HubId
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.loaders.locate import load_local, with_origin


@dataclass(frozen=True)
class TokenizerRef:
    name: str
    """As results show it."""
    argument: str
    """As a command would name it: a Hub id, or a folder."""
    path: Path
    stamp: int = 0
    """Changes with the files, so that a worker never uses what it remembers of older ones."""
    hub_id: HubId | None = None
    hub_commit: str | None = None

    def open(self) -> Tokenizer:
        # A result holds on to its tokenizers, and the visitor may since have changed what goes by that name.
        if not self.path.exists() or (self.stamp and self.stamp != self.path.stat().st_mtime_ns):
            raise TokenizerError(f"{self.name} has been replaced, renamed or deleted since. Start again from the form.")
        return _opened(self)

    @property
    def choice(self) -> str:
        """As a picker holds it."""
        return self.argument if self.hub_id else self.name


@lru_cache(maxsize=16)
def _opened(ref: TokenizerRef) -> Tokenizer:
    tokenizer = load_local(ref.path, shown_as=ref.name).replace(name=ref.name)
    return with_origin(tokenizer, ref.hub_id, ref.hub_commit) if ref.hub_id else tokenizer


@dataclass(frozen=True)
class CorpusRef:
    name: str
    origin: Origin
    digest: str
    """The same for the same documents."""
    pickled: Path | bytes | None = field(default=None, compare=False, repr=False)
    """Made by a worker of ours, never uploaded. None for a sample as it comes."""
    pasted: str | None = field(default=None, compare=False, repr=False)

    def open(self) -> Corpus:
        if self.pickled is None:
            return sample_corpus(str(self.origin.sample))
        if isinstance(self.pickled, Path) and not self.pickled.exists():
            raise CorpusError(f"{self.name} is not here any more. Upload it again.")
        corpus: Corpus = pickle.loads(self.pickled if isinstance(self.pickled, bytes) else self.pickled.read_bytes())
        return corpus
