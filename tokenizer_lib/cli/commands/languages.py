from pathlib import Path
from typing import Annotated, Literal

import typer

from tokenizer_lib.cli.flags import FlagsOf, Given
from tokenizer_lib.cli.options import ReportOptions, TokenizersArgument, typed_tokenizers
from tokenizer_lib.cli.output import note, print_json, progress_bar, say, show
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.workflows.requests.judging import LanguagesRequest
from tokenizer_lib.workflows.requests.training import TrainFromLanguagesRequest
from tokenizer_lib.workflows.sources import Place

_FILES_HELP = (
    "A language's sentences, one a line or a row: FILE, NAME=FILE or a quoted glob. Give it for each language, "
    "or give one table or TMX file with them all."
)
_PARITY_HELP = (
    "Also train a tokenizer that evens out the languages' token counts, on four fifths of the lines, and save it here. "
    "All are then scored on the other fifth."
)


def command(
    tokenizers: TokenizersArgument,
    options: Annotated[Given, FlagsOf(LanguagesRequest)],
    training: Annotated[Given, FlagsOf(TrainFromLanguagesRequest)],
    output: ReportOptions,
    files: Annotated[list[str] | None, typer.Option("--file", metavar="FILE", help=_FILES_HELP)] = None,
    table: Annotated[Literal["costs", "summary"], typer.Option(help="The table for --csv.")] = "costs",
    out: Annotated[Path | None, typer.Option("--train-parity", metavar="DIR", help=_PARITY_HELP)] = None,
) -> None:
    """Count the tokens of the same sentences in each language: yours, or a model-written sample in 16 languages.

    Example: `tokenizer-workbench languages openai-community/gpt2 --file train.en --file train.fr`
    """
    from tokenizer_lib.render.languages import terminal_languages, terminal_parity
    from tokenizer_lib.workflows.languages import language_paths, run_languages
    from tokenizer_lib.workflows.train.from_languages import run_train_from_languages

    if training and out is None:
        raise WorkbenchError("--vocab-size belongs to --train-parity. Give that too, with a folder to save in.")
    places = {language: Place.typed(path) for language, path in language_paths(files or ()).items()}
    request = LanguagesRequest(typed_tokenizers(tokenizers), places or None, **options)
    with progress_bar() as progress:
        if out is None:
            trained, study = None, run_languages(request, progress)
        else:
            place = Place.typed(out, overwrite=output.overwrite)
            trained = run_train_from_languages(TrainFromLanguagesRequest(request, place, **training), progress)
            study = trained.study
    languages = study.languages
    assert languages is not None
    tables = {"summary": languages.summary, "costs": languages.costs}
    if output.as_json:
        facts: Given = {"verdict": languages.verdict, "notes": study.notes, "reference": languages.reference}
        if trained:
            facts["parity"] = {"verdict": trained.verdict, "notes": trained.notes, "saved": out}
        print_json({**facts, "tokenizers": study.sources, **tables, "command": study.command})
    else:
        show([*(terminal_parity(trained) if trained else ()), *terminal_languages(languages)])
        note(*study.notes)
        if trained:
            say(f"Saved {trained.tokenizer.vocab_size:,} entries in {out}", style="green")
    output.write(tables[table], study)
