"""Have the compiled code ready before anyone waits for it."""

from tokenizer_lib.training.train import train


def warm_up() -> None:
    """Compile every kernel of training, or load it from the cache. Those of the default kind come first."""
    # Enough distinct words that the tally must grow, and room for Unigram to learn pieces.
    documents = [f"the naïve cat sat on {number} mats" for number in range(600)]
    train(documents, vocab_size=290)
    train(documents[:100], kind="unigram", vocab_size=35, byte_fallback=False, split_digits=True)
