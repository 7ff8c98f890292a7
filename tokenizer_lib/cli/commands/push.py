import sys
from collections.abc import Callable
from typing import Annotated

import typer

from tokenizer_lib.cli.commands.export import CheckCorpusOption, say_how_to_load
from tokenizer_lib.cli.corpus_options import CorpusOptions
from tokenizer_lib.cli.output import JsonFlag, print_json, progress_bar, say
from tokenizer_lib.cli.tokenizer_options import TokenizerArgument
from tokenizer_lib.render.parts.visible import terminal_safe

RepoArgument = Annotated[str, typer.Argument(metavar="REPO", help="owner/name, or a name under your own account.")]
PublicFlag = Annotated[bool, typer.Option("--public", help="Let everyone see it. It is private otherwise.")]
ReplaceFlag = Annotated[bool, typer.Option("--overwrite", "--yes", help="Replace the repo's files without asking.")]


def command(
    tokenizer: TokenizerArgument,
    repo: RepoArgument,
    corpus_options: CorpusOptions,
    public: PublicFlag = False,
    to: Annotated[
        str,
        typer.Option("--to", metavar="FORMAT", help="transformers, or a model's class: albert, bert, roberta, gpt2."),
    ] = "transformers",
    corpus: CheckCorpusOption = None,
    overwrite: ReplaceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Push a tokenizer to the Hugging Face Hub, with a card, under your `hf auth login`.

    With --corpus, the card shows its scores on that text. No text is uploaded.

    Example: `tokenizer-workbench push my-tokenizer my-name/my-tokenizer`
    """
    from tokenizer_lib.export import check_push, push
    from tokenizer_lib.tokenizer import load

    loaded = load(tokenizer)
    texts = corpus_options.read(corpus) if corpus_options.names_a_corpus(corpus) else None
    overwrite = overwrite or agrees_to_replace(lambda: check_push(repo, private=not public))
    with progress_bar() as progress:
        pushed = push(loaded, repo, private=not public, overwrite=overwrite, format=to, texts=texts, progress=progress)
    if as_json:
        print_json(pushed.to_dict())
    else:
        say(f"Pushed to {pushed.url} ({'private' if pushed.private else 'public'}).")
        say_how_to_load(pushed)


def agrees_to_replace(check: Callable[[], object]) -> bool:
    """False if ``check`` finds nothing to replace. Otherwise ask at the terminal, and fail on anything but a yes."""
    from tokenizer_lib.hub.upload import ReplaceError

    try:
        check()
    except ReplaceError as error:
        if sys.stdin.isatty() and typer.confirm(f"{terminal_safe(error.finding)} Replace them?", err=True):
            return True
        raise
    return False
