from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tokenizer_lib.cli.corpus_options import CorpusOptions
from tokenizer_lib.cli.groups import with_option_groups
from tokenizer_lib.cli.output import print_json, progress_bar, say, show
from tokenizer_lib.cli.result_options import CorpusFiles, TableOptions
from tokenizer_lib.cli.tokenizer_options import TokenizerArgument

if TYPE_CHECKING:
    from pandas import DataFrame

    from tokenizer_lib.render.parts.tables import Column

command = typer.Typer(no_args_is_help=True)

TextOption = Annotated[str, typer.Option(help="The text to follow, or - for standard input.")]

_ROWS_PRINTED = 50


def _filter(flag: str, text: str, metavar: str | None = None) -> Any:
    return typer.Option(flag, help=text, metavar=metavar, rich_help_panel="Filters", show_default=False)


@dataclass(frozen=True)
class FilterOptions:
    search: Annotated[str, _filter("--search", "Part of an entry's text in any case, a piece, or an id.", "TEXT")] = ""
    regex: Annotated[bool, _filter("--regex", "Read --search as a regular expression.")] = False
    type: Annotated[
        str | None,
        _filter(
            "--type", "word, 'word part', number, punctuation, whitespace, mixed, bytes, special or added.", "TYPE"
        ),
    ] = None
    script: Annotated[str | None, _filter("--script", "Such as Latin, Cyrillic or Han.", "NAME")] = None
    use: Annotated[str, _filter("--use", "all, used, unused or unreachable.", "WHICH")] = "all"
    min_bytes: Annotated[int, _filter("--min-bytes", "Only entries of at least N bytes.", "N")] = 0
    order: Annotated[str, _filter("--order", "id, frequent, rare, longest or text.", "ORDER")] = "id"


@command.callback()
def inspect() -> None:
    """Look inside one tokenizer: its vocabulary, its stages, its merges, or what ids mean.

    Example: `tokenizer-workbench inspect stages openai-community/gpt2 --text "Hello world"`
    """


@command.command("vocabulary")
@with_option_groups
def search_vocabulary(
    source: TokenizerArgument,
    filters: FilterOptions,
    corpus_options: CorpusOptions,
    output: TableOptions,
    files: CorpusFiles = None,
    top: Annotated[
        int | None, typer.Option(min=1, metavar="N", help=f"Rows to print: {_ROWS_PRINTED}, or all with --json.")
    ] = None,
) -> None:
    """Search the vocabulary. With a corpus, also count how often it uses each entry.

    Example: `tokenizer-workbench inspect vocabulary my-tokenizer --corpus corpus.txt --use unused --order longest`
    """
    from tokenizer_lib.analysis.inspect.vocabulary import type_summary, vocabulary
    from tokenizer_lib.analysis.inspect.vocabulary_filter import VocabularyFilter
    from tokenizer_lib.render.inspection_tables import matches_sentence, vocabulary_columns, vocabulary_sentence
    from tokenizer_lib.render.parts.terminal import terminal_table
    from tokenizer_lib.tokenizer import load

    wanted = VocabularyFilter(**asdict(filters))
    corpus = corpus_options.read(files) if corpus_options.names_a_corpus(files) else None
    tokenizer = load(source)
    with progress_bar() as progress:
        everything = vocabulary(tokenizer, corpus, progress=progress)
    table = wanted.apply(everything)
    output.write_csv(table)
    if output.as_json:
        print_json(table.iloc[:top])
        return
    say(vocabulary_sentence(tokenizer.name, type_summary(everything)), style="bold")
    if len(table) < len(everything):
        say(matches_sentence(len(table)))
    if len(table):
        show(terminal_table(table, vocabulary_columns(table), most=top or _ROWS_PRINTED))


@command.command("stages")
@with_option_groups
def follow_stages(source: TokenizerArgument, text: TextOption, output: TableOptions) -> None:
    """Follow a text through normalizer, pre-tokenizer, model, template and decoder.

    Example: `tokenizer-workbench inspect stages google-bert/bert-base-uncased --text "Héllo, World"`
    """
    from tokenizer_lib.analysis.inspect.stages import stages
    from tokenizer_lib.render.inspection_tables import STAGE_COLUMNS
    from tokenizer_lib.tokenizer import load

    _print(stages(load(source), _typed_or_piped(text)), STAGE_COLUMNS, output)


@command.command("merges")
@with_option_groups
def step_through(
    source: TokenizerArgument,
    text: TextOption,
    output: TableOptions,
    splits: Annotated[int, typer.Option(min=1, metavar="N", help="For Unigram: the splits to show of each word.")] = 5,
) -> None:
    """Step through the merges that build each word, WordPiece's matches, or Unigram's next-best splits.

    Example: `tokenizer-workbench inspect merges openai-community/gpt2 --text "unbelievably"`
    """
    from tokenizer_lib.analysis.inspect.merge_steps import merge_steps
    from tokenizer_lib.analysis.inspect.next_best import next_best_splits
    from tokenizer_lib.render.inspection_tables import MERGE_COLUMNS, SPLIT_COLUMNS
    from tokenizer_lib.tokenizer import load

    tokenizer = load(source)
    if tokenizer.model_type == "Unigram":
        _print(next_best_splits(tokenizer, _typed_or_piped(text), splits=splits), SPLIT_COLUMNS, output)
    else:
        _print(merge_steps(tokenizer, _typed_or_piped(text)), MERGE_COLUMNS, output)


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
    from tokenizer_lib.analysis.inspect.ids import explain_ids
    from tokenizer_lib.render.inspection_tables import ID_COLUMNS
    from tokenizer_lib.render.parts.terminal import terminal_table
    from tokenizer_lib.tokenizer import load

    table = explain_ids(load(source), _typed_or_piped(" ".join(ids)))
    output.write_csv(table)
    if output.as_json:
        print_json({"text": table.attrs["text"], "tokens": table})
        return
    say(table.attrs["text"], style="bold")
    say()
    show(terminal_table(table, ID_COLUMNS))


def _typed_or_piped(text: str) -> str:
    return typer.get_binary_stream("stdin").read().decode("utf-8-sig", "surrogateescape") if text == "-" else text


def _print(table: "DataFrame", columns: Sequence["Column"], output: TableOptions) -> None:
    from tokenizer_lib.render.parts.terminal import terminal_table

    output.write_csv(table)
    if output.as_json:
        print_json(table)
    else:
        show(terminal_table(table, columns))
