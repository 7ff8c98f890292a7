"""Count a corpus's words once. Every kind and size is then learnt from the counts."""

from tokenizer_lib.training.counts.counting import count_cut_words, count_words
from tokenizer_lib.training.counts.word_counts import WordCounts, add_counts
from tokenizer_lib.words.cutting import cutting_of

__all__ = ["WordCounts", "add_counts", "count_cut_words", "count_words", "cutting_of"]
