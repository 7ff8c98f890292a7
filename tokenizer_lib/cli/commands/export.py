from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tokenizer_lib.cli.corpus_options import CorpusOptions
from tokenizer_lib.cli.output import JsonFlag, OverwriteFlag, note, print_json, progress_bar, say
from tokenizer_lib.cli.tokenizer_options import TokenizerArgument
from tokenizer_lib.errors import OutputError
from tokenizer_lib.wording import listed

if TYPE_CHECKING:
    from tokenizer_lib.export import Export, FormatChoice, Pushed

CheckCorpusOption = Annotated[
    list[str] | None,
    typer.Option("--corpus", metavar="FILE", help="Text to read it back on. Of its own corpus, the held-out part."),
]

_FORMATS = (
    "transformers, json, sentencepiece, tiktoken, vocab, merges, or a model's class: albert, bert, roberta, gpt2."
)
_FORMAT_OF_SUFFIX = {".json": "json", ".model": "sentencepiece", ".txt": "vocab"}


def command(
    tokenizer: TokenizerArgument,
    corpus_options: CorpusOptions,
    to: Annotated[str | None, typer.Option("--to", metavar="FORMAT", help=_FORMATS)] = None,
    out: Annotated[Path | None, typer.Option(help="A new folder, or a file name for a format of one file.")] = None,
    corpus: CheckCorpusOption = None,
    overwrite: OverwriteFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Write a tokenizer in another library's format, and read it back id for id.

    Without --to and --out, it lists the formats that can hold the tokenizer.

    Example: `tokenizer-workbench export my-tokenizer --to tiktoken --out my-tiktoken --corpus notes.txt`
    """
    from tokenizer_lib.export import export_tokenizer, format_choices
    from tokenizer_lib.tokenizer import load

    if corpus_options.corpus_format and not corpus_options.names_a_corpus(corpus):
        raise OutputError("--format says how to read a corpus. Name the export's format with --to.")
    if to is not None and out is None:
        raise OutputError("Say where to write the export, with --out FOLDER.")
    loaded = load(tokenizer)
    if out is None:
        _list_formats(format_choices(loaded), as_json)
        return
    texts = corpus_options.read(corpus) if corpus_options.names_a_corpus(corpus) else None
    to = to or _FORMAT_OF_SUFFIX.get(out.suffix, "transformers")
    with progress_bar() as progress:
        export = export_tokenizer(loaded, to, out, texts=texts, overwrite=overwrite, progress=progress)
    if as_json:
        print_json(export.to_dict())
    else:
        say(f"Wrote {listed(export.files)} to {export.path}." if export.path.is_dir() else f"Wrote {export.path}.")
        say_how_to_load(export)


def say_how_to_load(result: "Export | Pushed") -> None:
    say(result.read_back.summary, style="green" if result.read_back.agrees else "yellow")
    for text in result.notes:
        note(text)
    say()
    for line in result.snippet.splitlines():
        say(line, style="cyan")


def _list_formats(choices: list["FormatChoice"], as_json: bool) -> None:
    if as_json:
        print_json(choices)
        return
    for choice in sorted(choices, key=lambda choice: bool(choice.refusal)):
        answer = f"no   {choice.refusal}" if choice.refusal else f"yes  {choice.title}"
        say(f"{choice.name:<15}{answer}", style="dim" if choice.refusal else "")
