"""The shapes that conversations are saved in, each turned into OpenAI's: a list of messages with a role and content.

OpenAI     {"messages": [{"role": "user", "content": "Hi"}], "tools": [...]}
ShareGPT   {"conversations": [{"from": "human", "value": "Hi"}], "system": "..."}
Alpaca     {"instruction": "Greet", "input": "", "output": "Hi"}
A pair     {"prompt": "Greet", "completion": "Hi"}, where either may also be a list of messages
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

ChatMessage = dict[str, Any]

_USUAL_LISTS = ("messages", "conversations", "conversation")
# Each lists the fields of a question, and then that of the answer.
_PAIRS = (
    ("instruction", "input", "output"),
    ("instruction", "context", "response"),
    ("instruction", "input", "response"),
    ("prompt", "completion"),
    ("prompt", "response"),
)
CHAT_FIELDS = frozenset({"role", "from", "instruction", "prompt", *_USUAL_LISTS})
"""A record that holds a conversation has a field of one of these names, at some depth."""
_SYSTEM_FIELDS = ("system", "system_prompt")
_SHAREGPT_ROLES = {"human": "user", "gpt": "assistant", "chatgpt": "assistant", "observation": "tool"}
_TEXT_PARTS = ("text", "input_text", "output_text", "refusal")
_MESSAGE_KEYS = {"role", "content", "name", "tool_calls", "tool_call_id", "reasoning_content", "from", "value"}


class Conversation(list[ChatMessage]):
    """Its messages, with the ``tools`` that came with them. ``file`` and ``row`` (from 1) say where it stood."""

    def __init__(
        self, messages: Iterable[ChatMessage] = (), tools: list[Any] | None = None, file: str = "", row: int = 0
    ) -> None:
        super().__init__(messages)
        self.tools, self.file, self.row = tools, file, row

    @property
    def place(self) -> str:
        return f"row {self.row:,} of {self.file}" if self.file else f"conversation {self.row:,}"


class NoConversationError(Exception):
    """Why a record is no conversation, as the rest of a sentence that starts with its place."""


@dataclass(frozen=True)
class ChatShape:
    """Where a file's records hold their conversation."""

    fields: tuple[str, ...]
    """One with a list of messages, or those of a pair. Empty where a record is that list itself."""
    text_key: str = "content"
    within: str | None = None
    """A field around all that, such as the ``body`` of a batch request."""

    @property
    def column(self) -> str:
        start = [self.within] if self.within else []
        if len(self.fields) > 1:
            return ", ".join(".".join([*start, field]) for field in self.fields)
        return ".".join([*start, *self.fields, self.text_key])

    def holders(self, record: Any) -> list[Any]:
        """The parts of a record that each hold one conversation."""
        if self.within is None or not isinstance(record, dict):
            return [record]
        inner = record.get(self.within)
        return inner if isinstance(inner, list) else [inner]

    def conversation(self, holder: Any, left_out: Counter[str]) -> Conversation:
        if not self.fields:
            return conversation_of(holder, None, left_out)
        if not isinstance(holder, dict) or holder.get(self.fields[-1]) is None:
            raise NoConversationError(f"has no {self.fields[-1]}")
        messages = _unpacked(holder[self.fields[0]]) if len(self.fields) == 1 else _pair(holder, self.fields)
        found = conversation_of(messages, holder.get("tools"), left_out)
        system = next((holder[name] for name in _SYSTEM_FIELDS if holder.get(name)), None)
        if isinstance(system, str) and found[0]["role"] != "system":
            found.insert(0, {"role": "system", "content": system})
        return found


def shapes_of(record: Any) -> list[ChatShape]:
    """The ways in which a record holds a conversation. More than one means that the user must choose."""
    if shapes := _own_shapes(record):
        return shapes
    inner = record.items() if isinstance(record, dict) else ()
    return [
        ChatShape(shape.fields, shape.text_key, name)
        for name, value in inner
        for shape in _own_shapes(value[0] if isinstance(value, list) and value else value)
    ]


def is_message(value: Any) -> bool:
    return isinstance(value, Mapping) and (isinstance(value.get("role"), str) or {"from", "value"} <= value.keys())


def is_bare_message(value: Any) -> bool:
    """With any other field, such as an id, it is more likely a row of a table of many conversations."""
    return is_message(value) and value.keys() <= _MESSAGE_KEYS


def conversation_of(messages: Any, tools: Any, left_out: Counter[str]) -> Conversation:
    """Typed parts become one text, since most templates drop a list of them or fail on it."""
    if not isinstance(messages, list | tuple) or not messages:
        raise NoConversationError("has no list of messages")
    tools = _unpacked(tools) or None
    if not isinstance(tools, list | None):
        raise NoConversationError("has tools that are not a list")
    return Conversation([_message(message, left_out) for message in messages], tools)


def texts_of(message: ChatMessage) -> Iterator[str]:
    """All that its author wrote: the reasoning, the content, and the arguments of each tool call."""
    for text in (message.get("reasoning_content"), message["content"], *arguments_of(message)):
        if text:
            yield text if isinstance(text, str) else json.dumps(text, ensure_ascii=False)


def arguments_of(message: Mapping[str, Any]) -> list[Any]:
    """Of each tool call, as JSON text or as a table."""
    return [(call.get("function") or call).get("arguments") for call in message.get("tool_calls") or ()]


def _own_shapes(record: Any) -> list[ChatShape]:
    if _text_key(record):
        return [ChatShape((), _text_key(record))]
    if not isinstance(record, dict):
        return []
    lists = [ChatShape((name,), key) for name, value in record.items() if (key := _text_key(_unpacked(value)))]
    if usual := [shape for shape in lists if shape.fields[0] in _USUAL_LISTS]:
        return usual
    pairs = [pair for pair in _PAIRS if all(_is_turn(record.get(name)) for name in (pair[0], pair[-1]))]
    if pairs:
        return [ChatShape(max(pairs, key=lambda pair: all(name in record for name in pair)))]
    if "prompt" in record and len(answers := [shape for shape in lists if shape.fields != ("prompt",)]) > 1:
        # Preference data: each answer goes on from the prompt, unless it repeats it.
        return [shape if _starts_itself(record, shape) else ChatShape(("prompt", *shape.fields)) for shape in answers]
    return lists


def _is_turn(value: Any) -> bool:
    return isinstance(value, str) or bool(_text_key(value))


def _starts_itself(record: dict[str, Any], shape: ChatShape) -> bool:
    return bool(_unpacked(record[shape.fields[0]])[0].get("role") != "assistant")


def _text_key(messages: Any) -> str:
    """Empty for anything but a list of messages."""
    if not isinstance(messages, list) or not messages or not is_message(messages[0]):
        return ""
    if "role" not in messages[0]:
        return "value"
    return "content" if any(isinstance(one, dict) and "content" in one for one in messages) else ""


def _unpacked(value: Any) -> Any:
    """Tables often hold a list as JSON text."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        with suppress(ValueError):
            return json.loads(value)
    return value


def _pair(holder: dict[str, Any], fields: Sequence[str]) -> list[Any]:
    *question, answer = (holder.get(name) for name in fields)
    history = holder.get("history")
    earlier = (
        [turn for turn in history if isinstance(turn, list) and len(turn) == 2] if isinstance(history, list) else []
    )
    if all(isinstance(part, str | None) for part in question):
        question = ["\n\n".join(filter(None, question))]
    messages: list[Any] = []
    for turn in (*earlier, (question[0], answer)):
        for role, said in zip(("user", "assistant"), turn, strict=True):
            messages += said if _text_key(said) else [{"role": role, "content": said}]
    return messages


def _message(given: Any, left_out: Counter[str]) -> ChatMessage:
    if not is_message(given):
        raise NoConversationError(f"has {repr(given)[:60]} where a message with a role should be")
    message = {key: value for key, value in given.items() if value is not None}
    if not isinstance(message.get("role"), str):
        message.pop("role", None)
        message = {"role": str(message.pop("from", "")), "content": message.pop("value", ""), **message}
    # A template drops a message whose role it does not know, or writes the role as it is spelt.
    speaker = message["role"].strip().lower()
    message["role"] = _SHAREGPT_ROLES.get(speaker, speaker)
    if message["role"] == "function_call":
        return {"role": "assistant", "content": "", "tool_calls": _calls(message.get("content"))}
    calls = _unpacked(message.get("tool_calls", []))
    if not isinstance(calls, list) or not all(
        isinstance(call, dict) and isinstance(call.get("function") or call, dict) for call in calls
    ):
        raise NoConversationError("has tool calls that are not a list of objects")
    message |= {"content": _text(message.get("content", ""), left_out), "tool_calls": calls}
    if not calls:
        del message["tool_calls"]
    return message


def _calls(text: Any) -> list[dict[str, Any]]:
    """ShareGPT has a call as a message of its own, with the name and the arguments as JSON text."""
    with suppress(ValueError, TypeError):
        found = json.loads(text)
        functions = found if isinstance(found, list) else [found]
        if all(isinstance(function, dict) for function in functions):
            return [{"type": "function", "function": function} for function in functions]
    raise NoConversationError("has a function call that is not a JSON object")


def _text(content: Any, left_out: Counter[str]) -> str:
    if isinstance(content, str):
        return content
    if not isinstance(content, list):
        return json.dumps(content, ensure_ascii=False, default=str)  # what a tool returned, or a bare number
    texts = []
    for part in content:
        kind = part.get("type", "text") if isinstance(part, dict) else "text"
        text = part.get("text", part.get("refusal")) if isinstance(part, dict) else part
        if kind in _TEXT_PARTS and isinstance(text, str):
            texts.append(text)
        else:
            left_out[f"{str(kind)[:30]} part"] += 1
    return "\n".join(texts)
