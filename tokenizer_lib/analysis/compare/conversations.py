"""Score tokenizers on whole conversations, each under its own chat template."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from tokenizer_lib.analysis.health.chat_data import FaultyRows, faults_of, past_context
from tokenizer_lib.analysis.scores.chat_counts import TEMPLATE, ChatCounter
from tokenizer_lib.analysis.scores.formulas import ratio
from tokenizer_lib.analysis.scores.inputs import FairText, trained_on
from tokenizer_lib.analysis.scores.left_out import LeftOut
from tokenizer_lib.corpus import Conversations
from tokenizer_lib.corpus.formats.chat_documents import text_of
from tokenizer_lib.corpus.formats.chat_messages import Conversation
from tokenizer_lib.errors import Message, Setting
from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.chat.authors import TOOL_LIST
from tokenizer_lib.tokenizer.chat.template import ChatTemplate, RejectedError
from tokenizer_lib.wording import counted, listed

SHARES = {
    TEMPLATE: "template_share",
    "system": "system_share",
    "developer": "system_share",
    "user": "user_share",
    "assistant": "assistant_share",
    "tool": "tool_result_share",
    "function": "tool_result_share",
    TOOL_LIST: "tool_list_share",
}
OTHER_SHARE = "other_share"

_AT_ONCE = 128


@dataclass(frozen=True)
class ChatTally:
    places: pd.DataFrame
    """The ``file`` and ``row`` of each conversation."""
    lengths: pd.DataFrame
    """Each one's tokens, a column for each tokenizer. NaN where its template rejects the conversation."""
    rejected: pd.DataFrame
    """``file``, ``row``, ``tokenizer`` and the template's ``reason``."""
    problems: pd.DataFrame
    """``file``, ``row`` and a ``problem`` for training, with the ``tokenizer`` if it depends on one."""
    left_out: pd.DataFrame
    """By ``tokenizer`` and ``field``, the ``texts`` and ``characters`` that reach no prompt, and their first row."""
    unused: str
    """In words, the text in fields that are no part of a conversation. Empty if there is none."""
    scores: dict[str, dict[str, Any]]
    notes: tuple[str, ...]

    def tables(self, context_length: int) -> dict[str, pd.DataFrame]:
        lists = {"rejected": self.rejected, "problems": self.problems, "left_out": self.left_out}
        return {"over_context": self.longer_than(context_length), **lists}

    def longer_than(self, context_length: int) -> pd.DataFrame:
        """``file``, ``row``, ``tokenizer`` and ``tokens``, in the order of the rows."""
        rows, columns = np.nonzero(self.lengths.to_numpy() > context_length)
        found = self.places.iloc[rows].reset_index(drop=True)
        return found.assign(
            tokenizer=self.lengths.columns[columns], tokens=self.lengths.to_numpy()[rows, columns].astype(int)
        )


def tally_conversations(
    named: Mapping[str, Tokenizer],
    conversations: Conversations,
    text: FairText,
    lent: ChatTemplate | None,
    context_length: int,
    progress: Progress,
) -> ChatTally:
    counters = [ChatCounter(tokenizer, name, lent) for name, tokenizer in named.items()]
    totals: dict[str, Counter[str | None]] = {name: Counter() for name in named}
    lengths: dict[str, list[float]] = {name: [] for name in named}
    places: list[tuple[str, int]] = []
    rejected: list[tuple[Conversation, str, str]] = []
    unused, problems = LeftOut(), _Problems()
    expected = text.corpus.summary().documents
    for batch in _batches(conversations, text):
        progress(Step("Counting conversations", len(places), expected, "conversations"))
        places += [(one.file, one.row) for one in batch]
        for one in batch:
            unused.add(one.unused_texts(), one)
            problems.add(faults_of(one), one)
        for counter in counters:
            prompts = {}
            for place, one in enumerate(batch):
                try:
                    prompts[place] = counter.prompt(one)
                except RejectedError as error:
                    rejected.append((Conversation(file=one.file, row=one.row), counter.name, error.reason))
            counts = counter.counts([batch[place] for place in prompts], list(prompts.values()))
            tokens = {place: count.by_author.total() for place, count in zip(prompts, counts, strict=True)}
            lengths[counter.name] += [tokens.get(place, np.nan) for place in range(len(batch))]
            for place, count in zip(prompts, counts, strict=True):
                totals[counter.name].update(count.by_author)
                if (count.before_answer or 0) >= context_length:
                    problems.add([past_context(context_length)], batch[place], counter.name)
    left_out = [
        {"tokenizer": counter.name, **record}
        for counter in counters
        for record in (*counter.left_out.records(), *unused.records())
    ]
    shares = {SHARES.get(author, OTHER_SHARE) for found in totals.values() for author in found if author is not None}
    return ChatTally(
        places=pd.DataFrame(places, columns=["file", "row"]),
        lengths=pd.DataFrame(lengths),
        rejected=pd.DataFrame(
            [(one.file, one.row, name, reason) for one, name, reason in rejected],
            columns=["file", "row", "tokenizer", "reason"],
        ),
        problems=pd.DataFrame(problems.rows, columns=["file", "row", "problem", "tokenizer"]),
        left_out=pd.DataFrame(left_out, columns=["tokenizer", "field", "texts", "characters", "file", "row"]),
        unused=unused.in_words() if unused else "",
        scores={one.name: _scores(one, totals[one.name], lengths[one.name], shares, unused) for one in counters},
        notes=(
            *_seen_apart(named, conversations),
            *(note for one in counters for note in (*_rejection_note(one.name, rejected), *one.notes())),
            *problems.summary.sentences(),
        ),
    )


class _Problems:
    def __init__(self) -> None:
        self.rows: list[tuple[str, int, str, str]] = []
        self.summary = FaultyRows()

    def add(self, faults: Iterable[str], conversation: Conversation, tokenizer: str = "") -> None:
        for fault in faults:
            self.rows.append((conversation.file, conversation.row, fault, tokenizer))
            self.summary.add([f"{fault} under {tokenizer}" if tokenizer else fault], conversation)


def _batches(conversations: Conversations, text: FairText) -> Iterator[list[Conversation]]:
    coming = iter(conversations)
    if text.corpus is not conversations.corpus:
        held_out = set(text.corpus)
        coming = (one for one in coming if text_of(one) in held_out)
    while batch := list(islice(coming, _AT_ONCE)):
        yield batch


def _scores(
    counter: ChatCounter, totals: Counter[str | None], lengths: list[float], shares: set[str], unused: LeftOut
) -> dict[str, Any]:
    by_share = dict.fromkeys({*shares, SHARES[TEMPLATE]}, 0)
    for author, tokens in totals.items():
        if author is not None:
            by_share[SHARES.get(author, OTHER_SHARE)] += tokens
    return {
        "template": counter.basis_in_words,
        "tokens": totals.total(),
        "rejected": int(np.isnan(lengths).sum()),
        "left_out": counter.left_out.texts.total(),
        "left_out_fields": ", ".join(record["field"] for record in counter.left_out.records()),
        "unused": unused.texts.total(),
        **{share: ratio(tokens, totals.total()) for share, tokens in by_share.items()},
    }


def _seen_apart(named: Mapping[str, Tokenizer], conversations: Conversations) -> Iterator[str]:
    """Its held-out part is single messages, so no whole conversation is sure to be new to it."""
    if names := trained_on(named, conversations.taken_apart()):
        yield Message(
            f"{listed(names)} trained on the messages of these conversations, which flatters the scores. Train with ",
            Setting("chat", True),
            " to hold whole conversations out.",
        )


def _rejection_note(name: str, rejected: list[tuple[Conversation, str, str]]) -> Iterator[str]:
    if own := [(one, reason) for one, tokenizer, reason in rejected if tokenizer == name]:
        yield (
            f"The template of {name} rejects {counted(len(own), 'conversation')}, which its total leaves out. "
            f"The first is {own[0][0].place}: {own[0][1]}."
        )
