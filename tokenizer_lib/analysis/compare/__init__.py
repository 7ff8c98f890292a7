"""Set tokenizers beside each other: on a corpus, across languages, and at several sizes."""
