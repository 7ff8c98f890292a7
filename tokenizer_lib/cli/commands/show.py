from typing import Annotated

import typer

from tokenizer_lib.cli.flags import FlagsOf, Given
from tokenizer_lib.cli.options import JsonFlag, TokenizersArgument, typed_or_piped, typed_tokenizers
from tokenizer_lib.cli.output import note, print_json, show
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.workflows.requests.judging import PromptRequest, SplitRequest


def command(
    tokenizers: TokenizersArgument,
    options: Annotated[Given, FlagsOf(SplitRequest)],
    chat: Annotated[Given, FlagsOf(PromptRequest)],
    text: Annotated[str | None, typer.Option(help="The text to split, or - for standard input.")] = None,
    conversation: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="Split the prompt of a conversation in this JSON, JSON Lines or Parquet file."
        ),
    ] = None,
    row: Annotated[
        int | None, typer.Option(metavar="N", help="Which of its conversations. Default: the first.")
    ] = None,
    ids: Annotated[bool, typer.Option("--ids", help="Print the ids too.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show how tokenizers split a text, or the prompt that each one's chat template makes of a conversation.

    Example: `tokenizer-workbench show openai-community/gpt2 my-tokenizer --text "Hello world"`
    """
    if (text is None) == (conversation is None):
        raise WorkbenchError("Give either --text or --conversation.")
    if conversation is None and (chat or row is not None):
        raise WorkbenchError("--row, --add-generation-prompt and --borrow-template need --conversation.")
    if conversation is not None and options:
        raise WorkbenchError("A prompt needs its special tokens. Leave out --special-as-text.")

    from tokenizer_lib.render.parts.terminal_splits import terminal_splits
    from tokenizer_lib.workflows.split import run_split

    if conversation is None:
        splits = run_split(SplitRequest(typed_tokenizers(tokenizers), typed_or_piped(text or ""), **options))
    else:
        from tokenizer_lib.corpus.conversations import read_conversations
        from tokenizer_lib.workflows.prompts import run_prompts

        conversations = read_conversations(conversation)
        splits = run_prompts(PromptRequest(typed_tokenizers(tokenizers), conversations.at_row(row), **chat))
        note(*conversations.notes)
    if as_json:
        print_json([row.to_dict() for row in splits.rows])
    else:
        show(terminal_splits(splits.rows, ids=ids))
    note(*splits.notes)
