"""One conversation under several tokenizers: each one's prompt, split into tokens."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

from tokenizer_lib.analysis.scores.chat_counts import TEMPLATE, ChatCounter, template_to_lend
from tokenizer_lib.analysis.scores.inputs import Tokenizers, by_name
from tokenizer_lib.analysis.scores.left_out import LeftOut
from tokenizer_lib.corpus.conversations import conversations_in
from tokenizer_lib.corpus.formats.chat_messages import ChatMessage, Conversation, is_message
from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.tokenizer import Segment
from tokenizer_lib.tokenizer.chat.authors import Authored
from tokenizer_lib.tokenizer.chat.prompts import Prompt, Span
from tokenizer_lib.tokenizer.chat.template import ChatTemplate, EndlessTemplateError, RejectedError
from tokenizer_lib.workflows.requests.judging import PromptRequest, SplitRequest
from tokenizer_lib.workflows.sources import GivenTokenizer, TokenizerSource, open_by_name
from tokenizer_lib.workflows.split import SplitRow, Splits, Written, run_split, split_row


def compare_splits(tokenizers: Tokenizers, text: str | list[ChatMessage]) -> Splits:
    """One text under each tokenizer, or one conversation under each chat template. A notebook draws linked rows."""
    sources = [GivenTokenizer.of(tokenizer, name) for name, tokenizer in by_name(tokenizers).items()]
    if isinstance(text, str):
        return run_split(SplitRequest(sources, text))
    if not isinstance(text, list) or not text or not all(map(is_message, text)):
        raise TokenizerError(
            f"Cannot split {repr(text)[:60]}. Give one text, or one conversation such as "
            '[{"role": "user", "content": "Hi"}].'
        )
    conversations = conversations_in([text])
    assert conversations is not None
    return run_prompts(PromptRequest(sources, conversations[0]))


def run_prompts(request: PromptRequest, progress: Progress = silent) -> Splits:
    """A template that rejects the conversation gets a note, and the others are still shown."""
    lent = lent_template(request.borrow_template)
    rows, rejections = [], []
    for name, tokenizer in open_by_name(request.tokenizers).items():
        try:
            rows.append(_row(ChatCounter(tokenizer, name, lent), request.conversation, request))
        except (RejectedError, EndlessTemplateError) as error:
            rejections.append(str(error))
    if not rows:
        raise TokenizerError(" ".join(rejections))
    unused = LeftOut()
    unused.add(request.conversation.unused_texts(), request.conversation)
    about_row = [f"The row also holds {unused.in_words()}, which no prompt takes."] if unused else []
    return Splits(request, rows, notes=(*rejections, *about_row))


def lent_template(lender: TokenizerSource | str | None) -> ChatTemplate | None:
    return template_to_lend(lender if isinstance(lender, str | None) else lender.open())


def _row(counter: ChatCounter, conversation: Conversation, request: PromptRequest) -> SplitRow:
    prompt = counter.prompt(conversation, add_generation_prompt=request.add_generation_prompt)
    counts = counter.counts([conversation], [prompt])[0].by_author
    row = split_row(counter.tokenizer, prompt.text, name=counter.name)
    # The markers and the spaces around them are not the visitor's text, so only that is judged.
    texts = [prompt.text[part.start : part.end] for part in prompt.authored or ()]
    own = [split_row(counter.tokenizer, text, special_as_text=True) for text in texts]
    if counter.template is None:
        row = _text_by_text(row, prompt, own)
    row = replace(
        row,
        tokens=counts.total(),
        exact=all(one.exact for one in own) if own else row.exact,
        written=None if prompt.authored is None else [_written(part, prompt.authored) for part in row.segments],
        learnt=None if prompt.learnt is None else [_is_learnt(part, prompt.learnt) for part in row.segments],
        template_tokens=None if prompt.authored is None or counter.basis == "none" else counts[TEMPLATE],
        estimate=counter.basis == "estimate",
        remarks=tuple(counter.notes()),
    )
    # The end of a prompt is where the model takes over.
    return row if request.shown is None else row.ending(request.shown)


def _text_by_text(row: SplitRow, prompt: Prompt, own: Sequence[SplitRow]) -> SplitRow:
    """Without a template each text is encoded alone, and the blank lines between them cost nothing."""
    segments: list[Segment] = []
    for part, one in zip(prompt.authored or (), own, strict=True):
        if segments:
            segments.append(Segment(prompt.text[segments[-1].end : part.start], segments[-1].end, (), (), "dropped"))
        segments += [segment._replace(start=part.start + segment.start) for segment in one.segments]
    token_bytes = {token_id: spelt for one in own for token_id, spelt in one.token_bytes.items()}
    return replace(row, segments=segments, token_bytes=token_bytes)


def _written(segment: Segment, authored: Sequence[Authored]) -> Written | None:
    place = bisect_right(authored, segment.start, key=lambda part: part.end)
    if place == len(authored) or authored[place].start >= segment.end:
        return None
    part = authored[place]
    return Written(part.author, part.part, segment.start - part.start)


def _is_learnt(segment: Segment, spans: Sequence[Span]) -> bool:
    return any(start < segment.end and segment.start < end for start, end in spans)
