"""Add a domain's words to a pretrained tokenizer, inside its own model, keeping every old id."""

from tokenizer_lib.training.extension.embeddings import resize_embeddings
from tokenizer_lib.training.extension.extending import Extension, extend, learn_extension
from tokenizer_lib.training.extension.request import ExtensionRequest

__all__ = ["Extension", "ExtensionRequest", "extend", "learn_extension", "resize_embeddings"]
