"""Learn a vocabulary: word counts, merges, Unigram, and the libraries' own trainers."""
