"""How likely text like the corpus is to use an entry, whether or not the corpus itself did.

Most Latin entries of a multilingual vocabulary belong to other languages, however common they are there. A logistic
regression tells them apart. It learns which entries the corpus used from how common each is in the base, from its
shape, and from how often the corpus used other entries with the same runs of letters.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

LONGEST_RUN = 5
_NEWTON_STEPS = 12
_DECIMALS = 6  # so that machines whose sums round differently still rank alike
_HASH_FACTOR = np.uint64(1_000_003)


def chance_of_use(texts: Sequence[str], ranks: Integers, used: NDArray[np.bool_]) -> Floats:
    """One for each entry. No feature of an entry looks at whether that entry was used."""
    if not texts:
        return np.zeros(0)
    outcome = used.astype(float)
    rarity = np.log(ranks + 100.0)
    rarity -= rarity.mean()
    shapes = [(len(text), text[:1] == " ", text != text.lower(), text.strip().isalpha()) for text in texts]
    length, *flags = np.array(shapes, float).T
    features = [rarity, rarity**2, np.log1p(length), *flags]
    by_shape = _fitted(features, outcome)

    def lift(groups: Integers, entries: Integers) -> Floats:
        """For each member of a group: how much more the other members were used than their shapes would suggest."""
        seen, expected = (np.bincount(groups, one[entries])[groups] - one[entries] for one in (outcome, by_shape))
        return np.log((seen + 1) / (expected + 1))

    for runs, entries in _letter_runs(texts):
        lifts, worst = lift(runs, entries), np.zeros(len(texts))
        np.minimum.at(worst, entries, lifts)
        held = np.maximum(np.bincount(entries, minlength=len(texts)), 1)
        features += [np.bincount(entries, lifts, len(texts)) / held, worst]
    words: dict[str, int] = {}
    same_word = np.array([words.setdefault(text.strip().lower(), len(words)) for text in texts])
    features.append(lift(same_word, np.arange(len(texts))))
    return _fitted(features, outcome).round(_DECIMALS)


def _letter_runs(texts: Sequence[str]) -> Iterator[tuple[Integers, Integers]]:
    """For each length of run: a number for each distinct run, beside each entry that holds it."""
    ended = [text.lower() + "\0" for text in texts]
    codes = np.frombuffer("".join(ended).encode("utf-32-le"), np.uint32).astype(np.uint64)
    owners = np.repeat(np.arange(len(texts)), list(map(len, ended)))
    hashes = np.zeros(len(codes) + 1, np.uint64)
    for last in range(LONGEST_RUN):
        hashes = hashes[:-1] * _HASH_FACTOR + codes[last:]
        inside_one = owners[: len(hashes)] == owners[last:]
        runs = np.unique(hashes[inside_one], return_inverse=True)[1]
        pairs = np.sort(runs * len(texts) + owners[last:][inside_one])
        yield np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], len(texts))


def _fitted(features: Sequence[Floats], outcome: Floats) -> Floats:
    """The probabilities of a ridge logistic regression, fitted by Newton's method."""
    table = np.column_stack([np.ones(len(outcome)), *features])
    weights = np.zeros(table.shape[1])
    chance: Floats = np.full(len(outcome), 0.5)
    for _ in range(_NEWTON_STEPS):
        curvature = (table.T * (chance * (1 - chance))) @ table + np.eye(len(weights))
        weights += np.linalg.solve(curvature, table.T @ (outcome - chance) - weights)
        chance = 1 / (1 + np.exp(-np.clip(table @ weights, -30, 30)))
    return chance
