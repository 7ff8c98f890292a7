"""Requests that change a pretrained tokenizer: extending and trimming."""

from dataclasses import dataclass

from tokenizer_lib.adapting.extension.request import ExtensionRequest
from tokenizer_lib.adapting.trimming.request import TrimOptions
from tokenizer_lib.options import Option, option, options_of
from tokenizer_lib.settings import DEFAULT_EMBEDDING_WIDTH, DEFAULT_HOLDOUT
from tokenizer_lib.workflows.repeat import changed_flags, command_line, corpus_arguments, path_argument
from tokenizer_lib.workflows.requests.training import Plan
from tokenizer_lib.workflows.sources import CorpusSource, Place, TokenizerSource

_HOLDOUT = options_of(Plan)["holdout"]
_MODEL = Option(
    "Model", "Also adapt the base's model, save it in the same folder, and check it. Needs PyTorch.", group="Model"
)


@dataclass(frozen=True)
class ExtendRequest:
    base: TokenizerSource
    corpus: CorpusSource | None
    additions: ExtensionRequest
    """What to add. Its other tokenizer is ``lender``, which only the workflow opens."""
    lender: TokenizerSource | None = None
    terms_file: str | None = None
    """A file that holds all of the terms. Without one, the command spells them out."""
    holdout: float = option(DEFAULT_HOLDOUT, _HOLDOUT)
    out: Place | None = None
    folder: str = "extended"
    """What the command saves it as, where the workflow has no ``out``."""
    name: str | None = None
    model: bool = option(False, _MODEL)
    prefers_merges: bool = False
    """Take merges only, unless the base has whole-word entries itself. Only the workflow can tell."""

    @property
    def command(self) -> str:
        words = [path_argument(self.base.argument), *(corpus_arguments(self.corpus.origin) if self.corpus else ())]
        if self.corpus or self.lender:
            words += ["--new-tokens", str(self.additions.new_tokens)]
        if self.terms_file:
            words += ["--terms", self.terms_file]
        if self.lender:
            words += ["--from", self.lender.argument]
        if self.model and not self.prefers_merges and not self.additions.merges_only:
            words.append("--no-merges-only")
        said = ["new_tokens", "from_tokenizer", *(["terms"] if self.terms_file else [])]
        words += [*changed_flags(self.additions, without=said), *changed_flags(self)]
        return command_line("extend", *words, "--out", self.out.argument if self.out else self.folder)


@dataclass(frozen=True)
class TrimRequest:
    base: TokenizerSource
    corpus: CorpusSource | None
    options: TrimOptions
    out: Place
    holdout: float = option(DEFAULT_HOLDOUT, _HOLDOUT)
    model: bool = option(False, _MODEL)
    width: int | None = option(
        None,
        Option(
            "Width",
            "The length of one embedding, for the parameters saved.",
            "N",
            "Model",
            unset=f"that of the base's config.json, or else {DEFAULT_EMBEDDING_WIDTH}",
        ),
    )
    name: str | None = None

    @property
    def command(self) -> str:
        words = [path_argument(self.base.argument), *(corpus_arguments(self.corpus.origin) if self.corpus else ())]
        words += [*changed_flags(self.options), *changed_flags(self)]
        return command_line("trim", *words, "--out", self.out.argument)
