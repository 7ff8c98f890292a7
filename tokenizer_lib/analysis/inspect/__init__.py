"""Look inside one tokenizer: its vocabulary, its stages, and how its model builds a word."""
