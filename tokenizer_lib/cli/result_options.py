"""Where the commands that judge put their results, besides the terminal."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tokenizer_lib.cli.output import JsonFlag, OverwriteFlag, note
from tokenizer_lib.errors import OutputError
from tokenizer_lib.files import check_file_target, new_file
from tokenizer_lib.render.parts.tables import csv_bytes

if TYPE_CHECKING:
    from pandas import DataFrame

    from tokenizer_lib.workflows.studies import Study

CorpusFiles = Annotated[
    list[str] | None,
    typer.Option("--corpus", metavar="FILE", help="A file, a folder or a quoted glob. May be given several times."),
]
WholeCorpusFlag = Annotated[
    bool, typer.Option("--whole-corpus", help="Score all of it, even if a tokenizer trained on it and held some out.")
]


@dataclass(frozen=True)
class TableOptions:
    """A name that is taken or cannot be written is refused at once, before the work is done."""

    as_json: JsonFlag = False
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the whole table as CSV.")] = None
    overwrite: OverwriteFlag = False

    def __post_init__(self) -> None:
        self._check(self.csv)

    def _check(self, target: Path | None) -> None:
        from tokenizer_lib.tokenizer.saving import check_writable

        if target:
            check_writable(target)
            check_file_target(target, overwrite=self.overwrite)

    def write_csv(self, table: "DataFrame") -> None:
        if self.csv:
            with new_file(self.csv, overwrite=self.overwrite) as draft:
                draft.write_bytes(csv_bytes(table))
            note(f"Wrote {self.csv}")


@dataclass(frozen=True)
class ResultOptions(TableOptions):
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Write one HTML file that opens offline.")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check(self.report)
        if self.csv and self.report and self.csv.resolve() == self.report.resolve():
            raise OutputError(f"--csv and --report both name {self.csv}. Give each a file of its own.")

    def write(self, table: "DataFrame", study: "Study | None") -> None:
        from tokenizer_lib.render.report import save_report

        self.write_csv(table)
        if self.report and study:
            note(f"Wrote {save_report(study, self.report, overwrite=self.overwrite)}")
