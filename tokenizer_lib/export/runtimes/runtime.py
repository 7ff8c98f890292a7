"""A runtime is a record, with a small adapter that makes it encode."""

import json
import shutil
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from tokenizer_lib import settings
from tokenizer_lib.tokenizer import Tokenizer

Wrapped = tuple[list[int], list[int] | None]
"""Ids, and type ids if the runtime has them."""


class Loadable(NamedTuple):
    tokenizer: Tokenizer
    place: Path
    """Its file, or its folder."""
    snippet: str
    """The lines that the user is given to load it."""


class Reader(ABC):
    """A tokenizer as one runtime has loaded it. A method gives None for what the runtime cannot be asked."""

    @abstractmethod
    def encode(self, texts: list[str]) -> list[list[int]]:
        """Without a template."""

    def wrapped(self, texts: list[str]) -> Wrapped | None:
        """One text or a pair, with the template."""
        return None

    def vocabulary(self) -> dict[str, int] | None:
        return None

    def changed_settings(self) -> list[str]:
        """Those that came with the tokenizer and are not read back the same."""
        return []

    def cause(self) -> str | None:
        """Why it gives other ids, if that shows in what was loaded."""
        return None

    def close(self) -> None:  # noqa: B027 (most have nothing to release)
        pass


@dataclass(frozen=True)
class Runtime:
    name: str
    open: Callable[[Loadable], Reader]
    missing: Callable[[], str | None] = lambda: None
    """How to get it, if it is out of reach."""
    known_limits: Callable[[Tokenizer], list[str]] = lambda _: []
    """Where it is known to give other ids, without trying."""
    matches_special_tokens: bool = True
    """Whether it gives the control id for a ``</s>`` that stands in the text."""


def find_program(name: str) -> str | None:
    """A page that strangers use runs no outside program."""
    return None if settings.current().hosted else shutil.which(name)


class ProgramReader(Reader):
    """Another process, which answers each line of JSON with one."""

    def __init__(self, command: Sequence[str], folder: Path | None = None) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (close does)
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._errors}
        self._process: Any = subprocess.Popen(command, cwd=folder, **pipes)

    def encode(self, texts: list[str]) -> list[list[int]]:
        return list(self._ask("encode", texts))

    def wrapped(self, texts: list[str]) -> Wrapped | None:
        ids, type_ids = self._ask("wrapped", texts)
        return ids, type_ids

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()
        self._errors.close()

    def _ask(self, question: str, texts: list[str]) -> Any:
        with suppress(BrokenPipeError):  # it has ended, and its last words say why
            self._process.stdin.write(json.dumps([question, texts]).encode() + b"\n")
            self._process.stdin.flush()
        if answer := self._process.stdout.readline():
            return json.loads(answer)
        self._errors.seek(0)
        raise RuntimeError(last_error(self._errors.read()))


def last_error(output: bytes) -> str:
    """The line of a program's last words that says what went wrong."""
    lines = output.decode(errors="replace").strip().splitlines()
    telling = [line for line in lines if not line.startswith(" ") and "error" in line.lower()]
    return (telling or lines or ["it ended without a word"])[-1].strip()
