"""Errors that are the user's to fix. Each message names the cause and the fix.

A message holds the settings that it names as data, because each door has its own word for one:

>>> error = OutputError("Ask to replace it (", Setting("overwrite", True), ").")
>>> str(error), error.message.spelt(lambda setting: "--" + setting.name)
('Ask to replace it (overwrite=True).', 'Ask to replace it (--overwrite).')
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Self


class Setting(NamedTuple):
    """An option by its keyword. ``value`` is the one to give it, ``...`` for any, or None to just name it."""

    name: str
    value: object = None

    def __str__(self) -> str:
        if self.name == "token":
            return "`hf auth login`, or token=..."
        if self.value is None:
            return self.name
        return f"{self.name}={'...' if self.value is ... else repr(self.value)}"


class Message(str):
    """Text for an error or a note. As a string, it names its settings as Python does."""

    parts: tuple[str | Setting, ...]

    def __new__(cls, *parts: str | Setting) -> Self:
        message = super().__new__(cls, "".join(map(str, parts)))
        nested = (part.parts if isinstance(part, Message) else (part,) for part in parts)
        message.parts = tuple(part for inner in nested for part in inner)
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        return Message, self.parts

    @staticmethod
    def joined(joint: str, parts: Iterable[str | Setting]) -> "Message":
        return Message(*[one for part in parts for one in (joint, part)][1:])

    def spelt(self, spell: Callable[[Setting], str]) -> str:
        return "".join(spell(part) if isinstance(part, Setting) else part for part in self.parts)


class WorkbenchError(Exception):
    """Base of every error that is the user's to fix."""

    def __init__(self, *parts: str | Setting) -> None:
        super().__init__(Message(*parts))

    @property
    def message(self) -> Message:
        return Message(*self.args)

    @property
    def settings(self) -> tuple[Setting, ...]:
        """Those that the message names."""
        return tuple(part for part in self.message.parts if isinstance(part, Setting))


class CorpusError(WorkbenchError):
    """A corpus cannot be read, or holds nothing to learn from."""


class RecipeError(WorkbenchError):
    """A recipe asks for something that makes no sense."""


class TokenizerError(WorkbenchError):
    """A tokenizer cannot be opened, or cannot do what was asked."""


class HubError(WorkbenchError):
    """The Hub refused a request, or could not be reached."""


class OutputError(WorkbenchError):
    """A result cannot be written where it was asked for."""


class LimitError(WorkbenchError):
    """A request is past a limit on size, time or memory."""


class PackError(WorkbenchError):
    """Files cannot be packed as asked, or shards cannot be read."""
