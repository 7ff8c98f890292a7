"""Every chat template that the ``trl`` package ships, against ``transformers``."""

import json
import re
from collections import Counter

import pytest

from tests.support.chats import seeded_records
from tests.support.trl_templates import trl_templates, trl_tokenizer
from tokenizer_lib.analysis.health.chat import template_findings
from tokenizer_lib.corpus.formats.chat_messages import conversation_of
from tokenizer_lib.tokenizer.chat.prompts import PromptWriter
from tokenizer_lib.tokenizer.chat.template import ChatTemplate, RejectedError

pytestmark = pytest.mark.slow

FAULTS = {
    r"glm.*(?<!_training)": "The assistant's last turn ends in no special token",  # the next header ends a turn
    r"deepseek(_r1_distill|v3_v3).*": "A turn that calls a tool has no stop token",  # only a second call gets one
    r"mistral_(7b_v0_3|nemo).*": "drops the system's text",  # it is written only if the user speaks last
}
OTHER_MASKS = {
    r"diffusion_gemma.*": "its mask leaves out the stop token",
    r"deepseek(_r1_distill|v3_v3).*": "a call has no stop token",
    r"(laguna|laguna_v2|minicpmv4_7|qwen3_5_nothink)_training": "its mask leaves out the reasoning",
    r"deepseekv4.*": "its mask leaves out a </think> that no prompt supplies",
}


def conversations():
    """With turns in order, and arguments as a table."""
    for record in seeded_records(40, seed=1):
        messages = json.loads(json.dumps(record["messages"]).replace('"{\\"days\\":3}"', '{"days": 3}'))
        if "tools" in record:
            messages[-3]["tool_calls"][0]["id"] = messages[-2]["tool_call_id"] = "call00001"
            if messages[-4]["role"] == "assistant":
                del messages[-4]
        yield conversation_of(messages, record.get("tools"), Counter())


def by_transformers(template, conversation, messages):
    from transformers.utils.chat_template_utils import render_jinja_template

    source = template.texts["default"]
    try:
        (text,), masks = render_jinja_template(
            [messages], conversation.tools, None, source, "endgeneration" in source, **template.tokens
        )
    except Exception:
        return None, None
    return text, masks[0] if masks else None


def cause(name, known):
    return next((words for pattern, words in known.items() if re.fullmatch(pattern, name)), None)


@pytest.fixture(scope="module")
def writers():
    tokenizers = map(trl_tokenizer, trl_templates())
    return {one: PromptWriter(ChatTemplate.of(one), one.special_tokens) for one in tokenizers}


def test_none_fails_a_check_without_a_known_cause(writers):
    assert len(writers) > 200
    for tokenizer, writer in writers.items():
        failed = [one.finding for one in template_findings(tokenizer, writer.template).values() if one.status == "fail"]
        expected = cause(tokenizer.name, FAULTS)
        assert [expected in finding for finding in failed if expected] == [True] if expected else not failed, tokenizer


def test_prompts_and_labels_are_those_of_transformers(writers):
    compared = Counter()
    for tokenizer, writer in writers.items():
        for conversation in conversations():
            form = writer.template.form(conversation.tools)
            text, mask = by_transformers(writer.template, conversation, form.laid_out(form.fitted(conversation)))
            try:
                prompt = writer.prompt(conversation)
            except RejectedError:
                assert text is None, tokenizer
                continue
            assert (prompt.text, prompt.learnt is None) == (text, False), tokenizer
            # The form changes a prompt only where the template would have refused, garbled or dropped something.
            as_given, _ = by_transformers(writer.template, conversation, list(conversation))
            if as_given not in (None, text):
                assert re.match("deepseek|idefics|llava|smolvlm|muse_spark", tokenizer.name), tokenizer
            compared["prompts"] += 1
            if mask and not prompt.lost and not cause(tokenizer.name, OTHER_MASKS):
                check_spans(tokenizer, text, prompt.learnt, mask, writer.turn_finder.opening("user", {}).prompt)
                compared["masks"] += 1
    assert compared["prompts"] > 7500
    assert compared["masks"] > 2000


def check_spans(tokenizer, text, ours, theirs, header):
    """Theirs may have the header before a turn, and a line end after its stop token."""
    joined = []
    for start, end in theirs:
        if joined and joined[-1][1] == start and tokenizer.name.startswith("gemma4"):  # a turn has several blocks
            start = joined.pop()[0]
        if text[start:end].strip() not in ("", tokenizer.eos_token):
            joined.append((start, end))
    assert len(ours) == len(joined), tokenizer
    for (start, end), (their_start, their_end) in zip(ours, joined, strict=True):
        assert not text[start:their_start].strip(), tokenizer
        assert text[their_start:start].strip() in header, tokenizer
        assert text[start:their_end].rstrip() == text[start:end], tokenizer
