"""Whether a chat template writes what a model can learn from, tried on made-up conversations."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from tokenizer_lib.analysis.health.finding import Finding
from tokenizer_lib.corpus.formats.chat_messages import REASONING, Conversation
from tokenizer_lib.recipe.chat_markers import markers_in
from tokenizer_lib.tokenizer import Segment, Tokenizer
from tokenizer_lib.tokenizer.chat.forms import ANSWER, CALL, QUESTION, RESULT, SYSTEM, THOUGHT, TOOL
from tokenizer_lib.tokenizer.chat.markers import REASONING_MARK
from tokenizer_lib.tokenizer.chat.prompts import PromptLayout, PromptWriter
from tokenizer_lib.tokenizer.chat.template import ChatTemplate, EndlessTemplateError, RejectedError
from tokenizer_lib.tokenizer.chat.turns import common_start, first_of
from tokenizer_lib.tokenizer.transformers_config import STOP_TOKENS
from tokenizer_lib.wording import listed

RUNS, END_OF_TURN = "chat template", "end of turn"
CHAT_MEANINGS = {
    RUNS: "The chat template parses, and writes a plain question and its answer.",
    "chat markers": "Each marker that the chat template writes is one token.",
    "texts and roles": "The chat template keeps each message's text, and shows who said it.",
    "start of answer": "The prompt for an answer ends where the template's own answers start.",
    END_OF_TURN: "Each turn of the assistant ends with a token at which the model stops.",
    "single BOS": "A prompt does not start with BOS twice.",
    "earlier turns": "A later turn leaves the earlier ones as they were written.",
}

_MOST_NAMED = 5
_THINKING = {**ANSWER, REASONING: THOUGHT}
_TWO_ROUNDS = [
    QUESTION,
    ANSWER,
    {"role": "user", "content": "And lions?"},
    {"role": "assistant", "content": "They hunt"},
]


def template_findings(
    tokenizer: Tokenizer, template: ChatTemplate, *, with_system: bool = True, with_calls: bool = True
) -> dict[str, Finding]:
    """By the names in ``CHAT_MEANINGS``. A template that does not run gets no other check.

    The two switches leave out what only matters for conversations that have a system message, or calls.
    """
    writer = PromptWriter(template, tokenizer.special_tokens)
    checks: list[Callable[[Tokenizer, PromptWriter], Finding]] = [
        _single_markers,
        partial(_texts_and_roles, with_system=with_system),
        _start_of_answer,
        partial(_end_of_turn, with_calls=with_calls),
        _single_bos,
        _earlier_turns,
    ]
    try:
        if (runs := _runs(writer)).status == "fail":
            return {RUNS: runs}
        return dict(zip(CHAT_MEANINGS, [runs, *(check(tokenizer, writer) for check in checks)], strict=True))
    except EndlessTemplateError as error:
        return {RUNS: Finding("fail", str(error))}


def _runs(writer: PromptWriter) -> Finding:
    from jinja2 import TemplateSyntaxError

    from tokenizer_lib.tokenizer.chat.sandbox import compiled

    try:
        for text in writer.template.texts.values():
            compiled(text)
        writer.prompt(Conversation([QUESTION, ANSWER]))
        writer.prompt(Conversation([QUESTION]), add_generation_prompt=True)
    except TemplateSyntaxError as error:
        reason = str(error.message).rstrip(".")
        return Finding("fail", f"The chat template does not parse, at line {error.lineno}: {reason}.")
    except RecursionError:
        return Finding("fail", "The chat template does not parse, because it is nested too deeply.")
    except RejectedError as error:
        return Finding("fail", f"The chat template rejects a plain question and its answer: {error.reason}.")
    return Finding("pass", "The chat template writes a question and its answer.")


def _single_markers(tokenizer: Tokenizer, writer: PromptWriter) -> Finding:
    # A template may put a marker together from parts, which only the prompt shows.
    prompt = writer.prompt(Conversation([QUESTION, ANSWER])).text
    markers = markers_in("\n".join([prompt, *writer.template.texts.values()]), tokenizer.special_tokens)
    splits = dict(zip(markers, tokenizer.split_batch(markers), strict=True))
    if broken := [marker for marker in markers if not _is_one_token(splits[marker])]:
        finding = (
            f"The chat template writes {listed(broken[:_MOST_NAMED])}, for which there is no single token. "
            "Such a marker costs more tokens, and a message can imitate it."
        )
        return Finding("warn", finding, broken[0], "|".join(part.text for part in splits[broken[0]]))
    return Finding(
        "pass", "Each marker of the chat template is one token." if markers else "The chat template writes no markers."
    )


def _texts_and_roles(tokenizer: Tokenizer, writer: PromptWriter, *, with_system: bool) -> Finding:
    under_system = [[SYSTEM, QUESTION], [SYSTEM, QUESTION, ANSWER]] if with_system else []
    for messages in ([QUESTION, ANSWER], _TWO_ROUNDS, *under_system):
        layout = writer.layout_of(messages)
        if layout and layout.missing:
            dropped = messages[layout.missing[0]]
            finding = f"The chat template drops the {dropped['role']}'s text, without an error."
            return Finding("fail", finding, dropped["content"], writer.prompt(Conversation(messages)).text)
    long = [{**message, "content": " ".join([message["content"]] * 99)} for message in _TWO_ROUNDS * 4]
    if writer.layout_of(long) and writer.prompt(Conversation(long)).left_out:
        return Finding("fail", "The chat template drops text from a long conversation, without an error.")
    rounds = writer.layout_of(_TWO_ROUNDS)
    if rounds and rounds.frame.glue[-3] == rounds.frame.glue[-4]:
        finding = "The chat template drops the roles: it writes the same before a question as before an answer."
        return Finding("fail", finding, _TWO_ROUNDS[2]["content"], writer.prompt(Conversation(_TWO_ROUNDS)).text)
    refusal = "" if writer.layout_of([SYSTEM, QUESTION]) else " It refuses a system message, with an error."
    return Finding("pass", f"The chat template keeps each text, and shows who said it.{refusal}")


def _start_of_answer(tokenizer: Tokenizer, writer: PromptWriter) -> Finding:
    headers = list(_headers(writer))
    if not headers:
        return Finding("fail", "The chat template writes no answer.")
    opening, header = writer.turn_finder.opening("user", {}), headers[0]
    shared = common_start(opening.opened, header)
    rest = header[shared:]
    # Where answers, reasoning and calls start differently, as in gpt-oss, the model itself must choose.
    common = header[shared : min(common_start(header, other) for other in headers)]
    model_chooses = opening.prompt.strip() and len(set(headers)) > 1 and not re.search(r"[\n<\[]", common)
    # A space belongs to the answer's first word.
    leads_there = rest == " " or model_chooses or _is_reasoning_block(header, shared)
    if leads_there and _is_reasoning_block(opening.opened, shared):
        return Finding("pass", "The prompt for an answer ends where answers start.")
    finding = (
        f"A prompt for an answer ends in {opening.opened!r}, but a written answer follows {header!r}. "
        "So a model is asked in a way that it never learnt."
    )
    return Finding("fail", finding)


def _headers(writer: PromptWriter) -> Iterator[str]:
    """What stands between a question and an answer, an answer with reasoning, and a call."""
    for answer in (ANSWER, _THINKING, CALL):
        layout = writer.layout_of([QUESTION, answer])
        if layout and layout.turns:
            yield layout.frame.glue[layout.turns[0].first_glue]


def _is_reasoning_block(header: str, start: int) -> bool:
    """Whether the rest of a header is nothing, or only opens or closes a block of reasoning."""
    rest = header[start:]
    if not rest.strip():
        return not rest or bool(REASONING_MARK.search(header))
    return not REASONING_MARK.sub("", rest).strip()


def _end_of_turn(tokenizer: Tokenizer, writer: PromptWriter, *, with_calls: bool) -> Finding:
    stops = writer.template.stop_tokens
    trials = {
        "The assistant's last turn": (writer.layout_of([QUESTION, ANSWER]), -1),
        "An earlier turn of the assistant": (writer.layout_of(_TWO_ROUNDS), 0),
        "A turn that calls a tool": (_with_call(writer) if with_calls else None, 0),
    }
    endings = []
    for which, (layout, place) in trials.items():
        if layout and layout.turns:
            turn = layout.turns[place]
            if turn.ending is None:
                next_header = writer.turn_finder.opening("user", {}).prompt
                return Finding(
                    "fail", _no_stop(which, layout.frame.glue[turn.last_glue], next_header, tokenizer, stops)
                )
            endings += [turn.ending] if turn.ending in stops else []
    if not endings:
        return Finding("fail", "The chat template writes no answer.")
    return Finding("pass", f"The assistant's turns end in {listed(dict.fromkeys(endings), 'or')}, where a model stops.")


def _with_call(writer: PromptWriter) -> PromptLayout | None:
    layout = writer.layout_of([QUESTION, CALL, RESULT, ANSWER], [TOOL])
    return layout if layout and not layout.lost else None


def _no_stop(which: str, after: str, next_header: str, tokenizer: Tokenizer, stops: tuple[str, ...]) -> str:
    special = first_of(tokenizer.special_tokens, after)
    if special is None or special[1] in next_header:
        return f"{which} ends in no special token, so a model never learns to stop there."
    if STOP_TOKENS in tokenizer.config:
        known = f"generation_config.json stops only at {listed(stops, 'or')}"
    else:
        known = f"the EOS token is {stops[0]}" if stops else "there is no EOS token"
    return (
        f"{which} has no stop token: {special[1]} follows it, but {known}. If that should end it, list "
        f"{tokenizer.special_tokens[special[1]]} under eos_token_id in generation_config.json."
    )


def _single_bos(tokenizer: Tokenizer, writer: PromptWriter) -> Finding:
    for messages in ([QUESTION], [QUESTION, ANSWER], [SYSTEM, QUESTION, ANSWER]):
        if writer.layout_of(messages):
            prompt = writer.prompt(Conversation(messages), add_generation_prompt=len(messages) == 1).text
            starts = [part.ids[0] for part in tokenizer.split(prompt) if part.ids and part.text.strip()][:2]
            if starts == [tokenizer.bos_token_id] * 2:
                return Finding("fail", f"The chat template writes {tokenizer.bos_token} twice.", "", prompt[:60])
    return Finding("pass", "A prompt starts with BOS once at most.")


def _earlier_turns(tokenizer: Tokenizer, writer: PromptWriter) -> Finding:
    for start in ([QUESTION, _THINKING], [QUESTION, ANSWER]):
        try:
            alone, followed = (writer.prompt(Conversation(one)) for one in (start, [*start, *_TWO_ROUNDS[2:]]))
        except RejectedError:
            continue
        if alone.learnt and not followed.text.startswith(alone.text[: alone.learnt[0][1]]):
            what = "drops the reasoning of" if THOUGHT in alone.text and THOUGHT not in followed.text else "rewrites"
            finding = (
                f"Once another question follows, the chat template {what} an answer. "
                "So a model learns only the last answer of a conversation in the form in which it must write it."
            )
            return Finding("warn", finding)
    return Finding("pass", "A later turn leaves the earlier ones as they were.")


def _is_one_token(split: list[Segment]) -> bool:
    return len(split) == len(split[0].ids) == 1 and split[0].status != "unknown"
