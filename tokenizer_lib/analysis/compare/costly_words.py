"""The words that one tokenizer splits worst."""

from collections.abc import Iterable

import pandas as pd

from tokenizer_lib.analysis.result_table import TextTable
from tokenizer_lib.analysis.scores.inputs import by_name, check_top, fair_text
from tokenizer_lib.analysis.scores.word_costs import WordCosts, find_examples, word_costs
from tokenizer_lib.corpus import Corpus
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.tokenizer import Tokenizer


def costly_words(
    tokenizer: Tokenizer,
    texts: Iterable[str],
    *,
    top: int = 20,
    held_out: bool = True,
    progress: Progress | bool = silent,
) -> pd.DataFrame:
    """The ``top`` words by the tokens that they cost beyond one each, counted where they stand.

    An unknown word is one token, but the worst split of all: each lost character weighs as one extra token.
    """
    check_top(top)
    text = fair_text(by_name(tokenizer), texts, held_out=held_out)
    with reporting(progress) as report:
        table = costliest_of(tokenizer, word_costs([tokenizer], text.corpus, report), text.corpus, top)
    table.attrs["notes"] = list(text.notes)
    return table


def costliest_of(tokenizer: Tokenizer, costs: WordCosts, corpus: Corpus, top: int) -> pd.DataFrame:
    runs = costs.runs.reset_index()
    words = runs[runs["kind"] == "words"].set_index("word")
    extra = (words["tokens_0"] - words["occurrences"]).clip(lower=0)
    waste = extra + words["lost_0"]
    worst = waste[waste > 0].sort_values(ascending=False, kind="stable").index[:top]
    words, examples = words.loc[worst], find_examples(worst, corpus)
    return TextTable(
        {
            "pieces": [examples[word].pieces(tokenizer) for word in worst],
            "occurrences": words["occurrences"],
            "tokens_each": words["tokens_0"] / words["occurrences"],
            "extra_tokens": extra[worst],
            "lost_characters": words["lost_0"],
            "example": [examples[word].text for word in worst],
        },
        index=worst,
    )
