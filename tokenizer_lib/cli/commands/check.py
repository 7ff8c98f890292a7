from typing import Annotated

import typer

from tokenizer_lib.cli.corpus_options import CorpusOptions
from tokenizer_lib.cli.output import print_json, progress_bar, say
from tokenizer_lib.cli.result_options import CorpusFiles, TableOptions
from tokenizer_lib.cli.tokenizer_options import TokenizerArgument

_STYLES = {"pass": "green", "warn": "yellow", "fail": "bold red"}
_UP_TO = (
    "What a round trip may change, such as `NFKC,spacing`: NFC, NFD, NFKC, NFKD, case, accents, spacing or nothing. "
    "If left out: spacing, and what the tokenizer's own normalizer does."
)


def command(
    source: TokenizerArgument,
    corpus_options: CorpusOptions,
    output: TableOptions,
    files: CorpusFiles = None,
    up_to: Annotated[str | None, typer.Option(metavar="CHANGES", help=_UP_TO)] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on a warning too.")] = False,
) -> None:
    """Check a tokenizer's health, and exit 1 if a check fails.

    With a corpus, every document is tried, and the built-in probes can only warn.

    Example: `tokenizer-workbench check my-tokenizer --corpus corpus.txt --up-to NFKC`
    """
    from tokenizer_lib.analysis.health import check, verdict
    from tokenizer_lib.render.inspection import shown_result
    from tokenizer_lib.render.inspection_tables import spelled_out
    from tokenizer_lib.render.parts.tables import records
    from tokenizer_lib.tokenizer import load

    corpus = corpus_options.read(files) if corpus_options.names_a_corpus(files) else None
    tokenizer = load(source)
    with progress_bar() as progress:
        table = check(tokenizer, corpus, up_to=up_to, progress=progress)
    passed = not table["status"].isin(["fail", "warn"] if strict else ["fail"]).any()
    output.write_csv(table)
    if output.as_json:
        sentence = verdict(tokenizer.name, table)
        print_json({"tokenizer": tokenizer.name, "passed": passed, "verdict": sentence, "checks": table})
    else:
        for row in records(table):
            say(f"{row['status'].upper()}  {row['check']}", style=_STYLES[row["status"]])
            say(f"      {row['finding']}")
            if row["example"] is not None:
                say(f"      Example: {spelled_out(row['example'])}  ->  {shown_result(row)}")
        say()
        say(verdict(tokenizer.name, table), style="bold")
    if not passed:
        raise typer.Exit(1)
