"""What every workflow's result has."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

from tokenizer_lib.workflows.requests import Request

Asked = TypeVar("Asked", bound=Request)


@dataclass(frozen=True)
class Result(Generic[Asked]):
    """``Run``, ``Study`` and ``Sweep`` are public with fields of their own, and have these three among them."""

    request: Asked
    notes: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def command(self) -> str:
        return self.request.command
