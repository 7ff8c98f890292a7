"""What a step trains on, for a language model and for an encoder."""

import random
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import torch

from tokenizer_lib.adapting.model_running import is_language_model, most_positions, opening_ids
from tokenizer_lib.adapting.new_rows.losses import Distillation, NextToken, Restraint
from tokenizer_lib.adapting.new_rows.overlay import RowOverlay
from tokenizer_lib.adapting.new_rows.snippets import Ids, Uses, planted_snippets, random_runs, real_snippets
from tokenizer_lib.corpus import aligned_sample
from tokenizer_lib.tokenizer import Tokenizer

_SNIPPETS, _RUNS, _ENCODER_SNIPPETS = 5, 3, 16
_DISTILLATION_WEIGHT, _RESTRAINT_WEIGHT = 30, 64
_LEAST_WRITTEN, _MOST_WRITTEN, _WRITTEN_TOKENS = 8, 96, 32
_SAMPLE_PER_ROW = 200
_LEAST_USES, _TURNS_OF_A_WORD = 3, 4


class Batch(NamedTuple):
    real: list[Ids]
    planted: list[Ids]
    runs: list[Ids]


class Lessons:
    """An encoder is distilled: it should read the new split as it read the old.

    A language model must also write the new tokens. Real snippets teach it when one comes and what follows, and runs
    teach it to copy one. Only the tokens that the corpus lacks are planted in other text and distilled.
    """

    def __init__(
        self, model: Any, tokenizer: Tokenizer, overlay: RowOverlay, training: Uses, held_out: Uses, steps: int
    ) -> None:
        self.ids: list[int] = overlay.ids.tolist()
        self.writes = is_language_model(model)
        lacking = _turns_to_plant(tokenizer, self.ids, training)
        self.distillation = Distillation(model, tokenizer, overlay)
        if self.writes:
            general = _written_by(model, tokenizer, min(max(steps // 6, _LEAST_WRITTEN), _MOST_WRITTEN))
            sample = list(islice(real_snippets(training, random.Random(0)), _SAMPLE_PER_ROW * len(self.ids)))
            self.next_token = NextToken(model, tokenizer, overlay, training.counts, sample)
            self.restraint = Restraint(model, tokenizer, overlay, general)
        else:
            general = tokenizer.encode_batch(aligned_sample()["English"], add_special_tokens=False)
        cut = len(general) * 3 // 4
        self.training = self._batches(training, lacking, general[:cut], random.Random(1))
        self.held_out = self._batches(held_out, [], general[cut:], random.Random(2))

    def loss(self, batch: Batch) -> torch.Tensor:
        if not self.writes:
            return self.distillation(batch.real + batch.planted)
        loss = self.next_token(batch.real, batch.runs) + _RESTRAINT_WEIGHT * self.restraint()
        return loss + _DISTILLATION_WEIGHT * self.distillation(batch.planted) if batch.planted else loss

    def _batches(self, uses: Uses, lacking: list[int], general: Sequence[Ids], draw: random.Random) -> Iterator[Batch]:
        passages = [*chain.from_iterable(uses.snippets.values()), *general]
        real = real_snippets(uses, draw)
        planted = planted_snippets(lacking or self.ids, passages, draw)
        runs = random_runs(self.ids, list(chain.from_iterable(passages)), draw)
        size = _SNIPPETS if self.writes else _ENCODER_SNIPPETS
        planted_share = len(lacking) / _TURNS_OF_A_WORD / len(self.ids) if uses.snippets else 1
        while True:
            repeated = list(islice(runs, _RUNS if self.writes else 0))
            if draw.random() < planted_share:
                yield Batch([], list(islice(planted, size)), repeated)
            else:
                yield Batch(list(islice(real, size)), [], repeated)


def _turns_to_plant(tokenizer: Tokenizer, ids: Sequence[int], uses: Uses) -> list[int]:
    """The ids that the corpus hardly uses. One that only leads up to a longer token gets fewer turns than a word."""
    texts = {one: tokenizer.decode([one]).strip().removeprefix("##") for one in ids}
    every_text = "\0".join(set(texts.values()))
    lacking = (one for one in ids if uses.counts[one] < _LEAST_USES)
    return [one for one in lacking for _ in range(1 if every_text.count(texts[one]) > 1 else _TURNS_OF_A_WORD)]


def _written_by(model: Any, tokenizer: Tokenizer, passages: int) -> list[Ids]:
    """Samples of the model's own writing, which is general text in whatever languages it knows."""
    opening = opening_ids(tokenizer)
    start = torch.tensor([opening] * passages, device=model.device)
    length = min(_WRITTEN_TOKENS, most_positions(model) - 1)
    written = model.generate(
        input_ids=start,
        attention_mask=torch.ones_like(start),
        do_sample=True,
        num_beams=1,
        temperature=1.0,
        top_k=0,
        top_p=1.0,
        min_new_tokens=length,
        max_new_tokens=length,
        suppress_tokens=list(tokenizer.provenance.new_token_parts),
    )
    known = [[one for one in row if one <= tokenizer.highest_id] for row in written[:, 1:].tolist()]
    rows = tokenizer.encode_batch(tokenizer.decode_batch(known), add_special_tokens=False)
    return [row[:length] or opening for row in rows]
