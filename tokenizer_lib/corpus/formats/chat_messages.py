"""Messages, calls and tools as each vendor saves them, turned into the form that chat templates take.

    {"role": "assistant", "content": "", "reasoning_content": "...",
     "tool_calls": [{"type": "function", "function": {"name": "weather", "arguments": {"days": 2}}}]}

Nothing is dropped. An unknown field stays in its message, and what has no place in one goes to ``Conversation.fields``.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

ChatMessage = dict[str, Any]

REASONING = "reasoning_content"
REASONING_KEYS = (REASONING, "thinking", "reasoning")

_ROLES = {
    "human": "user",
    **dict.fromkeys(("gpt", "chatgpt", "model", "bot", "ai", "bing", "bard"), "assistant"),
    **dict.fromkeys(("observation", "function", "function_response", "tool_response", "ipython"), "tool"),
}
_CALL_ROLES = ("function_call", "tool_call")
_RESPONSE_ITEMS = ("function_call", "function_call_output", "reasoning")
_TEXT_PARTS = ("text", "input_text", "output_text", "refusal")
_REASONING_PARTS = ("thinking", "reasoning", "reasoning_text", "summary_text")
_PART_TEXT_KEYS = ("text", "value", "thinking", "reasoning", "refusal", "content")
_MEDIA = "image|audio|file|document"
_LEARNING_SWITCHES = ("weight", "loss", "loss_mask", "train", "training")
_ARGUMENT_KEYS = ("arguments", "input", "args", "parameters")
_PAYLOADS = ("image", "image_url", "input_audio", "audio", "source", "data", "file", "file_id", "file_data")
_MESSAGE_KEYS = {"role", "content", "name", "tool_calls", "tool_call_id", "from", "value", "weight", *REASONING_KEYS}


class Conversation(list[ChatMessage]):
    """Its messages, with the ``tools`` and the template's ``options`` that came with them.

    ``fields`` has the rest of its row, which is no part of a prompt. ``file`` and ``row`` (from 1) say where it stood.
    """

    def __init__(
        self,
        messages: Iterable[ChatMessage] = (),
        tools: list[Any] | None = None,
        options: dict[str, Any] | None = None,
        file: str = "",
        row: int = 0,
        fields: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(messages)
        self.tools, self.options, self.fields = tools, options or {}, fields or {}
        self.file, self.row = file, row

    @property
    def place(self) -> str:
        return f"row {self.row:,} of {self.file}" if self.file else f"conversation {self.row:,}"

    def unused_texts(self) -> Iterator[tuple[str, str]]:
        """Each text in ``fields`` with its field's name, unless a message repeats it."""
        said = {text for message in self for text in texts_of(message)} if self.fields else ()
        return ((name, text) for name, value in self.fields.items() for text in texts_in(value) if text not in said)


class NoConversationError(Exception):
    """Why a record is no conversation, as the rest of a sentence that starts with its place."""


def is_message(value: Any) -> bool:
    return isinstance(value, dict | Mapping) and (
        isinstance(value.get("role"), str) or {"from", "value"} <= value.keys() or value.get("type") in _RESPONSE_ITEMS
    )


def is_bare_message(value: Any) -> bool:
    """With any other field, such as an id, it is more likely a row of a table of many conversations."""
    return is_message(value) and value.keys() <= _MESSAGE_KEYS


def conversation_of(messages: Any, tools: Any, skipped: Counter[str]) -> Conversation:
    """``skipped`` counts the parts that are not text, such as images."""
    if not isinstance(messages, list | tuple) or not messages:
        raise NoConversationError("has no list of messages")
    tools = unpacked(tools) or None
    if not isinstance(tools, list | None):
        raise NoConversationError("has tools that are not a list")
    if _is_padded(messages, tools):
        messages, tools = without_nulls(list(messages)), without_nulls(tools)
    reader = _MessageReader(skipped)
    for message in messages:
        reader.add(unpacked(message))
    if not reader.found:
        raise NoConversationError("has no list of messages")
    reader.found.tools = tools and [_tool(unpacked(tool)) for tool in tools]
    return reader.found


def texts_of(message: ChatMessage) -> Iterator[str]:
    """All that its author wrote: the reasoning, the content, and the arguments of each tool call."""
    for text in (message.get(REASONING), message["content"], *arguments_of(message)):
        if text:
            yield text if isinstance(text, str) else json.dumps(text, ensure_ascii=False)


def documents_of(message: ChatMessage) -> list[str]:
    """When conversations are taken apart: its reasoning and its content, unless a call stands in for that."""
    reasoning = [message[REASONING]] if REASONING in message else []
    return [*reasoning, message["content"]] if message["content"] or "tool_calls" not in message else reasoning


def arguments_of(message: Mapping[str, Any]) -> list[Any]:
    """Of each tool call, as JSON text or as a table."""
    return [call["function"].get("arguments") for call in message.get("tool_calls", ())]


def texts_in(value: Any) -> Iterator[str]:
    """Every text in a JSON value, apart from the words that only say what an object is."""
    if isinstance(value, str):
        if value.strip():
            yield value
    elif isinstance(value, dict):
        yield from texts_in([item for key, item in value.items() if key not in ("type", "role", "from")])
    elif isinstance(value, list):
        for item in value:
            yield from texts_in(item)


def unpacked(value: Any) -> Any:
    """Tables often hold a list or an object as JSON text."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError):
            return json.loads(value)
    return value


def without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value


def call_id(number: int) -> str:
    """Nine letters and digits, as Mistral's templates demand."""
    return f"call{number:05}"


def _is_padded(messages: Iterable[Any], tools: list[Any] | None) -> bool:
    """An Arrow table gives each object the keys of all the others, as nulls. Elsewhere a null argument is meant.

    Only padding gives a user's message null calls, or a tool a null parameter.
    """
    if any(
        isinstance(one, dict) and one.get("tool_calls", 0) is None and one.get("role") == "user" for one in messages
    ):
        return True
    for schema in tools or ():
        for key in ("function", "parameters", "input_schema", "properties"):
            schema = schema.get(key, schema) if isinstance(schema, dict) else None
        if isinstance(schema, dict) and None in schema.values():
            return True
    return False


def _tool(tool: Any) -> Any:
    """Anthropic, the Responses format and OpenAI's older ``functions`` give the function without its wrapper."""
    if not isinstance(tool, dict) or "name" not in tool or tool.get("type", "function") not in ("function", "custom"):
        return tool
    function = {"parameters" if key == "input_schema" else key: value for key, value in tool.items() if key != "type"}
    return {"type": "function", "function": function}


def _call(given: Any) -> dict[str, Any]:
    call = unpacked(given)
    wrapper = next((key for key in ("function", "custom") if isinstance(call, dict) and call.get(key)), None)
    if not isinstance(call, dict) or not isinstance(function := call[wrapper] if wrapper else call, dict):
        raise NoConversationError("has tool calls that are not a list of objects")
    if not isinstance(function.get("name"), str) or not function["name"].strip():
        raise NoConversationError("has a tool call with no name")
    if wrapper == "function" and "arguments" in function:
        return call
    arguments = next((key for key in _ARGUMENT_KEYS if key in function), None)
    function = {"arguments" if key == arguments else key: value for key, value in function.items() if key != "type"}
    ids = [function.pop(key) for key in ("call_id", "id") if key in function]
    around = {key: value for key, value in call.items() if key != wrapper} if wrapper else {}
    return {**around, **({"id": ids[0]} if ids else {}), "type": "function", "function": function}


def _with_weight(message: ChatMessage) -> ChatMessage:
    """Each tool has its own name for a message that is not to be learnt."""
    switches = [message.pop(name) for name in _LEARNING_SWITCHES if message.get(name) in (0, "0", "0.0", "false")]
    return message | {"weight": 0} if switches else message


class _MessageReader:
    def __init__(self, skipped: Counter[str]) -> None:
        self.found, self._skipped = Conversation(), skipped
        self._older_calls: list[dict[str, Any]] = []
        self._thought_last = False

    def add(self, given: Any) -> None:
        if not is_message(given):
            if isinstance(given, dict) and isinstance(kind := given.get("type"), str):  # such as a web search
                self._skipped[f"{kind[:30]} item"] += 1
                self._keep(f"{kind[:30]} item", given)
                return
            raise NoConversationError(f"has {repr(given)[:60]} where a message with a role should be")
        message = {key: value for key, value in given.items() if value is not None}
        message = _with_weight(message) if len(message) > 2 else message
        kind = message.pop("type", None) if message.get("type") in (*_RESPONSE_ITEMS, "message") else None
        if kind == "function_call":
            weight = {"weight": message.pop("weight")} if "weight" in message else {}
            self._join_turn(tool_calls=[_call(message)], **weight)
        elif kind == "reasoning":
            parts = [part for key in ("summary", "content") for part in _as_list(message.pop(key, []))]
            self._keep("reasoning", message)
            self._join_turn(**{REASONING: self._text(parts, (*_REASONING_PARTS, *_TEXT_PARTS))})
        elif kind == "function_call_output":
            self._add_result(message.pop("call_id", None), message.pop("output", ""), message)
        else:
            self._add_message(message)
        self._thought_last = kind == "reasoning"

    def _add_message(self, message: ChatMessage) -> None:
        if not isinstance(message.get("role"), str):
            message.pop("role", None)
            message = {"role": str(message.pop("from", "")), "content": message.pop("value", ""), **message}
        # A template drops a message whose role it does not know, or writes the role as it is spelt.
        speaker = message["role"].strip().lower()
        message["role"] = _ROLES.get(speaker, speaker)
        if speaker in _CALL_ROLES:
            calls = _as_list(unpacked(message.pop("content", None)))
            if not all(isinstance(call, dict) for call in calls):
                raise NoConversationError("has a function call that is not a JSON object")
            self._join_turn(**message | {"role": "assistant", "tool_calls": list(map(_call, calls))})
        elif len(message) == 2 and isinstance(message.get("content"), str) and not self._thought_last:
            self.found.append(message)
        elif self._read_fields(message, speaker):
            if self._thought_last and message["role"] == "assistant" and not self.found[-1]["content"]:
                self._join_turn(**message)
            else:
                self.found.append(message)

    def _read_fields(self, message: ChatMessage, speaker: str) -> bool:
        """False if the message held only tool results, which have become messages of their own."""
        calls = unpacked(message.pop("tool_calls", None) or [])
        if not isinstance(calls, list):
            raise NoConversationError("has tool calls that are not a list of objects")
        calls = list(map(_call, calls))
        if older := without_nulls(message.pop("function_call", None)):
            self._older_calls.append({"id": call_id(len(self._older_calls) + 1), **_call(older)})
            calls.append(self._older_calls[-1])
        if speaker == "function" and self._older_calls:
            message["tool_call_id"] = self._older_calls[-1]["id"]
            if message.get("name") == self._older_calls[-1]["function"].get("name"):
                message.pop("name", None)
        thoughts = [self._thought(message.pop(key)) for key in REASONING_KEYS if key in message]
        content = message.get("content", "")
        if content == "":
            content = message.pop("refusal", "") or message.pop("text", "")
        elif _is_part(content):
            content = [content]
        messages_before = len(self.found)
        message["content"] = self._content(content, message["role"], thoughts, calls)
        if reasoning := "\n".join(filter(None, dict.fromkeys(thoughts))):
            message[REASONING] = reasoning
        if calls:
            message["tool_calls"] = calls
        return len(self.found) == messages_before or len(message) > 2 or bool(message["content"])

    def _content(self, content: Any, role: str, thoughts: list[str], calls: list[dict[str, Any]]) -> str:
        """Its text. Reasoning, calls and results among its parts go where they belong."""
        if not isinstance(content, list) or role == "tool":
            return self._result_text(content)
        texts = []
        for part in content:
            kind = part.get("type") if isinstance(part, dict) else None
            if kind == "tool_use":
                calls.append(_call(part))
            elif kind == "tool_result":
                rest = {key: value for key, value in part.items() if key not in ("type", "tool_use_id", "content")}
                self._add_result(part.get("tool_use_id"), part.get("content", ""), rest)
            elif kind in _REASONING_PARTS:
                thoughts.append(self._text([part], _REASONING_PARTS))
            else:
                texts.append(part)
        return self._text(texts, _TEXT_PARTS)

    def _thought(self, reasoning: Any) -> str:
        """True and false only say whether the model thinks."""
        parts = [] if isinstance(reasoning, bool) else _as_list(reasoning)
        return self._text(parts, (*_REASONING_PARTS, *_TEXT_PARTS))

    def _result_text(self, content: Any) -> str:
        """What a tool returns may be any JSON, and a list of its own is no list of parts."""
        if isinstance(content, list) and content and all(_is_part(part) for part in content):
            return self._text(content, _TEXT_PARTS)
        return content if isinstance(content, str) else json.dumps(content, ensure_ascii=False, default=str)

    def _text(self, parts: list[Any], kinds: tuple[str, ...]) -> str:
        """Parts become one text, since most templates drop a list of them or fail on it."""
        texts = []
        for part in parts:
            rest = dict(part) if isinstance(part, dict) else {"text": part}
            kind = str(rest.pop("type", None) or kinds[0])[:30]
            key = next((key for key in _PART_TEXT_KEYS if isinstance(rest.get(key), str | list)), None)
            if kind in kinds and key:
                text = rest.pop(key)
                texts.append(text if isinstance(text, str) else self._text(text, (*kinds, *_TEXT_PARTS)))
            else:
                self._skipped[f"{kind} part"] += 1
            self._keep(f"{kind} part", rest)
        return "\n".join(texts)

    def _add_result(self, call: Any, content: Any, rest: ChatMessage) -> None:
        link = {"tool_call_id": call} if call else {}
        self.found.append({**rest, "role": "tool", **link, "content": self._result_text(content)})

    def _join_turn(self, **fields: Any) -> None:
        """Some formats save one turn's reasoning, text and calls as separate items."""
        last = self.found[-1] if self.found and self.found[-1]["role"] == "assistant" else None
        if last is None or (REASONING in fields and not self._thought_last):
            self.found.append(last := {"role": "assistant", "content": ""})
        for key, value in fields.items():
            if key == "weight":  # one turn is learnt whole or not at all
                last[key] = 0 if last.get(key) == 0 else value
            elif key == "role" or not last.get(key):
                last[key] = value
            elif key in ("tool_calls", REASONING):
                last[key] = last[key] + (value if key == "tool_calls" else f"\n{value}")
            else:
                self._keep(key, {key: value})

    def _keep(self, field: str, rest: dict[str, Any]) -> None:
        if any(texts_in(rest)):
            self.found.fields.setdefault(field, []).append(rest)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _is_part(value: Any) -> bool:
    kind = value.get("type") if isinstance(value, dict) else None
    if kind in _TEXT_PARTS:
        return not value.keys().isdisjoint(_PART_TEXT_KEYS)
    return isinstance(kind, str) and not value.keys().isdisjoint(_PAYLOADS) and bool(re.search(_MEDIA, kind))
