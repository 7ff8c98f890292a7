from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from tokenizer_lib.cli.corpus_options import CorpusOptions
from tokenizer_lib.cli.output import note, print_json, progress_bar, say, show
from tokenizer_lib.cli.result_options import TableOptions
from tokenizer_lib.errors import WorkbenchError


def _option(flag: str, text: str, metavar: str | None = None) -> Any:
    return typer.Option(flag, help=text, metavar=metavar, rich_help_panel="New tokens")


@dataclass(frozen=True)
class NewTokenOptions:
    new_tokens: Annotated[
        int, _option("--new-tokens", "How many to take from the corpus or from --from. Terms come on top.", "N")
    ] = 500
    term: Annotated[list[str] | None, _option("--term", "A word that must be one token. Repeatable.", "WORD")] = None
    terms: Annotated[str | None, _option("--terms", "A file of such words, one a line.", "FILE")] = None
    lender: Annotated[str | None, _option("--from", "Take them from this tokenizer's entries.", "TOKENIZER")] = None
    without: Annotated[list[str] | None, _option("--without", "Strike a token out. Repeatable.", "TOKEN")] = None
    merges_only: Annotated[
        bool, _option("--merges-only", "For BPE: no whole-word entries, which vocab.json and merges.txt cannot hold.")
    ] = False


def command(
    base: Annotated[str, typer.Argument(metavar="BASE", help="A Hub id, a folder, a tokenizer.json or a .model.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to save it in.")],
    wanted: NewTokenOptions,
    corpus_options: CorpusOptions,
    output: TableOptions,
    files: Annotated[list[str] | None, typer.Argument(metavar="[FILE]...", help="Files, folders or globs.")] = None,
    holdout: Annotated[float, typer.Option(metavar="SHARE", help="The share of the text kept for scoring.")] = 0.05,
    top: Annotated[int, typer.Option(metavar="N", min=0, help="How many new tokens to list; --json has all.")] = 15,
    table: Annotated[Literal["tokens", "curve", "general"], typer.Option(help="The table for --csv.")] = "tokens",
) -> None:
    """Add your text's words to a pretrained tokenizer, keeping every old id.

    Example: `tokenizer-workbench extend FacebookAI/roberta-base notes.csv --new-tokens 500 --out roberta-notes`
    """
    from tokenizer_lib.adapting.extension.request import ExtensionRequest
    from tokenizer_lib.corpus import read_corpus
    from tokenizer_lib.render.extension import terminal_extension
    from tokenizer_lib.tokenizer import load
    from tokenizer_lib.tokenizer.saving import check_save_target
    from tokenizer_lib.workflows.extension import Sources, run_extension

    check_save_target(out, overwrite=output.overwrite)
    if table == "curve" and not corpus_options.names_a_corpus(files):
        raise WorkbenchError("The curve is drawn on a corpus. Give one, or pick another --table.")
    corpus = corpus_options.read(files) if corpus_options.names_a_corpus(files) else None
    listed = read_corpus(wanted.terms, format="text", unit="line") if wanted.terms else ()
    request = ExtensionRequest(
        new_tokens=wanted.new_tokens,
        terms=[*listed, *(wanted.term or ())],
        from_tokenizer=load(wanted.lender) if wanted.lender else None,
        without=wanted.without or (),
        merges_only=wanted.merges_only,
    )
    sources = Sources(base, str(out), wanted.lender, None if wanted.term else wanted.terms)
    with progress_bar() as progress:
        run = run_extension(load(base), corpus, request, holdout=holdout, sources=sources, progress=progress)
    run.tokenizer.save(out, overwrite=output.overwrite)
    report = run.report
    tables = {"tokens": report.tokens, "general": report.general, "curve": report.scores and report.scores.curve}
    output.write_csv(tables[table])
    if output.as_json:
        print_json(report.to_dict())
        return
    say(report.verdict, style="bold")
    for detail in report.details:
        say(detail)
    show(terminal_extension(report, most=top))
    say(f"\nSaved in {out}. Give a model its new rows with tokenizer_lib.resize_embeddings. To repeat this:")
    say(f"  {report.command}")
    for text in report.warnings:
        note(text)
