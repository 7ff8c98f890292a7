"""Conversations that are kept whole, from files, a Hub dataset or a program's own lists."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, overload

from tokenizer_lib.corpus.blocks import documents_in, in_blocks
from tokenizer_lib.corpus.corpus import Corpus
from tokenizer_lib.corpus.dataset import read_dataset
from tokenizer_lib.corpus.files import read_corpus
from tokenizer_lib.corpus.formats.chat_documents import UNIT, ConversationTexts, as_document, from_document
from tokenizer_lib.corpus.formats.chat_messages import (
    Conversation,
    NoConversationError,
    conversation_of,
    documents_of,
    is_message,
)
from tokenizer_lib.corpus.formats.chat_shapes import ChatShape, shapes_of
from tokenizer_lib.corpus.memory import Blocks, encoded
from tokenizer_lib.corpus.options import Origin, ReadOptions
from tokenizer_lib.corpus.reading import Reading, Source
from tokenizer_lib.errors import CorpusError
from tokenizer_lib.files import PathLike
from tokenizer_lib.options import keywords_from


class Conversations(Sequence[Conversation]):
    """Each is a list of messages. A loop streams them, while an index loads them all.

    ``corpus`` has each one's text as a document, which is what ``train`` learns from.
    """

    def __init__(self, corpus: Corpus) -> None:
        assert isinstance(corpus.source, ConversationTexts)
        self.corpus, self._whole = corpus, corpus.source.whole

    def __repr__(self) -> str:
        return f"<Conversations {self.corpus.name!r}>"

    def __iter__(self) -> Iterator[Conversation]:
        return self.read(Reading(skip_bad=self.corpus.origin.options.skip_bad))

    def __len__(self) -> int:
        return self.corpus.summary().documents

    @overload
    def __getitem__(self, index: int) -> Conversation: ...
    @overload
    def __getitem__(self, index: slice) -> list[Conversation]: ...
    def __getitem__(self, index: int | slice) -> Conversation | list[Conversation]:
        return self._loaded[index]

    @property
    def notes(self) -> tuple[str, ...]:
        """What was guessed and what was left out, such as images."""
        return self.corpus.summary().notes

    def read(self, reading: Reading) -> Iterator[Conversation]:
        return (from_document(document) for block in self._whole.blocks(reading) for document in documents_in(block))

    def at_row(self, row: int | None) -> Conversation:
        """The one that a score names by this row, or else the first."""
        found = next((one for one in self if row in (None, one.row)), None)
        if found is None:
            raise CorpusError(
                f"{self.corpus.name} has no conversation in row {row}. It has {len(self):,}, from row 1 on."
            )
        return found

    def taken_apart(self) -> Corpus:
        """The documents that the same files give as a plain corpus."""
        return Corpus(_Messages(self), name=self.corpus.name)

    @cached_property
    def _loaded(self) -> list[Conversation]:
        return list(iter(self))


@keywords_from(ReadOptions)
def read_conversations(
    paths: PathLike | Iterable[PathLike] | None = None,
    *,
    dataset: str | None = None,
    config: str | None = None,
    split: str | None = None,
    rows: int | None = None,
    token: str | None = None,
    **options: Any,
) -> Conversations:
    """The conversations in JSON, JSON Lines or Parquet files, or in a Hub ``dataset``, each kept whole.

    ``read_conversations("chats.jsonl")[0]`` is a list such as ``[{"role": "user", "content": "Hi"}]``.
    """
    whole: dict[str, Any] = options | {"chat": True}
    if (paths is None) == (dataset is None) or (dataset is None and (config, split, rows) != (None, None, None)):
        raise CorpusError("Give either files, or a dataset with its config, split and rows.")
    if dataset is not None:
        return Conversations(read_dataset(dataset, config=config, split=split, rows=rows, token=token, **whole))
    return Conversations(read_corpus(paths or (), **whole))


def conversations_in(given: object) -> Conversations | None:
    """None for plain text. A corpus that was read with ``chat`` counts, and so does a list of lists of messages."""
    if isinstance(given, Conversations):
        return given
    if isinstance(given, Corpus):
        return Conversations(given) if isinstance(given.source, ConversationTexts) else None
    if not isinstance(given, Sequence) or not given or not isinstance(given[0], list | dict):
        return None
    if is_message(given[0]):
        raise CorpusError("Expected conversations, but got the messages of one. Put them in a list: [messages].")
    skipped: Counter[str] = Counter()
    documents = (as_document(_given(one, row, skipped)) for row, one in enumerate(given, 1))
    source = ConversationTexts(_Given(Blocks(tuple(in_blocks(encoded(documents)))), skipped))
    origin = Origin(options=ReadOptions(chat=True))
    return Conversations(Corpus(source, name="the given conversations", unit=UNIT, origin=origin))


def _given(one: Any, row: int, skipped: Counter[str]) -> Conversation:
    """A list of messages, or a row of any shape that a file may have."""
    try:
        if isinstance(one, dict):
            shape = next(iter(shapes_of(one)), ChatShape(("messages",)))
            found = shape.conversation(shape.holders(one)[0], skipped)
        else:
            found = conversation_of(one, getattr(one, "tools", None), skipped)
    except NoConversationError as error:
        raise CorpusError(f'Conversation {row:,} {error}. Give lists of {{"role": ..., "content": ...}}.') from None
    found.row = row
    if isinstance(one, Conversation):
        found.options, found.fields = one.options, one.fields | found.fields
        found.file, found.row = one.file, one.row or row
    return found


@dataclass(frozen=True)
class _Given:
    held: Blocks
    skipped: Counter[str]

    def blocks(self, reading: Reading) -> Iterator[bytes]:
        reading.skipped.update(self.skipped)
        return self.held.blocks(reading)

    def parts(self, target_bytes: int) -> list[Source]:
        return self.held.parts(target_bytes)


@dataclass(frozen=True)
class _Messages:
    conversations: Conversations

    def blocks(self, reading: Reading) -> Iterator[bytes]:
        contents = (text for one in self.conversations for message in one for text in documents_of(message))
        return in_blocks(content.encode() for content in contents if content.strip())

    def parts(self, target_bytes: int) -> list[Source]:
        return [self]
