"""The options of every command that reads a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tokenizer_lib.cli.output import note
from tokenizer_lib.errors import CorpusError
from tokenizer_lib.files import PathLike

if TYPE_CHECKING:
    from tokenizer_lib.corpus import Corpus


def _option(flag: str, text: str, metavar: str | None = None) -> Any:
    return typer.Option(flag, help=text, metavar=metavar, rich_help_panel="Corpus", show_default=False)


@dataclass(frozen=True)
class CorpusOptions:
    column: Annotated[
        str | None, _option("--column", "The column or field with the text, such as `translation.fr`.", "NAME")
    ] = None
    unit: Annotated[str | None, _option("--unit", "One document is a line, paragraph, file or cell.", "UNIT")] = None
    encoding: Annotated[
        str | None, _option("--encoding", "Such as utf-8, windows-1252 or shift-jis. Found if left out.", "NAME")
    ] = None
    corpus_format: Annotated[
        str | None, _option("--format", "Read as text, code, csv, tsv, json, jsonl or parquet.", "FORMAT")
    ] = None
    delimiter: Annotated[str | None, _option("--delimiter", "What separates a table's cells.", "CHARACTER")] = None
    header: Annotated[
        bool | None, _option("--header/--no-header", "Whether a table's first row names its columns.")
    ] = None
    skip_bad: Annotated[bool, _option("--skip-bad", "Skip and count broken rows, bytes and files.")] = False
    drop_duplicates: Annotated[bool, _option("--drop-duplicates", "Keep the first of equal documents.")] = False
    sample_size: Annotated[int | None, _option("--sample-size", "Keep N documents, picked at random.", "N")] = None
    sample_seed: Annotated[int, _option("--sample-seed", "Seed of --sample-size; 0 if left out.", "N")] = 0
    sample: Annotated[
        str | None, _option("--sample", "Use a built-in corpus: manual, code or multilingual.", "NAME")
    ] = None
    dataset: Annotated[
        str | None, _option("--dataset", "Stream a Hub dataset, such as Salesforce/wikitext.", "NAME")
    ] = None
    dataset_config: Annotated[
        str | None, _option("--dataset-config", "Its config, such as wikitext-103-raw-v1.", "NAME")
    ] = None
    dataset_split: Annotated[str | None, _option("--dataset-split", "Its split; train if left out.", "NAME")] = None
    rows: Annotated[int | None, _option("--rows", "Read only its first N rows.", "N")] = None
    context: typer.Context = None  # type: ignore[assignment]

    def names_a_corpus(self, files: Sequence[PathLike] | None) -> bool:
        """For commands whose corpus is optional."""
        return bool(files or self.sample or self.dataset)

    def read(self, files: Sequence[PathLike] | None, *, say_notes: bool = True) -> "Corpus":
        """The corpus that was asked for. Its guesses and skipped rows are printed when the command ends."""
        corpus = self._open(files)
        if say_notes and self.context is not None:
            self.context.call_on_close(lambda: _say_notes(corpus))
        return corpus

    def _open(self, files: Sequence[PathLike] | None) -> "Corpus":
        from tokenizer_lib import corpus

        if sum(map(bool, (files, self.sample, self.dataset))) != 1:
            problem = "only one" if self.names_a_corpus(files) else "a"
            raise CorpusError(f"Give {problem} corpus: files, or --dataset NAME, or --sample manual.")
        if not self.dataset and (self.dataset_config or self.dataset_split or self.rows is not None):
            raise CorpusError(
                "--dataset-config, --dataset-split and --rows need --dataset. For part of a file, use --sample-size."
            )
        names = ("column", "unit", "encoding", "delimiter", "header", "skip_bad", "drop_duplicates")
        options = {name: getattr(self, name) for name in (*names, "sample_size", "sample_seed")}
        options["format"] = self.corpus_format
        if self.sample:
            return corpus.sample_corpus(self.sample, **options)
        if self.dataset:
            place = {"config": self.dataset_config, "split": self.dataset_split, "rows": self.rows}
            return corpus.read_dataset(self.dataset, **{**place, **options})
        return corpus.read_corpus(files or (), **options)


def _say_notes(corpus: "Corpus") -> None:
    for text in corpus.notes:
        note(text)
