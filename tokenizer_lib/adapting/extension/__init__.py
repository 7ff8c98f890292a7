"""Add a domain's words to a pretrained tokenizer, inside its own model, keeping every old id."""
