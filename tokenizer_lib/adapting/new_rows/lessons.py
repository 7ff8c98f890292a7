"""What each step trains on, for a language model and for an encoder."""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import torch

from tokenizer_lib.adapting.model_running import first_layers, is_language_model, opening_ids
from tokenizer_lib.adapting.new_rows.losses import Distillation, NextToken, Restraint
from tokenizer_lib.adapting.new_rows.overlay import RowOverlay
from tokenizer_lib.adapting.new_rows.own_writing import answers_about, free_writing
from tokenizer_lib.adapting.new_rows.snippets import (
    FOR_READING,
    FOR_WRITING,
    Ids,
    ScoredText,
    Uses,
    planted_snippets,
    random_runs,
    real_snippets,
)
from tokenizer_lib.corpus import aligned_sample
from tokenizer_lib.tokenizer import Tokenizer

# A batch's snippets. A step of reading takes about as long as one of writing.
_ENCODER_SNIPPETS, _READING_SNIPPETS, _WRITING_SNIPPETS, _RUNS = 28, 56, 9, 5
# The first step's size, as a share of the spread of a table's old values. Larger steps of writing lower the loss
# further, but the words drift from what they meant.
_ENCODER_RATE, _READING_RATE, _WRITING_RATE = 0.15, 0.15, 0.07
# A model joins the parts of a word in its first layers, so reading is learnt from those alone, which is cheap.
_READING_STEPS, _READING_LAYERS = 0.4, 0.33
_DISTILLATION_WEIGHT = 30
_GENERAL_WEIGHT, _ANSWERS_WEIGHT, _CORPUS_WEIGHT = 128, 256, 200
_LEAST_WRITTEN, _MOST_WRITTEN = 8, 96
_SAMPLE_PER_ROW = 200
_LEAST_USES, _TURNS_OF_A_WORD = 3, 4


class Batch(NamedTuple):
    real: list[Ids]
    planted: list[Ids]
    runs: list[Ids]


class Phase(NamedTuple):
    steps: int
    rate: float
    next_loss: Callable[[], torch.Tensor]


class Lessons:
    """An encoder is distilled: it should read the new split as it read the old.

    A language model first learns to read in that way, and then to write the new tokens. Real snippets teach it when one
    comes and what follows, and runs teach it to copy one. Tokens that the corpus lacks are planted in other text.
    """

    def __init__(
        self, model: Any, tokenizer: Tokenizer, overlay: RowOverlay, training: Uses, held_out: Uses, steps: int
    ) -> None:
        self._model, self._tokenizer, self._overlay, self._uses = model, tokenizer, overlay, training
        self._ids: list[int] = overlay.ids.tolist()
        self._writes = is_language_model(model)
        self._turns = _turns(tokenizer, self._ids, training)
        self._distillation = Distillation(model, tokenizer, overlay)
        self._written = min(max(steps // 4, _LEAST_WRITTEN), _MOST_WRITTEN)
        if self._writes:
            self._own_writing = free_writing(model, tokenizer, self._written)
            general = [row.ids[row.first :] for row in self._own_writing]
            drawn = real_snippets(training, FOR_WRITING, random.Random(0))
            sample = list(islice(drawn, _SAMPLE_PER_ROW * len(self._ids)))
            self._next_token = NextToken(model, tokenizer, overlay, training.counts, sample)
        else:
            general = tokenizer.encode_batch(aligned_sample()["English"], add_special_tokens=False)
        cut = len(general) * 3 // 4
        lacking = [one for one in self._turns if training.counts[one] < _LEAST_USES]
        self._reading = self._reading_snippets(training, lacking, general[:cut], random.Random(0))
        self._training = self._batches(training, lacking, general[:cut], random.Random(1))
        self.held_out = self._batches(held_out, [], general[cut:], random.Random(2))

    def phases(self, steps: int) -> Iterator[Phase]:
        """Each is prepared with the rows that the one before has left."""
        if not self._writes:
            yield Phase(steps, _ENCODER_RATE, lambda: self.loss(next(self._training)))
            return
        if reading := int(steps * _READING_STEPS):
            yield Phase(reading, _READING_RATE, self._reading_loss)
        restraints = self._restraints(steps)
        yield Phase(
            steps - reading,
            _WRITING_RATE,
            lambda: self.loss(next(self._training)) + sum(weight * one() for weight, one in restraints),
        )

    def loss(self, batch: Batch) -> torch.Tensor:
        if not self._writes:
            return self._distillation(batch.real + batch.planted)
        loss = self._next_token(batch.real, batch.runs)
        return loss + _DISTILLATION_WEIGHT * self._distillation(batch.planted) if batch.planted else loss

    def _reading_loss(self) -> torch.Tensor:
        with first_layers(self._model, _READING_LAYERS):
            return self._distillation(list(islice(self._reading, _READING_SNIPPETS)))

    def _restraints(self, steps: int) -> list[tuple[int, Restraint]]:
        """Snippets show only where new tokens are near. These texts show how often they belong elsewhere."""
        opening = opening_ids(self._tokenizer)
        words = [one for one, turns in Counter(self._turns).items() if turns == _TURNS_OF_A_WORD]
        corpus = [ScoredText([*opening, *start], len(opening)) for start in self._uses.starts[: 3 * self._written]]
        texts = [
            (_GENERAL_WEIGHT, self._own_writing),
            (_ANSWERS_WEIGHT, answers_about(self._model, self._tokenizer, words, steps)),
            (_CORPUS_WEIGHT, corpus),
        ]
        return [(weight, Restraint(self._model, self._overlay, rows)) for weight, rows in texts if rows]

    def _planted_share(self, uses: Uses, lacking: list[int]) -> float:
        return len(lacking) / len(self._turns) if uses.snippets else 1

    def _reading_snippets(
        self, uses: Uses, lacking: list[int], general: Sequence[Ids], draw: random.Random
    ) -> Iterator[Ids]:
        real = real_snippets(uses, FOR_READING, draw)
        planted = planted_snippets(lacking, [*uses.starts, *general], FOR_READING.length, draw)
        while True:
            yield next(planted if draw.random() < self._planted_share(uses, lacking) else real)

    def _batches(self, uses: Uses, lacking: list[int], general: Sequence[Ids], draw: random.Random) -> Iterator[Batch]:
        passages = [*uses.starts, *general]
        real = real_snippets(uses, FOR_WRITING, draw)
        planted = planted_snippets(lacking or self._ids, passages, FOR_WRITING.length, draw)
        runs = random_runs(self._turns, list(chain.from_iterable(passages)), draw)
        size = _WRITING_SNIPPETS if self._writes else _ENCODER_SNIPPETS
        while True:
            repeated = list(islice(runs, _RUNS if self._writes else 0))
            if draw.random() < self._planted_share(uses, lacking):
                yield Batch([], list(islice(planted, size // 2 if self._writes else size)), repeated)
            else:
                yield Batch(list(islice(real, size)), [], repeated)


def _turns(tokenizer: Tokenizer, ids: Sequence[int], uses: Uses) -> list[int]:
    """Each id several times, but only once if it is hardly used and just leads up to a longer token."""
    texts = {one: tokenizer.decode([one]).strip().removeprefix("##") for one in ids}
    every_text = "\0".join(set(texts.values()))
    leading_up = {one for one in ids if uses.counts[one] < _LEAST_USES and every_text.count(texts[one]) > 1}
    return [one for one in ids for _ in range(1 if one in leading_up else _TURNS_OF_A_WORD)]
