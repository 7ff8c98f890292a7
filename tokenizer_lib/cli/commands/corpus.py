"""``corpus``: show what a corpus is read as."""

import json
import os
import re
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from tokenizer_lib.cli.corpus_options import CorpusOptions
from tokenizer_lib.cli.output import JsonFlag, note, print_json, progress_bar, say

if TYPE_CHECKING:
    from tokenizer_lib.corpus import Corpus

# What a terminal would obey, or another program would take for a line end, and JSON leaves as it is.
_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def command(
    options: CorpusOptions,
    files: Annotated[
        list[str] | None, typer.Argument(help="Files, folders or globs; - for standard input.", show_default=False)
    ] = None,
    documents: Annotated[
        bool, typer.Option("--documents", help="Print every document instead, as one JSON string a line.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show how a corpus is read: format, encoding, column, size, what was skipped, and its first documents.

    Example: `tokenizer-workbench corpus notes.csv --column text`
    """
    corpus = options.read(files, say_notes=documents)
    if documents:
        _print_documents(corpus)
        return
    with progress_bar() as progress:
        summary = corpus.summary(progress)
    if as_json:
        print_json({**summary.to_dict(), "fingerprint": corpus.fingerprint()})
        return
    say(summary.name, style="bold")
    for label, value in summary.facts():
        say(f"  {label:<10} {value}")
    say("\nFirst documents", style="bold")
    for document in summary.first_documents:
        say("  " + document.replace("\n", "↵"))
    for text in summary.notes:
        note(text)


def _print_documents(corpus: "Corpus") -> None:
    quoted = json.JSONEncoder(ensure_ascii=False).encode
    try:
        for batch in corpus.batches():
            lines = "\n".join(map(quoted, batch)) + "\n"
            sys.stdout.buffer.write(_UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", lines).encode())
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
