"""What a request holds in place of a tokenizer, a corpus or a folder: how to open it, and how a command names it.

So the page can make a request in its server, which opens nothing of a visitor's, and send it to a worker.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from tokenizer_lib.corpus.options import Origin
from tokenizer_lib.workflows.repeat import corpus_arguments, folder_name

if TYPE_CHECKING:
    from tokenizer_lib.corpus import Corpus
    from tokenizer_lib.tokenizer import Tokenizer


class TokenizerSource(Protocol):
    @property
    def argument(self) -> str:
        """As a command takes it: a Hub id, a folder or a file."""

    @property
    def name(self) -> str | None:
        """What results call it, if not by its own name."""

    def open(self) -> "Tokenizer": ...


class CorpusSource(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def origin(self) -> Origin: ...

    def open(self) -> "Corpus": ...


@dataclass(frozen=True)
class TypedTokenizer:
    """Anything that ``load`` opens. That includes paths, so it is never made from what a stranger typed."""

    argument: str
    name: str | None = None

    def open(self) -> "Tokenizer":
        from tokenizer_lib.tokenizer import load  # late, because --help imports this module

        return load(self.argument)


@dataclass(frozen=True)
class GivenTokenizer:
    tokenizer: "Tokenizer"
    argument: str
    name: str | None = None

    @staticmethod
    def of(tokenizer: "Tokenizer", name: str | None = None) -> "GivenTokenizer":
        """A command names it by its Hub repo, or else by the folder that the user is to save it in."""
        return GivenTokenizer(tokenizer, tokenizer.provenance.hub_name() or folder_name(name or tokenizer.name), name)

    def open(self) -> "Tokenizer":
        return self.tokenizer


@dataclass(frozen=True)
class GivenCorpus:
    corpus: "Corpus"

    @property
    def name(self) -> str:
        return self.corpus.name

    @property
    def origin(self) -> Origin:
        return self.corpus.origin

    def open(self) -> "Corpus":
        return self.corpus


@dataclass(frozen=True)
class Place:
    """A file or a folder. On the page, a command names it as the visitor has it, not as the server does."""

    path: Path
    argument: str
    overwrite: bool = False

    @staticmethod
    def typed(path: str | Path, *, overwrite: bool = False) -> "Place":
        return Place(Path(path), str(path), overwrite)

    def save(self, tokenizer: "Tokenizer") -> None:
        """For the end of a run. If the place has been taken meanwhile, the tokenizer is kept beside it."""
        from tokenizer_lib.tokenizer.saving import save_folder

        save_folder(tokenizer, self.path, overwrite=self.overwrite, checked=True)


def open_by_name(sources: Iterable[TokenizerSource]) -> dict[str, "Tokenizer"]:
    """Each under its short name, or under its argument where two would share one."""
    from tokenizer_lib.tokenizer.naming import distinct_names

    opened = {source: source.open() for source in dict.fromkeys(sources)}
    names = [source.name or tokenizer.name for source, tokenizer in opened.items()]
    return dict(zip(distinct_names(names, [source.argument for source in opened]), opened.values(), strict=True))


def pinned(tokenizer: "Tokenizer", source: TokenizerSource) -> TokenizerSource:
    """A tokenizer from the Hub at the very revision that was used, for a report's command."""
    history = tokenizer.provenance
    name = history.hub_commit and history.hub_name(history.hub_commit)
    return GivenTokenizer(tokenizer, name) if name else source


def corpus_flags(corpus: CorpusSource | None) -> list[str]:
    """For a command that takes its corpus behind ``--corpus``."""
    return corpus_arguments(corpus.origin, file_flag="--corpus") if corpus else []
