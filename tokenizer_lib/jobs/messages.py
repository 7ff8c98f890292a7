"""What the server and a worker say to each other: pickles over a pair of pipes, each behind its length."""

import logging
import pickle
import struct
from collections.abc import Callable
from typing import IO, Any, NamedTuple, NoReturn

from tokenizer_lib.errors import WorkbenchError

log = logging.getLogger("tokenizer_lib.jobs")

_LENGTH = struct.Struct("<Q")


class WorkerError(WorkbenchError):
    """A worker was killed, or met a fault that is not the user's."""


class Call(NamedTuple):
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    wants_progress: bool = False


class Ready(NamedTuple):
    """The worker waits for a call. If ``reusable``, it will say so again after that call."""

    reusable: bool
    warnings: tuple[str, ...] = ()


class Returned(NamedTuple):
    value: Any

    def unwrap(self) -> Any:
        return self.value


class Refused(NamedTuple):
    """A WorkbenchError in parts, because pickle cannot rebuild one whose ``__init__`` has its own parameters."""

    kind: type[WorkbenchError]
    args: tuple[Any, ...]
    attributes: dict[str, Any]

    @classmethod
    def of(cls, error: WorkbenchError) -> "Refused":
        return cls(type(error), error.args, vars(error))

    def unwrap(self) -> NoReturn:
        error = self.kind.__new__(self.kind)
        error.args = self.args
        vars(error).update(self.attributes)
        raise error


class Crashed(NamedTuple):
    traceback: str

    def logged(self) -> Refused:
        log.error("A worker met an unexpected error:\n%s", self.traceback)
        return Refused.of(
            WorkerError(
                "Something went wrong that is not your fault. Try again; if it happens again, "
                "the server's log has the details for a bug report."
            )
        )


Outcome = Returned | Refused


def encoded(message: object) -> bytes:
    return pickle.dumps(message, pickle.HIGHEST_PROTOCOL)


def write_frame(pipe: IO[bytes], frame: bytes) -> None:
    pipe.write(_LENGTH.pack(len(frame)))
    pipe.write(frame)
    pipe.flush()


def read_frame(pipe: IO[bytes]) -> bytes | None:
    """The next frame, or None once the other side has gone."""
    header = pipe.read(_LENGTH.size)
    if len(header) < _LENGTH.size:
        return None
    (length,) = _LENGTH.unpack(header)
    frame = pipe.read(length)
    return frame if len(frame) == length else None
