"""Short runs of ids around new tokens. A step costs as much as its tokens, so few are spent far from a new one."""

import math
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.tokenizer import Tokenizer

Item = TypeVar("Item")
Ids = list[int]


class Window(NamedTuple):
    """A snippet's length, and how many of its tokens come before the new one."""

    length: int
    before: int


# A new token is predicted from what comes before it, and shows what it means in what comes after.
FOR_WRITING, FOR_READING = Window(16, 9), Window(10, 3)
_MOST_KEPT, _MOST_STARTS, _START_LENGTH = 200, 2_000, 32
_MOST_CHARACTERS, _PIECE_CHARACTERS = 50_000_000, 20_000
_PASSAGE, _HELD_OUT_EVERY = 128, 20
_NEW_IN_A_RUN, _OLD_IN_A_RUN = 5, 3


class ScoredText(NamedTuple):
    """A text whose ids are to be predicted, from the one at ``first`` on."""

    ids: Ids
    first: int


class Uses(NamedTuple):
    """Where a text uses the new tokens."""

    snippets: dict[int, list[tuple[Ids, int]]]
    """By new id, the tokens around it and its place among them. A frequent token has an even sample of its uses."""
    counts: Counter[int]
    """Of all ids, old and new."""
    starts: list[Ids]
    """An even sample of the passages, in no order, each cut short."""


def find_uses(tokenizer: Tokenizer, texts: Iterable[str], ids: Sequence[int], progress: Progress) -> tuple[Uses, Uses]:
    """Those to train on, and those in every twentieth passage, which is held out. No snippet spans two passages."""
    training, held_out = Uses({}, Counter(), []), Uses({}, Counter(), [])
    wanted, draw = set(ids), random.Random(0)
    for number, passage in enumerate(_passages(tokenizer, texts, progress), 1):
        uses = training if number % _HELD_OUT_EVERY else held_out
        _sample(uses.starts, _MOST_STARTS, passage[:_START_LENGTH], number, draw)
        for place, one in enumerate(passage):
            uses.counts[one] += 1
            if one in wanted:
                start = max(0, place - FOR_WRITING.length)
                around = passage[start : place + FOR_WRITING.length], place - start
                _sample(uses.snippets.setdefault(one, []), _MOST_KEPT, around, uses.counts[one], draw)
    draw.shuffle(training.starts)
    return training, held_out


def _sample(kept: list[Item], most: int, item: Item, number: int, draw: random.Random) -> None:
    """Offer the ``number``-th item to a reservoir sample."""
    if len(kept) < most:
        kept.append(item)
    elif (slot := draw.randrange(number)) < most:
        kept[slot] = item


def _passages(tokenizer: Tokenizer, texts: Iterable[str], progress: Progress) -> Iterator[Ids]:
    pieces = (text[at : at + _PIECE_CHARACTERS] for text in texts for at in range(0, len(text), _PIECE_CHARACTERS))
    read = 0
    while read < _MOST_CHARACTERS and (batch := list(islice(pieces, 256))):
        progress(Step("Finding the new tokens", read, None, "characters"))
        read += sum(map(len, batch))
        for row in tokenizer.encode_batch(batch, add_special_tokens=False):
            yield from (row[at : at + _PASSAGE] for at in range(0, len(row), _PASSAGE))


def real_snippets(uses: Uses, window: Window, draw: random.Random) -> Iterator[Ids]:
    """Endless, unless there are none. A token with four times the uses comes twice as often."""
    turns = [one for one in uses.snippets for _ in range(round(math.sqrt(uses.counts[one])))]
    snippets = {one: shuffled_forever(kept, draw) for one, kept in uses.snippets.items()}
    for one in shuffled_forever(turns, draw):
        around, place = next(snippets[one])
        start = max(0, min(place - window.before, len(around) - window.length))
        yield around[start : start + window.length]


def planted_snippets(ids: Sequence[int], passages: Sequence[Ids], length: int, draw: random.Random) -> Iterator[Ids]:
    """Bits of ``passages`` with two of ``ids`` put in, for tokens that the corpus lacks."""
    turns = shuffled_forever(ids, draw)
    for passage in shuffled_forever(passages if ids else [], draw):
        start = draw.randrange(max(len(passage) - length, 0) + 1)
        snippet = passage[start : start + length - 2]
        for one in islice(turns, 2):
            snippet.insert(draw.randint(0, max(len(snippet) - 3, 0)), one)
        yield snippet


def random_runs(ids: Sequence[int], old_ids: Sequence[int], draw: random.Random) -> Iterator[Ids]:
    """Half a snippet of new and old tokens in no order. Said twice, it can only be predicted by copying."""
    turns = shuffled_forever(ids, draw)
    while True:
        new = list(dict.fromkeys(islice(turns, _NEW_IN_A_RUN)))
        first, *others = draw.choices(old_ids, k=_NEW_IN_A_RUN + _OLD_IN_A_RUN - len(new))
        yield [first, *draw.sample([*new, *others], len(new) + len(others))]


def old_split(snippet: Ids, parts: Mapping[int, Sequence[int]]) -> tuple[Ids, list[int]]:
    """The snippet in old ids, and where each token ends. With 9 = (1, 2), [9, 5] gives [1, 2, 5], [1, 2]."""
    old: Ids = []
    ends = []
    for one in snippet:
        old += parts.get(one) or [one]
        ends.append(len(old) - 1)
    return old, ends


def shuffled_forever(items: Sequence[Item], draw: random.Random) -> Iterator[Item]:
    """Each comes once before any comes again."""
    while items:
        yield from draw.sample(items, len(items))
