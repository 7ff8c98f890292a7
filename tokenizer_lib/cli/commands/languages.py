from typing import Annotated, Literal

import typer

from tokenizer_lib.cli.output import note, print_json, progress_bar, say, show
from tokenizer_lib.cli.result_options import ResultOptions
from tokenizer_lib.cli.tokenizer_options import TokenizersArgument, load_all

_FILES_HELP = "A language's sentences, one on a line: FILE, NAME=FILE or a quoted glob. Give it for each language."


def command(
    tokenizers: TokenizersArgument,
    results: ResultOptions,
    files: Annotated[list[str] | None, typer.Option("--file", metavar="FILE", help=_FILES_HELP)] = None,
    reference: Annotated[
        str | None, typer.Option(metavar="LANGUAGE", help="Premiums are against it; English or the first if left out.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Of the files. Found if left out.")] = None,
    table: Annotated[Literal["costs", "summary"], typer.Option(help="The table for --csv.")] = "costs",
) -> None:
    """See what each language costs, on your aligned files or on a model-written sample in 16 languages.

    Example: `tokenizer-workbench languages openai-community/gpt2 --file train.en --file train.fr`
    """
    from tokenizer_lib.render.languages import SUMMARY_COLUMNS, grid, grid_key
    from tokenizer_lib.render.parts.terminal import terminal_table
    from tokenizer_lib.render.scores import columns
    from tokenizer_lib.workflows.language_files import language_paths, study_language_files

    paths, named = language_paths(files or ()), load_all(tokenizers)
    with progress_bar() as progress:
        study = study_language_files(
            named, paths, reference=reference, encoding=encoding, typed=tokenizers, progress=progress
        )
    languages = study.languages
    assert languages is not None
    tables = {"summary": languages.summary, "costs": languages.costs}
    if results.as_json:
        facts = {"verdict": languages.verdict, "notes": languages.notes, "reference": languages.reference}
        print_json({**facts, "tokenizers": study.sources, **tables})
    else:
        say("\n".join(languages.sentences) + "\n", style="bold")
        show(terminal_table(*grid(languages)))
        say(f"\n{grid_key(languages)}\n", style="dim")
        show(terminal_table(languages.summary, columns(*SUMMARY_COLUMNS)))
        for column in columns("gini", "languages_lost"):
            say(f"{column.title}: {column.meaning}", style="dim")
        for text in languages.notes:
            note(text)
    results.write(tables[table], study)
