from pathlib import Path
from typing import Annotated, Literal

import typer

from tokenizer_lib.adapting.trimming.request import TrimOptions
from tokenizer_lib.cli.flags import FlagsOf, Given
from tokenizer_lib.cli.options import BaseArgument, CorpusOptions, FilesArgument, NotedTokenizer, TableOptions
from tokenizer_lib.cli.output import note, print_json, progress_bar, show
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.workflows.requests.adapting import TrimRequest
from tokenizer_lib.workflows.sources import Place


def command(
    base: BaseArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to save it in.")],
    kept: Annotated[Given, FlagsOf(TrimOptions)],
    options: Annotated[Given, FlagsOf(TrimRequest)],
    corpus: CorpusOptions,
    output: TableOptions,
    files: FilesArgument = None,
    table: Annotated[Literal["ids", "curve", "scripts"], typer.Option(help="The table for --csv.")] = "ids",
) -> None:
    """Cut a pretrained vocabulary down to the entries that your text needs.

    Example: `tokenizer-workbench trim FacebookAI/xlm-roberta-base notes.csv --vocab-size 32000 --out xlmr-notes`
    """
    from tokenizer_lib.render.trimming import id_table, terminal_trim
    from tokenizer_lib.workflows.trim.run import run_trim

    if table == "curve" and not corpus.names_a_corpus(files):
        raise WorkbenchError("The curve is drawn on a corpus. Give one, or pick another --table.")
    place = Place.typed(out, overwrite=output.overwrite)
    request = TrimRequest(NotedTokenizer(base), corpus.optional(files), TrimOptions(**kept), place, **options)
    with progress_bar() as progress:
        run = run_trim(request, progress)
    report = run.report
    tables = {"ids": id_table(run.tokenizer), "scripts": report.scripts, "curve": report.scores and report.scores.curve}
    output.write_csv(tables[table])
    if output.as_json:
        print_json(report.to_dict())
    else:
        show(terminal_trim(report))
        note(*run.notes)
