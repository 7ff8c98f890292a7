"""Conversations among a file's records: taken apart into messages, or kept whole.

A whole conversation travels as a document like any other, so that it can be sampled and copied. Its first line is its
JSON, and its second has its place and its row's other fields. ``ConversationTexts`` turns such documents into text.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from tokenizer_lib.corpus.blocks import documents_in, joined
from tokenizer_lib.corpus.formats.cells import FileContext, Row
from tokenizer_lib.corpus.formats.chat_messages import Conversation, NoConversationError, is_bare_message, texts_of
from tokenizer_lib.corpus.formats.chat_shapes import PREFERENCES, ChatShape, shapes_of
from tokenizer_lib.corpus.formats.columns import TEXT_NAMES, ColumnError, folded
from tokenizer_lib.corpus.reading import NotTextError, Reading, Source
from tokenizer_lib.errors import CorpusError, Message, Setting
from tokenizer_lib.wording import listed

UNIT = "conversation"
TAKEN_APART = Message(
    "These are conversations, taken apart so that each message is a document. Lengths are those of messages, with no "
    "chat template. To count each conversation whole, as a model sees it, use ",
    Setting("chat", True),
    ".",
)
RECORDS_TO_DECIDE = 20

_START = b"\x1e["
_to_json = json.JSONEncoder(ensure_ascii=False, default=str).encode
_SHAPES = "messages with a role and content, ShareGPT, Alpaca, or a prompt and its answer"


def text_shape(records: Iterable[Any], asked: str | None) -> ChatShape | None:
    """For a plain corpus: how to find the messages, if they are its text."""
    head = list(islice(records, RECORDS_TO_DECIDE))
    shapes = _shapes(head)
    if asked is not None:
        named = [shape for shape in shapes if len(shape.fields) < 2 and _is_named(shape, asked)]
        is_plain_field = any(asked in _keys(record) and isinstance(record[asked], str) for record in head)
        return named[0] if len(named) == 1 and not is_plain_field else None
    has_own_text = any(folded(name) in TEXT_NAMES for record in head for name in _keys(record))
    # A preference in plain texts is a table, whose columns can be chosen as any others.
    is_clear = len(shapes) == 1 or (_is_preference(shapes) and any(map(_holds_lists, head)))
    return shapes[0] if is_clear and not has_own_text else None


def _whole_shape(records: Iterable[Any], context: FileContext) -> ChatShape:
    shapes, asked = _shapes(list(islice(records, RECORDS_TO_DECIDE))), context.options.column
    if not shapes:
        raise no_conversations(context.name)
    named = shapes if asked is None else [shape for shape in shapes if _is_named(shape, asked)]
    names = [shape.fields[-1] if shape.fields else shape.text_key for shape in shapes]
    if asked is None and _is_preference(shapes):
        named = shapes[:1]
        taken = f"Each row is read as its prompt and its {names[0]} answer. For the other, give "
        context.reading.note(Message(taken, Setting("column", names[1]), "."))
    if len(named) != 1:
        problem = (
            "has several conversations in each row" if asked is None else f"has no conversations in {asked[:100]!r}"
        )
        choice = Message(
            f"{context.name} {problem}. Choose {listed(map(repr, names), 'or')} (", Setting("column", ...), ")."
        )
        raise ColumnError(choice, names)
    context.found(named[0].column, names)
    return named[0]


def no_conversations(file: str) -> NotTextError:
    fix = Message(f"Give JSON, JSON Lines or Parquet with {_SHAPES}. For other text, leave out ", Setting("chat"))
    return NotTextError(f"{file} holds no conversations", fix)


def conversation_rows(
    records: Iterable[tuple[int, Any]], context: FileContext, *, by_line: bool = False
) -> Iterator[Row]:
    """Each conversation as one cell. Its row is its line if ``by_line``, and else its place among the others."""
    coming = iter(records)
    head = list(islice(coming, min(RECORDS_TO_DECIDE, context.reading.rows_left or RECORDS_TO_DECIDE)))
    if not head:
        return
    if all(is_bare_message(record) for _, record in head):  # the file is one conversation
        head, by_line = [(head[0][0], [record for _, record in chain(head, coming)])], False
    shape = _whole_shape((record for _, record in head), context)
    holders = ((number, holder) for number, record in chain(head, coming) for holder in shape.holders(record))
    for ordinal, (number, holder) in enumerate(holders, 1):
        try:
            found = shape.conversation(holder, context.reading.skipped)
        except NoConversationError as error:
            context.reading.bad("broken row", f"{context.place(number)} {error}")
        else:
            found.file, found.row = context.name, number if by_line else ordinal
            yield number, [as_document(found)]


def as_document(conversation: Conversation) -> str:
    whole = _to_json([conversation, conversation.tools, conversation.options])
    return f"\x1e{whole}\n{json.dumps([conversation.file, conversation.row, conversation.fields], default=str)}"


def without_place(document: bytes) -> bytes:
    return document.partition(b"\n")[0]


def from_document(document: bytes) -> Conversation:
    if not document.startswith(_START):
        raise CorpusError(
            "Conversations are read from files and datasets. For this text, leave out ", Setting("chat"), "."
        )
    whole, _, place = document[1:].partition(b"\n")
    (messages, tools, options), (file, row, fields) = json.loads(whole.decode()), json.loads(place.decode())
    return Conversation(messages, tools, options, file, row, fields)


@dataclass(frozen=True)
class ConversationTexts:
    """A document for each conversation, with a blank line between its messages."""

    whole: Source

    def blocks(self, reading: Reading) -> Iterator[bytes]:
        for block in self.whole.blocks(reading):
            yield joined(text_of(from_document(document)).encode() for document in documents_in(block))

    def parts(self, target_bytes: int) -> list[Source]:
        return [ConversationTexts(part) for part in self.whole.parts(target_bytes)]


def text_of(conversation: Conversation) -> str:
    return "\n\n".join(text for message in conversation for text in texts_of(message))


def _shapes(head: list[Any]) -> list[ChatShape]:
    """Those that at least half of the records have."""
    votes = Counter(shape for record in head for shape in shapes_of(record))
    return [shape for shape, count in votes.items() if 2 * count >= len(head)]


def _is_preference(shapes: list[ChatShape]) -> bool:
    answers = [name for shape in shapes for name in shape.fields[-1:]]
    return len(answers) == 2 and PREFERENCES.get(answers[0]) == answers[1]


def _is_named(shape: ChatShape, asked: str) -> bool:
    """``messages``, ``messages.content`` and ``content`` all name a list of messages."""
    names = (shape.column, shape.column.rpartition(".")[0], *shape.fields[-1:], shape.text_key)
    return folded(asked) in map(folded, names)


def _holds_lists(record: Any) -> bool:
    return any(isinstance(record[name], list) for name in _keys(record))


def _keys(record: Any) -> Iterable[str]:
    return record if isinstance(record, dict) else ()
