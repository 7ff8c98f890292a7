"""Adam on the new rows, keeping the point that does best on held-out batches."""

import math
import time
from itertools import islice
from typing import NamedTuple

import torch

from tokenizer_lib.adapting.new_rows.lessons import Lessons
from tokenizer_lib.adapting.new_rows.overlay import RowOverlay
from tokenizer_lib.progress import Progress, Step

# The first step's size, as a share of the spread of a table's old values. Rows that also give logits bear less.
_RATE, _ENCODER_RATE = 0.09, 0.15
# Adam moves a row further at each of its turns the rarer these are, so beyond this many rows the rate falls.
_FEW_ROWS = 64
_WARM_UP_STEPS = 3
# The shares of the steps after which the held-out loss is taken. The rate falls to zero, so the best point is late.
_CHECKS = (0.4, 0.7, 1.0)
_STEPS_PER_HELD_OUT_BATCH, _LEAST_HELD_OUT, _MOST_HELD_OUT = 40, 2, 50


class Point(NamedTuple):
    step: int
    loss: float
    rows: list[torch.Tensor]


def descend(overlay: RowOverlay, lessons: Lessons, steps: int, progress: Progress) -> tuple[Point, Point]:
    """Returns the starting point and the best one, which may be the same."""
    batches = min(max(steps // _STEPS_PER_HELD_OUT_BATCH, _LEAST_HELD_OUT), _MOST_HELD_OUT)
    held_out, checks = list(islice(lessons.held_out, batches)), {math.ceil(share * steps) for share in _CHECKS}

    def point(step: int) -> Point:
        with torch.no_grad():
            return Point(step, sum(float(lessons.loss(batch)) for batch in held_out) / batches, overlay.snapshot())

    rate = (_RATE if lessons.writes else _ENCODER_RATE) * math.sqrt(min(_FEW_ROWS / len(overlay.ids), 1))
    groups = [{"params": [overlay.rows[id(table)]], "lr": rate * _spread(table)} for table in overlay.tables]
    optimizer = torch.optim.Adam(groups, betas=(0.8, 0.99))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda done: min((done + 1) / _WARM_UP_STEPS, 1) * (1 - done / steps)
    )
    best = start = point(0)
    began = time.monotonic()
    for done, batch in enumerate(islice(lessons.training, steps)):
        left = (time.monotonic() - began) / done * (steps - done) if done else None
        progress(Step("Training the new rows", done, steps, "steps", left))
        optimizer.zero_grad()
        lessons.loss(batch).backward()
        optimizer.step()
        schedule.step()
        if done + 1 in checks and (reached := point(done + 1)).loss < best.loss:
            best = reached
    return start, best


def _spread(table: torch.Tensor) -> float:
    """The standard deviation of a column, leaving out what all rows share."""
    return float(table[:: len(table) // 4096 + 1].float().var(dim=0).mean().sqrt())
