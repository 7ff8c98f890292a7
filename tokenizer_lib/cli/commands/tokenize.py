from pathlib import Path
from typing import Annotated

import typer

from tokenizer_lib.cli.flags import FlagsOf, Given
from tokenizer_lib.cli.options import (
    CorpusOptions,
    FilesArgument,
    JsonFlag,
    NotedTokenizer,
    OverwriteFlag,
    TokenizerArgument,
)
from tokenizer_lib.cli.output import note, print_json, progress_bar, show
from tokenizer_lib.packing.token_files.options import TokenFileOptions
from tokenizer_lib.workflows.requests.writing import TokenizeRequest
from tokenizer_lib.workflows.sources import GivenCorpus, Place


def command(
    tokenizer: TokenizerArgument,
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder to write.", show_default=False)],
    flags: Annotated[Given, FlagsOf(TokenFileOptions)],
    corpus: CorpusOptions,
    files: FilesArgument = None,
    overwrite: OverwriteFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Turn a corpus into files of ids for training a language model, with EOS after each document.

    A text file is one document with its line ends, unless separator lines part it or `--unit` is given.
    With `--chat`, each conversation is written by the chat template, with labels for what the assistant says.

    Example: `tokenizer-workbench tokenize openai-community/gpt2 books.jsonl --out tokens --to megatron`
    """
    options = TokenFileOptions.of(flags)
    # Not `corpus.source`, which would print the corpus's notes a second time.
    source = GivenCorpus(corpus.open(files))

    from tokenizer_lib.render.token_files import terminal_token_files
    from tokenizer_lib.workflows.tokenize import run_tokenize

    request = TokenizeRequest(NotedTokenizer(tokenizer), source, Place.typed(out, overwrite=overwrite), options)
    with progress_bar() as progress:
        run = run_tokenize(request, progress)
    if as_json:
        print_json(run.files.to_dict() | {"command": run.command})
    else:
        show(terminal_token_files(run))
    note(*run.notes)
