"""Change a pretrained vocabulary, and the model that belongs to it."""
