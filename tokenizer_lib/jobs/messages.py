"""What the server and a worker say to each other: pickles over a pair of pipes, each behind its length.

A fault's report keeps the visitor's text and token out of the log, and the server's folders out of the message.
"""

import logging
import pickle
import re
import struct
import traceback
from collections.abc import Callable
from typing import IO, Any, NamedTuple, NoReturn

from tokenizer_lib import settings
from tokenizer_lib.errors import Message, WorkbenchError

log = logging.getLogger("tokenizer_lib.jobs")

_LENGTH = struct.Struct("<Q")
_WORD = re.compile(r"\w{3,}")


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


def without_folders(error: WorkbenchError) -> WorkbenchError:
    """On a hosted page, "Cannot write WORK_FOLDER/visitors/1f/scratch/a.zip" becomes "Cannot write a.zip"."""
    now = settings.current()
    if now.hosted:
        roots = (now.work_folder, now.cache_folder, now.shipped_folder)
        spellings = "|".join(re.escape(str(folder)) for root in roots for folder in (root, root.resolve()))
        folders = re.compile(rf"(?:{spellings})/(?:[^\s/]+/)*")
        parts = (folders.sub("", part) if isinstance(part, str) else part for part in error.message.parts)
        error.args = (Message(*parts),)
    return error


def redacted_traceback(error: BaseException, request: bytes) -> str:
    """The frames and the class of ``error`` and of its causes.

    A message may quote an argument. A host's log gets none, and a local one gets it without any word of ``request``.
    """
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        link = link.__cause__ or link.__context__
    return "\nwhich led to\n".join(
        "".join(traceback.format_tb(link.__traceback__)) + type(link).__qualname__ + _message(link, request)
        for link in reversed(chain)
    )


def _message(error: BaseException, request: bytes) -> str:
    if settings.current().hosted:
        return ""

    def hide(word: re.Match[str]) -> str:
        return "…" if "hf_" in word[0] or word[0].encode(errors="replace") in request else word[0]

    return ": " + _WORD.sub(hide, str(error)[:1000])
