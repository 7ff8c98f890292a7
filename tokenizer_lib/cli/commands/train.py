import os
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from tokenizer_lib import settings
from tokenizer_lib.cli.commands.push import agrees_to_replace, agrees_to_share
from tokenizer_lib.cli.flags import FlagsOf, Given
from tokenizer_lib.cli.options import CorpusOptions, FilesArgument, RecipeFlags, TableOptions, plan_from
from tokenizer_lib.cli.output import print_json, progress_bar, say, show
from tokenizer_lib.corpus.mix_options import GROUP as MIX_GROUP
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.options import options_of
from tokenizer_lib.workflows.requests.training import (
    Plan,
    TrainFromCountsRequest,
    TrainPerLanguageRequest,
    TrainRequest,
    default_name,
    short_name,
)
from tokenizer_lib.workflows.requests.writing import PushRequest
from tokenizer_lib.workflows.sources import Place

if TYPE_CHECKING:
    from tokenizer_lib.workflows.train.from_counts import UnscoredRun
    from tokenizer_lib.workflows.train.scoring import Run

_CHOOSING_SPECIAL_TOKENS = {"preset", "recipe", "like", "special_tokens", "roles", "template", "pair_template"}
_PARITY_HELP = (
    "A source's aligned lines, which say the same in every language. Give it for each source, as one quoted "
    "glob, or as one table or TMX file with a column named after each source. "
    "Each next merge then goes to the language that is worst off, and the splitting is `o200k` by default."
)
_ParityFiles = Annotated[
    list[str] | None, typer.Option("--parity", metavar="NAME=FILE", help=_PARITY_HELP, rich_help_panel=MIX_GROUP)
]


def _output(flag: str, metavar: str | None, help_text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help_text, rich_help_panel="Output", show_default=False)


@dataclass(frozen=True)
class _Output(TableOptions):
    out: Annotated[Path | None, _output("--out", "DIR", "Where to save it. Default: in trained_tokenizers.")] = None
    languages: Annotated[
        str | None,
        _output("--languages", "en,fr", "Find `*.en` and `*.fr` in a folder, and save a vocab_en.json for each."),
    ] = None
    push: Annotated[str | None, _output("--push", "REPO", "Also push it to this Hub repo, as a private one.")] = None
    public: Annotated[bool, _output("--public", None, "Make that repo public.")] = False
    reviewed: Annotated[bool, _output("--reviewed", None, options_of(PushRequest)["reviewed"].help)] = False
    table: Annotated[
        Literal["scores", "sources", "curve"], _output("--table", None, "The table for --csv. Default: scores.")
    ] = "scores"

    def place(self, usual_name: str) -> Place:
        folder = self.out or settings.current().saved_folder / usual_name
        return Place(folder, str(self.out or usual_name), self.overwrite)


def command(
    recipe: RecipeFlags,
    corpus: CorpusOptions,
    scoring: Annotated[Given, FlagsOf(TrainRequest)],
    options: Annotated[Given, FlagsOf(Plan)],
    counted: Annotated[Given, FlagsOf(TrainFromCountsRequest)],
    output: _Output,
    files: FilesArgument = None,
    parity: _ParityFiles = None,
) -> None:
    """Train a tokenizer, score it on held-out text, and save it.

    Example: `tokenizer-workbench train notes.csv --kind bpe --vocab-size 8000 --against gpt2 --out my-tokenizer`

    A mix: `tokenizer-workbench train --source en=english.txt --source et=estonian.txt --temperature 3`
    """
    from tokenizer_lib.export import check_push
    from tokenizer_lib.workflows.train.from_counts import run_train_from_counts
    from tokenizer_lib.workflows.train.from_text import run_train

    _check_mix_flags(output, is_mix=bool(corpus.mixing.sources), has_parity=bool(parity))
    plan = plan_from(recipe, options, by_counts=bool(counted or parity))
    _check_flags_agree(counted, output, has_text=corpus.names_a_corpus(files) or bool(scoring))
    if output.languages:
        _train_per_language(
            plan, files, corpus, scoring, output, own_tokens=bool(_CHOOSING_SPECIAL_TOKENS & recipe.keys())
        )
        return
    replacing = output.overwrite
    if repo := output.push:  # asked now, so that a long run does not end on a question
        replacing |= agrees_to_replace(partial(check_push, repo, private=not output.public, overwrite=output.overwrite))

    if counted:
        out = output.place(default_name("counts", plan.recipe))
        with progress_bar() as progress:
            unscored = run_train_from_counts(TrainFromCountsRequest(plan, out, **counted), progress)
        if not output.as_json:
            for text in unscored.notes:
                say(text)
        _finish(unscored, out, output, replacing=replacing)
        return

    source = corpus.source(files, print_notes=False)
    out = output.place(default_name(short_name(source), plan.recipe))
    name = Path(os.path.realpath(out.path)).name
    lines = _aligned_files(parity) if parity else None
    with progress_bar() as progress:
        run = run_train(TrainRequest(source, plan, **scoring, name=name, out=out, parity=lines), progress)
    if not output.as_json:
        from tokenizer_lib.render.run import terminal_run

        show(terminal_run(run))
    _finish(run, out, output, replacing=replacing)
    if output.table == "scores":
        output.write_csv(run.scores)
    elif output.table == "sources":
        output.write_csv(run.sources)
    elif run.curve:
        output.write_csv(run.curve.table)
    elif output.csv:
        raise WorkbenchError("The tokenizer is saved, but this run has no size curve. `sweep --csv` draws one.")


def _aligned_files(parity: list[str]) -> dict[str, Place]:
    from tokenizer_lib.workflows.languages import language_paths

    return {language: Place.typed(path) for language, path in language_paths(parity).items()}


def _check_mix_flags(output: _Output, *, is_mix: bool, has_parity: bool) -> None:
    if is_mix and output.languages:
        raise WorkbenchError("--languages trains a tokenizer for each language, and --source one for all. Give one.")
    if not is_mix and (has_parity or output.table == "sources"):
        flag = "--parity" if has_parity else "--table sources"
        raise WorkbenchError(f"{flag} belongs to a mix. Name its sources, as in --source en=a.txt --source et=b.txt")


def _check_flags_agree(counted: Given, output: _Output, *, has_text: bool) -> None:
    if counted and "counts" not in counted:
        raise WorkbenchError(
            "--weight belongs to --counts. Save counts with `count-words`, and give one weight for each."
        )
    if output.public and not output.push:
        raise WorkbenchError("--public belongs to --push. Give the repo too, as in --push you/my-tokenizer.")
    if output.languages and (output.push or counted):
        raise WorkbenchError("--languages reads text and saves a file a language. Leave out --push and --counts.")
    if output.csv and (output.languages or counted):
        raise WorkbenchError("--csv holds the scores of one run on text. Leave it out, or use --json.")
    if counted and has_text:
        raise WorkbenchError("Counts hold no text to score on. Give --counts alone, and run `compare` afterwards.")


def _train_per_language(
    plan: Plan, files: list[str] | None, corpus: CorpusOptions, scoring: Given, output: _Output, *, own_tokens: bool
) -> None:
    from tokenizer_lib.render.run import terminal_run
    from tokenizer_lib.workflows.train.per_language import for_translation, language_files, run_train_per_language

    if files is None or len(files) != 1:
        raise WorkbenchError("--languages looks through one folder. Give one, as in: train data --languages en,fr")
    languages = [language.strip() for language in str(output.languages).split(",") if language.strip()]
    request = TrainPerLanguageRequest(
        files[0],
        {
            language: corpus.source(paths, print_notes=False)
            for language, paths in language_files(files[0], languages).items()
        },
        plan if own_tokens else replace(plan, recipe=for_translation(plan.recipe)),
        output.place(""),
        **scoring,
    )
    with progress_bar() as progress:
        trained = run_train_per_language(request, progress)
    if output.as_json:
        print_json([{**run.to_dict(), "saved": path} for path, run in trained.runs.items()])
        return
    for path, run in trained.runs.items():
        show(terminal_run(run))
        say(f"\nSaved {path}\n", style="green")
    say(f"To repeat this: {trained.command}")


def _finish(run: "Run | UnscoredRun", out: Place, output: _Output, *, replacing: bool) -> None:
    """The folder is saved before the push, so a failed push loses nothing."""
    from tokenizer_lib.workflows.export import run_push

    result = {**run.to_dict(), "saved": out.path}
    if not output.as_json:
        say(f"\nTo repeat this: {run.command}")
        say(f"Saved {run.tokenizer.vocab_size:,} entries in {out.path}", style="green")
    if output.push:
        request = run.push_request(out, output.push)
        try:
            reviewed = output.reviewed or agrees_to_share(run.tokenizer)
            request = replace(request, public=output.public, overwrite=replacing, reviewed=reviewed)
            result["pushed"] = run_push(request).pushed.url
        except WorkbenchError as error:
            saved = f" The tokenizer is saved in {out.path}; `push` sends it from there."
            raise WorkbenchError(error.message, saved) from error
        if not output.as_json:
            say(f"Pushed to {result['pushed']}", style="green")
    if output.as_json:
        print_json(result)
