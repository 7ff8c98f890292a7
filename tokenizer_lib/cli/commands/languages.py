from typing import Annotated, Literal

import typer

from tokenizer_lib.cli.flags import FlagsOf, Given
from tokenizer_lib.cli.options import ReportOptions, TokenizersArgument, typed_tokenizers
from tokenizer_lib.cli.output import note, print_json, progress_bar, show
from tokenizer_lib.workflows.requests.judging import LanguagesRequest
from tokenizer_lib.workflows.sources import Place

_FILES_HELP = "A language's sentences, one on a line: FILE, NAME=FILE or a quoted glob. Give it for each language."


def command(
    tokenizers: TokenizersArgument,
    options: Annotated[Given, FlagsOf(LanguagesRequest)],
    output: ReportOptions,
    files: Annotated[list[str] | None, typer.Option("--file", metavar="FILE", help=_FILES_HELP)] = None,
    table: Annotated[Literal["costs", "summary"], typer.Option(help="The table for --csv.")] = "costs",
) -> None:
    """See what each language costs, on your aligned files or on a model-written sample in 16 languages.

    Example: `tokenizer-workbench languages openai-community/gpt2 --file train.en --file train.fr`
    """
    from tokenizer_lib.render.languages import terminal_languages
    from tokenizer_lib.workflows.languages import language_paths, run_languages

    places = {language: Place.typed(path) for language, path in language_paths(files or ()).items()}
    request = LanguagesRequest(typed_tokenizers(tokenizers), places or None, **options)
    with progress_bar() as progress:
        study = run_languages(request, progress)
    languages = study.languages
    assert languages is not None
    tables = {"summary": languages.summary, "costs": languages.costs}
    if output.as_json:
        facts = {"verdict": languages.verdict, "notes": study.notes, "reference": languages.reference}
        print_json({**facts, "tokenizers": study.sources, **tables, "command": study.command})
    else:
        show(terminal_languages(languages))
        note(*study.notes)
    output.write(tables[table], study)
