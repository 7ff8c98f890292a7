"""``sweep``: which size, which kind?"""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from tokenizer_lib.cli.corpus_options import CorpusOptions
from tokenizer_lib.cli.output import print_json, progress_bar, say, show
from tokenizer_lib.cli.recipe_options import RecipeOptions
from tokenizer_lib.cli.result_options import TableOptions
from tokenizer_lib.cli.tokenizer_options import load_all
from tokenizer_lib.errors import RecipeError

if TYPE_CHECKING:
    from tokenizer_lib.analysis.compare.curve import Sweep


def command(
    corpus: CorpusOptions,
    recipe: RecipeOptions,
    output: TableOptions,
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
) -> None:
    """Score several kinds at several sizes on held-out text, and suggest a size for each.

    Example: `tokenizer-workbench sweep corpus.txt --kinds bpe,unigram --against openai-community/gpt2`
    """
    from tokenizer_lib.analysis.compare.curve import sweep

    options = recipe.given()
    options.update(kinds=kinds and kinds.replace(",", " ").split(), sizes=_sizes(sizes))
    documents, rivals = corpus.read(files), load_all(against) if against else None
    with progress_bar() as progress:
        result = sweep(documents, rivals=rivals, holdout=holdout, width=width, progress=progress, **options)
    if output.as_json:
        print_json(_as_json(result))
    else:
        _print(result)
    output.write_csv(result.table)


def _sizes(given: str | None) -> list[int] | None:
    if given is None:
        return None
    words = given.replace(",", " ").split()
    if not all(word.isdecimal() and int(word) for word in words):
        raise RecipeError(f"--sizes is {given!r}. Give whole numbers with commas between them, as in 4000,8000.")
    return list(map(int, words))


def _as_json(result: "Sweep") -> dict[str, Any]:
    shown = ("points", "floor", "floor_bytes_per_token", "suggested_size", "reason", "width")
    curves = {kind: {name: getattr(curve, name) for name in shown} for kind, curve in result.curves.items()}
    return {"summary": result.summary, "held_out": result.held_out, "curves": curves, "rivals": result.rivals}


def _print(result: "Sweep") -> None:
    from tokenizer_lib.render.curve import terminal_curve

    longest = result.table["bytes_per_token"].max()
    say(result.summary, style="bold")
    for kind, curve in result.curves.items():
        say()
        say(kind, style="bold")
        show(terminal_curve(curve.points, longest))
        if curve.floor is not None:
            say(
                f"The floor is {curve.floor:,} tokens, or {curve.floor_bytes_per_token:.2f} bytes per token.",
                style="dim",
            )
        say(curve.reason)
    if len(result.rivals):
        say()
        show(terminal_curve(result.rivals, longest))
