from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import typer

from tokenizer_lib.cli.commands.push import agrees_to_replace
from tokenizer_lib.cli.corpus_options import CorpusOptions
from tokenizer_lib.cli.groups import option
from tokenizer_lib.cli.output import JsonFlag, OverwriteFlag, print_json, progress_bar, say, show
from tokenizer_lib.cli.recipe_options import RecipeOptions
from tokenizer_lib.cli.result_options import TableOptions
from tokenizer_lib.errors import WorkbenchError

if TYPE_CHECKING:
    from tokenizer_lib.analysis.compare.curve import SizeCurve
    from tokenizer_lib.tokenizer import Tokenizer
    from tokenizer_lib.workflows.training import Plan, Run


@dataclass(frozen=True)
class Scoring:
    against: Annotated[
        list[str] | None, option("Scoring", "--against", "TOKENIZER", "A tokenizer to score beside yours. Repeatable.")
    ] = None
    holdout: Annotated[
        float, option("Scoring", "--holdout", "SHARE", "The share set aside for scoring. Default: 0.05.")
    ] = 0.05


@dataclass(frozen=True)
class Scale:
    counts: Annotated[
        list[Path] | None, option("Large corpora", "--counts", "FILE", "Learn from what `count` saved. Repeatable.")
    ] = None
    weight: Annotated[
        list[float] | None, option("Large corpora", "--weight", "X", "One for each --counts, in order.")
    ] = None
    scheduler: Annotated[
        str | None, option("Large corpora", "--scheduler", "ADDRESS", "Count on this Dask cluster.")
    ] = None
    engine: Annotated[
        str | None,
        option("Large corpora", "--engine", "NAME", "`tokenizers` uses that library's trainer instead of ours."),
    ] = None


@dataclass(frozen=True)
class Output:
    out: Annotated[
        Path | None, option("Output", "--out", "DIR", "Where to save it. Default: in trained_tokenizers.")
    ] = None
    languages: Annotated[
        str | None,
        option(
            "Output", "--languages", "en,fr", "Find `*.en` and `*.fr` in a folder, and save a vocab_en.json for each."
        ),
    ] = None
    push: Annotated[
        str | None, option("Output", "--push", "REPO", "Also push it to this Hub repo, as a private one.")
    ] = None
    public: Annotated[bool, typer.Option("--public", help="Make that repo public.", rich_help_panel="Output")] = False
    csv: Annotated[Path | None, option("Output", "--csv", "FILE", "Also write a table as CSV.")] = None
    table: Annotated[Literal["scores", "curve"], option("Output", "--table", None, "Which one. Default: scores.")] = (
        "scores"
    )
    overwrite: OverwriteFlag = False
    as_json: JsonFlag = False


class _Saved(NamedTuple):
    tokenizer: "Tokenizer"
    folder: Path
    command: str
    run: "Run | None"


def command(
    recipe_options: RecipeOptions,
    corpus_options: CorpusOptions,
    scoring: Scoring,
    scale: Scale,
    output: Output,
    files: Annotated[
        list[str] | None, typer.Argument(metavar="FILE...", help="Files, folders or globs.", show_default=False)
    ] = None,
) -> None:
    """Train a tokenizer, score it on held-out text, and save it.

    Example: `tokenizer-workbench train notes.csv --kind bpe --vocab-size 8000 --against gpt2 --out my-tokenizer`
    """
    from tokenizer_lib.export import check_push
    from tokenizer_lib.workflows.per_language import for_translation
    from tokenizer_lib.workflows.training import Plan

    recipe = recipe_options.build()
    if output.languages and not recipe_options.chooses_special_tokens:
        recipe = for_translation(recipe)
    start = str(recipe_options.recipe) if recipe_options.recipe else recipe_options.like
    plan = Plan(recipe, scoring.holdout, scale.engine, scale.scheduler, start)
    _check_flags_agree(scale, output)
    table_file = TableOptions(csv=output.csv, overwrite=output.overwrite)
    replacing = False
    if repo := output.push:
        check = partial(check_push, repo, private=not output.public, overwrite=output.overwrite)
        replacing = agrees_to_replace(check) or output.overwrite
    if scale.counts:
        if corpus_options.names_a_corpus(files) or scoring.against:
            raise WorkbenchError("Counts hold no text to score on. Give --counts alone, and run `compare` afterwards.")
        _finish(_train_from_counts(plan, scale, output), output, replacing=replacing)
    elif output.languages:
        _train_languages(plan, files, corpus_options, scoring, output)
    else:
        saved = _train_one(plan, files, corpus_options, scoring, output)
        _finish(saved, output, replacing=replacing)
        if output.csv and saved.run:
            table_file.write_csv(saved.run.scores if output.table == "scores" else _curve_of(saved.run).table)


def _curve_of(run: "Run") -> "SizeCurve":
    if run.curve is None:
        raise WorkbenchError("The tokenizer is saved, but this run has no size curve. `sweep --csv` draws one.")
    return run.curve


def _check_flags_agree(scale: Scale, output: Output) -> None:
    if scale.weight and not scale.counts:
        raise WorkbenchError("--weight belongs to --counts. Save counts with `count`, and give one weight for each.")
    if scale.scheduler and scale.counts:
        raise WorkbenchError("A cluster only counts, and --counts are counted already. Leave out --scheduler.")
    if output.public and not output.push:
        raise WorkbenchError("--public belongs to --push. Give the repo too, as in --push you/my-tokenizer.")
    if output.languages and (output.push or scale.counts):
        raise WorkbenchError("--languages reads text and saves a file a language. Leave out --push and --counts.")
    if output.csv and (output.languages or scale.counts):
        raise WorkbenchError("--csv holds the scores of one run on text. Leave it out, or use --json.")


def _train_one(
    plan: "Plan", files: list[str] | None, reading: CorpusOptions, scoring: Scoring, output: Output
) -> _Saved:
    from tokenizer_lib.workflows.corpus_arguments import corpus_arguments
    from tokenizer_lib.workflows.training import default_name, train_and_score, train_command

    corpus = reading.read(files)
    folder = _free_folder(output, default_name(corpus.name, plan.recipe))
    rivals = _rivals(scoring)
    with progress_bar() as progress:
        run = train_and_score(corpus, plan, against=rivals, name=folder.resolve().name, progress=progress)
    run.tokenizer.save(folder, overwrite=output.overwrite)
    if not output.as_json:
        _show_run(run)
    repeat = train_command(corpus_arguments(corpus), plan, list(rivals), output.out or folder.name)
    return _Saved(run.tokenizer, folder, repeat, run)


def _train_from_counts(plan: "Plan", scale: Scale, output: Output) -> _Saved:
    from tokenizer_lib.training.counts import WordCounts, add_counts
    from tokenizer_lib.training.train import train
    from tokenizer_lib.workflows.training import default_name, train_command

    folder = _free_folder(output, default_name("counts", plan.recipe))
    counts = add_counts([WordCounts.load(path) for path in scale.counts or ()], scale.weight or None)
    with progress_bar() as progress:
        tokenizer = train(counts, recipe=plan.recipe, engine=plan.engine, progress=progress)
    tokenizer.save(folder, overwrite=output.overwrite)
    for note in () if output.as_json else tokenizer.provenance.notes:
        say(note)
    words = [word for path in scale.counts or () for word in ("--counts", str(path))]
    words += [word for weight in scale.weight or () for word in ("--weight", str(weight))]
    repeat = train_command(words, plan, (), output.out or folder.name)
    return _Saved(tokenizer.replace(name=folder.resolve().name), folder, repeat, None)


def _train_languages(
    plan: "Plan", files: list[str] | None, reading: CorpusOptions, scoring: Scoring, output: Output
) -> None:
    from tokenizer_lib import settings
    from tokenizer_lib.workflows.per_language import language_arguments, language_files, train_per_language
    from tokenizer_lib.workflows.training import train_command

    if files is None or len(files) != 1:
        raise WorkbenchError("--languages looks through one folder. Give one, as in: train data --languages en,fr")
    languages = [language.strip() for language in str(output.languages).split(",") if language.strip()]
    corpora = {language: reading.read(paths) for language, paths in language_files(files[0], languages).items()}
    folder = output.out or settings.current().saved_folder
    rivals = _rivals(scoring)
    with progress_bar() as progress:
        runs = train_per_language(corpora, plan, folder, against=rivals, overwrite=output.overwrite, progress=progress)
    repeat = train_command(language_arguments(files[0], corpora, plan), plan, list(rivals), output.out)
    if output.as_json:
        print_json([{**run.to_dict(), "command": repeat, "saved": path} for path, run in runs.items()])
        return
    for path, run in runs.items():
        _show_run(run)
        say(f"\nSaved {path}\n", style="green")
    say(f"To repeat this: {repeat}")


def _free_folder(output: Output, name: str) -> Path:
    from tokenizer_lib import settings
    from tokenizer_lib.tokenizer.saving import check_save_target

    folder = output.out or settings.current().saved_folder / name
    check_save_target(folder, overwrite=output.overwrite)
    return folder


def _rivals(scoring: Scoring) -> dict[str, "Tokenizer"]:
    from tokenizer_lib.tokenizer import load

    return {source: load(source) for source in scoring.against or ()}


def _show_run(run: "Run") -> None:
    from tokenizer_lib.render.curve import terminal_curve
    from tokenizer_lib.render.parts.terminal import terminal_splits, terminal_table
    from tokenizer_lib.render.run import run_columns

    say(run.verdict.sentence, style="bold")
    for note in run.notes:
        say(note)
    say()
    show(terminal_splits(run.example_splits))
    say()
    show(terminal_table(run.scores, run_columns()))
    if run.curve:
        say()
        show(terminal_curve(run.curve.points, run.curve.points["bytes_per_token"].max()))
        say(f"\n{run.curve.reason}")


def _finish(saved: _Saved, output: Output, *, replacing: bool) -> None:
    """The folder is saved before the push, so a failed push loses nothing."""
    from tokenizer_lib.export import push

    tokenizer, folder, repeat, run = saved
    result: dict[str, Any] = run.to_dict() if run else {"name": tokenizer.name, "notes": tokenizer.provenance.notes}
    result |= {"vocab_size": tokenizer.vocab_size, "command": repeat, "saved": folder}
    if not output.as_json:
        say(f"\nTo repeat this: {repeat}")
        say(f"Saved {tokenizer.vocab_size:,} entries in {folder}", style="green")
    if output.push:
        scores, texts = (run.scores, run.texts) if run else (None, None)
        try:
            pushed = push(
                tokenizer, output.push, private=not output.public, overwrite=replacing, scores=scores, texts=texts
            )
        except WorkbenchError as error:
            raise WorkbenchError(f"{error} The tokenizer is saved in {folder}; `push` sends it from there.") from error
        result["pushed"] = pushed.url
        if not output.as_json:
            say(f"Pushed to {pushed.url}", style="green")
    if output.as_json:
        print_json(result)
