"""The Unigram learner: seed with every repeated substring, then re-estimate and prune in rounds."""

from tokenizer_lib.training.unigram.learner import UnigramLearner

__all__ = ["UnigramLearner"]
