from typing import Annotated

import typer

from tokenizer_lib.cli.flags import FlagsOf, Given
from tokenizer_lib.cli.options import CorpusFiles, CorpusOptions, NotedTokenizer, TableOptions, TokenizerArgument
from tokenizer_lib.cli.output import print_json, progress_bar, show
from tokenizer_lib.workflows.requests.judging import CheckRequest


def command(
    source: TokenizerArgument,
    options: Annotated[Given, FlagsOf(CheckRequest)],
    corpus: CorpusOptions,
    output: TableOptions,
    files: CorpusFiles = None,
) -> None:
    """Check a tokenizer's health, and exit 1 if a check fails.

    It is tried on built-in edge cases, called probes. With a corpus, every document is tried too, and a probe that
    fails is then only a warning.

    Example: `tokenizer-workbench check my-tokenizer --corpus corpus.txt --up-to NFKC`
    """
    from tokenizer_lib.render.inspection import terminal_health
    from tokenizer_lib.workflows.inspect import run_check

    request = CheckRequest(NotedTokenizer(source), corpus.optional(files), **options)
    with progress_bar() as progress:
        health = run_check(request, progress)
    output.write_csv(health.table)
    if output.as_json:
        print_json(health.to_dict())
    else:
        show(terminal_health(health))
    if not health.passed:
        raise typer.Exit(1)
