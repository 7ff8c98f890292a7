"""What one visitor has: corpora, tokenizers, and the Visit through which a handler reaches them."""
