"""Learn a vocabulary: word counts, merges, Unigram, the libraries' own trainers, and extension."""
