"""Where the rows of a file hold their conversation.

OpenAI, Anthropic   {"messages": [{"role": "user", "content": "Hi"}], "tools": [...], "system": "..."}
Responses           {"instructions": "...", "input": [...], "output": [...]}
ShareGPT            {"conversations": [{"from": "human", "value": "Hi"}], "system": "..."}
Alpaca              {"instruction": "Greet", "input": "", "output": "Hi"}
A pair              {"prompt": "Greet", "completion": "Hi"}, where either may also be messages
A preference        {"prompt": "Greet", "chosen": "Hi", "rejected": "No"}, likewise
"""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tokenizer_lib.corpus.formats.chat_messages import (
    Conversation,
    NoConversationError,
    conversation_of,
    is_message,
    unpacked,
)

TEMPLATE_OPTIONS = "chat_template_kwargs"
PREFERENCES = {"chosen": "rejected", "preferred_output": "non_preferred_output"}
"""The field of the better answer, and that of the other."""

_USUAL_LISTS = ("messages", "conversations", "conversation")
# Each lists the fields of a question, and then that of the answer.
_PAIRS = (
    ("instruction", "input", "output"),
    ("instruction", "context", "response"),
    ("instruction", "input", "response"),
    ("prompt", "completion"),
    ("prompt", "response"),
)
_ANSWERS = ("completion", "response", "output", "answer")
_QUESTIONS = (*((name,) for name in _USUAL_LISTS), ("instruction", "input"), ("prompt",), ("question",), ("input",))
CHAT_FIELDS = frozenset({"role", "from", "instruction", "instructions", "prompt", *_USUAL_LISTS})
"""A record that holds a conversation has a field of one of these names, at some depth."""
_SYSTEM_FIELDS = ("system", "system_prompt", "instructions")


@dataclass(frozen=True)
class ChatShape:
    fields: tuple[str, ...]
    """One with a list of messages, or those of a question and its answer. Empty where a record is that list itself."""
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
        """The parts of a record that each hold one conversation. The first also gets the record's other fields."""
        if self.within is None or not isinstance(record, dict):
            return [record]
        inner = record.get(self.within)
        holders = list(inner) if isinstance(inner, list) else [inner]
        if holders and isinstance(first := holders[0], dict):
            outer = {f"outer {name}" if name in first else name: value for name, value in record.items()}
            holders[0] = {name: value for name, value in outer.items() if value is not inner} | first
        return holders

    def conversation(self, holder: Any, skipped: Counter[str]) -> Conversation:
        """Each field that is used is taken out of the row, and what remains goes along in ``fields``."""
        if not self.fields:
            return conversation_of(holder, None, skipped)
        if not isinstance(holder, dict) or holder.get(self.fields[-1]) is None:
            raise NoConversationError(f"has no {self.fields[-1]}")
        rest = {name: value for name, value in holder.items() if value is not None}
        messages = unpacked(rest.pop(self.fields[0])) if len(self.fields) == 1 else _exchange(rest, self.fields)
        if isinstance(messages, list) and messages and _speaker(messages[0]) != "system":
            system = next((name for name in _SYSTEM_FIELDS if rest.get(name)), None)
            if system and isinstance(rest[system], str | list):
                messages = [{"role": "system", "content": rest.pop(system)}, *messages]
        found = conversation_of(messages, rest.pop("tools", None) or rest.pop("functions", None), skipped)
        if rest.get("label") is False and len(self.fields) > 1:  # an answer that KTO data marks as bad
            found[-1]["weight"] = 0
        found.options = _template_options(rest)
        found.fields = rest | found.fields
        return found


def shapes_of(record: Any) -> list[ChatShape]:
    """The ways in which a record holds a conversation. Of a preference's two, the better answer's comes first."""
    if shapes := _own_shapes(record):
        return shapes
    inner = record.items() if isinstance(record, dict) else ()
    return [
        ChatShape(shape.fields, shape.text_key, name)
        for name, value in inner
        for shape in _own_shapes(value[0] if isinstance(value, list) and value else value)
    ]


def _own_shapes(record: Any) -> list[ChatShape]:
    if _text_key(record):
        return [ChatShape((), _text_key(record))]
    if not isinstance(record, dict):
        return []
    if preference := _preference_shapes(record):
        return preference
    lists = [ChatShape((name,), key) for name, value in record.items() if (key := _text_key(unpacked(value)))]
    if usual := [shape for shape in lists if shape.fields[0] in _USUAL_LISTS]:
        answer = next((name for name in _ANSWERS if _is_answer(record.get(name))), None)
        is_open = len(usual) == 1 and _speaker(_messages_in(record[usual[0].fields[0]])[-1]) in ("user", "human")
        return [ChatShape((usual[0].fields[0], answer))] if answer and is_open else usual
    pairs = [pair for pair in _PAIRS if _is_turn(record.get(pair[0])) and _is_answer(record.get(pair[-1]))]
    if pairs:
        return [ChatShape(max(pairs, key=lambda pair: all(name in record for name in pair)))]
    # Two plain texts under these names are as likely a translation.
    if _is_turn(record.get("input")) and _is_turn(record.get("output")) and (lists or "instructions" in record):
        return [ChatShape(("input", "output"))]
    if "prompt" in record and len(answers := [shape for shape in lists if shape.fields != ("prompt",)]) > 1:
        return [_answer_shape(record, ("prompt",), shape.fields[0]) for shape in answers]
    return lists


def _preference_shapes(record: dict[str, Any]) -> list[ChatShape]:
    answers = next((pair for pair in PREFERENCES.items() if all(_is_turn(record.get(name)) for name in pair)), ())
    question = next((fields for fields in _QUESTIONS if _is_turn(record.get(fields[0]))), ())
    if not question and not (answers and _has_own_question(record[answers[0]])):
        return []
    return [_answer_shape(record, question, answer) for answer in answers]


def _answer_shape(record: dict[str, Any], question: tuple[str, ...], answer: str) -> ChatShape:
    if _has_own_question(record[answer]):
        return ChatShape((answer,), _text_key(unpacked(record[answer])))
    return ChatShape((*question, answer))


def _has_own_question(answer: Any) -> bool:
    messages = _messages_in(answer)
    return len(messages) > 1 and _speaker(messages[0]) not in ("assistant", "gpt", None)


def _is_turn(value: Any) -> bool:
    return isinstance(value, str) or bool(_messages_in(value))


def _is_answer(value: Any) -> bool:
    return isinstance(value, int | float) or _is_turn(value)


def _messages_in(value: Any) -> list[Any]:
    """From one message, a list of them, or an object around that list. Empty for anything else."""
    value = unpacked(value)
    if is_message(value):
        return [value]
    messages = value.get("messages") if isinstance(value, dict) else value
    return messages if isinstance(messages, list) and _text_key(messages) else []


def _text_key(messages: Any) -> str:
    """Empty for anything but a list of messages."""
    if not isinstance(messages, list) or not messages or not is_message(messages[0]):
        return ""
    if "from" in messages[0] and "role" not in messages[0]:
        return "value"
    keys = ("content", "tool_calls", "arguments", "summary")
    return "content" if any(isinstance(one, dict) and not one.keys().isdisjoint(keys) for one in messages) else ""


def _speaker(message: Any) -> Any:
    return message.get("role", message.get("from")) if isinstance(message, dict) else None


def _exchange(rest: dict[str, Any], fields: Sequence[str]) -> list[Any]:
    """Any history, the question and the answer, taken out of ``rest``."""
    turns: list[tuple[str, Any]] = []
    history = rest.get("history")
    if isinstance(history, list) and all(isinstance(turn, list) and len(turn) == 2 for turn in history):
        turns += [turn for earlier in rest.pop("history") for turn in zip(("user", "assistant"), earlier, strict=True)]
    elif _messages_in(history):
        turns.append(("user", rest.pop("history")))
    question = rest.pop(fields[0], "")
    if fields[0] in _USUAL_LISTS:
        question = unpacked(question)
    if isinstance(question, dict) and "messages" in question:  # OpenAI's preferences keep their tools there too
        rest |= {name: value for name, value in question.items() if name != "messages" and name not in rest}
    elif isinstance(question, str):
        details = [rest.pop(name) for name in fields[1:-1] if name in rest]
        texts = (one if isinstance(one, str) else json.dumps(one, ensure_ascii=False, default=str) for one in details)
        question = "\n\n".join(filter(None, [question, *texts]))
    turns += [("user", question), ("assistant", rest.pop(fields[-1]))]
    # A text stays a text, even if it spells a message: an answer may well be such JSON.
    return [
        message
        for role, said in turns
        for message in (not isinstance(said, str) and _messages_in(said)) or [{"role": role, "content": said}]
    ]


def _template_options(rest: dict[str, Any]) -> dict[str, Any]:
    options = unpacked(rest.pop(TEMPLATE_OPTIONS, None)) or {}
    if not isinstance(options, dict):
        raise NoConversationError(f"has {TEMPLATE_OPTIONS} that are not an object")
    documents = rest.get("documents")
    if isinstance(documents, list) and documents and all(isinstance(one, dict) for one in documents):
        options = {"documents": rest.pop("documents"), **options}
    return {name: value for name, value in options.items() if value is not None}
