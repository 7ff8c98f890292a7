from typing import Annotated, Literal

import typer

from tokenizer_lib.cli.flags import FlagsOf, Given
from tokenizer_lib.cli.options import CorpusFiles, CorpusOptions, ReportOptions, TokenizersArgument, typed_tokenizers
from tokenizer_lib.cli.output import note, print_json, progress_bar, show
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.workflows.requests.judging import CompareRequest


def command(
    tokenizers: TokenizersArgument,
    options: Annotated[Given, FlagsOf(CompareRequest)],
    output: ReportOptions,
    corpus: CorpusOptions,
    files: CorpusFiles = None,
    everything: Annotated[bool, typer.Option("--all", help="Print every score, and what it means.")] = False,
    table: Annotated[
        Literal["scores", "lengths", "agreement", "over-context", "rejected", "problems", "left-out"],
        typer.Option(help="The table for --csv. The last four are about conversations."),
    ] = "scores",
) -> None:
    """Score tokenizers on a corpus. With `--chat`, count whole conversations under each one's chat template.

    Example: `tokenizer-workbench compare openai-community/gpt2 my-tokenizer --corpus notes.txt --report report.html`
    """
    if table not in ("scores", "lengths", "agreement") and not corpus.reading.get("chat"):
        raise WorkbenchError(f"--table {table} lists conversations. Add --chat.")

    from tokenizer_lib.render.conversations import terminal_conversations
    from tokenizer_lib.render.scores import terminal_comparison
    from tokenizer_lib.workflows.compare import run_compare

    source = corpus.source(files, print_notes=False)
    request = CompareRequest(typed_tokenizers(tokenizers), source, **options, explain=bool(output.report))
    with progress_bar() as progress:
        study = run_compare(request, progress)
    comparison = study.comparison
    assert comparison is not None
    tables = {
        "scores": comparison.scores,
        "lengths": comparison.length_distribution(),
        "agreement": comparison.agreement,
    }
    if chat := comparison.chat:
        tables |= chat.tables(comparison.context_length)
    if output.as_json:
        facts = {"verdict": comparison.verdict, "notes": study.notes, "documents": len(comparison.lengths)}
        asked = {"baseline": comparison.baseline, "context_length": comparison.context_length}
        print_json({**facts, **asked, "tokenizers": study.sources, **tables, "command": study.command})
    else:
        more = terminal_conversations(comparison, chat) if chat else []
        show(terminal_comparison(comparison, everything=everything, more=more))
        note(*study.notes)
    output.write(tables[table.replace("-", "_")], study)
