"""Where the commands that compare put their results, besides the terminal."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tokenizer_lib.cli.output import JsonFlag, OverwriteFlag, note
from tokenizer_lib.errors import OutputError
from tokenizer_lib.files import check_file_target, new_file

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
class ResultOptions:
    as_json: JsonFlag = False
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a table as CSV. See --table.")] = None
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Write one HTML file that opens offline.")] = None
    overwrite: OverwriteFlag = False

    def check(self) -> None:
        """Refuse a name that is taken before the work is done."""
        if self.csv and self.report and self.csv.resolve() == self.report.resolve():
            raise OutputError(f"--csv and --report both name {self.csv}. Give each a file of its own.")
        for target in filter(None, (self.csv, self.report)):
            check_file_target(target, overwrite=self.overwrite)

    def write(self, table: "DataFrame", study: "Study | None") -> None:
        from tokenizer_lib.render.report import save_report
        from tokenizer_lib.render.tables import csv_bytes

        if self.csv:
            with new_file(self.csv, overwrite=self.overwrite) as draft:
                draft.write_bytes(csv_bytes(table))
            note(f"Wrote {self.csv}")
        if self.report and study:
            note(f"Wrote {save_report(study, self.report, overwrite=self.overwrite)}")
