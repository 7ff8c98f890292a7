import json
import os
import re
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from tokenizer_lib.cli.options import CorpusOptions, FilesArgument, JsonFlag
from tokenizer_lib.cli.output import note, print_json, progress_bar, show

if TYPE_CHECKING:
    from tokenizer_lib.corpus import Corpus

# What a terminal would obey, or another program would take for a line end, and JSON leaves as it is.
_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def command(
    options: CorpusOptions,
    files: FilesArgument = None,
    documents: Annotated[
        bool, typer.Option("--documents", help="Print every document instead, as one JSON string a line.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show how a corpus is read: format, encoding, column, size, what was skipped, and its first documents.

    Example: `tokenizer-workbench corpus notes.csv --column text`
    """
    from tokenizer_lib.render.preview import terminal_preview

    if documents:
        _print_documents(options.source(files).open())
        return
    corpus = options.open(files)
    with progress_bar() as progress:
        summary = corpus.summary(progress)
    if as_json:
        print_json({**summary.to_dict(), "fingerprint": corpus.fingerprint()})
    else:
        show(terminal_preview(summary))
        note(*summary.notes)


def _print_documents(corpus: "Corpus") -> None:
    quoted = json.JSONEncoder(ensure_ascii=False).encode
    try:
        for batch in corpus.batches():
            lines = "\n".join(map(quoted, batch)) + "\n"
            sys.stdout.buffer.write(_UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", lines).encode())
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
