import sys
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from tokenizer_lib.cli.commands.export import CheckCorpusOption
from tokenizer_lib.cli.flags import FlagsOf, Given
from tokenizer_lib.cli.options import CorpusOptions, JsonFlag, NotedTokenizer, TokenizerArgument
from tokenizer_lib.cli.output import note, print_json, progress_bar, show
from tokenizer_lib.visible import terminal_safe
from tokenizer_lib.workflows.requests.writing import PushRequest
from tokenizer_lib.workflows.sources import GivenTokenizer

if TYPE_CHECKING:
    from tokenizer_lib.tokenizer import Tokenizer

RepoArgument = Annotated[str, typer.Argument(metavar="REPO", help="owner/name, or a name under your own account.")]
ReplaceFlag = Annotated[bool, typer.Option("--overwrite", "--yes", help="Replace the repo's files without asking.")]


def command(
    tokenizer: TokenizerArgument,
    repo: RepoArgument,
    options: Annotated[Given, FlagsOf(PushRequest)],
    corpus: CorpusOptions,
    files: CheckCorpusOption = None,
    overwrite: ReplaceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Push a tokenizer to the Hugging Face Hub, with a card, under your `hf auth login`.

    The vocabulary holds words of the text that it learnt from. With --corpus, the card shows its scores on that text.

    Example: `tokenizer-workbench push my-tokenizer my-name/my-tokenizer`
    """
    from tokenizer_lib.export import check_push
    from tokenizer_lib.render.export import terminal_push
    from tokenizer_lib.workflows.export import run_push

    # Opened now, so that a wrong name is refused before the Hub is asked.
    source = GivenTokenizer(NotedTokenizer(tokenizer).open(), tokenizer)
    request = PushRequest(source, repo, **options, corpus=corpus.optional(files))
    request = replace(request, reviewed=request.reviewed or agrees_to_share(source.tokenizer))
    overwrite = overwrite or agrees_to_replace(lambda: check_push(repo, private=not request.public))
    with progress_bar() as progress:
        run = run_push(replace(request, overwrite=overwrite), progress)
    if as_json:
        print_json(run.pushed.to_dict())
    else:
        show(terminal_push(run.pushed))
        note(*run.notes)


def agrees_to_replace(check: Callable[[], object]) -> bool:
    """False if ``check`` finds nothing to replace. Otherwise ask at the terminal, and fail on anything but a yes."""
    from tokenizer_lib.hub.upload import ReplaceError

    try:
        check()
    except ReplaceError as error:
        if _confirms(f"{error.finding} Replace them?"):
            return True
        raise
    return False


def agrees_to_share(tokenizer: "Tokenizer") -> bool:
    """The same for entries that may be secrets."""
    from tokenizer_lib.export.review import ReviewError, check_shareable

    try:
        check_shareable(tokenizer)
    except ReviewError as error:
        if _confirms(f"{error.finding} Push it anyway?"):
            return True
        raise
    return False


def _confirms(question: str) -> bool:
    return sys.stdin.isatty() and typer.confirm(terminal_safe(question), err=True)
