"""Count the tokens of conversations under one tokenizer, by who wrote them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from tokenizer_lib.corpus.formats.chat_shapes import Conversation, texts_of
from tokenizer_lib.errors import Message, Setting, TokenizerError
from tokenizer_lib.recipe.chat_markers import CHATML, markers_in
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.chat.authors import Prompt, authored_prompt, bare_prompt
from tokenizer_lib.tokenizer.chat.template import CHATML_CHAT, ChatTemplate
from tokenizer_lib.wording import counted, listed

Basis = Literal["own", "borrowed", "estimate", "none"]
TEMPLATE = ""
"""The author of what no message holds."""

# From OpenAI's cookbook, "How to count tokens with tiktoken". Its models' own format is not published.
_PER_MESSAGE, _PER_NAME, _FOR_THE_REPLY = 3, 1, 3
_OPENAI_CHAT_IDS = (100_276, 200_018)  # of <|endofprompt|>, in cl100k_base and o200k_base
_MOST_NAMED = 3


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


@dataclass
class _Occurrences:
    count: int = 0
    first_place: str = ""

    def add(self, count: int, conversation: Conversation) -> None:
        if count and not self.count:
            self.first_place = conversation.place
        self.count += count


class ChatCounter:
    """It writes prompts by the tokenizer's own template, or else by OpenAI's rule, a ``lent`` template, or none."""

    def __init__(self, tokenizer: Tokenizer, name: str, lent: ChatTemplate | None = None) -> None:
        self.tokenizer, self.name = tokenizer, name
        self.template = ChatTemplate.of(tokenizer.replace(name=name))
        self.basis: Basis = "own"
        if self.template is None and tokenizer.special_tokens.get("<|endofprompt|>") in _OPENAI_CHAT_IDS:
            self.basis = "estimate"
        elif self.template is None:
            self.template, self.basis = (lent.lent_to(tokenizer), "borrowed") if lent else (None, "none")
        self._markers: Counter[str] = Counter()
        self._with_markers, self._left_out, self._without_authors = _Occurrences(), _Occurrences(), _Occurrences()

    @property
    def basis_in_words(self) -> str:
        return f"borrowed from {self.template.owner}" if self.template and self.basis == "borrowed" else self.basis

    @property
    def parts_left_out(self) -> int:
        return self._left_out.count

    def prompt(self, conversation: Conversation, *, add_generation_prompt: bool = False) -> Prompt:
        """Raises ``RejectedError``. What the user should know is kept for ``notes``."""
        if self.template is None:
            return bare_prompt(conversation)
        prompt = authored_prompt(self.template, conversation, add_generation_prompt=add_generation_prompt)
        markers = [found for one in conversation for text in texts_of(one) for found in self._special.findall(text)]
        self._markers.update(markers)
        self._with_markers.add(len(markers), conversation)
        self._left_out.add(prompt.left_out, conversation)
        self._without_authors.add(prompt.authored is None, conversation)
        return prompt

    def tokens_by_author(
        self, conversations: Sequence[Conversation], prompts: Sequence[Prompt]
    ) -> list[Counter[str | None]]:
        """Tokens whose author cannot be told are under None."""
        if self.template is None:
            return list(map(self._without_template, conversations, prompts))
        located = self.tokenizer.locate_batch([prompt.text for prompt in prompts])
        return [_by_author(prompt, row.offsets) for prompt, row in zip(prompts, located, strict=True)]

    def basis_notes(self) -> Iterator[str]:
        if self.basis == "estimate":
            yield (
                f"OpenAI publishes no template for {self.name}, so its count is an estimate: each message costs "
                f"{_PER_MESSAGE} tokens beside its role and text, and the reply {_FOR_THE_REPLY}. "
                "Tools are counted as their JSON."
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

    def text_notes(self) -> Iterator[str]:
        """About the conversations that it has written so far."""
        if self._with_markers.count:
            markers = listed([marker for marker, _ in self._markers.most_common(_MOST_NAMED)])
            yield (
                f"Messages hold a special token of {self.name} {counted(self._with_markers.count, 'time')} "
                f"({markers}), first in {self._with_markers.first_place}. "
                "There it is read as that token, so it can end a turn early."
            )
        if self._left_out.count:
            yield (
                f"The template of {self.name} leaves out {counted(self._left_out.count, 'part')} of the conversations, "
                f"such as tools, calls or reasoning, first in {self._left_out.first_place}. Those get no tokens."
            )

    def notes(self) -> Iterator[str]:
        yield from self.basis_notes()
        yield from self.text_notes()
        if self._without_authors.count:
            yield (
                f"The template of {self.name} rewrites the messages of "
                f"{counted(self._without_authors.count, 'conversation')}, so those tokens count for no role."
            )

    @cached_property
    def _special(self) -> re.Pattern[str]:
        longest_first = sorted(self.tokenizer.special_tokens, key=len, reverse=True)
        return re.compile("|".join(map(re.escape, longest_first)) or "(?!)")

    def _without_template(self, conversation: Conversation, prompt: Prompt) -> Counter[str | None]:
        parts = [(one.author, prompt.text[one.start : one.end]) for one in prompt.authored or ()]
        counts: Counter[str | None] = Counter()
        if self.basis == "estimate":
            names = [str(message["name"]) for message in conversation if "name" in message]
            parts += [(TEMPLATE, text) for text in (*(message["role"] for message in conversation), *names)]
            counts[TEMPLATE] = _PER_MESSAGE * len(conversation) + _PER_NAME * len(names) + _FOR_THE_REPLY
        rows = self.tokenizer.encode_batch([text for _, text in parts], add_special_tokens=False, special_as_text=True)
        for (author, _), ids in zip(parts, rows, strict=True):
            counts[author] += len(ids)
        return counts


def _by_author(prompt: Prompt, offsets: list[tuple[int, int]]) -> Counter[str | None]:
    """A token that has any of a message's text is that message's."""
    if prompt.authored is None:
        return Counter({None: len(offsets)})
    counts: Counter[str | None] = Counter()
    starts, ends = np.array(offsets, np.int64).reshape(-1, 2).T
    taken = 0
    for part in prompt.authored:
        first = max(taken, int(np.searchsorted(ends, part.start, "right")))
        taken = max(first, int(np.searchsorted(starts, part.end, "left")))
        counts[part.author] += taken - first
    counts[TEMPLATE] += len(offsets) - counts.total()
    return counts
