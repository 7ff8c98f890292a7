"""The tokenizers that a wheel and a Space carry. They are named one by one, because a user's own lie beside them.

The build reads this file before anything is installed, so it imports nothing.
"""

SHIPPED_FOLDER = "trained_tokenizers"
SHIPPED_NAMES = ("sample-code-bpe", "sample-manual-bpe", "sample-multilingual-unigram")
SHIPPED_FILES = tuple(
    f"{name}/{file}" for name in SHIPPED_NAMES for file in ("tokenizer.json", "tokenizer_config.json", "workbench.json")
)
