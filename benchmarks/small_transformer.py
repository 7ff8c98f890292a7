"""A language model that one core trains in about a minute, to judge a tokenizer by.

The caller says into how many rows the ids are cut. With the same number for every tokenizer of a text, each model
takes the same steps, and sees as much text in a step and in its context, however many tokens that text takes.
"""

import math
from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

WIDTH, LAYERS, HEADS = 64, 2, 2
ROWS_IN_A_STEP = 24
_MOST_POSITIONS = 256
_MATRIX_RATE, _TABLE_RATE = 0.02, 0.01
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Block(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.attend, self.merge = nn.Linear(WIDTH, 3 * WIDTH, bias=False), nn.Linear(WIDTH, WIDTH, bias=False)
        self.widen, self.narrow = nn.Linear(WIDTH, 4 * WIDTH, bias=False), nn.Linear(4 * WIDTH, WIDTH, bias=False)

    def forward(self, states: Tensor, turns: Tensor) -> Tensor:
        rows, length, _ = states.shape
        query, key, value = self.attend(_normed(states)).view(rows, length, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
        seen = functional.scaled_dot_product_attention(
            _turned(query, turns), _turned(key, turns), value, is_causal=True
        )
        states = states + self.merge(seen.transpose(1, 2).reshape(rows, length, WIDTH))
        change: Tensor = self.narrow(self.widen(_normed(states)).relu())
        return states + change


class SmallTransformer(nn.Module):  # type: ignore[misc]
    def __init__(self, symbols: int) -> None:
        super().__init__()
        self.embedding, self.head = nn.Embedding(symbols, WIDTH), nn.Linear(WIDTH, symbols)
        nn.init.normal_(self.embedding.weight, std=0.3)
        self.blocks = nn.ModuleList(Block() for _ in range(LAYERS))
        speeds = 1000 ** -torch.linspace(0, 1, WIDTH // HEADS // 2)
        self.turns = torch.exp(1j * torch.outer(torch.arange(_MOST_POSITIONS), speeds)).to(DEVICE)

    def forward(self, rows: Tensor) -> Tensor:
        """The nats spent on all ids but the first of each row."""
        states = self.embedding(rows[:, :-1])
        for block in self.blocks:
            states = block(states, self.turns[: states.shape[1]])
        return functional.cross_entropy(
            self.head(_normed(states)).flatten(0, 1), rows[:, 1:].flatten(), reduction="sum"
        )


def trained(ids: NDArray[np.uint32], symbols: int, rows: int, passes: int, seed: int) -> SmallTransformer:
    """Muon trains the matrices, because it needs far fewer steps than Adam, which trains the two tables."""
    torch.manual_seed(seed)
    model: SmallTransformer = SmallTransformer(symbols).to(DEVICE)
    optimizers = [
        torch.optim.Muon(model.blocks.parameters(), _MATRIX_RATE, weight_decay=0.05),
        torch.optim.AdamW([model.embedding.weight, *model.head.parameters()], _TABLE_RATE, (0.9, 0.98), fused=True),
    ]
    steps = passes * (rows // ROWS_IN_A_STEP)
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(one, lambda step: min((step + 1) / 20, 1, (1 - step / steps) / 0.7))
        for one in optimizers
    ]
    for batch in _batches(ids, rows, passes, seed):
        (model(batch) / batch[:, 1:].numel()).backward()
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            schedule.step()
        model.zero_grad()
    return model


def bits_spent(model: SmallTransformer, ids: NDArray[np.uint32], length: int) -> float:
    """On every id but the first, in rows of ``length``."""
    stream = torch.from_numpy(ids.astype(np.int64)).to(DEVICE)
    whole = stream.unfold(0, length + 1, length)
    rest = stream[len(whole) * length :][None]
    with torch.no_grad():
        nats = sum(float(model(rows)) for rows in [*whole.split(ROWS_IN_A_STEP), rest] if rows.shape[1] > 1)
    return nats / math.log(2)


def _batches(ids: NDArray[np.uint32], rows: int, passes: int, seed: int) -> Iterator[Tensor]:
    """Each pass cuts the ids at other places, and takes the rows in another order."""
    random, length = np.random.default_rng(seed), round(len(ids) / rows)
    for _ in range(passes):
        starts = ((random.permutation(rows) + random.random()) * len(ids) / rows).astype(np.int64)
        for some in starts[: rows - rows % ROWS_IN_A_STEP].reshape(-1, ROWS_IN_A_STEP):
            yield torch.from_numpy(ids.take(some[:, None] + np.arange(length + 1), mode="wrap").astype(np.int64)).to(
                DEVICE
            )


def _normed(states: Tensor) -> Tensor:
    return functional.layer_norm(states, (WIDTH,))


def _turned(heads: Tensor, turns: Tensor) -> Tensor:
    """Rotary positions."""
    return torch.view_as_real(torch.view_as_complex(heads.unflatten(-1, (-1, 2))) * turns).flatten(-2)
