"""Requests that write files for other programs: exporting, pushing, tokenizing and packing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tokenizer_lib.options import Option, option
from tokenizer_lib.packing.options import PackOptions
from tokenizer_lib.packing.token_files.options import TokenFileOptions
from tokenizer_lib.settings import Limits
from tokenizer_lib.workflows.repeat import changed_flags, command_line, corpus_arguments, path_argument
from tokenizer_lib.workflows.sources import CorpusSource, Place, TokenizerSource, corpus_flags


@dataclass(frozen=True)
class ExportRequest:
    tokenizer: TokenizerSource
    to: str | None
    """None leaves the format to the name of ``out``."""
    out: Place
    corpus: CorpusSource | None = None
    """Text to read it back on."""
    at_hand: Sequence[CorpusSource] = ()
    """Without a ``corpus``, the one of these that it was trained on is taken."""
    weights: str | None = None
    """The base's GGUF file. ``tokenizer`` is then the folder of an extended or a trimmed model."""

    @property
    def command(self) -> str:
        words = [self.tokenizer.argument, *(["--to", self.to] if self.to else []), *corpus_flags(self.corpus)]
        words += ["--weights", self.weights] if self.weights else []
        return command_line("export", *words, "--out", self.out.argument)


@dataclass(frozen=True)
class PushRequest:
    tokenizer: TokenizerSource
    repo: str
    to: str = option(
        "transformers", Option("Format", "transformers, or a model's class: albert, bert, roberta, gpt2.", "FORMAT")
    )
    public: bool = option(False, Option("Public", "Let everyone see it. It is private otherwise."))
    reviewed: bool = option(
        False, Option("Entries were read", "Push even if entries look like keys, or the corpus had under 20 lines.")
    )
    overwrite: bool = False
    corpus: CorpusSource | None = None
    at_hand: Sequence[CorpusSource] = ()
    """These two are as for an export."""
    scores: Any = field(default=None, compare=False)
    """The table of the run that trained it, for its card."""
    token: str | None = field(default=None, repr=False)

    @property
    def command(self) -> str:
        words = [self.tokenizer.argument, self.repo, *corpus_flags(self.corpus), *changed_flags(self)]
        return command_line("push", *words)


@dataclass(frozen=True)
class TokenizeRequest:
    tokenizer: TokenizerSource
    corpus: CorpusSource
    out: Place
    options: TokenFileOptions = field(default_factory=TokenFileOptions)
    limits: Limits | None = None

    @property
    def command(self) -> str:
        """A cluster gives the same files as one machine, so the scheduler is left out."""
        words = [path_argument(self.tokenizer.argument), *corpus_arguments(self.corpus.origin)]
        flags = changed_flags(self.options, without=["scheduler"])
        return command_line("tokenize", *words, "--out", self.out.argument, *flags)


@dataclass(frozen=True)
class PackRequest:
    src: Place
    tgt: Place | None
    """None if ``src`` holds both languages."""
    out: Place
    options: PackOptions = field(default_factory=PackOptions)
    tokenizers: Mapping[str, TokenizerSource] = field(default_factory=dict)
    """In place of the options of these names."""
    limits: Limits | None = None

    @property
    def command(self) -> str:
        named: dict[str, Any] = {name: source.argument for name, source in self.tokenizers.items()}
        files = [
            "--src",
            self.src.argument,
            *(["--tgt", self.tgt.argument] if self.tgt else []),
            "--out",
            self.out.argument,
        ]
        return command_line("pack", *files, *changed_flags(replace(self.options, **named)))
