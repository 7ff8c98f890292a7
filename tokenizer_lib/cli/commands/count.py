"""The count command."""

from pathlib import Path
from typing import Annotated

import typer

from tokenizer_lib.cli.corpus_options import CorpusOptions
from tokenizer_lib.cli.output import JsonFlag, OverwriteFlag, note, print_json, progress_bar, say
from tokenizer_lib.cli.recipe_options import RecipeOptions
from tokenizer_lib.files import check_file_target
from tokenizer_lib.wording import byte_size, counted

_MOST_COMMON = 10


def command(
    files: Annotated[
        list[str] | None, typer.Argument(metavar="FILE...", help="Files, folders or globs.", show_default=False)
    ] = None,
    *,
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="The Parquet file to write.", show_default=False)],
    min_count: Annotated[int, typer.Option("--min-count", metavar="N", min=1, help="Leave out rarer words.")] = 1,
    scheduler: Annotated[
        str | None,
        typer.Option("--scheduler", metavar="ADDRESS", help="Count on this Dask cluster.", show_default=False),
    ] = None,
    corpus_options: CorpusOptions,
    recipe_options: RecipeOptions,
    overwrite: OverwriteFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Count a corpus's words and save them, to train from later with `train --counts`.

    Of the recipe, only the kind, the normalisation and the splitting matter here. Train with the same ones.

    Example: `tokenizer-workbench count english.txt --out english.parquet`
    """
    from tokenizer_lib.tokenizer.saving import check_writable
    from tokenizer_lib.training.counts import count_words

    check_writable(out)
    check_file_target(out, overwrite=overwrite)
    recipe = recipe_options.build()
    corpus = corpus_options.read(files)
    with progress_bar() as progress:
        counts = count_words(corpus, recipe, progress=progress, scheduler=scheduler).at_least(min_count)
    counts.save(out, overwrite=overwrite)
    for text in counts.notes:
        note(text)
    read, common = counts.fingerprint(), counts.most_common(_MOST_COMMON)
    if as_json:
        listed_words = [{"word": word, "count": count} for word, count in common]
        print_json({"out": out, "words": counts.total, "distinct": len(counts), "corpus": read, "common": listed_words})
        return
    say(
        f"Counted {counted(counts.total, 'word')}, {len(counts):,} of them distinct, "
        f"in {counted(read['documents'], corpus.unit)} ({byte_size(read['bytes'])})."
    )
    say(f"Most common: {', '.join(repr(word[:20]) for word, _ in common)}")
    say(f"Saved {out} ({byte_size(out.stat().st_size)}).")
