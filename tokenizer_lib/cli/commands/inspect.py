from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from tokenizer_lib.analysis.inspect.vocabulary_filter import VocabularyFilter
from tokenizer_lib.cli.flags import FlagsOf, Given, with_option_groups
from tokenizer_lib.cli.options import (
    CorpusFiles,
    CorpusOptions,
    FilesArgument,
    NotedTokenizer,
    RecipeFlags,
    TableOptions,
    TokenizerArgument,
    plan_from,
    typed_or_piped,
)
from tokenizer_lib.cli.output import note, print_json, progress_bar, show
from tokenizer_lib.render.inspection_tables import ID_COLUMNS, MERGE_COLUMNS, SPLIT_COLUMNS, STAGE_COLUMNS
from tokenizer_lib.render.parts.tables import Column
from tokenizer_lib.workflows.requests.judging import IdsRequest, StagesRequest, StepsRequest, VocabularyRequest
from tokenizer_lib.workflows.requests.learning import LearningRequest
from tokenizer_lib.workflows.requests.training import Plan
from tokenizer_lib.workflows.sources import Place

if TYPE_CHECKING:
    from pandas import DataFrame

command = typer.Typer(no_args_is_help=True)

TextOption = Annotated[str, typer.Option(help="The text to follow, or - for standard input.")]

_ROWS_PRINTED = 50


@command.callback()
def inspect() -> None:
    """Look inside one tokenizer: its vocabulary, its stages, its merges, how it learns, or what ids mean.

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


@command.command("learning")
@with_option_groups
def watch_it_learn(
    options: Annotated[Given, FlagsOf(LearningRequest)],
    recipe: RecipeFlags,
    corpus: CorpusOptions,
    plan: Annotated[Given, FlagsOf(Plan)],
    output: TableOptions,
    files: FilesArgument = None,
    text: Annotated[
        str | None, typer.Option(help="The text to show being merged. Without a corpus, it is also learnt from.")
    ] = None,
    parity: Annotated[
        list[str] | None, typer.Option(metavar="NAME=FILE", help="A source's aligned lines, as for `train`.")
    ] = None,
) -> None:
    """List the first merges that `train` learns for a BPE: each pair, its count, the runners-up and any tie.

    Example: `tokenizer-workbench inspect learning --text "low lower lowest newer wider"`
    """
    from tokenizer_lib.render.learning import terminal_learning
    from tokenizer_lib.workflows.languages import language_paths
    from tokenizer_lib.workflows.learning import run_learning

    planned = plan_from(recipe, plan, by_counts=True)
    from_text = text is not None and not corpus.names_a_corpus(files)
    source = None if from_text else corpus.source(files, print_notes=False)
    lines = {language: Place.typed(path) for language, path in language_paths(parity or ()).items()}
    request = LearningRequest(source, planned, text and typed_or_piped(text), lines or None, **options)
    with progress_bar() as progress:
        learning = run_learning(request, progress)
    output.write_csv(learning.table)
    if output.as_json:
        note(*learning.table.backdrop.notes, *learning.notes)
        print_json(learning.table)
    else:
        show(terminal_learning(learning))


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
