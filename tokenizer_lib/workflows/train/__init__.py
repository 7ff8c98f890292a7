"""Train a tokenizer: from text, which also scores it; from saved counts; or one for each language."""
