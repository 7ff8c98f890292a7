from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from tokenizer_lib.cli.corpus_options import CorpusOptions
from tokenizer_lib.cli.output import note, print_json, progress_bar, say, show
from tokenizer_lib.cli.result_options import CorpusFiles, ResultOptions, WholeCorpusFlag
from tokenizer_lib.cli.tokenizer_options import TokenizersArgument, load_all

if TYPE_CHECKING:
    from tokenizer_lib.analysis.compare.comparison import Comparison

_HEADLINE = ("tokenizer", "fidelity", "tokens", "bytes_per_token", "saving", "lost_share", "vocab_size")


@dataclass(frozen=True)
class ScoringOptions:
    baseline: Annotated[
        str | None, typer.Option(metavar="TOKENIZER", help="Savings are against this one; the first if left out.")
    ] = None
    context_length: Annotated[int, typer.Option(metavar="N", help="Count the documents over N tokens.")] = 512
    whole_corpus: WholeCorpusFlag = False


def command(
    tokenizers: TokenizersArgument,
    scoring: ScoringOptions,
    results: ResultOptions,
    corpus_options: CorpusOptions,
    files: CorpusFiles = None,
    everything: Annotated[bool, typer.Option("--all", help="Print every score, and what it means.")] = False,
    table: Annotated[Literal["scores", "lengths", "agreement"], typer.Option(help="The table for --csv.")] = "scores",
) -> None:
    """Score tokenizers on a corpus.

    Example: `tokenizer-workbench compare openai-community/gpt2 my-tokenizer --corpus notes.txt --report report.html`
    """
    from tokenizer_lib.analysis.compare.comparison import full_comparison
    from tokenizer_lib.workflows.studies import corpus_command, study_corpus, tokenizer_sources

    corpus, named = corpus_options.read(files), load_all(tokenizers)
    names = dict(zip(dict.fromkeys(tokenizers), named, strict=True))
    baseline = scoring.baseline and names.get(scoring.baseline, scoring.baseline)
    length, held_out = scoring.context_length, not scoring.whole_corpus
    with progress_bar() as progress:
        if results.report:
            study = study_corpus(
                named, corpus, baseline=baseline, context_length=length, held_out=held_out, progress=progress
            )
            study = replace(study, command=corpus_command(study, named, corpus, tokenizers, held_out=held_out))
            comparison = study.comparison
        else:
            study = None
            comparison = full_comparison(
                named, corpus, baseline=baseline, context_length=length, held_out=held_out, progress=progress
            )
    assert comparison is not None
    tables = {
        "scores": comparison.scores,
        "lengths": comparison.length_distribution(),
        "agreement": comparison.agreement,
    }
    if results.as_json:
        facts = {"verdict": comparison.verdict, "notes": comparison.notes, "documents": len(comparison.lengths)}
        options = {"baseline": comparison.baseline, "context_length": length, "tokenizers": tokenizer_sources(named)}
        print_json(facts | options | tables)
    else:
        _print(comparison, everything=everything)
    results.write(tables[table], study)


def _print(comparison: "Comparison", *, everything: bool) -> None:
    from tokenizer_lib.render.parts.terminal import terminal_table
    from tokenizer_lib.render.scores import columns, turned

    scores = comparison.scores
    say("\n".join(comparison.sentences) + "\n", style="bold")
    if everything:
        show(terminal_table(*turned(scores)))
        say(f"\nThe baseline is {comparison.baseline}, and the context length is {comparison.context_length:,}.\n")
        for column in columns(*scores.columns):
            say(f"{column.title}: {column.meaning}", style="dim")
    else:
        show(terminal_table(scores, columns(*(key for key in _HEADLINE if key != "saving" or len(scores) > 1))))
        against = f"Savings are against {comparison.baseline}. " * (len(scores) > 1)
        say(f"\n{against}Add --all for every score and its meaning.", style="dim")
    for text in comparison.notes:
        note(text)
