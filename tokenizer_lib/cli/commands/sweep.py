from typing import Annotated

from tokenizer_lib.cli.flags import FlagsOf, Given
from tokenizer_lib.cli.options import CorpusOptions, FilesArgument, RecipeFlags, TableOptions
from tokenizer_lib.cli.output import print_json, progress_bar, show
from tokenizer_lib.workflows.requests.training import SweepRequest


def command(
    options: Annotated[Given, FlagsOf(SweepRequest)],
    corpus: CorpusOptions,
    recipe: RecipeFlags,
    output: TableOptions,
    files: FilesArgument = None,
) -> None:
    """Score several kinds at several sizes on held-out text, and suggest a size for each.

    Example: `tokenizer-workbench sweep corpus.txt --kinds bpe,unigram --against openai-community/gpt2`
    """
    from tokenizer_lib.render.size_curve import terminal_sweep
    from tokenizer_lib.workflows.sweep import run_sweep

    request = SweepRequest(corpus.source(files), recipe, **options)
    with progress_bar() as progress:
        sweep = run_sweep(request, progress)
    if output.as_json:
        print_json(sweep.to_dict())
    else:
        show(terminal_sweep(sweep))
    output.write_csv(sweep.table)
