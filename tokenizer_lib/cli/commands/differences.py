from typing import Annotated, Literal

import typer

from tokenizer_lib.cli.flags import FlagsOf, Given
from tokenizer_lib.cli.options import CorpusFiles, CorpusOptions, ReportOptions, TokenizersArgument, typed_tokenizers
from tokenizer_lib.cli.output import note, print_json, progress_bar, show
from tokenizer_lib.errors import TokenizerError, WorkbenchError
from tokenizer_lib.workflows.requests.judging import CompareRequest


def command(
    tokenizers: TokenizersArgument,
    options: Annotated[Given, FlagsOf(CompareRequest, only=["whole_corpus"])],
    output: ReportOptions,
    corpus: CorpusOptions,
    files: CorpusFiles = None,
    top: Annotated[
        int, typer.Option(metavar="N", help="How many words and documents to list for each.")
    ] = CompareRequest.top,
    table: Annotated[
        Literal["words", "documents", "kinds", "overlap"], typer.Option(help="The table for --csv.")
    ] = "words",
) -> None:
    """See where each of two tokenizers saves most tokens. Given only one, list the words that it splits worst.

    Example: `tokenizer-workbench differences google-bert/bert-base-uncased --corpus notes.csv --column text`
    """
    if corpus.reading.get("chat"):
        raise WorkbenchError("differences looks at words, not at chat templates. Leave out --chat, or use compare.")

    from tokenizer_lib.render.differences import terminal_costly_words, terminal_differences
    from tokenizer_lib.workflows.compare import run_compare

    sources = typed_tokenizers(tokenizers)
    if len(sources) > 2:
        raise TokenizerError(f"Give one tokenizer or two, not {len(sources)}. For more, use compare with --report.")
    if len(sources) == 1 and table != "words":
        raise TokenizerError(f"The {table} table needs two tokenizers. Give a second one.")
    request = CompareRequest(sources, corpus.source(files, print_notes=False), **options, top=top)
    with progress_bar() as progress:
        study = run_compare(request, progress)
    first = study.sources.index[0]
    if study.differences:
        found = study.differences[0]
        tables = {"kinds": found.kinds, "words": found.words, "documents": found.documents, "overlap": found.overlap}
        facts, shown = {"first": first, "second": found.second, "verdict": found.verdict}, terminal_differences(found)
    else:
        tables = {"words": study.costly_words[first]}
        facts, shown = {"tokenizer": first}, terminal_costly_words(first, tables["words"])
    if output.as_json:
        print_json({**facts, "notes": study.notes, **tables})
    else:
        show(shown)
        note(*study.notes)
    output.write(tables[table], study)
