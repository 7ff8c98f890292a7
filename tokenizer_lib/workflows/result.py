"""What every workflow's result has."""

from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar


class Request(Protocol):
    @property
    def command(self) -> str:
        """The command line that does the same."""


Asked = TypeVar("Asked", bound=Request)


@dataclass(frozen=True)
class Result(Generic[Asked]):
    """``Run``, ``Study`` and ``Sweep`` are public with fields of their own, and have these three among them."""

    request: Asked
    notes: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def command(self) -> str:
        return self.request.command
