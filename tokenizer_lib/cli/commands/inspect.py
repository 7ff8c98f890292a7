from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from tokenizer_lib.analysis.inspect.vocabulary_filter import VocabularyFilter
from tokenizer_lib.cli.flags import FlagsOf, Given, with_option_groups
from tokenizer_lib.cli.options import (
    CorpusFiles,
    CorpusOptions,
    NotedTokenizer,
    TableOptions,
    TokenizerArgument,
    typed_or_piped,
)
from tokenizer_lib.cli.output import print_json, progress_bar, show
from tokenizer_lib.render.inspection_tables import ID_COLUMNS, MERGE_COLUMNS, SPLIT_COLUMNS, STAGE_COLUMNS
from tokenizer_lib.render.parts.tables import Column
from tokenizer_lib.workflows.requests.judging import IdsRequest, StagesRequest, StepsRequest, VocabularyRequest

if TYPE_CHECKING:
    from pandas import DataFrame

command = typer.Typer(no_args_is_help=True)

TextOption = Annotated[str, typer.Option(help="The text to follow, or - for standard input.")]

_ROWS_PRINTED = 50


@command.callback()
def inspect() -> None:
    """Look inside one tokenizer: its vocabulary, its stages, its merges, or what ids mean.

    Example: `tokenizer-workbench inspect stages openai-community/gpt2 --text "Hello world"`
    """


@command.command("vocabulary")
@with_option_groups
def search_vocabulary(
    source: TokenizerArgument,
    filters: Annotated[Given, FlagsOf(VocabularyFilter)],
    corpus: CorpusOptions,
    output: TableOptions,
    files: CorpusFiles = None,
    top: Annotated[
        int | None, typer.Option(min=1, metavar="N", help=f"Rows to print: {_ROWS_PRINTED}, or all with --json.")
    ] = None,
) -> None:
    """Search the vocabulary. With a corpus, also count how often it uses each entry.

    Example: `tokenizer-workbench inspect vocabulary my-tokenizer --corpus corpus.txt --use unused --order longest`
    """
    from tokenizer_lib.render.inspection import terminal_listing
    from tokenizer_lib.workflows.inspect import run_vocabulary

    request = VocabularyRequest(NotedTokenizer(source), corpus.optional(files), VocabularyFilter(**filters))
    with progress_bar() as progress:
        listing = run_vocabulary(request, progress)
    output.write_csv(listing.table)
    if output.as_json:
        print_json(listing.table.iloc[:top])
    else:
        show(terminal_listing(listing, most=top or _ROWS_PRINTED))


@command.command("stages")
@with_option_groups
def follow_stages(source: TokenizerArgument, text: TextOption, output: TableOptions) -> None:
    """Follow a text through normalizer, pre-tokenizer, model, template and decoder.

    Example: `tokenizer-workbench inspect stages google-bert/bert-base-uncased --text "Héllo, World"`
    """
    from tokenizer_lib.workflows.inspect import run_stages

    _print(run_stages(StagesRequest(NotedTokenizer(source), typed_or_piped(text))).table, STAGE_COLUMNS, output)


@command.command("merges")
@with_option_groups
def step_through(
    source: TokenizerArgument, text: TextOption, options: Annotated[Given, FlagsOf(StepsRequest)], output: TableOptions
) -> None:
    """Step through the merges that build each word, WordPiece's matches, or Unigram's next-best splits.

    Example: `tokenizer-workbench inspect merges openai-community/gpt2 --text "unbelievably"`
    """
    from tokenizer_lib.workflows.inspect import run_steps

    steps = run_steps(StepsRequest(NotedTokenizer(source), typed_or_piped(text), **options))
    _print(steps.table, SPLIT_COLUMNS if steps.weighs_splits else MERGE_COLUMNS, output)


@command.command("ids", context_settings={"ignore_unknown_options": True})
@with_option_groups
def decode_ids(
    source: TokenizerArgument,
    ids: Annotated[list[str], typer.Argument(help="Numbers, a printed list or tensor, or - for standard input.")],
    output: TableOptions,
) -> None:
    """Turn ids into text.

    Example: `tokenizer-workbench inspect ids openai-community/gpt2 15496 995`
    """
    from tokenizer_lib.render.parts.terminal import line, terminal_table
    from tokenizer_lib.workflows.inspect import run_ids

    table = run_ids(IdsRequest(NotedTokenizer(source), typed_or_piped(" ".join(ids)))).table
    output.write_csv(table)
    if output.as_json:
        print_json({"text": table.attrs["text"], "tokens": table})
    else:
        show([line(table.attrs["text"], "bold"), line(), terminal_table(table, ID_COLUMNS)])


def _print(table: "DataFrame", columns: Sequence[Column], output: TableOptions) -> None:
    from tokenizer_lib.render.parts.terminal import terminal_table

    output.write_csv(table)
    if output.as_json:
        print_json(table)
    else:
        show([terminal_table(table, columns)])
