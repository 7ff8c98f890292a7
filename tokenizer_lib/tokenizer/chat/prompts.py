"""From a conversation to its prompt, with who wrote each part, what was left out, and what a model should learn."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from tokenizer_lib.corpus.formats.chat_messages import ChatMessage, Conversation, texts_in
from tokenizer_lib.tokenizer.chat.authors import (
    CALLS,
    Authored,
    Frame,
    MessagePart,
    Skeleton,
    authored_parts,
    bare_parts,
)
from tokenizer_lib.tokenizer.chat.markers import any_of
from tokenizer_lib.tokenizer.chat.template import ChatTemplate, RejectedError
from tokenizer_lib.tokenizer.chat.turns import Turn, TurnFinder, common_start

Span = tuple[int, int]

# What a template may look for inside a text: <think>, [THINK] or "/no_think".
_TAG = re.compile(r"""<[^\s<>'"]+>|\[/?[A-Z_]+\]|(?<=['"])/\w+(?=['"])""")
_REMEMBERED_CHARACTERS = 20_000_000


class PromptLayout(NamedTuple):
    """What holds for every conversation with one skeleton."""

    frame: Frame
    turns: list[Turn]
    missing: list[int]
    """The numbers of the parts that are not written."""
    lost: str | None


@dataclass
class Prompt:
    text: str
    learnt: list[Span] | None = None
    """In order. None if the template changes the conversation so much that its texts cannot be found."""
    left_out: list[tuple[str, str]] = field(default_factory=list)
    """Each text that the template does not write, after the name of its field."""
    lost: str | None = None
    """Either "a call" or "an answer", if the template does not write one."""
    authored: list[Authored] | None = None
    """In order, if they were asked for and can be found."""


class PromptWriter:
    """``special_tokens`` are those of the vocabulary that will encode the prompts."""

    def __init__(self, template: ChatTemplate, special_tokens: Collection[str]) -> None:
        self.template = template
        self.turn_finder = TurnFinder(self._made_up_frame, template.stop_tokens, special_tokens)
        self._layouts: dict[str, PromptLayout | None] = {}
        self._remembered = 0

    def prompt(
        self, conversation: Conversation, *, add_generation_prompt: bool = False, with_authors: bool = False
    ) -> Prompt:
        """Raises ``RejectedError``."""
        tools, options = conversation.tools, conversation.options
        messages = self.template.form(tools).fitted(conversation)
        text = self._write(messages, tools, options, add_generation_prompt)
        # The last way comes last, since it cannot tell a changed text from a changed frame.
        for tags, changed_texts in ((None, False), (self._tags, False), (self._tags, True)):
            skeleton = Skeleton(messages, tools, tags)
            layout = self._layout(skeleton, options, add_generation_prompt)
            if layout and (starts := layout.frame.glue_starts(text, skeleton.parts, changed_texts=changed_texts)):
                break
        else:
            return Prompt(text)
        learnt = [_span(turn, text, starts) for turn in layout.turns if messages[turn.message].get("weight") != 0]
        left_out = [_named(skeleton.parts[number], messages) for number in layout.missing]
        if changed_texts:
            placed = layout.frame.placed(starts, skeleton.parts)
            ends = (part._replace(text=part.text[end - start :]) for start, end, part in placed)
            left_out += [_named(part, messages) for part in ends if part.text]
        if options:
            left_out += self._unused_options(options, text)
        prompt = Prompt(text, learnt, left_out, layout.lost)
        if with_authors:
            prompt.authored = authored_parts(text, messages, tools, layout.frame.placed(starts, skeleton.parts))
        return prompt

    def layout_of(self, messages: Sequence[ChatMessage], tools: list[Any] | None = None) -> PromptLayout | None:
        """What the template writes around the texts of a made-up conversation. None if it rejects that."""
        return self._layout(Skeleton(self.template.form(tools).fitted(messages), tools, None), {}, False)

    def _write(self, messages: list[ChatMessage], tools: Any, options: dict[str, Any], prompted: bool) -> str:
        laid_out = self.template.form(tools).laid_out(messages)
        return self.template.run(laid_out, tools, options, add_generation_prompt=prompted)

    def _frame(self, skeleton: Skeleton, options: dict[str, Any], prompted: bool) -> Frame | None:
        try:
            frame = Frame.of(self._write(skeleton.messages, skeleton.tools, options, prompted))
        except RejectedError:
            return None
        return frame if max(frame.order, default=-1) < len(skeleton.parts) else None

    def _made_up_frame(self, messages: list[ChatMessage], options: dict[str, Any], prompted: bool) -> Frame | None:
        return self._frame(Skeleton(self.template.form(None).fitted(messages), None, None), options, prompted)

    def _layout(self, skeleton: Skeleton, options: dict[str, Any], prompted: bool) -> PromptLayout | None:
        key = repr((skeleton.messages, skeleton.tools, options, prompted))
        if key not in self._layouts:
            if self._remembered > _REMEMBERED_CHARACTERS:
                self._layouts, self._remembered = {}, 0
            self._layouts[key] = None
            if frame := self._frame(skeleton, options, prompted):
                written = set(frame.order)
                missing = [number for number in range(len(skeleton.parts)) if number not in written]
                turns = list(self.turn_finder.turns(frame, skeleton, options))
                self._layouts[key] = PromptLayout(frame, turns, missing, _lost(skeleton, written, missing))
                self._remembered += sum(map(len, frame.glue))
            self._remembered += len(key)
        return self._layouts[key]

    def _unused_options(self, options: dict[str, Any], prompt: str) -> Iterator[tuple[str, str]]:
        """An option that the template names as one of its choices has had its effect without being written."""
        source = "\n".join(self.template.texts.values())
        for name, value in options.items():
            for text in texts_in(value):
                spellings = (text.strip(), json.dumps(text, ensure_ascii=False)[1:-1])
                if not any(spelt in prompt for spelt in spellings) and not (name in source and text in source):
                    yield name, text

    @cached_property
    def _tags(self) -> re.Pattern[str]:
        return any_of(set(_TAG.findall("\n".join(self.template.texts.values()))))


def bare_prompt(conversation: Conversation) -> Prompt:
    """For a tokenizer that has no template."""
    text, authored = bare_parts(conversation, conversation.tools)
    parts = Skeleton(conversation, None, None).parts
    left_out = [(part.field, part.text) for part in parts if part.field not in ("content", "reasoning", "name", CALLS)]
    left_out += [(name, one) for name, value in conversation.options.items() for one in texts_in(value)]
    return Prompt(text, left_out=left_out, authored=authored)


def _span(turn: Turn, text: str, glue_starts: list[int]) -> Span:
    start, end = glue_starts[turn.first_glue] + turn.start, glue_starts[turn.last_glue] + turn.end
    if turn.rest_of_header and text.startswith(turn.rest_of_header[0], start):
        start += common_start(turn.rest_of_header, text[start:end])
    return start, end


def _named(part: MessagePart, messages: Sequence[ChatMessage]) -> tuple[str, str]:
    return f"{messages[part.message]['role']} content" if part.field == "content" else part.field, part.text


def _lost(skeleton: Skeleton, written: set[int], missing: list[int]) -> str | None:
    parts = skeleton.parts
    if any(parts[number].field == CALLS for number in missing):
        return "a call"
    said = {parts[number].message for number in written if parts[number].field in ("content", CALLS)}
    silent = {parts[number].message for number in missing if parts[number].field == "content"} - said
    return "an answer" if any(skeleton.messages[place]["role"] == "assistant" for place in silent) else None
