"""The pass over a corpus that every score comes from.

A block of documents (``characters``) is encoded with each token's place (``token_offsets``), and NumPy counts what the
scores need (``tally``, ``losses``).
"""
