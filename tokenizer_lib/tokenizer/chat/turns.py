"""Where an assistant's turn starts and ends in a prompt, which is what a model should learn.

A turn starts after the header that a prompt would supply, and ends with the stop token. Both lie in the template's own
text around the turn's parts, so no ``{% generation %}`` is needed.
"""

import re
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from itertools import takewhile
from typing import Any, NamedTuple

from tokenizer_lib.corpus.formats.chat_messages import ChatMessage
from tokenizer_lib.tokenizer.chat.authors import NO_MESSAGE, Frame, Skeleton
from tokenizer_lib.tokenizer.chat.forms import ANSWER, CALL, QUESTION, RESULT

FrameOf = Callable[[list[ChatMessage], dict[str, Any], bool], Frame | None]
"""Writes made-up messages with these options, and with or without a prompt for an answer. None if they are rejected."""

# Headers are compared in these units, so that <think> and <tool_call> do not seem to start alike.
_UNIT = re.compile(r"<[^\s<>]*>|\[/?[A-Z_]+\]|\w+|.", re.DOTALL)
_ROLE_LINE = re.compile(r"[^\n]*\b(assistant|model)\b[^\n]*\n+", re.IGNORECASE)
_MOST_REMEMBERED = 2000


class Opening(NamedTuple):
    """What a template writes after the last text of a conversation."""

    closed: str
    opened: str
    """With a prompt for an answer."""

    @property
    def prompt(self) -> str:
        return self.opened[common_start(self.closed, self.opened) :]

    def headers(self) -> list[str]:
        """Some templates write the header with the user's turn, so the last mark of that turn may start one."""
        shared = self.opened.removesuffix(self.prompt)
        last_mark = "".join(_UNIT.findall(shared.rstrip())[-1:])
        from_mark = self.opened[len(shared.rstrip()) - len(last_mark) :]
        return [header for header in (self.opened, from_mark, self.prompt.lstrip()) if header]


class Turn(NamedTuple):
    """It starts in one glue of a frame, and ends in a later one."""

    message: int
    first_glue: int
    start: int
    rest_of_header: str
    """What a prompt would add, such as ``<think>``, if the turn's own text starts with it."""
    last_glue: int
    end: int
    ending: str | None
    """The token that ends it, if any does."""


class TurnFinder:
    def __init__(self, frame_of: FrameOf, stop_tokens: Collection[str], special_tokens: Collection[str]) -> None:
        self._frame_of, self._stop_tokens, self._special_tokens = frame_of, stop_tokens, special_tokens
        self._header_ends: dict[tuple[str, str, str], tuple[int, str] | None] = {}

    def turns(self, frame: Frame, skeleton: Skeleton, options: dict[str, Any]) -> Iterator[Turn]:
        """One for each run of an assistant's written texts, which is usually one for each message."""
        places = [skeleton.parts[number].message for number in frame.order]
        endings = [*self._stop_tokens, *filter(None, [self.later_ending])]
        last_glue, end = -1, 0
        for place, first_glue, after in _assistant_runs(frame, places, skeleton.messages):
            glue = frame.glue[first_glue]
            taken = end if last_glue == first_glue else 0  # by the turn before, if that is the assistant's too
            # The message before may be empty, or be written elsewhere.
            earlier = [one for one in (place - 1, *places[max(first_glue - 1, 0) : first_glue]) if one >= 0]
            roles = [skeleton.messages[one]["role"] for one in earlier] or ["user"]
            headers = filter(None, (self._header_end(glue[taken:], role, options) for role in roles))
            start, rest = next(headers, (0 if taken else len(glue), ""))
            last_glue = after
            # A call may name its function twice.
            while not first_of(endings, frame.glue[last_glue]) and places[last_glue : last_glue + 1] == [place]:
                last_glue += 1
            end, ending = first_of(endings, frame.glue[last_glue]) or (0, None)
            yield Turn(place, first_glue, taken + start, rest, last_glue, end, ending)

    def opening(self, after: str, options: dict[str, Any]) -> Opening:
        """After a message of this role."""
        messages = [QUESTION, CALL, RESULT] if after == "tool" else [QUESTION]
        closed, opened = (self._frame_of(messages, options, prompted) for prompted in (False, True))
        if closed and opened:
            return Opening(closed.glue[-1], opened.glue[-1])
        return self.opening("user", options) if after == "tool" else Opening("", "")

    @cached_property
    def later_ending(self) -> str | None:
        """The special token that replaces the stop token once more turns follow, as gpt-oss's <|end|> does."""
        frame = self._frame_of([QUESTION, ANSWER] * 2, {}, False)
        if frame is None or len(frame.order) < 4 or first_of(self._stop_tokens, between := frame.glue[-3]):
            return None
        earlier, last = first_of(self._special_tokens, between), first_of(self._special_tokens, frame.glue[-1])
        if not earlier or not last or last[1] not in self._stop_tokens:
            return None
        # Where nothing ends the turn, the first special token is that of the next header.
        header_follows = first_of(self._special_tokens, between[earlier[0] :])
        return earlier[1] if header_follows and earlier[1] not in self.opening("user", {}).prompt else None

    def _header_end(self, glue: str, after: str, options: dict[str, Any]) -> tuple[int, str] | None:
        key = glue, after, repr(options)
        if key not in self._header_ends:
            if len(self._header_ends) >= _MOST_REMEMBERED:
                self._header_ends.clear()
            self._header_ends[key] = _header_end(glue, self.opening(after, options), self._stop_tokens)
        return self._header_ends[key]


def first_of(tokens: Collection[str], glue: str) -> tuple[int, str] | None:
    """Where the earliest of ``tokens`` ends in ``glue``, and which it is."""
    found = [(glue.index(token), -len(token), token) for token in tokens if token in glue]
    if not found:
        return None
    start, _, token = min(found)
    return start + len(token), token


def common_start(one: str, other: str) -> int:
    """The length of the whole units with which both start."""
    pairs = zip(_UNIT.finditer(one), _UNIT.finditer(other), strict=False)
    return sum(len(unit[0]) for unit, _ in takewhile(lambda pair: pair[0][0] == pair[1][0], pairs))


def _assistant_runs(frame: Frame, places: list[int], messages: list[ChatMessage]) -> list[list[int]]:
    """A message, the glue before its first part and that after its last. Gemma 4 puts results inside a message."""
    runs: list[list[int]] = []
    seen, writing = set(), NO_MESSAGE
    for at, (number, place) in enumerate(zip(frame.order, places, strict=True)):
        # A later copy, such as a function's name above its result, is no part of the turn.
        if number in seen:
            continue
        seen.add(number)
        if place != NO_MESSAGE and messages[place]["role"] == "assistant":
            if place != writing:
                runs.append([place, at, at])
            runs[-1][2] = at + 1
        writing = place
    return runs


def _header_end(glue: str, opening: Opening, stop_tokens: Collection[str]) -> tuple[int, str] | None:
    """After the longest stretch of ``glue`` that a prompt for an answer also has; and the rest of that prompt."""
    longest, end, rest = 0, common_start(opening.opened, glue), ""
    for header in opening.headers():
        for match in re.finditer(re.escape(_UNIT.findall(header)[0]), glue):
            length = common_start(header, glue[match.start() :])
            # Of two headers, the first is this turn's, unless it opened an empty turn that has ended.
            is_next = length == longest and first_of(stop_tokens, glue[end : match.start() + length])
            if header[:length].strip() and (length > longest or is_next):
                longest, end, rest = length, match.start() + length, header[length:]
    if not longest and opening.opened.strip():
        return None
    if not opening.prompt and (named := _ROLE_LINE.match(glue, end)):  # it has no prompt for an answer
        end = named.end()
    own = glue[end:]
    # In an empty reasoning block, two line ends make one token, half of which is the prompt's.
    if glue[:end].endswith("\n") and own.strip():
        end += len(own) - len(own.lstrip("\n"))
    return end, "" if own else rest
