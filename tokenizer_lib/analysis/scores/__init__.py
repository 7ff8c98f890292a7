"""The pass over a corpus that every score comes from.

Documents are cut before spaces wherever that cannot change a token (``safe_cuts``), each distinct stretch
(``stretches``) is encoded once (``token_offsets``), and its counts are multiplied back (``tally``). The plain path
is the same code with no cuts, so that a stretch is a whole document.
"""
