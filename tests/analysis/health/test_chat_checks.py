import pytest

import tokenizer_lib as tl
from tests.support.chats import chat, chat_tokenizer, with_template
from tests.support.training import trained
from tokenizer_lib.analysis.health.chat import CHAT_MEANINGS, template_findings
from tokenizer_lib.tokenizer.chat.template import ChatTemplate

SOUND = {
    "start": "",
    "only": "true",
    "header": "<|im_start|>{{ m.role }}\n",
    "text": "{{ m.content }}",
    "end": "<|im_end|>",
    "prompt": "<|im_start|>assistant\n",
}
CHATML = (
    "START{% for m in messages if ONLY %}HEADERTEXTEND{{ '\\n' }}{% endfor %}"
    "{% if add_generation_prompt %}PROMPT{% endif %}"
)
CALLS = "{{ m.content }}{% for c in m.tool_calls or [] %}{{ c.function | tojson }}{% endfor %}"


def chatml(**changes):
    template = CHATML
    for name, text in (SOUND | changes).items():
        template = template.replace(name.upper(), text)
    return with_template(template, bos="<|endoftext|>")


def not_passed(tokenizer):
    findings = template_findings(tokenizer, ChatTemplate.of(tokenizer))
    return {name: (one.status, one.finding) for name, one in findings.items() if one.status != "pass"}


@pytest.mark.parametrize("name", ["preset", "smollm2"])
def test_a_sound_chat_tokenizer_passes(name):
    assert tl.check(chat_tokenizer(name)).loc[list(CHAT_MEANINGS), "status"].tolist() == ["pass"] * 7


@pytest.mark.parametrize("tokenizer", [trained, lambda: chat_tokenizer("preset")])
def test_our_own_defaults_get_no_warning(tokenizer):
    assert set(tl.check(tokenizer())["status"]) == {"pass"}


def test_a_tokenizer_without_a_template_gets_no_chat_checks():
    assert "chat markers" not in tl.check(trained()).index


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"start": "{{ bos_token }}"},
        {"prompt": "<|im_start|>assistant\n<think>\n"},
        {"prompt": "<|im_start|>assistant\n<think>\n\n</think>\n\n"},
        {
            "header": "{{ '<|im_start|>' if m.role != 'assistant' }}",
            "end": "{{ '<|im_end|>' if m.role == 'assistant' else 'Answer:' }}",
            "prompt": "",
        },
    ],
)
def test_sound_variants_pass(changes):
    assert not_passed(chatml(**changes)) == {}


@pytest.mark.parametrize(
    ("changes", "check", "words"),
    [
        ({"text": "{{ m.content }"}, "chat template", "does not parse, at line 2"),
        ({"text": "{{ m.content | no_such_filter }}"}, "chat template", "does not parse"),
        ({"text": "{{ 1 / 0 }}"}, "chat template", "rejects a plain question"),
        ({"text": "{{ 'a' * 10 ** 12 }}"}, "chat template", "writes over"),
        ({"only": "m.role != 'system'"}, "texts and roles", "drops the system's text"),
        ({"text": "{{ m.content if m.role != 'user' }}"}, "texts and roles", "drops the user's text"),
        ({"header": "<|im_start|>\n", "prompt": "<|im_start|>\n"}, "texts and roles", "drops the roles"),
        ({"text": "{{ m.content[:40] }}"}, "texts and roles", "drops text from a long conversation"),
        ({"text": "{{ m.content if loop.revindex < 5 }}"}, "texts and roles", "drops text from a long conversation"),
        ({"start": "{{ bos_token * 2 if add_generation_prompt }}"}, "single BOS", "twice"),
        ({"prompt": ""}, "start of answer", "asked in a way that it never learnt"),
        ({"prompt": "<|im_start|>model\n"}, "start of answer", "model"),
        ({"prompt": "<|im_start|>assistant"}, "start of answer", "never learnt"),
        ({"prompt": "<|im_start|>assistant\n\n"}, "start of answer", "never learnt"),
        ({"prompt": "<|im_start|>", "text": CALLS}, "start of answer", "never learnt"),
        ({"end": ""}, "end of turn", "last turn ends in no special token"),
        ({"end": "<|endoftext|>"}, "end of turn", "<|endoftext|> follows it, but the EOS token is <|im_end|>"),
        ({"end": "{{ '<|im_end|>' if loop.last or m.role != 'assistant' }}"}, "end of turn", "An earlier turn"),
        ({"text": CALLS, "end": "{{ '<|im_end|>' if not m.tool_calls }}"}, "end of turn", "A turn that calls a tool"),
        ({"start": "{{ bos_token }}<|endoftext|>"}, "single BOS", "writes <|endoftext|> twice"),
    ],
)
def test_a_broken_template_fails_its_check_and_writes_no_files(changes, check, words, tmp_path):
    tokenizer = chatml(**changes)
    found = not_passed(tokenizer)
    assert [name for name, (status, _) in found.items() if status == "fail"] == [check]
    assert words in found[check][1]
    call = {"role": "assistant", "content": "", "tool_calls": [{"function": {"name": "f", "arguments": {}}}]}
    with pytest.raises(tl.WorkbenchError, match="is not fit to train on"):
        tl.write_tokens(tokenizer, [[{"role": "system", "content": "Hm"}, *chat("Hi"), call]], tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_generation_config_decides_what_stops_a_model(tmp_path):
    folder = chatml(end="<|endoftext|>").save(tmp_path / "model")
    (folder / "generation_config.json").write_text('{"eos_token_id": [0, 2]}')
    assert tl.load(folder).id_to_token(0) == "<|endoftext|>"
    assert not_passed(tl.load(folder)) == {}
    (folder / "generation_config.json").write_text('{"eos_token_id": 1}')
    assert "generation_config.json stops only at <|im_start|>" in not_passed(tl.load(folder))["end of turn"][1]


def test_a_later_turn_that_rewrites_an_earlier_one_gets_a_warning():
    status, finding = not_passed(chat_tokenizer("qwen3"))["earlier turns"]
    assert (status, "drops the reasoning" in finding) == ("warn", True)


@pytest.mark.parametrize("start", ["<|start|>", "[INST]", "<start_of_turn>", "{{ '<|' + m.role + '|>' }}"])
def test_a_marker_that_is_split_gets_a_warning(start):
    markers = tl.check(chatml(text=start + "{{ m.content }}")).loc["chat markers"]
    assert markers["status"] == "warn"
    assert markers["result"].count("|") > markers["example"].count("|")
