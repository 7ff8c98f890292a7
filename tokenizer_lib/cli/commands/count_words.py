from pathlib import Path
from typing import Annotated

import typer

from tokenizer_lib.cli.flags import FlagsOf, Given
from tokenizer_lib.cli.options import CorpusOptions, FilesArgument, JsonFlag, OverwriteFlag, RecipeFlags, plan_from
from tokenizer_lib.cli.output import note, print_json, progress_bar, show
from tokenizer_lib.workflows.requests.training import CountRequest, Plan
from tokenizer_lib.workflows.sources import Place


def command(
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="The Parquet file to write.", show_default=False)],
    options: Annotated[Given, FlagsOf(CountRequest)],
    cluster: Annotated[Given, FlagsOf(Plan, only=["scheduler"])],
    corpus: CorpusOptions,
    recipe: RecipeFlags,
    files: FilesArgument = None,
    overwrite: OverwriteFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Count a corpus's words and save them, to train from later with `train --counts`.

    The kind, the normalisation and the word splitting decide what a word is, so give `train` the same ones.
    To count tokens, use `compare`.

    Example: `tokenizer-workbench count-words english.txt --out english.parquet`
    """
    from tokenizer_lib.render.run import COMMON_WORDS, terminal_count
    from tokenizer_lib.workflows.train.from_counts import run_count

    plan = plan_from(recipe, cluster, by_counts=True)
    request = CountRequest(corpus.source(files), plan, Place.typed(out, overwrite=overwrite), **options)
    with progress_bar() as progress:
        run = run_count(request, progress)
    note(*run.notes)
    if as_json:
        counts = run.counts
        common = [{"word": word, "count": count} for word, count in counts.most_common(COMMON_WORDS)]
        totals = {"words": counts.total, "distinct": len(counts), "corpus": counts.fingerprint()}
        print_json({"out": out, **totals, "common": common, "command": run.command})
    else:
        show(terminal_count(run))
