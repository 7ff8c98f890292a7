"""Who wrote which part of a prompt: a message's author, or the template.

Searching the prompt for a message would find "user" in its own header. So the template also writes a *skeleton*: the
conversation with a numbered stand-in for each text. What lies between the stand-ins is the template's own, and laying
that against the real prompt shows where each text went. A stand-in that never comes out is a text that was left out.

Most conversations of a file have one of a few skeletons, so each is written once.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tokenizer_lib.corpus.formats.chat_messages import REASONING, ChatMessage, arguments_of

TOOL_LIST = "tools"
"""The author of the tools' descriptions."""
NO_MESSAGE = -1
CALLS = "tool_calls"
"""The field of a call's name and of the texts in its arguments."""

# Plain letters and digits, which no filter escapes.
_STAND_IN = re.compile(r"zqx(\d+)xqz", re.IGNORECASE)
# Templates compare these with each other and with words of their own. They are links and labels, not text.
_NOT_TEXT = frozenset({"role", "type", "id", "tool_call_id", "required", "$ref"})
_JSON_INDENTS = (None, 4, 2)
_to_json = json.JSONEncoder(ensure_ascii=False).encode


class MessagePart(NamedTuple):
    """One text of a conversation, without the spaces at its edges."""

    text: str
    message: int
    """Its place among the messages, or ``NO_MESSAGE`` for a tool's."""
    field: str


class Authored(NamedTuple):
    start: int
    end: int
    author: str
    """A role, or ``TOOL_LIST``."""
    part: int
    """The same number under every template, for the same text of the conversation."""


class Skeleton:
    """``tags`` stay as they are, for a template that looks into a text, as Qwen3's does for ``</think>``."""

    def __init__(self, messages: Sequence[ChatMessage], tools: list[Any] | None, tags: re.Pattern[str] | None) -> None:
        self.parts: list[MessagePart] = []
        self._tags = tags
        self.messages = [self._message(message, place) for place, message in enumerate(messages)]
        self.tools = tools and self._value(tools, NO_MESSAGE, TOOL_LIST)

    def _message(self, message: ChatMessage, place: int) -> ChatMessage:
        if len(message) == 2:
            return {"role": message["role"], "content": self._text(message["content"], place, "content")}
        # The name on a result only says which call it answers.
        kept = _NOT_TEXT | {"name"} if message["role"] == "tool" else _NOT_TEXT
        return {key: value if key in kept else self._field(key, value, place) for key, value in message.items()}

    def _field(self, key: str, value: Any, place: int) -> Any:
        if key == CALLS:
            return [self._call(call, place) for call in value]
        return self._value(value, place, "reasoning" if key == REASONING else key)

    def _call(self, call: dict[str, Any], place: int) -> dict[str, Any]:
        def masked(key: str, value: Any) -> Any:
            if key == "function" and isinstance(value, dict):
                return self._call(value, place)
            if key in ("name", "arguments"):  # among arguments, "type" and "id" are names like any other
                return self._value(value, place, CALLS, frozenset())
            return value if key in _NOT_TEXT else self._value(value, place, f"{CALLS}.{key}")

        return {key: masked(key, value) for key, value in call.items()}

    def _value(self, value: Any, place: int, field: str, kept: frozenset[str] = _NOT_TEXT) -> Any:
        if isinstance(value, str):
            return self._text(value, place, field)
        if isinstance(value, list):
            return [self._value(item, place, field, kept) for item in value]
        if not isinstance(value, dict):
            return value
        return {
            key: item if key in kept and not isinstance(item, dict) else self._value(item, place, field, kept)
            for key, item in value.items()
        }

    def _text(self, text: str, place: int, field: str) -> str:
        if self._tags is None:
            return self._stand_in(text, place, field)
        pieces = self._tags.split(text)
        return "".join(piece if at % 2 else self._stand_in(piece, place, field) for at, piece in enumerate(pieces))

    def _stand_in(self, text: str, place: int, field: str) -> str:
        """The edges stay, for a template that trims them."""
        core = text.strip()
        if not core:
            return text
        stand_in = f"zqx{len(self.parts)}xqz"
        self.parts.append(MessagePart(core, place, field))
        return stand_in if len(core) == len(text) else text.replace(core, stand_in, 1)


class Frame(NamedTuple):
    """A written skeleton: ``glue[0]``, the part numbered ``order[0]``, ``glue[1]``, and so on."""

    glue: list[str]
    order: list[int]

    @staticmethod
    def of(written: str) -> "Frame":
        pieces = _STAND_IN.split(written)
        return Frame(pieces[::2], list(map(int, pieces[1::2])))

    def glue_starts(
        self, prompt: str, parts: Sequence[MessagePart], *, changed_texts: bool = False
    ) -> list[int] | None:
        """Where each glue stands in the real prompt. None if that is not this frame with these texts in it.

        With ``changed_texts``, a text that is not found is taken to reach as far as the next glue.
        """
        if not prompt.startswith(self.glue[0]):
            return None
        starts, at = [0], len(self.glue[0])
        for number, glue in zip(self.order, self.glue[1:], strict=True):
            text = parts[number].text
            if not prompt.startswith(text + glue, at):
                text = _to_json(text)[1:-1]
                if not prompt.startswith(text + glue, at):
                    is_last = len(starts) == len(self.order)
                    end = (prompt.rfind if is_last else prompt.find)(glue, at)
                    if not changed_texts or end < 0:
                        return None
                    text = prompt[at:end]
            starts.append(at + len(text))
            at += len(text) + len(glue)
        return starts if at == len(prompt) else None

    def placed(self, glue_starts: list[int], parts: Sequence[MessagePart]) -> list[tuple[int, int, MessagePart]]:
        """The start and the end of each written part."""
        starts = [start + len(glue) for start, glue in zip(glue_starts, self.glue, strict=True)]
        return list(zip(starts, glue_starts[1:], (parts[number] for number in self.order), strict=False))


def authored_parts(
    prompt: str, messages: Sequence[ChatMessage], tools: list[Any] | None, found: Sequence[tuple[int, int, MessagePart]]
) -> list[Authored]:
    """From where each part stands. A tool or a call's arguments that the prompt has as JSON is one part, whole."""
    authored, unclaimed = [], prompt
    for start, end, part in found:
        if part.message != NO_MESSAGE and part.field != CALLS:
            authored.append(_with_edges(prompt, start, end, part, messages[part.message]))
            unclaimed = unclaimed[:start] + "\0" * (end - start) + unclaimed[end:]
    for number, (author, value) in enumerate(_tool_values(messages, tools), 2 * len(messages)):
        if spelt := next((one for one in _spellings(value) if one in unclaimed), None):
            start = unclaimed.index(spelt)
            authored.append(Authored(start, start + len(spelt), author, number))
            unclaimed = unclaimed.replace(spelt, "\0" * len(spelt), 1)
    for number, (start, end, part) in enumerate(found, 1 << 16):
        if "\0" not in unclaimed[start:end]:
            author = TOOL_LIST if part.message == NO_MESSAGE else messages[part.message]["role"]
            authored.append(Authored(start, end, author, number))
    return sorted(authored)


def bare_parts(messages: Sequence[ChatMessage], tools: list[Any] | None) -> tuple[str, list[Authored]]:
    """Without a template: all that was written, with a blank line between the parts."""
    texts = [
        (message["role"], text, 2 * place + (key == "content"))
        for place, message in enumerate(messages)
        for key in (REASONING, "content")
        if (text := message.get(key, "")).strip()
    ]
    values = enumerate(_tool_values(messages, tools), 2 * len(messages))
    texts += [(author, _spellings(value)[0], number) for number, (author, value) in values]
    authored, start = [], 0
    for author, text, number in texts:
        authored.append(Authored(start, start + len(text), author, number))
        start += len(text) + 2
    return "\n\n".join(text for _, text, _ in texts), authored


def _with_edges(prompt: str, start: int, end: int, part: MessagePart, message: ChatMessage) -> Authored:
    """Take in the spaces at the edges, if the whole text stands there."""
    whole = message["content"] if part.field == "content" else message.get(REASONING, "")
    number = 2 * part.message + (part.field == "content")
    at = prompt.find(whole, max(0, end - len(whole)), start + len(whole)) if whole.strip() == part.text else -1
    return Authored(*((start, end) if at < 0 else (at, at + len(whole))), message["role"], number)


def _tool_values(messages: Sequence[ChatMessage], tools: list[Any] | None) -> Iterator[tuple[str, Any]]:
    yield from ((TOOL_LIST, tool) for tool in tools or ())
    for message in messages:
        yield from ((message["role"], arguments or {}) for arguments in arguments_of(message))


def _spellings(value: Any) -> list[str]:
    values = [value, value["function"]] if isinstance(value, dict) and "function" in value else [value]
    as_json = [json.dumps(one, ensure_ascii=False, indent=indent) for one in values for indent in _JSON_INDENTS]
    return [value, *as_json] if isinstance(value, str) else as_json
