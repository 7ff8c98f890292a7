"""Count the tokens of conversations under one tokenizer, by who wrote them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from tokenizer_lib.analysis.scores import openai_rule
from tokenizer_lib.analysis.scores.left_out import LeftOut
from tokenizer_lib.corpus.formats.chat_messages import Conversation
from tokenizer_lib.errors import Message, Setting, TokenizerError
from tokenizer_lib.recipe.chat_markers import CHATML, markers_in
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.chat.authors import TOOL_LIST
from tokenizer_lib.tokenizer.chat.markers import any_of
from tokenizer_lib.tokenizer.chat.prompts import Prompt, PromptWriter, bare_prompt
from tokenizer_lib.tokenizer.chat.template import CHATML_CHAT, ChatTemplate
from tokenizer_lib.wording import counted, listed

Basis = Literal["own", "borrowed", "estimate", "none"]
TEMPLATE = ""
"""The author of what no message holds."""

_GPT_OSS = "openai/gpt-oss-20b"
_MOST_NAMED = 3
_AS_TOKENS = "markers_as_tokens"


def template_to_lend(lender: Tokenizer | str | None) -> ChatTemplate | None:
    if lender is None:
        return None
    if isinstance(lender, Tokenizer):
        return ChatTemplate.required(lender)
    if lender != CHATML:
        raise TokenizerError(
            Setting("borrow_template"), f" is {lender!r}. Give {CHATML!r}, or a Tokenizer that has one."
        )
    return CHATML_CHAT


class MarkersInMessages:
    """Special tokens that stand anywhere in what a template is given."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._name, self._pattern = tokenizer.name, any_of(tokenizer.special_tokens)
        self._found: Counter[str] = Counter()
        self._first_place = ""

    def find(self, conversation: Conversation) -> bool:
        found = self._pattern.findall("\0".join(_strings([conversation, conversation.tools, conversation.options])))
        if found:
            self._found.update(found)
            self._first_place = self._first_place or conversation.place
        return bool(found)

    def notes(self, *, as_text: bool) -> list[str]:
        if not self._found:
            return []
        markers = listed([marker for marker, _ in self._found.most_common(_MOST_NAMED)])
        held = (
            f"Messages hold a special token of {self._name} {counted(self._found.total(), 'time')} ({markers}), "
            f"first in {self._first_place}. "
        )
        if as_text:
            return [
                Message(held, "There it stays text. To read it as the token, give ", Setting(_AS_TOKENS, True), ".")
            ]
        return [f"{held}There it is read as that token, so it can end a turn early."]


class ChatCount(NamedTuple):
    by_author: Counter[str | None]
    """Tokens whose author cannot be told are under None."""
    before_answer: int | None = None
    """The tokens before the first that a model would learn, if there is one."""


class ChatCounter:
    """It writes prompts by the tokenizer's own template, or else by OpenAI's rule, a ``lent`` template, or none."""

    def __init__(self, tokenizer: Tokenizer, name: str, lent: ChatTemplate | None = None) -> None:
        self.tokenizer, self.name = tokenizer, name
        self.template = ChatTemplate.of(tokenizer.replace(name=name))
        self.basis: Basis = "own"
        if self.template is None and openai_rule.follows_the_rule(tokenizer):
            self.basis = "estimate"
        elif self.template is None:
            self.template, self.basis = (lent.lent_to(tokenizer), "borrowed") if lent else (None, "none")
        self._writer = PromptWriter(self.template, tokenizer.special_tokens) if self.template else None
        self.left_out = LeftOut()
        self._markers = MarkersInMessages(tokenizer.replace(name=name))
        self._without_authors = 0

    @property
    def basis_in_words(self) -> str:
        return f"borrowed from {self.template.owner}" if self.template and self.basis == "borrowed" else self.basis

    def prompt(self, conversation: Conversation, *, add_generation_prompt: bool = False) -> Prompt:
        """Raises ``RejectedError``. What the user should know is kept for ``notes``."""
        if self._writer is None:
            prompt = bare_prompt(conversation)
        else:
            prompt = self._writer.prompt(conversation, add_generation_prompt=add_generation_prompt, with_authors=True)
            self._markers.find(conversation)
        self.left_out.add(prompt.left_out, conversation)
        self._without_authors += prompt.authored is None
        return prompt

    def counts(self, conversations: Sequence[Conversation], prompts: Sequence[Prompt]) -> list[ChatCount]:
        if self.template is None:
            return list(map(self._without_template, conversations, prompts))
        located = self.tokenizer.locate_batch([prompt.text for prompt in prompts])
        return [_count(prompt, row.offsets) for prompt, row in zip(prompts, located, strict=True)]

    def basis_notes(self) -> Iterator[str]:
        if self.basis == "estimate":
            yield (
                f"OpenAI publishes no template for {self.name}, so its count is an estimate: each message costs "
                f"{openai_rule.PER_MESSAGE} tokens beside its role and text, and the reply "
                f"{openai_rule.FOR_THE_REPLY}. Tools follow the rule in OpenAI's cookbook."
            )
        elif self.basis == "none" and openai_rule.is_harmony(self.tokenizer):
            yield (
                f"{self.name} came without its chat template, so only the text of the messages is counted. "
                f"OpenAI publishes that template with the model: give {_GPT_OSS} instead."
            )
        elif self.basis == "none":
            yield Message(
                f"{self.name} has no chat template, so only the text of the messages is counted. It can borrow one (",
                Setting("borrow_template", CHATML),
                ").",
            )
        elif self.template and self.basis == "borrowed":
            markers = markers_in(" ".join(self.template.texts.values()))
            spelt = [marker for marker in markers if self.tokenizer.token_to_id(marker) is None][:_MOST_NAMED]
            dear = f" It has no single token for {listed(spelt)}." if spelt else ""
            yield f"{self.name} borrows the template of {self.template.owner}.{dear}"

    def notes(self) -> Iterator[str]:
        """About the conversations that it has written so far."""
        yield from self.basis_notes()
        yield from self._markers.notes(as_text=False)
        if self.left_out:
            yield (
                f"The {'template' if self.template else 'count'} of {self.name} leaves out {self.left_out.in_words()}, "
                f"first in {self.left_out.first_place}."
            )
        if self._without_authors:
            yield (
                f"The template of {self.name} rewrites the messages of "
                f"{counted(self._without_authors, 'conversation')}, so those tokens count for no role."
            )

    def _without_template(self, conversation: Conversation, prompt: Prompt) -> ChatCount:
        parts = [(one.author, prompt.text[one.start : one.end]) for one in prompt.authored or ()]
        counts: Counter[str | None] = Counter()
        if self.basis == "estimate":
            costs = {TEMPLATE: openai_rule.cost_of_format(conversation)}
            if conversation.tools:
                costs[TOOL_LIST] = openai_rule.cost_of_tools(conversation.tools, self.tokenizer)
            parts = [part for part in parts if part[0] != TOOL_LIST]
            for author, cost in costs.items():
                counts[author] = cost.fixed
                parts += [(author, text) for text in cost.texts]
        rows = self.tokenizer.encode_batch([text for _, text in parts], add_special_tokens=False, special_as_text=True)
        for (author, _), ids in zip(parts, rows, strict=True):
            counts[author] += len(ids)
        return ChatCount(counts)


def _count(prompt: Prompt, offsets: list[tuple[int, int]]) -> ChatCount:
    """A token that has any of a message's text is that message's."""
    if prompt.authored is None:
        return ChatCount(Counter({None: len(offsets)}))
    counts: Counter[str | None] = Counter()
    starts, ends = np.array(offsets, np.int64).reshape(-1, 2).T
    taken = 0
    for part in prompt.authored:
        first = max(taken, int(np.searchsorted(ends, part.start, "right")))
        taken = max(first, int(np.searchsorted(starts, part.end, "left")))
        counts[part.author] += taken - first
    counts[TEMPLATE] += len(offsets) - counts.total()
    return ChatCount(counts, int(np.searchsorted(ends, prompt.learnt[0][0], "right")) if prompt.learnt else None)


def _strings(values: list[Any]) -> Iterator[str]:
    """Every text and key in these JSON values. The list grows as it is read."""
    for value in values:
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict):
            values += (*value, *value.values())
        elif isinstance(value, list):
            values += value
