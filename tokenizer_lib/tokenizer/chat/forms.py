"""The form in which one template takes roles, reasoning and calls.

Templates disagree, and most take the wrong form without complaint: they quote arguments twice, or drop the reasoning.
So each form is tried on a made-up conversation, and the first under which all of its words come out is kept.
"""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from tokenizer_lib.corpus.formats.chat_messages import REASONING, ChatMessage, call_id, unpacked

Trial = Callable[[list[ChatMessage], list[Any] | None], str]
"""Writes messages and tools. Gives an empty text for what the template rejects."""

QUESTION = {"role": "user", "content": "What do zebras do?"}
ANSWER = {"role": "assistant", "content": "They graze"}
SYSTEM = {"role": "system", "content": "Mind the stripes"}
THOUGHT = "Grass comes to mind"
_ARGUMENTS = {"herd": "Serengeti"}
CALL: ChatMessage = {
    "role": "assistant",
    "content": "",
    "tool_calls": [{"type": "function", "function": {"name": "count_hooves", "arguments": _ARGUMENTS}}],
}
RESULT = {"role": "tool", "content": "Four hundred"}
TOOL = {
    "type": "function",
    "function": {
        "name": "count_hooves",
        "description": "Count the hooves of a herd",
        "parameters": {"type": "object", "properties": {"herd": {"type": "string", "description": "Its name"}}},
    },
}

_IN_PARTS = "a part of the content"
_REASONING_PLACES = (REASONING, "reasoning", "thought", _IN_PARTS)
_RESULT_ROLES = ("tool", "ipython", "function", "observation")
_NO_ROLE = "stranger"


class _CallForm(NamedTuple):
    """The first choice of each is the form in which conversations are read."""

    arguments: str = "table"
    """Or "text", or "either"."""
    flat: bool = False
    """Whether the name and the arguments stand in the call itself, and not under ``function``."""
    null_content: bool = False
    linked: bool = False
    """Whether calls need short ids, and results the id and the name of their call."""


class Form:
    """Each thing is tried when a conversation first needs it."""

    def __init__(self, trial: Trial) -> None:
        self._trial = trial

    def fitted(self, messages: Sequence[ChatMessage]) -> list[ChatMessage]:
        """With the arguments and ids that the template takes. The layout is still that of the reader."""
        has_calls = any("tool_calls" in message for message in messages)
        return _with_calls_in(self._calls, messages) if has_calls else list(messages)

    def laid_out(self, messages: Iterable[ChatMessage]) -> list[ChatMessage]:
        """Fitted messages, with each text under the key and the role where the template looks for it."""
        as_they_are = () if self._takes_parts else ("user", "assistant", "system")
        return [one if len(one) == 2 and one["role"] in as_they_are else self._message(one) for one in messages]

    def _message(self, message: ChatMessage) -> ChatMessage:
        role = message["role"]
        if role == "tool":
            role = self._result_role
        elif role == "developer" and not self._knows_developer:
            role = "system"
        laid = self._in_parts({**message, "role": role})
        if REASONING in message:
            laid = _with_reasoning_at(self._reasoning_place, laid)
        return _call_turn_in(self._calls, laid) if "tool_calls" in message else laid

    def _in_parts(self, message: ChatMessage) -> ChatMessage:
        return _as_parts(message) if self._takes_parts else message

    def _written(self, messages: Iterable[ChatMessage], tools: list[Any] | None = None) -> str:
        return self._trial(list(map(self._in_parts, messages)), tools)

    @cached_property
    def _takes_parts(self) -> bool:
        """Templates for images loop over the content, and so write nothing of a plain text."""
        questions = [QUESTION, {**QUESTION, "content": "Hi"}]
        as_text, as_parts = ({self._trial([form(one)], None) for one in questions} for form in (dict, _as_parts))
        return len(as_parts) > len(as_text)

    @cached_property
    def _knows_developer(self) -> bool:
        """A template that writes any role as it is spelt knows none of them."""
        developer, stranger = (self._written([{**SYSTEM, "role": role}, QUESTION]) for role in ("developer", _NO_ROLE))
        return SYSTEM["content"] in developer and developer.lower() != stranger.lower().replace(_NO_ROLE, "developer")

    @cached_property
    def _result_role(self) -> str:
        def is_written(role: str) -> bool:
            return any(RESULT["content"] in self._call_trial(form, role) for form in _CALL_FORMS)

        return next(filter(is_written, _RESULT_ROLES), "tool")

    @cached_property
    def _reasoning_place(self) -> str:
        answer = self._in_parts({**ANSWER, REASONING: THOUGHT})

        def is_written(place: str) -> bool:
            prompt = self._trial([self._in_parts(QUESTION), _with_reasoning_at(place, answer)], None)
            # A template that does not expect parts may write them out, keys and all.
            return THOUGHT in prompt and ANSWER["content"] in prompt and not re.search("type.: .thinking", prompt)

        return next(filter(is_written, _REASONING_PLACES), REASONING)

    @cached_property
    def _calls(self) -> _CallForm:
        def merit(form: _CallForm) -> tuple[int, bool]:
            prompt = self._call_trial(form, self._result_role)
            garbled = '\\"herd' in prompt or "{'herd'" in prompt
            return _count(prompt, "count_hooves", "Serengeti", RESULT["content"]), not garbled

        best = max(_CALL_FORMS, key=merit)
        as_text = best._replace(arguments="text")
        takes_both = self._call_trial(best, self._result_role) == self._call_trial(as_text, self._result_role)
        return best._replace(arguments="either") if best.arguments == "table" and takes_both else best

    def _call_trial(self, form: _CallForm, result_role: str) -> str:
        """With no tools, if the template allows, since their list would also hold the function's name."""
        question, call, result = map(self._in_parts, _with_calls_in(form, [QUESTION, CALL, RESULT]))
        messages = [question, _call_turn_in(form, call), {**result, "role": result_role}]
        return self._trial(messages, None) or self._trial(messages, [TOOL])


_CALL_FORMS = [
    _CallForm(arguments, flat, null_content, linked)
    for flat, null_content, arguments, linked in product((False, True), (False, True), ("table", "text"), (False, True))
]


def _count(prompt: str, *texts: str) -> int:
    return sum(text in prompt for text in texts)


def _as_parts(message: ChatMessage) -> ChatMessage:
    return {**message, "content": [{"type": "text", "text": message["content"]}]}


def _with_reasoning_at(place: str, message: ChatMessage) -> ChatMessage:
    reasoning = message[REASONING]
    if place != _IN_PARTS:
        return {**message, "thinking": reasoning, place: reasoning}  # transformers fills in `thinking` too
    parts = (_as_parts(message) if isinstance(message["content"], str) else message)["content"]
    return {**message, "content": [{"type": "thinking", "thinking": reasoning}, *parts]}


def _call_turn_in(form: _CallForm, message: ChatMessage) -> ChatMessage:
    if form.null_content and not message["content"]:
        message = {**message, "content": None}
    if form.flat:
        message = {**message, "tool_calls": [{**call, **call["function"]} for call in message["tool_calls"]]}
    return message


def _with_calls_in(form: _CallForm, messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    fitted = [
        {**message, "tool_calls": [_with_arguments_as(form.arguments, call) for call in message["tool_calls"]]}
        if "tool_calls" in message
        else message
        for message in messages
    ]
    return _linked(fitted) if form.linked else fitted


def _with_arguments_as(wanted: str, call: dict[str, Any]) -> dict[str, Any]:
    arguments = call["function"].get("arguments") or {}
    if wanted == "table":
        arguments = unpacked(arguments)
    elif wanted == "text" and not isinstance(arguments, str):
        arguments = json.dumps(arguments, ensure_ascii=False)
    return {**call, "function": {**call["function"], "arguments": arguments}}


def _linked(messages: list[ChatMessage]) -> list[ChatMessage]:
    """A result that names no call belongs to the first one that has no result yet."""
    linked, count = [], 0
    waiting: list[tuple[Any, dict[str, Any]]] = []
    for message in messages:
        if "tool_calls" in message:
            given = message["tool_calls"]
            calls = [_with_short_id(call, number) for number, call in enumerate(given, count + 1)]
            waiting, count = [(old.get("id"), new) for old, new in zip(given, calls, strict=True)], count + len(calls)
            message = {**message, "tool_calls": calls}
        elif message["role"] == "tool" and waiting:
            place = next((at for at, (old, _) in enumerate(waiting) if old == message.get("tool_call_id")), 0)
            _, call = waiting.pop(place)
            message = {"name": call["function"].get("name"), **message, "tool_call_id": call["id"]}
        linked.append(message)
    return linked


def _with_short_id(call: dict[str, Any], number: int) -> dict[str, Any]:
    fits = isinstance(call.get("id"), str) and len(call["id"]) == len(call_id(number)) and call["id"].isalnum()
    return call if fits else {**call, "id": call_id(number)}
