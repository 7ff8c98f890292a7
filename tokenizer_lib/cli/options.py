"""The arguments and options that several commands share."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tokenizer_lib.cli.flags import OPENED, PATTERNS, FlagsOf, Given
from tokenizer_lib.cli.mix_flags import MixFlags
from tokenizer_lib.cli.output import note
from tokenizer_lib.corpus.options import Origin, ReadOptions
from tokenizer_lib.errors import CorpusError, Message, OutputError
from tokenizer_lib.files import PathLike, check_file_target, new_file
from tokenizer_lib.hub.rate_limit import waits_shown
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.presets import Start
from tokenizer_lib.render.parts.tables import csv_bytes
from tokenizer_lib.workflows.requests.training import Plan
from tokenizer_lib.workflows.sources import GivenCorpus, TypedTokenizer

if TYPE_CHECKING:
    from pandas import DataFrame

    from tokenizer_lib.corpus import Corpus
    from tokenizer_lib.tokenizer import Tokenizer
    from tokenizer_lib.workflows.compare import Study

_FORMS = (
    "A Hub id (with @revision, or its URL), an OpenAI name such as gpt-4o, a folder or its zip, "
    "or a file: tokenizer.json, a SentencePiece .model, tiktoken ranks or tekken.json."
)

TokenizerArgument = Annotated[str, typer.Argument(metavar="TOKENIZER", help=_FORMS, show_default=False), OPENED]
TokenizersArgument = Annotated[
    list[str], typer.Argument(metavar="TOKENIZER...", help=_FORMS, show_default=False), OPENED
]
BaseArgument = Annotated[str, typer.Argument(metavar="BASE", help=_FORMS, show_default=False), OPENED]
FilesArgument = Annotated[
    list[str] | None,
    typer.Argument(metavar="[FILE]...", help="Files, folders or globs; - for standard input.", show_default=False),
]
CorpusFiles = Annotated[
    list[str] | None,
    typer.Option("--corpus", metavar="FILE", help="A file, a folder or a quoted glob. May be given several times."),
]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON instead.")]
OverwriteFlag = Annotated[bool, typer.Option("--overwrite", help="Replace an earlier result of the same name.")]
RecipeFlags = Annotated[Given, FlagsOf(Recipe, Start)]


class NotedTokenizer(TypedTokenizer):
    """Takes its pattern from the flag, and prints what opening it had to guess."""

    def open(self) -> "Tokenizer":
        from tokenizer_lib.tokenizer import load

        tokenizer = load(self.argument, pattern=PATTERNS.get({}).get(self.argument))
        note(*(Message(f"{tokenizer.name}: ", text) for text in tokenizer.provenance.opening_notes))
        return tokenizer


def typed_tokenizers(arguments: Sequence[str]) -> list[TypedTokenizer]:
    return [NotedTokenizer(argument) for argument in dict.fromkeys(arguments)]


def typed_or_piped(text: str) -> str:
    return typer.get_binary_stream("stdin").read().decode("utf-8-sig", "surrogateescape") if text == "-" else text


def plan_from(recipe: Given, options: Given, *, by_counts: bool = False) -> Plan:
    from tokenizer_lib.training.starting_recipe import choose_recipe, rules_out_sentencepiece

    by_counts = by_counts or rules_out_sentencepiece(options.get("engine"), options.get("scheduler"))
    like = recipe.get("recipe") or recipe.get("like")
    return Plan(choose_recipe(**recipe, by_counts=by_counts), **options, like=like, preset=recipe.get("preset"))


@dataclass(frozen=True)
class CorpusOptions:
    reading: Annotated[Given, FlagsOf(ReadOptions)]
    origin: Annotated[Given, FlagsOf(Origin)]
    mixing: MixFlags
    context: typer.Context

    def names_a_corpus(self, files: Sequence[PathLike] | None) -> bool:
        return bool(files or self.origin.get("sample") or self.origin.get("dataset") or self.mixing.sources)

    def optional(self, files: Sequence[PathLike] | None) -> GivenCorpus | None:
        return self.source(files) if self.names_a_corpus(files) else None

    def source(self, files: Sequence[PathLike] | None, *, print_notes: bool = True) -> GivenCorpus:
        """Its guesses and skipped rows are printed when the command ends, unless its result has them already."""
        corpus = self.open(files)
        if print_notes:
            self.context.call_on_close(lambda: note(*corpus.notes))
        return GivenCorpus(corpus)

    def open(self, files: Sequence[PathLike] | None) -> "Corpus":
        self.context.with_resource(waits_shown(lambda step: note(f"{step}.")))
        if not self.mixing.sources:
            return _open_corpus(files, self.origin, self.reading)
        if files or self.origin:
            raise CorpusError(
                "A mix takes every corpus as --source NAME=FILE, NAME=sample:code or NAME=dataset:ID, "
                "and the flags of a dataset as --source-flags."
            )
        return self.mixing.open(_open_corpus, self.reading)


def _open_corpus(files: Sequence[PathLike] | None, origin: Given, reading: Given) -> "Corpus":
    from tokenizer_lib import corpus

    within = dict(origin)
    sample, dataset = within.pop("sample", None), within.pop("dataset", None)
    if (given := sum(map(bool, (files, sample, dataset)))) != 1:
        raise CorpusError(f"Give {'only one' if given else 'a'} corpus: files, or --dataset NAME, or --sample manual.")
    if dataset:
        return corpus.read_dataset(dataset, **within, **reading)
    if within:
        raise CorpusError(
            "--dataset-config, --dataset-split and --rows need --dataset. For part of a file, use --sample-size."
        )
    return corpus.sample_corpus(sample, **reading) if sample else corpus.read_corpus(files or (), **reading)


@dataclass(frozen=True)
class TableOptions:
    """A name that is taken or cannot be written is refused at once, before the work is done."""

    as_json: JsonFlag = False
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the whole table as CSV.")] = None
    overwrite: OverwriteFlag = False

    def __post_init__(self) -> None:
        if self.csv:
            check_file_target(self.csv, overwrite=self.overwrite)

    def write_csv(self, table: "DataFrame") -> None:
        if self.csv:
            with new_file(self.csv, overwrite=self.overwrite, checked=True) as draft:
                draft.write_bytes(csv_bytes(table))
            note(f"Wrote {self.csv}")


@dataclass(frozen=True)
class ReportOptions(TableOptions):
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Write one HTML file that opens offline.")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.report:
            check_file_target(self.report, overwrite=self.overwrite)
        if self.csv and self.report and self.csv.resolve() == self.report.resolve():
            raise OutputError(f"--csv and --report both name {self.csv}. Give each a file of its own.")

    def write(self, table: "DataFrame", study: "Study") -> None:
        from tokenizer_lib.render.report import save_report

        self.write_csv(table)
        if self.report:
            note(f"Wrote {save_report(study, self.report, overwrite=self.overwrite)}")
