from pathlib import Path
from typing import Annotated, Literal

import typer

from tokenizer_lib.adapting.extension.options import GROUP
from tokenizer_lib.cli.flags import FlagsOf, Given
from tokenizer_lib.cli.options import BaseArgument, CorpusOptions, FilesArgument, NotedTokenizer, TableOptions
from tokenizer_lib.cli.output import note, print_json, progress_bar, show
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.workflows.requests.adapting import ExtensionRequest
from tokenizer_lib.workflows.sources import Place


def command(
    base: BaseArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to save it in.")],
    wanted: Annotated[Given, FlagsOf(ExtensionRequest)],
    corpus: CorpusOptions,
    output: TableOptions,
    files: FilesArgument = None,
    terms_file: Annotated[
        str | None, typer.Option("--terms", metavar="FILE", help="A file of terms, one a line.", rich_help_panel=GROUP)
    ] = None,
    top: Annotated[int, typer.Option(metavar="N", min=0, help="How many new tokens to list; --json has all.")] = 15,
    table: Annotated[Literal["tokens", "curve", "general"], typer.Option(help="The table for --csv.")] = "tokens",
) -> None:
    """Add your text's words, or special tokens, to a pretrained tokenizer, keeping every old id.

    Example: `tokenizer-workbench extend FacebookAI/roberta-base notes.csv --new-tokens 500 --out roberta-notes`
    """
    from tokenizer_lib.corpus import read_corpus
    from tokenizer_lib.render.extension import terminal_extension
    from tokenizer_lib.workflows.extend.run import run_extend

    if table == "curve" and not corpus.names_a_corpus(files):
        raise WorkbenchError("The curve is drawn on a corpus. Give one, or pick another --table.")
    lender, typed_terms = wanted.pop("from_tokenizer", None), wanted.pop("terms", ())
    listed_terms = read_corpus(terms_file, format="text", unit="line") if terms_file else ()
    request = ExtensionRequest(
        **wanted,
        terms=[*listed_terms, *typed_terms],
        base=NotedTokenizer(base),
        corpus=corpus.source(files, print_notes=False) if corpus.names_a_corpus(files) else None,
        lender=NotedTokenizer(lender) if lender else None,
        terms_file=None if typed_terms else terms_file,
        out=Place.typed(out, overwrite=output.overwrite),
    )
    with progress_bar() as progress:
        run = run_extend(request, progress)
    report = run.report
    tables = {"tokens": report.tokens, "general": report.general, "curve": report.scores and report.scores.curve}
    output.write_csv(tables[table])
    if output.as_json:
        print_json(report.to_dict())
    else:
        show(terminal_extension(report, most=top))
        note(*run.notes)
