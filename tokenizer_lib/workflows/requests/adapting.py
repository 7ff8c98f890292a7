"""Requests that change a pretrained tokenizer: extending and trimming."""

from dataclasses import dataclass

from tokenizer_lib.adapting.checks import check_steps
from tokenizer_lib.adapting.extension.options import ExtensionOptions
from tokenizer_lib.adapting.trimming.request import TrimOptions
from tokenizer_lib.errors import RecipeError, Setting
from tokenizer_lib.options import Option, option, options_of
from tokenizer_lib.settings import DEFAULT_EMBEDDING_WIDTH, DEFAULT_HOLDOUT
from tokenizer_lib.workflows.repeat import changed_flags, command_line, corpus_arguments, folder_name, path_argument
from tokenizer_lib.workflows.requests.training import Plan
from tokenizer_lib.workflows.sources import CorpusSource, Place, TokenizerSource

_HOLDOUT = options_of(Plan)["holdout"]
_MODEL = Option(
    "Model", "Also adapt the base's model, save it in the same folder, and check it. Needs PyTorch.", group="Model"
)


@dataclass(frozen=True, kw_only=True)
class ExtensionRequest(ExtensionOptions):
    """What ``run_extension`` is to add, under the keywords of ``extend``. It fills in the base and the corpus."""

    base: TokenizerSource | None = None
    corpus: CorpusSource | None = None
    lender: TokenizerSource | None = None
    """In place of ``from_tokenizer``, for one that is not open yet."""
    terms_file: str | None = None
    """A file that holds all of the terms. Without one, the command spells them out."""
    holdout: float = option(DEFAULT_HOLDOUT, _HOLDOUT)
    out: Place | None = None
    name: str | None = None
    model: bool = option(False, _MODEL)
    train_steps: int | None = option(
        None,
        Option(
            "Training steps",
            "How long --model trains the new rows; 0 leaves them as averages of old ones.",
            "N",
            "Model",
            unset="0.7 for each new row, and at least 60",
        ),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        check_steps(self.train_steps, "train_steps")
        if self.train_steps and not self.model:
            raise RecipeError(Setting("train_steps"), " trains the model's new rows. Add ", Setting("model"), ".")

    @property
    def folder(self) -> str:
        """What the command saves it as."""
        return self.out.argument if self.out else folder_name(self.name or "extended")

    @property
    def command(self) -> str:
        base = path_argument(self.base.argument) if self.base else "BASE"
        words = [base, *(corpus_arguments(self.corpus.origin) if self.corpus else ())]
        if self.corpus or self.lender:
            words += ["--new-tokens", str(self.new_tokens)]
        if self.terms_file:
            words += ["--terms", self.terms_file]
        if self.lender:
            words += ["--from", self.lender.argument]
        said = ["new_tokens", "from_tokenizer", *(["terms"] if self.terms_file else [])]
        return command_line("extend", *words, *changed_flags(self, without=said), "--out", self.folder)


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
