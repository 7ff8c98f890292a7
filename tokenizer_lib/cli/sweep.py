"""``sweep``: which size, which kind?"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tokenizer_lib.cli.corpus_options import CorpusOptions
from tokenizer_lib.cli.output import JsonFlag, OverwriteFlag, print_json, progress_bar, say, show
from tokenizer_lib.cli.recipe_options import RecipeOptions
from tokenizer_lib.cli.tokenizer_options import load_all
from tokenizer_lib.errors import RecipeError

if TYPE_CHECKING:
    from pandas import DataFrame

    from tokenizer_lib.analysis.curve import Sweep

_BAR_CELLS = 16


def command(
    corpus: CorpusOptions,
    recipe: RecipeOptions,
    files: Annotated[
        list[str] | None, typer.Argument(metavar="FILE...", help="Files, folders or globs.", show_default=False)
    ] = None,
    kinds: Annotated[
        str | None, typer.Option(metavar="K,K", help="The kinds to try. Default: bpe,char-bpe,wordpiece,unigram.")
    ] = None,
    sizes: Annotated[
        str | None, typer.Option(metavar="N,N", help="The sizes to try. Default: doublings, to 4 times --vocab-size.")
    ] = None,
    against: Annotated[
        list[str] | None, typer.Option(metavar="TOKENIZER", help="Score this tokenizer too. Repeatable.")
    ] = None,
    holdout: Annotated[float, typer.Option(metavar="SHARE", help="The share to set aside for scoring.")] = 0.05,
    width: Annotated[int, typer.Option(metavar="N", help="The length of one embedding in your model.")] = 768,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the table as CSV.")] = None,
    overwrite: OverwriteFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Score several kinds at several sizes on held-out text, and suggest a size for each.

    Example: `tokenizer-workbench sweep corpus.txt --kinds bpe,unigram --against openai-community/gpt2`
    """
    from tokenizer_lib.analysis.curve import sweep
    from tokenizer_lib.files import check_file_target, new_file
    from tokenizer_lib.render.tables import csv_bytes
    from tokenizer_lib.tokenizer.saving import check_writable

    if csv is not None:
        check_writable(csv)
        check_file_target(csv, overwrite=overwrite)
    options = recipe.given()
    options.update(kinds=kinds and kinds.replace(",", " ").split(), sizes=_sizes(sizes))
    documents, rivals = corpus.read(files), load_all(against) if against else None
    with progress_bar() as progress:
        result = sweep(documents, rivals=rivals, holdout=holdout, width=width, progress=progress, **options)
    if as_json:
        print_json(_as_json(result))
    else:
        _print(result)
    if csv is not None:
        with new_file(csv, overwrite=overwrite) as draft:
            draft.write_bytes(csv_bytes(_one_table(result)))


def _sizes(given: str | None) -> list[int] | None:
    if given is None:
        return None
    words = given.replace(",", " ").split()
    if not all(word.isdecimal() and int(word) for word in words):
        raise RecipeError(f"--sizes is {given!r}. Give whole numbers with commas between them, as in 4000,8000.")
    return list(map(int, words))


def _one_table(result: "Sweep") -> "DataFrame":
    import pandas as pd

    points = result.points.assign(tokenizer=lambda table: table["kind"]).set_index("tokenizer")
    return pd.concat([points, result.rivals]) if len(result.rivals) else points


def _as_json(result: "Sweep") -> dict[str, Any]:
    shown = ("points", "floor", "floor_bytes_per_token", "suggested_size", "reason", "width")
    curves = {kind: {name: getattr(curve, name) for name in shown} for kind, curve in result.curves.items()}
    return {"summary": result.summary, "held_out": result.held_out, "curves": curves, "rivals": result.rivals}


def _print(result: "Sweep") -> None:
    from tokenizer_lib.render.tables import Column
    from tokenizer_lib.render.terminal import terminal_table

    longest = _one_table(result)["bytes_per_token"].max()

    def drawn(table: "DataFrame", *first: Column) -> None:
        bars = table["bytes_per_token"].fillna(0).map(lambda value: "█" * round(_BAR_CELLS * value / longest))
        columns = [Column("vocab_size", "Entries"), Column("tokens", "Tokens")]
        columns += [Column("bytes_per_token", "Bytes/token"), Column("bar", "")]
        columns += [Column("embedding_parameters", "Parameters"), Column("fidelity", "Text")]
        show(terminal_table(table.assign(bar=bars), [*first, *columns]))

    say(result.summary, style="bold")
    for kind, curve in result.curves.items():
        say()
        say(kind, style="bold")
        drawn(curve.points)
        if curve.floor is not None:
            say(
                f"The floor is {curve.floor:,} tokens, or {curve.floor_bytes_per_token:.2f} bytes per token.",
                style="dim",
            )
        say(curve.reason)
    if len(result.rivals):
        say()
        drawn(result.rivals, Column("tokenizer", "Against"))
