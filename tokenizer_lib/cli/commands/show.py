from typing import Annotated

import typer

from tokenizer_lib.cli.output import JsonFlag, print_json, show
from tokenizer_lib.cli.tokenizer_options import TokenizersArgument, load_all


def command(
    tokenizers: TokenizersArgument,
    text: Annotated[str, typer.Option(help="The text to split, or - for standard input.")],
    ids: Annotated[bool, typer.Option("--ids", help="Print the ids too.")] = False,
    special_as_text: Annotated[
        bool, typer.Option("--special-as-text", help="Spell out a special token that stands in the text.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show how tokenizers split a text.

    Example: `tokenizer-workbench show openai-community/gpt2 my-tokenizer --text "Hello world"`
    """
    from tokenizer_lib.render.parts.terminal import terminal_splits
    from tokenizer_lib.workflows.splits import split_row

    if text == "-":
        text = typer.get_binary_stream("stdin").read().decode("utf-8-sig", "surrogateescape")
    rows = [
        split_row(tokenizer, text, name=name, special_as_text=special_as_text)
        for name, tokenizer in load_all(tokenizers).items()
    ]
    if as_json:
        print_json([row.to_dict() for row in rows])
    else:
        show(terminal_splits(rows, ids=ids))
