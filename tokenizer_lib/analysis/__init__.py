"""Judge tokenizers: scores, comparison, the size curve, languages, the vocabulary and its health."""
