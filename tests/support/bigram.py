"""The plain twin of the bigram score."""

import math
from collections import Counter
from itertools import pairwise


def plain_bigram_bits(training, held_out, entries):
    """Both are lists of documents, each a list of ids."""
    pairs = Counter(pair for document in training for pair in pairwise(["|", *document, "|"]))
    totals = Counter(first for first, _ in pairs.elements())
    followers, leaders = Counter(first for first, _ in pairs), Counter(second for _, second in pairs)

    def chance(first, second):
        alone = (max(leaders[second] - 0.75, 0) + 0.75 * len(leaders) / (entries + 1)) / len(pairs)
        if first not in totals:
            return alone
        return (max(pairs[first, second] - 0.75, 0) + 0.75 * followers[first] * alone) / totals[first]

    return [-sum(math.log2(chance(*pair)) for pair in pairwise(["|", *document, "|"])) for document in held_out]
