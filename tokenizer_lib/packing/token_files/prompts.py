"""Conversations on their way into token files: each becomes its prompt, and the spans that a model should learn."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tokenizer_lib.analysis.health.chat import END_OF_TURN, template_findings
from tokenizer_lib.analysis.health.chat_data import FaultyRows, faults_of, late_answer
from tokenizer_lib.analysis.scores.chat_counts import MarkersInMessages
from tokenizer_lib.analysis.scores.left_out import LeftOut
from tokenizer_lib.corpus import Conversations, Corpus
from tokenizer_lib.corpus.blocks import in_blocks
from tokenizer_lib.corpus.formats.chat_messages import Conversation
from tokenizer_lib.corpus.reading import Reading, Source
from tokenizer_lib.errors import Message, PackError, Setting
from tokenizer_lib.packing.token_files.options import TokenFileOptions
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.chat.markers import Markers
from tokenizer_lib.tokenizer.chat.prompts import Prompt, PromptWriter, Span
from tokenizer_lib.tokenizer.chat.template import ChatTemplate, RejectedError

_BEFORE_SPANS = "\0"


class TemplateGate:
    """Refuses a template that fails a check, before any conversation is read.

    A fault that shows only with a system message, or with a call, waits for the first conversation that has one.
    """

    def __init__(self, tokenizer: Tokenizer, options: TokenFileOptions) -> None:
        self._tokenizer, self._template = tokenizer, ChatTemplate.required(tokenizer)
        findings = template_findings(tokenizer, self._template)
        self.notes = [one.finding for one in findings.values() if one.status != "pass"]
        self._is_open = options.despite_checks or all(one.status != "fail" for one in findings.values())
        self._passed: set[tuple[bool, bool]] = set()
        self.admit(Conversation())

    def admit(self, conversation: Conversation) -> None:
        if self._is_open:
            return
        with_system = any(message["role"] in ("system", "developer") for message in conversation)
        with_calls = any("tool_calls" in message for message in conversation)
        if (with_system, with_calls) not in self._passed:
            findings = template_findings(
                self._tokenizer, self._template, with_system=with_system, with_calls=with_calls
            )
            if failed := {name: one.finding for name, one in findings.items() if one.status == "fail"}:
                raise self._refusal(failed, conversation.place if conversation else "conversations")
            self._passed.add((with_system, with_calls))

    def _refusal(self, failed: dict[str, str], what: str) -> PackError:
        problem = f"{self._tokenizer.name} is not fit to train on {what}. {' '.join(failed.values())}"
        naming = Message(" name the token that ends a turn (", Setting("eos_token", ...), "),")
        anyway = Message(" or write the files all the same (", Setting("despite_checks", True), ").")
        return PackError(f"{problem} Correct the template,", naming if END_OF_TURN in failed else "", anyway)


def as_document(prompt: Prompt) -> bytes:
    """It holds no place, so that equal conversations are equal documents, and none is in both splits."""
    spans = " ".join([f"{start} {end}" for start, end in prompt.learnt or ()])
    return f"{prompt.text}{_BEFORE_SPANS}{spans}".encode()


def from_document(document: str) -> tuple[str, list[Span]]:
    text, _, spans = document.rpartition(_BEFORE_SPANS)
    edges = list(map(int, spans.split()))
    return text, list(zip(edges[::2], edges[1::2], strict=True))


@dataclass
class ChatFindings:
    """Of one pass over the conversations."""

    left_out: LeftOut = field(default_factory=LeftOut)
    faulty: FaultyRows = field(default_factory=FaultyRows)

    def warnings(self) -> Iterator[str]:
        if self.left_out:
            yield f"The files leave out {self.left_out.in_words()}, first in {self.left_out.first_place}."
        yield from self.faulty.sentences()


@dataclass
class Prompts:
    """A source of documents. Special tokens inside messages stand there as their aliases, unless they are wanted."""

    conversations: Conversations
    tokenizer: Tokenizer
    options: TokenFileOptions
    context_length: int
    findings: ChatFindings = field(default_factory=ChatFindings)
    """Those of the last pass that was finished."""

    def __post_init__(self) -> None:
        self._gate = TemplateGate(self.tokenizer, self.options)
        self._writer = PromptWriter(ChatTemplate.required(self.tokenizer), self.tokenizer.special_tokens)
        self._markers = Markers(self.tokenizer.special_tokens)

    def as_corpus(self) -> Corpus:
        whole = self.conversations.corpus
        return Corpus(self, name=whole.name, unit=whole.unit, origin=whole.origin)

    def blocks(self, reading: Reading) -> Iterator[bytes]:
        return in_blocks(self._documents(reading))

    def parts(self, target_bytes: int) -> list[Source]:
        return [self]

    def _documents(self, reading: Reading) -> Iterator[bytes]:
        findings, markers, causes = ChatFindings(), MarkersInMessages(self.tokenizer), set[str]()
        for conversation in self.conversations.read(reading):
            self._gate.admit(conversation)
            findings.left_out.add(conversation.unused_texts(), conversation)
            # A marker may show only once the arguments are parsed, since JSON can escape it.
            conversation[:] = self._writer.template.form(conversation.tools).fitted(conversation)
            if markers.find(conversation) and not self.options.markers_as_tokens:
                conversation = self._with_markers_hidden(conversation)
            if prompt := self._prompt(conversation, reading, causes):
                findings.left_out.add(prompt.left_out, conversation)
                findings.faulty.add(faults_of(conversation), conversation)
                findings.faulty.add(late_answer(prompt, self.tokenizer, self.context_length), conversation)
                yield as_document(prompt)
        self.findings = findings
        reading.notes += [*self._gate.notes, *markers.notes(as_text=not self.options.markers_as_tokens)]

    def _prompt(self, conversation: Conversation, reading: Reading, causes: set[str]) -> Prompt | None:
        """Of the rows that are skipped for one cause, only the first is named. ``causes`` has those met so far."""
        reason, fix = "conversation with a lost turn", "Use a tokenizer whose template writes it"
        try:
            prompt = self._writer.prompt(conversation)
        except RejectedError as error:
            reason, fix, cause = "rejected conversation", "Repair it", ("rejects", f": {error.reason}")
        else:
            if prompt.learnt is None:
                cause = "changes", " so much that its answers cannot be found"
            elif prompt.lost:
                cause = f"does not write {prompt.lost} in", ", so a model would learn to skip it"
            else:
                return prompt
        if "".join(cause) in causes:
            reading.skip(reason)
        else:
            causes.add("".join(cause))
            problem = f"The chat template of {self.tokenizer.name} {cause[0]} {conversation.place}{cause[1]}"
            reading.bad(reason, problem, fix)
        return None

    def _with_markers_hidden(self, conversation: Conversation) -> Conversation:
        messages, tools, options = self._markers.hidden_in([conversation, conversation.tools, conversation.options])
        return Conversation(messages, tools, options, conversation.file, conversation.row)
