from typing import Annotated

import typer

from tokenizer_lib.cli.flags import FlagsOf, Given
from tokenizer_lib.cli.options import CorpusFiles, CorpusOptions, NotedTokenizer, TableOptions, TokenizerArgument
from tokenizer_lib.cli.output import print_json, progress_bar, show
from tokenizer_lib.workflows.requests.judging import VerifyRequest


def command(
    tokenizer: TokenizerArgument,
    options: Annotated[Given, FlagsOf(VerifyRequest)],
    corpus: CorpusOptions,
    output: TableOptions,
    files: CorpusFiles = None,
) -> None:
    """Run a tokenizer in each runtime within reach, and exit 1 if one gives other ids or fails on it.

    The runtimes are tokenizers 0.23 and 1.0, AutoTokenizer, sentencepiece, tiktoken, llama.cpp and
    @huggingface/tokenizers. Each gets the built-in edge cases, and the start of the corpus or else the samples.

    Example: `tokenizer-workbench verify my-tokenizer --corpus notes.txt --python v1/bin/python`
    """
    from tokenizer_lib.render.runtimes import terminal_runtimes
    from tokenizer_lib.workflows.verify import run_verify

    request = VerifyRequest(NotedTokenizer(tokenizer), corpus.optional(files), **options)
    with progress_bar() as progress:
        table = run_verify(request, progress).table
    output.write_csv(table)
    if output.as_json:
        print_json({"passed": table.attrs["passed"], "verdict": " ".join(table.verdict), "runtimes": table})
    else:
        show(terminal_runtimes(table))
    if not table.attrs["passed"]:
        raise typer.Exit(1)
