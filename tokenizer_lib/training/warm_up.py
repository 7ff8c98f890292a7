"""Have the compiled code ready before anyone waits for it."""

from tokenizer_lib.training.train import train


def warm_up() -> None:
    """Compile every kernel of training, or load it from the cache. Those of the default kind come first."""
    # Enough distinct words that the tally must grow, and that Unigram must prune.
    documents = [f"the naïve cat sat on {number} mats" for number in range(600)]
    train(documents, vocab_size=290)
    train(documents[:100], kind="unigram", vocab_size=290, split_digits=True)
