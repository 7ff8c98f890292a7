"""Training with the trainers of ``tokenizers`` and ``sentencepiece``, which read the text themselves."""
