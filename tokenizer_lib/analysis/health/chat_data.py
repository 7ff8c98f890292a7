"""What is wrong with conversations as training data, by row."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from tokenizer_lib.analysis.health.finding import Finding
from tokenizer_lib.corpus.formats.chat_messages import ChatMessage, Conversation
from tokenizer_lib.errors import Setting, WorkbenchError
from tokenizer_lib.settings import DEFAULT_CONTEXT_LENGTH
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.chat.prompts import Prompt, PromptWriter
from tokenizer_lib.tokenizer.chat.template import ChatTemplate, RejectedError
from tokenizer_lib.wording import counted, listed

KNOWN_ROLES = ("system", "developer", "user", "assistant", "tool")
NO_ANSWER = "no answer"

_MOST_NAMED = 5
_MOST_KINDS = 12
_NO_LIMIT = 10**9  # transformers writes 10**30 for a model that states none
_CALL_AS_TEXT = re.compile(r"<(tool_?call|function)")


def faults_of(conversation: Conversation) -> Iterable[str]:
    """Each completes "This conversation has …"."""
    found: dict[str, None] = {}
    before: ChatMessage = {"role": ""}
    caller = None
    for message in conversation:
        role = message["role"]
        if role == "assistant":
            caller = message
            if not message["content"].strip() and "tool_calls" not in message:
                found["an empty answer"] = None
            if before["role"] == role:
                found["two assistant turns in a row"] = None
        elif role == "tool":
            if not (before["role"] in ("assistant", "tool") and caller and _is_called_by(message, caller)):
                found["a tool result with no call"] = None
        elif role not in KNOWN_ROLES:
            found[f"the unknown role {role[:30]!r}"] = None
        before = message
    if caller and all(one.get("weight") == 0 for one in conversation if one["role"] == "assistant"):
        found["only answers of weight 0"] = None
    return found if caller else [NO_ANSWER, *found]


def past_context(context_length: int) -> str:
    return f"no answer within the first {context_length:,} tokens"


def settle_context_length(tokenizer: Tokenizer, given: int | None) -> int:
    """By default its model's, if it says."""
    if given is not None and not (isinstance(given, int) and given > 0):
        raise WorkbenchError(Setting("context_length"), f" is {given!r}. A context length is at least 1 token.")
    stated = tokenizer.config.get("model_max_length")
    return given or (stated if isinstance(stated, int) and 0 < stated < _NO_LIMIT else DEFAULT_CONTEXT_LENGTH)


def late_answer(prompt: Prompt, tokenizer: Tokenizer, context_length: int) -> list[str]:
    """The fault, or nothing. No token is shorter than a byte, so few prompts need to be encoded for this."""
    before = prompt.text[: prompt.learnt[0][0]] if prompt.learnt else ""
    may_be_late = len(before.encode()) >= context_length
    is_late = may_be_late and len(tokenizer.encode(before, add_special_tokens=False)) >= context_length
    return [past_context(context_length)] if is_late else []


def data_finding(conversations: Iterable[Conversation], tokenizer: Tokenizer | None, context: int | None) -> Finding:
    """With a ``tokenizer``, they are also put through its template."""
    faulty, count = FaultyRows(), 0
    writer = None if tokenizer is None else PromptWriter(ChatTemplate.required(tokenizer), tokenizer.special_tokens)
    for conversation in conversations:
        count += 1
        faulty.add(faults_of(conversation), conversation)
        if writer is None or tokenizer is None:
            continue
        try:
            prompt = writer.prompt(conversation)
        except RejectedError as error:
            faulty.add([f"something that the template rejects ({error.reason})"], conversation)
            continue
        faulty.add([f"{prompt.lost} that the template does not write"] if prompt.lost else [], conversation)
        faulty.add(late_answer(prompt, tokenizer, settle_context_length(tokenizer, context)), conversation)
    if faulty.counts:
        return Finding("warn", " ".join(faulty.sentences()))
    return Finding("pass", f"{counted(count, 'conversation')}: each has an answer, and its turns are in order.")


class FaultyRows:
    """How many conversations have each fault, and the first few."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._firsts: dict[str, list[Conversation]] = {}

    def add(self, faults: Iterable[str], conversation: Conversation) -> None:
        for fault in faults:
            self.counts[fault] += 1
            if self.counts[fault] <= _MOST_NAMED:
                self._firsts.setdefault(fault, []).append(Conversation(file=conversation.file, row=conversation.row))

    def sentences(self) -> Iterator[str]:
        for fault, count in self.counts.most_common(_MOST_KINDS):
            firsts = self._firsts[fault]
            places = [one.place for one in firsts]
            if len(firsts) > 1 and len({one.file for one in firsts}) == 1:
                rows = listed(f"{one.row:,}" for one in firsts)
                places = [f"rows {rows} of {firsts[0].file}" if firsts[0].file else f"conversations {rows}"]
            which = ": " if count == len(firsts) else ", such as "
            yield f"{counted(count, 'conversation has', 'conversations have')} {fault}{which}{listed(places)}."


def _is_called_by(result: ChatMessage, caller: ChatMessage) -> bool:
    if "tool_calls" not in caller:
        return bool(_CALL_AS_TEXT.search(caller["content"]))
    ids = [call["id"] for call in caller["tool_calls"] if "id" in call]
    return not ids or result.get("tool_call_id", ids[0]) in ids
