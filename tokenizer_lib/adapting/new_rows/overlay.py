"""Trainable rows laid over a frozen model's tables.

Asking for the gradient of a whole table would cost as much again as the model's largest layer. So the model's calls to
``embedding`` and ``linear`` are intercepted, and only the new ids' results are computed from the trainable rows.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from tokenizer_lib.adapting.id_tables import id_tables


class RowOverlay(TorchFunctionMode):  # type: ignore[misc]
    """Inside ``with overlay:`` the model computes as if ``write`` had been called."""

    def __init__(self, model: Any, ids: Sequence[int]) -> None:
        super().__init__()
        tables = (table.tensor for table in id_tables(model) if table.axis == 0)
        self.tables = [table for table in tables if table.is_floating_point() and len(table) > max(ids)]
        self.ids = torch.tensor(ids, device=self.tables[0].device)
        self.rows = {id(table): table[ids].detach().float() for table in self.tables}
        self.places = torch.full((max(map(len, self.tables)),), -1, device=self.ids.device)
        """By id, its place among the new ids, or -1."""
        self.places[self.ids] = torch.arange(len(ids), device=self.ids.device)
        self.scored: torch.Tensor | None = None
        """A mask of positions. If it is set, the output layer gives logits for those alone, as one long text."""
        self.columns: torch.Tensor | None = None
        """Some old ids. If they are set, the output layer gives logits only for them, and then for the new ids."""
        self.last_output_call: tuple[Any, ...] = ()
        """The hidden states, the weights and the bias that the output layer was last called with."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if func is functional.embedding and id(args[1]) in self.rows:
            return self._embed(*args[:2])
        if func is functional.linear and id(args[1]) in self.rows:
            return self._logits(*args, **kwargs or {})
        return func(*args, **kwargs or {})

    def new_logits(self, states: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
        return functional.linear(states.float(), self.rows[id(weight)], self.rows.get(id(bias)))

    def snapshot(self) -> list[torch.Tensor]:
        return [rows.detach().clone() for rows in self.rows.values()]

    def lay(self, rows: Iterable[torch.Tensor]) -> None:
        """Use these new rows, one tensor for each table."""
        self.rows = dict(zip(self.rows, rows, strict=True))

    def write(self, snapshot: Sequence[torch.Tensor]) -> None:
        for table, rows in zip(self.tables, snapshot, strict=True):
            table.data[self.ids.to(table.device)] = rows.to(table.device, table.dtype)

    def _embed(self, ids: torch.Tensor, table: torch.Tensor) -> torch.Tensor:
        places = self.places.to(ids.device)[ids]
        new = functional.embedding(places.clamp(min=0), self.rows[id(table)]).to(table.dtype)
        return torch.where(places[..., None] >= 0, new, functional.embedding(ids, table))

    def _logits(self, states: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
        if self.scored is not None:
            states = states[self.scored.to(states.device)][None]
        self.last_output_call = (states.detach(), weight, bias)
        if self.columns is not None:
            columns = self.columns.to(weight.device)
            old = functional.linear(states, weight[columns], None if bias is None else bias[columns])
            return torch.cat([old, self.new_logits(states, weight, bias).to(old.dtype)], dim=-1)
        logits = functional.linear(states, weight, bias)
        logits[..., self.ids.to(logits.device)] = self.new_logits(states, weight, bias).to(logits.dtype)
        return logits
