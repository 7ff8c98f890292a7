"""One merge learner, for byte-level BPE, character BPE, and WordPiece."""

from tokenizer_lib.training.merges.learner import WALL, MergeLearner, Pair
from tokenizer_lib.training.merges.vocabulary import LearntMerges, learn_merges

__all__ = ["WALL", "LearntMerges", "MergeLearner", "Pair", "learn_merges"]
