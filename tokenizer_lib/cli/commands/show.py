from typing import Annotated

import typer

from tokenizer_lib.cli.flags import FlagsOf, Given
from tokenizer_lib.cli.options import JsonFlag, TokenizersArgument, typed_or_piped, typed_tokenizers
from tokenizer_lib.cli.output import print_json, show
from tokenizer_lib.workflows.requests.judging import SplitRequest


def command(
    tokenizers: TokenizersArgument,
    text: Annotated[str, typer.Option(help="The text to split, or - for standard input.")],
    options: Annotated[Given, FlagsOf(SplitRequest)],
    ids: Annotated[bool, typer.Option("--ids", help="Print the ids too.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show how tokenizers split a text.

    Example: `tokenizer-workbench show openai-community/gpt2 my-tokenizer --text "Hello world"`
    """
    from tokenizer_lib.render.parts.terminal_splits import terminal_splits
    from tokenizer_lib.workflows.split import run_split

    splits = run_split(SplitRequest(typed_tokenizers(tokenizers), typed_or_piped(text), **options))
    if as_json:
        print_json([row.to_dict() for row in splits.rows])
    else:
        show(terminal_splits(splits.rows, ids=ids))
