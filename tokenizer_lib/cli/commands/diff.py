from typing import Annotated

import typer

from tokenizer_lib.cli.flags import OPENED
from tokenizer_lib.cli.options import CorpusFiles, CorpusOptions, NotedTokenizer, TableOptions
from tokenizer_lib.cli.output import print_json, progress_bar, show
from tokenizer_lib.workflows.requests.judging import DiffRequest


def command(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The tokenizer that a model was trained with."), OPENED],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The one to check. It may be of another format."), OPENED],
    corpus: CorpusOptions,
    output: TableOptions,
    files: CorpusFiles = None,
) -> None:
    """Say what changed between two tokenizers, and exit 1 unless they behave the same.

    The first line says whether they are the same, the new one only adds, or a model of the old one would break.
    --csv writes every entry that was added, removed or renumbered.

    Example: `tokenizer-workbench diff released/tokenizer.json my-tokenizer --corpus notes.txt`
    """
    from tokenizer_lib.render.diff import terminal_diff
    from tokenizer_lib.workflows.verify import run_diff

    request = DiffRequest(NotedTokenizer(old), NotedTokenizer(new), corpus.optional(files))
    with progress_bar() as progress:
        found = run_diff(request, progress).diff
    output.write_csv(found.entries)
    if output.as_json:
        print_json(found.to_dict())
    else:
        show(terminal_diff(found))
    if not found.same:
        raise typer.Exit(1)
