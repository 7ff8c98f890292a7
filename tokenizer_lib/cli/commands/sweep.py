from typing import Annotated, Literal

import typer

from tokenizer_lib.cli.flags import FlagsOf, Given
from tokenizer_lib.cli.options import CorpusOptions, FilesArgument, RecipeFlags, TableOptions
from tokenizer_lib.cli.output import print_json, progress_bar, show
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.workflows.requests.training import SweepRequest


def command(
    options: Annotated[Given, FlagsOf(SweepRequest)],
    corpus: CorpusOptions,
    recipe: RecipeFlags,
    output: TableOptions,
    files: FilesArgument = None,
    table: Annotated[Literal["sizes", "sources"], typer.Option(help="The table for --csv.")] = "sizes",
) -> None:
    """Score several kinds at several sizes on held-out text, and suggest a size for each.

    Example: `tokenizer-workbench sweep corpus.txt --kinds bpe,unigram --against openai-community/gpt2`
    """
    from tokenizer_lib.render.size_curve import terminal_sweep
    from tokenizer_lib.workflows.sweep import run_sweep

    if table == "sources" and not corpus.mixing.sources:
        raise WorkbenchError("--table sources belongs to a mix. Name its sources, as in --source en=english.txt")
    request = SweepRequest(corpus.source(files), recipe, **options)
    with progress_bar() as progress:
        sweep = run_sweep(request, progress)
    if output.as_json:
        print_json(sweep.to_dict())
    else:
        show(terminal_sweep(sweep))
    output.write_csv(sweep.sources if table == "sources" else sweep.table)
