"""What a run is scored on when nothing is held out, who has seen that text, and how much of a text it shows."""

from collections.abc import Mapping, Sequence
from typing import Any

from tokenizer_lib.analysis.scores.inputs import trained_on
from tokenizer_lib.corpus import Corpus, Mix
from tokenizer_lib.corpus.recognition import rules_by_source
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.wording import listed

EXAMPLE_CHARACTERS = 220
_SCORED_CHARACTERS = 2_000_000


def first_documents(corpus: Corpus) -> list[str]:
    """About as much as would have been held out at most, even if the corpus is one huge document."""
    if isinstance(corpus, Mix):
        return [document for source in corpus.sources.values() for document in first_documents(source)]
    documents: list[str] = []
    size = 0
    for document in corpus:
        documents.append(document[:_SCORED_CHARACTERS])
        if (size := size + len(document)) >= _SCORED_CHARACTERS:
            break
    return documents


def rivals_that_saw(rivals: Mapping[str, Tokenizer], corpus: Corpus, rule: Mapping[str, Any] | None) -> list[str]:
    """Those that trained on ``corpus``, and did not hold out the part that ``rule`` does."""
    ours = rules_by_source(corpus, rule)
    return [
        name
        for name, theirs in trained_on(rivals, corpus).items()
        if any(own is None or own != ours[source] for source, own in theirs.items())
    ]


def flattered_rivals(names: Sequence[str]) -> str:
    return f"The text that is scored here was not held out from {listed(names)}, whose scores it flatters."


def start_of(text: str) -> str:
    if len(text) <= EXAMPLE_CHARACTERS:
        return text
    start = text[:EXAMPLE_CHARACTERS]
    return start.rpartition(" ")[0] or start
