from pathlib import Path
from typing import Annotated

import typer

from tokenizer_lib.cli.options import CorpusOptions, JsonFlag, NotedTokenizer, OverwriteFlag, TokenizerArgument
from tokenizer_lib.cli.output import note, print_json, progress_bar, show
from tokenizer_lib.errors import OutputError
from tokenizer_lib.workflows.requests.writing import ExportRequest
from tokenizer_lib.workflows.sources import Place

CheckCorpusOption = Annotated[
    list[str] | None,
    typer.Option("--corpus", metavar="FILE", help="Text to check on. Of a training corpus, the held-out part."),
]
_FORMATS = (
    "transformers, json, sentencepiece, tiktoken, gguf, vocab, merges, or a model's class: albert, bert, roberta, gpt2."
)
_WEIGHTS = (
    "Write a whole GGUF model from this file of its base. TOKENIZER is a folder from extend or trim with --model."
)


def command(
    tokenizer: TokenizerArgument,
    corpus: CorpusOptions,
    to: Annotated[str | None, typer.Option("--to", metavar="FORMAT", help=_FORMATS)] = None,
    out: Annotated[Path | None, typer.Option(help="A new folder, or a file name for a format of one file.")] = None,
    weights: Annotated[str | None, typer.Option(metavar="BASE.gguf", help=_WEIGHTS)] = None,
    files: CheckCorpusOption = None,
    overwrite: OverwriteFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Write a tokenizer in another library's format, load it with that library, and check that the ids match.

    Without --to and --out, it lists the formats that can hold the tokenizer.

    Example: `tokenizer-workbench export my-tokenizer --to tiktoken --out my-tiktoken --corpus notes.txt`
    """
    from tokenizer_lib.render.export import terminal_export, terminal_formats
    from tokenizer_lib.workflows.export import formats_for, run_export

    if "format" in corpus.reading and not corpus.names_a_corpus(files):
        raise OutputError("--format says how to read a corpus. Name the export's format with --to.")
    if out is None:
        if weights is not None or to == "gguf":
            raise OutputError("Say where to write the export, with --out NAME.gguf.")
        if to is not None:
            raise OutputError("Say where to write the export, with --out FOLDER.")
        choices = formats_for(NotedTokenizer(tokenizer))
        if as_json:
            print_json(choices)
        else:
            show(terminal_formats(choices))
        return
    request = ExportRequest(
        NotedTokenizer(tokenizer), to, Place.typed(out, overwrite=overwrite), corpus.optional(files), weights=weights
    )
    with progress_bar() as progress:
        run = run_export(request, progress)
    if as_json:
        print_json(run.export.to_dict())
    else:
        show(terminal_export(run.export))
        note(*run.notes)
