"""Say in a run's verdict how much of its saving comes from phrases."""

from collections.abc import Iterable

import pandas as pd

from tokenizer_lib.analysis.compare.phrases import phrases_measured
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.phrases import phrases_of
from tokenizer_lib.training.ladder import Ladder
from tokenizer_lib.training.learners import PhraseLadder
from tokenizer_lib.workflows.train.verdict import Verdict


def with_phrases(
    verdict: Verdict, ladder: Ladder, mine: Tokenizer, rival: str | None, scores: pd.DataFrame, texts: Iterable[str]
) -> Verdict:
    """``scores`` has the rows of ``mine`` and ``rival`` on these texts. Any other kind's verdict stays as it is."""
    if not isinstance(ladder, PhraseLadder) or not phrases_of(mine):
        return verdict
    tokens, plain = scores["tokens"], len(ladder.without_phrases().encode_corpus(texts).ids)
    about = phrases_measured(int(tokens[mine.name]), plain, int(tokens[rival]) if rival else None)
    return verdict._replace(sentence=f"{verdict.sentence} {about}")
