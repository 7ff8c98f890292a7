"""Have the compiled code ready before anyone waits for it."""

from tokenizer_lib.corpus import as_corpus
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.training.counts import count_words
from tokenizer_lib.training.merges import learn_merges


def warm_up() -> None:
    """Compile every kernel, or load it from the cache, by learning from a few words."""
    corpus = as_corpus(["the naïve cat sat on the mat in 1999"] * 2)
    for recipe in (Recipe(), Recipe(kind="char-bpe", splitting="gpt4", split_digits=True)):
        learn_merges(count_words(corpus, recipe), recipe)
