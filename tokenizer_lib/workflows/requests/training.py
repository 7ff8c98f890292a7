"""Requests that make a tokenizer: training, counting and sweeping."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tokenizer_lib.analysis.compare.model_size import parse_parameters, spell_parameters
from tokenizer_lib.corpus.mix_options import MixOrigin
from tokenizer_lib.errors import RecipeError, Setting
from tokenizer_lib.options import Option, option
from tokenizer_lib.recipe import Recipe, Roles
from tokenizer_lib.settings import DEFAULT_EMBEDDING_WIDTH, DEFAULT_HOLDOUT
from tokenizer_lib.workflows.repeat import (
    changed_flags,
    command_line,
    corpus_arguments,
    folder_name,
    path_argument,
    recipe_arguments,
    recipe_flags,
    stand_in_file,
)
from tokenizer_lib.workflows.requests.judging import LanguagesRequest
from tokenizer_lib.workflows.sources import CorpusSource, Place, TokenizerSource, TypedTokenizer

if TYPE_CHECKING:
    from tokenizer_lib.tokenizer import Tokenizer

_SCORING, _LARGE = "Scoring", "Large corpora"
_SCHEDULER = Option("Scheduler", "Count on this Dask cluster.", "ADDRESS", _LARGE)
_HOLDOUT = Option("Share held out for scoring", "The share of the text set aside for scoring.", "SHARE", _SCORING)
_AGAINST = Option(
    "Compare with",
    "A tokenizer to score beside yours.",
    "TOKENIZER",
    _SCORING,
    repeated=True,
    parse=lambda typed: tuple(map(TypedTokenizer, dict.fromkeys(typed))),
    spell=lambda sources: [source.argument for source in sources],
)
_MODEL_PARAMETERS = Option(
    "Model parameters",
    "The parameters of the model that you will train, outside its embeddings. The advice on size is then for it.",
    "N",
    _SCORING,
    example="1B",
    parse=parse_parameters,
    spell=spell_parameters,
)


@dataclass(frozen=True)
class Plan:
    """For ``train_and_score``: the ``Recipe`` to train, the share of text to hold out, and where to train."""

    recipe: Recipe = field(default_factory=Recipe)
    holdout: float = option(DEFAULT_HOLDOUT, _HOLDOUT)
    engine: str | None = option(
        None, Option("Engine", "`tokenizers` uses that library's trainer instead of ours.", "NAME", _LARGE)
    )
    scheduler: str | None = option(None, _SCHEDULER)
    like: str | None = None
    """The tokenizer or saved recipe that the recipe's borrowed pipeline came from, since a recipe holds no path."""
    preset: str | None = None
    """The preset that the recipe started from, if the command is to name it."""

    def arguments(self) -> list[str]:
        """A cluster gives the same file as one machine, so the scheduler is left out."""
        recipe = recipe_arguments(self.recipe, like=self.like, preset=self.preset)
        return [*recipe, *changed_flags(self, without=["scheduler"])]


def short_name(corpus: CorpusSource) -> str:
    """For a mix, "mix-en-et" in place of "the mix of en and et"."""
    if not isinstance(corpus.origin, MixOrigin):
        return corpus.name
    names = folder_name("-".join(corpus.origin.sources).replace(".", "-"))
    return f"mix-{names}" if len(names) <= 20 else f"mix-of-{len(corpus.origin.sources)}"


def default_name(corpus_name: str, recipe: Recipe) -> str:
    """Such as "notes-bpe-8000"."""
    return f"{name_stem(corpus_name, recipe)}-{recipe.vocab_size}"


def name_stem(corpus_name: str, recipe: Recipe) -> str:
    stem = corpus_name.rpartition("/")[2].partition(".")[0].removeprefix("the ").removeprefix("The ")
    return f"{folder_name(stem[:24]).lower()}-{recipe.kind}"


@dataclass(frozen=True)
class TrainRequest:
    corpus: CorpusSource
    plan: Plan
    against: Sequence[TokenizerSource] = option((), _AGAINST)
    name: str | None = None
    out: Place | None = None
    slow_curve: bool = False
    """Draw the size curve also for a kind that must be trained again at each size."""
    memo: Path | None = None
    """A file that keeps the counts and merges, so that another size or kind does not read the corpus again."""
    parity: Mapping[str, Place | Iterable[str]] | None = None
    """For each source of a mix, the file or the sentences that say the same in every language."""
    naming: Callable[[str, "Tokenizer"], str] | None = None
    """Names the tokenizer, and the folder in the command, from a stem such as "notes-bpe" and what was made."""
    sizes_file: Path | None = None
    """Where to save what a slider needs to split a text at any size."""
    model_parameters: int | None = option(None, _MODEL_PARAMETERS)

    @property
    def tokenizer_name(self) -> str:
        return self.name or default_name(short_name(self.corpus), self.plan.recipe)

    def named_after(self, made: "Tokenizer") -> "TrainRequest":
        """A name gives the size that was made, which is smaller than the one asked for if the corpus ran out."""
        stem = name_stem(short_name(self.corpus), self.plan.recipe)
        if self.naming is None:
            return replace(self, name=self.name or f"{stem}-{made.vocab_size}")
        name = self.naming(stem, made)
        return replace(self, name=name, out=self.out and replace(self.out, argument=name))

    @property
    def command(self) -> str:
        out = self.out.argument if self.out else folder_name(self.tokenizer_name)
        words = [*corpus_arguments(self.corpus.origin), *self.plan.arguments(), *changed_flags(self)]
        for name, lines in (self.parity or {}).items():
            file = lines.argument if isinstance(lines, Place) else stand_in_file(f"{name}.aligned")
            words += ["--parity", file if file == name else f"{name}={file}"]
        return command_line("train", *words, "--out", out)


@dataclass(frozen=True)
class TrainFromLanguagesRequest:
    languages: LanguagesRequest
    """The aligned sentences to learn from, and the tokenizers to score beside the new one."""
    out: Place
    name: str | None = None
    vocab_size: int | None = option(
        None, Option("Vocabulary size", "For --train-parity.", "N", unset="what the amount of text allows")
    )

    @property
    def command(self) -> str:
        words = [*self.languages.arguments, "--train-parity", self.out.argument, *changed_flags(self)]
        return command_line("languages", *words)


@dataclass(frozen=True)
class TrainFromCountsRequest:
    plan: Plan
    out: Place
    counts: Sequence[str] = option(
        (), Option("Counts", "Learn from what `count-words` saved.", "FILE", _LARGE, repeated=True)
    )
    weight: Sequence[float] = option(
        (), Option("Weight", "One for each --counts, in order.", "X", _LARGE, repeated=True)
    )

    @property
    def command(self) -> str:
        return command_line("train", *changed_flags(self), *self.plan.arguments(), "--out", self.out.argument)


@dataclass(frozen=True)
class TrainPerLanguageRequest:
    folder: str
    corpora: Mapping[str, CorpusSource]
    """The files of each language in ``folder``."""
    plan: Plan
    out: Place
    against: Sequence[TokenizerSource] = option((), _AGAINST)
    model_parameters: int | None = option(None, _MODEL_PARAMETERS)

    @property
    def command(self) -> str:
        reading = changed_flags(next(iter(self.corpora.values())).origin.options)
        words = [path_argument(self.folder), "--languages", ",".join(self.corpora), *reading, *self.plan.arguments()]
        if {"--preset", "--recipe", "--like", "--special-tokens"}.isdisjoint(self.plan.arguments()):
            # Spell out the special tokens, because --languages has other defaults.
            words += recipe_flags({"special_tokens": self.plan.recipe.special_tokens})
        out = ["--out", self.out.argument] if self.out.argument else []
        return command_line("train", *words, *changed_flags(self), *out)


@dataclass(frozen=True)
class CountRequest:
    corpus: CorpusSource
    plan: Plan
    out: Place
    min_count: int = option(1, Option("Minimum count", "Leave out words that occur under N times.", "N"))

    @property
    def command(self) -> str:
        words = [*corpus_arguments(self.corpus.origin), *self.plan.arguments(), *changed_flags(self)]
        return command_line("count-words", *words, "--out", self.out.argument)


def _words(typed: str) -> tuple[str, ...]:
    return tuple(typed.replace(",", " ").split())


def _sizes(typed: str) -> tuple[int, ...]:
    if not all(word.isdecimal() and int(word) for word in _words(typed)):
        raise RecipeError(Setting("sizes"), f" is {typed!r}. Give whole numbers with commas between them: 4000,8000.")
    return tuple(map(int, _words(typed)))


def _with_commas(items: Iterable[object]) -> str:
    return ",".join(map(str, items))


@dataclass(frozen=True)
class SweepRequest:
    corpus: CorpusSource
    recipe_options: Mapping[str, Any] = field(default_factory=dict)
    """The keywords of ``train`` that choose a recipe."""
    kinds: Sequence[str] = option(
        (),
        Option(
            "Kinds",
            "The kinds to try.",
            "K,K",
            unset="the subword kinds, without SentencePiece's and superwords",
            parse=_words,
            spell=_with_commas,
        ),
    )
    sizes: Sequence[int] | None = option(
        None,
        Option(
            "Sizes",
            "The sizes to try.",
            "N,N",
            unset="doublings, to 4 times --vocab-size",
            parse=_sizes,
            spell=_with_commas,
        ),
    )
    against: Sequence[TokenizerSource] = option((), _AGAINST)
    holdout: float = option(DEFAULT_HOLDOUT, _HOLDOUT)
    width: int | None = option(
        None,
        Option(
            "Width",
            "The length of one embedding in your model.",
            "N",
            _SCORING,
            unset=f"the usual one for --model-parameters, or else {DEFAULT_EMBEDDING_WIDTH}",
        ),
    )
    model_parameters: int | None = option(None, _MODEL_PARAMETERS)

    @property
    def command(self) -> str:
        given = {
            name: value for name, value in self.recipe_options.items() if value is not None or name == "unicode_form"
        }
        whole = recipe_arguments(given.pop("recipe")) if isinstance(given.get("recipe"), Recipe) else []
        if isinstance(given.get("roles"), Roles):
            given["roles"] = asdict(given["roles"])
        if isinstance(given.get("replacements"), Mapping):
            given["replacements"] = given["replacements"].items()
        if history := getattr(given.get("like"), "provenance", None):
            given["like"] = history.hub_name() or folder_name(given["like"].name)
        words = [*corpus_arguments(self.corpus.origin), *whole, *recipe_flags(given), *changed_flags(self)]
        return command_line("sweep", *words)


@dataclass(frozen=True)
class EveryKindRequest:
    sweep: SweepRequest
    trainings: Mapping[str, TrainRequest]
    """For each kind, what to train if it is the best."""

    @property
    def command(self) -> str:
        return self.sweep.command
