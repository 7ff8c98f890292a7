"""Who wrote which part of a prompt: a message's author, or the template.

Searching the prompt for a message would find "user" in its own header. So the conversation is rendered a second time,
with each text replaced by as many copies of a private-use character. Where those land, the text stands.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from tokenizer_lib.corpus.formats.chat_shapes import Conversation, arguments_of
from tokenizer_lib.tokenizer.chat.template import ChatTemplate, RejectedError

TOOL_LIST = "tools"
"""The author of the tools' descriptions."""

_FIRST_MASK, _MASKS = 0x100000, 0xFFFE
_MASK = "[\U00100000-\U0010fffd]"
# JSON escapes these, so they stay unmasked in the careful way, and a run of masks goes on across them.
_RUN = re.compile(rf'({_MASK})\1*+(?:(?:[\s"]|\\.)++\1++)*+')
_TAG = re.compile(r"</?[^\s<>]+>")
_TEXT_KEYS = ("reasoning_content", "content")
_JSON_INDENTS = (None, 4, 2)


class Authored(NamedTuple):
    start: int
    end: int
    author: str
    """A role, or ``TOOL_LIST``."""
    part: int
    """The same number under every template, for the same text of the conversation."""


class Prompt(NamedTuple):
    text: str
    authored: list[Authored] | None
    """In order. None if the template changes the texts so much that they cannot be found."""
    left_out: int = 0
    """How many of the conversation's texts, tool calls and tools the template does not write."""


def authored_prompt(
    template: ChatTemplate, conversation: Conversation, *, add_generation_prompt: bool = False
) -> Prompt:
    def render(messages: Any) -> str:
        return template.render(messages, conversation.tools, add_generation_prompt=add_generation_prompt)

    text = render(conversation)
    places = [(row, key) for row, one in enumerate(conversation) for key in _TEXT_KEYS if _has_text(one.get(key))]
    for masked_with in (_mask_all, _careful_mask(template.text_for(conversation.tools))):
        messages = [dict(message) for message in conversation]
        for part, (row, key) in enumerate(places):
            messages[row][key] = masked_with(messages[row][key], chr(_FIRST_MASK + part % _MASKS))
        try:
            masked = render(messages)
        except RejectedError:
            continue
        if len(places) <= _MASKS and (runs := _runs(masked, text, len(places))) is not None:
            found = [_widened(run, text, conversation[places[run.part][0]], places[run.part][1]) for run in runs]
            maskable = sum(messages[row][key] != conversation[row][key] for row, key in places)
            calls, calls_left_out = _tool_parts(masked, conversation, len(places))
            return Prompt(text, sorted(found + calls), maskable - len({run.part for run in runs}) + calls_left_out)
    return Prompt(text, None)


def bare_prompt(conversation: Conversation) -> Prompt:
    """Without a template: all that was written, with a blank line between the parts."""
    texts = [(one["role"], one[key]) for one in conversation for key in _TEXT_KEYS if _has_text(one.get(key))]
    texts += [(author, _spellings(value)[0]) for author, value, _ in _tool_values(conversation)]
    authored, start = [], 0
    for part, (author, text) in enumerate(texts):
        authored.append(Authored(start, start + len(text), author, part))
        start += len(text) + 2
    return Prompt("\n\n".join(text for _, text in texts), authored)


def _has_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _mask_all(text: str, mask: str) -> str:
    """The edges stay, for a template that trims them."""
    core = text.strip()
    return text.replace(core, mask * len(core), 1)


def _careful_mask(template: str) -> Callable[[str, str], str]:
    """For a template that looks into a text, as Qwen3's does for ``</think>``, or that writes it as JSON."""

    def masked(text: str, mask: str) -> str:
        kept = [re.escape(tag) for tag in dict.fromkeys(_TAG.findall(text)) if tag in template]
        pieces = re.split("({})".format("|".join([*kept, r'[\s"\\\x00-\x1f]+'])), text)
        return "".join(piece if place % 2 else mask * len(piece) for place, piece in enumerate(pieces))

    return masked


def _runs(masked: str, text: str, parts: int) -> list[Authored] | None:
    """None unless all else is the same in both prompts."""
    runs, done = [], 0
    for match in _RUN.finditer(masked):
        if masked[done : match.start()] != text[done : match.start()]:
            return None
        done = match.end()
        if (part := ord(match[1]) - _FIRST_MASK) < parts:
            runs.append(Authored(match.start(), done, "", part))
    return runs if masked[done:] == text[done:] and len(masked) == len(text) else None


def _widened(run: Authored, text: str, message: dict[str, Any], key: str) -> Authored:
    """Take in the spaces and quotes at the edges, if the whole text stands there."""
    whole = message[key]
    start = text.find(whole, max(0, run.end - len(whole)), run.start + len(whole))
    if start < 0:
        return run._replace(author=message["role"])
    return Authored(start, start + len(whole), message["role"], run.part)


def _tool_parts(masked: str, conversation: Conversation, first_part: int) -> tuple[list[Authored], int]:
    """The JSON of each tool and of each call's arguments, and how many of them are not even named in the prompt."""
    found, left_out = [], 0
    for part, (author, value, name) in enumerate(_tool_values(conversation), first_part):
        if spelt := next((one for one in _spellings(value) if one in masked), None):
            start = masked.index(spelt)
            found.append(Authored(start, start + len(spelt), author, part))
            masked = masked.replace(spelt, "\0" * len(spelt), 1)
        else:
            left_out += name not in masked
    return found, left_out


def _tool_values(conversation: Conversation) -> Iterator[tuple[str, Any, str]]:
    """The author, the value and the function's name."""
    for tool in conversation.tools or ():
        yield TOOL_LIST, tool, _name_of(tool)
    for message in conversation:
        for call, arguments in zip(message.get("tool_calls", ()), arguments_of(message), strict=True):
            yield message["role"], arguments or {}, _name_of(call)


def _name_of(tool: Any) -> str:
    function = tool.get("function", tool) if isinstance(tool, dict) else None
    return str(function.get("name", "")) if isinstance(function, dict) else ""


def _spellings(value: Any) -> list[str]:
    values = [value, value["function"]] if isinstance(value, dict) and "function" in value else [value]
    as_json = [json.dumps(one, ensure_ascii=False, indent=indent) for one in values for indent in _JSON_INDENTS]
    return [value, *as_json] if isinstance(value, str) else as_json
