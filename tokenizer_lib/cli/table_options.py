"""The options of a command whose result is one table."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tokenizer_lib.cli.output import JsonFlag, OverwriteFlag, note
from tokenizer_lib.files import check_file_target, new_file

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class TableOptions:
    as_json: JsonFlag = False
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the whole table as CSV.")] = None
    overwrite: OverwriteFlag = False

    def __post_init__(self) -> None:
        if self.csv:
            check_file_target(self.csv, overwrite=self.overwrite)

    def write_csv(self, table: "DataFrame") -> None:
        from tokenizer_lib.render.inspection_tables import inspection_csv

        if self.csv:
            with new_file(self.csv, overwrite=self.overwrite) as draft:
                draft.write_bytes(inspection_csv(table))
            note(f"Wrote {self.csv}")
