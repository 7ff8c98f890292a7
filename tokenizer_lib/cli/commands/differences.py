from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from tokenizer_lib.cli.corpus_options import CorpusOptions
from tokenizer_lib.cli.output import note, print_json, progress_bar, say, show
from tokenizer_lib.cli.result_options import CorpusFiles, ResultOptions, WholeCorpusFlag
from tokenizer_lib.cli.tokenizer_options import TokenizersArgument, load_all
from tokenizer_lib.errors import TokenizerError

if TYPE_CHECKING:
    from pandas import DataFrame

    from tokenizer_lib.analysis.compare.differences import Differences

Table = Literal["words", "documents", "kinds", "overlap"]


def command(
    tokenizers: TokenizersArgument,
    results: ResultOptions,
    corpus_options: CorpusOptions,
    files: CorpusFiles = None,
    top: Annotated[int, typer.Option(metavar="N", help="How many words and documents to list for each.")] = 10,
    whole_corpus: WholeCorpusFlag = False,
    table: Annotated[Table, typer.Option(help="The table for --csv.")] = "words",
) -> None:
    """See where one of two tokenizers gains most, or which words one alone splits worst.

    Example: `tokenizer-workbench differences google-bert/bert-base-uncased --corpus notes.csv --column text`
    """
    from tokenizer_lib.workflows.studies import corpus_command, study_corpus

    if len(set(tokenizers)) > 2:
        raise TokenizerError(f"Give one tokenizer or two, not {len(tokenizers)}. For more, use compare with --report.")
    if len(set(tokenizers)) == 1 and table != "words":
        raise TokenizerError(f"The {table} table needs two tokenizers. Give a second one.")
    corpus, named = corpus_options.read(files), load_all(tokenizers)
    with progress_bar() as progress:
        study = study_corpus(named, corpus, top=top, held_out=not whole_corpus, progress=progress)
    study = replace(study, command=corpus_command(study, named, corpus, tokenizers, held_out=not whole_corpus))
    notes = study.comparison.notes if study.comparison else ()
    first = next(iter(named))
    found = study.differences[0] if study.differences else None
    if found:
        tables = {"kinds": found.kinds, "words": found.words, "documents": found.documents, "overlap": found.overlap}
        facts = {"first": first, "second": found.second, "verdict": found.verdict}
    else:
        tables, facts = {"words": study.costly_words[first]}, {"tokenizer": first}
    if results.as_json:
        print_json({**facts, "notes": notes, **tables})
    else:
        _print_differences(found) if found else _print_costly(first, tables["words"])
        for text in notes:
            note(text)
    results.write(tables[table], study)


def _print_costly(name: str, words: "DataFrame") -> None:
    from tokenizer_lib.render.parts.terminal import terminal_table
    from tokenizer_lib.render.scores import columns

    if words.empty:
        say(f"{name} has one token for every word of this text.", style="bold")
        return
    say(f"The words that {name} splits worst, by the tokens that they cost beyond one each:\n", style="bold")
    lost = ["lost_characters"] if words["lost_characters"].any() else []
    show(terminal_table(words, columns("word", "pieces", "occurrences", "tokens_each", "extra_tokens", *lost)))


def _print_differences(found: "Differences") -> None:
    from tokenizer_lib.render.differences import overlap_sentence, word_label
    from tokenizer_lib.render.parts.tables import Column
    from tokenizer_lib.render.parts.terminal import terminal_table
    from tokenizer_lib.render.scores import columns

    counts = [Column("tokens_first", found.first), Column("tokens_second", found.second)]
    pieces = [Column("pieces_first", found.first, word_label), Column("pieces_second", found.second, word_label)]
    start = Column("text", "Text", lambda text: word_label(text).replace("·", " "))
    say(found.verdict, style="bold")
    say(f"Tokens saved are those that {found.first} saves; below zero, {found.second} is cheaper.", style="dim")
    for table, shown in (
        (found.kinds, [*columns("kind"), *counts, *columns("gain")]),
        (found.words, [Column("word", "Word", word_label), *pieces, *columns("occurrences", "gain", "catch")]),
        (found.documents, [*columns("document"), start, *counts, *columns("gain", "catch")]),
    ):
        if not table.empty:
            say()
            show(terminal_table(table, shown))
    say(f"\n{overlap_sentence(found)}")
