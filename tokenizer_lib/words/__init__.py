"""Cut text into words, and keep a table of the distinct ones, in compiled code. Training and encoding stand on it."""
