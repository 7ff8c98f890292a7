"""Conversations on their way into token files: each becomes the prompt that its chat template writes."""

from collections.abc import Iterator
from dataclasses import dataclass

from tokenizer_lib.analysis.scores.chat_counts import ChatCounter
from tokenizer_lib.corpus import Conversations, Corpus
from tokenizer_lib.corpus.blocks import in_blocks
from tokenizer_lib.corpus.reading import Reading, Source
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.chat.template import RejectedError


def prompts_of(conversations: Conversations, tokenizer: Tokenizer) -> Corpus:
    corpus = conversations.corpus
    return Corpus(_Prompts(conversations, tokenizer), name=corpus.name, unit=corpus.unit, origin=corpus.origin)


@dataclass(frozen=True)
class _Prompts:
    conversations: Conversations
    tokenizer: Tokenizer

    def blocks(self, reading: Reading) -> Iterator[bytes]:
        return in_blocks(self._written(reading))

    def parts(self, target_bytes: int) -> list[Source]:
        return [self]

    def _written(self, reading: Reading) -> Iterator[bytes]:
        counter = ChatCounter(self.tokenizer, self.tokenizer.name)
        for conversation in self.conversations.read(reading):
            try:
                yield counter.prompt(conversation).text.encode()
            except RejectedError as error:
                problem = f"The chat template of {counter.name} rejects {conversation.place}: {error.reason}"
                reading.bad("rejected conversation", problem)
        reading.notes += counter.text_notes()
