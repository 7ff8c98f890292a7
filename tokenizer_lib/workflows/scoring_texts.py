"""What a run is scored on when nothing is held out, and how much of a text it shows."""

from tokenizer_lib.corpus import Corpus

EXAMPLE_CHARACTERS = 220
_SCORED_CHARACTERS = 2_000_000


def first_documents(corpus: Corpus) -> list[str]:
    """About as much as would have been held out at most, even if the corpus is one huge document."""
    documents: list[str] = []
    size = 0
    for document in corpus:
        documents.append(document[:_SCORED_CHARACTERS])
        if (size := size + len(document)) >= _SCORED_CHARACTERS:
            break
    return documents


def start_of(text: str) -> str:
    if len(text) <= EXAMPLE_CHARACTERS:
        return text
    start = text[:EXAMPLE_CHARACTERS]
    return start.rpartition(" ")[0] or start
