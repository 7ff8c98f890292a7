"""Adam on the new rows, keeping the point that does best on held-out batches."""

import math
import time
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import torch

from tokenizer_lib.adapting.new_rows.lessons import Lessons, Phase
from tokenizer_lib.adapting.new_rows.overlay import RowOverlay
from tokenizer_lib.progress import Progress, Step

# Adam moves a row further at each of its turns the rarer these are, so beyond this many rows the rate falls.
_FEW_ROWS = 64
# What all new rows have in common is learnt once, from every batch, at this share of the rate.
_SHARED_RATE = 0.3
_WARM_UP_STEPS = 3
# The shares of the steps after which the held-out loss is taken. The rate falls to zero, so the best point is late.
_CHECKS = (0.6, 0.8, 1.0)
_STEPS_PER_HELD_OUT_BATCH, _LEAST_HELD_OUT, _MOST_HELD_OUT = 60, 2, 50


class Checkpoint(NamedTuple):
    step: int
    loss: float
    rows: list[torch.Tensor]


def descend(overlay: RowOverlay, lessons: Lessons, steps: int, progress: Progress) -> tuple[Checkpoint, Checkpoint]:
    """Returns the starting point and the best one, which may be the same."""
    batches = min(max(steps // _STEPS_PER_HELD_OUT_BATCH, _LEAST_HELD_OUT), _MOST_HELD_OUT)
    held_out, checks = list(islice(lessons.held_out, batches)), {math.ceil(share * steps) for share in _CHECKS}

    def point(step: int) -> Checkpoint:
        with torch.no_grad():
            return Checkpoint(step, sum(float(lessons.loss(batch)) for batch in held_out) / batches, overlay.snapshot())

    best = start = point(0)
    done = 0
    for phase in lessons.phases(steps):
        began = time.monotonic()
        for in_phase in _steps_of(phase, overlay):
            done += 1
            left = (time.monotonic() - began) / in_phase * (steps - done)
            progress(Step("Training the new rows", done, steps, "steps", left))
            if done in checks and (reached := point(done)).loss < best.loss:
                best = reached
    return start, best


def _steps_of(phase: Phase, overlay: RowOverlay) -> Iterator[int]:
    """Move the overlay's rows, and yield the number of each step once it is taken."""
    own = [rows.requires_grad_() for rows in overlay.snapshot()]
    shared = [torch.zeros_like(rows[0], requires_grad=True) for rows in own]
    rate = phase.rate * math.sqrt(min(_FEW_ROWS / len(overlay.ids), 1))
    groups = [
        {"params": [tensor], "lr": share * rate * _spread(table)}
        for tensors, share in ((own, 1), (shared, _SHARED_RATE))
        for tensor, table in zip(tensors, overlay.tables, strict=True)
    ]
    optimizer = torch.optim.Adam(groups, betas=(0.8, 0.99))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda done: min((done + 1) / _WARM_UP_STEPS, 1) * (1 - done / phase.steps)
    )
    overlay.lay(map(torch.add, own, shared))
    for number in range(1, phase.steps + 1):
        optimizer.zero_grad()
        phase.next_loss().backward()
        optimizer.step()
        schedule.step()
        overlay.lay(map(torch.add, own, shared))
        yield number


def _spread(table: torch.Tensor) -> float:
    """The standard deviation of a column, leaving out what all rows share."""
    return float(table[:: len(table) // 4096 + 1].float().var(dim=0).mean().sqrt())
