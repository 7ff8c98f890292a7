import pytest

import tokenizer_lib as tl
from tests.support.chats import TAKES_TURNS, WEATHER, chat, chat_tokenizer, seeded_records, with_template
from tests.support.needs import GPT2, SMOLLM2, pretrained
from tests.support.real_tokenizers import real_file, shared_case
from tokenizer_lib.corpus.formats.chat_messages import Conversation
from tokenizer_lib.tokenizer.chat.prompts import PromptWriter
from tokenizer_lib.tokenizer.chat.template import ChatTemplate


def auto(place):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(place)


@pytest.mark.parametrize("name", ["smollm2", "qwen3", "preset"])
def test_encode_chat_gives_the_ids_of_transformers(name, tmp_path):
    mine = chat_tokenizer(name)
    theirs = auto(
        SMOLLM2 if name == "smollm2" else real_file(name) if name == "qwen3" else mine.save(tmp_path / "mine")
    )
    for number, record in enumerate(seeded_records(60)):
        asked = {"tools": record.get("tools"), "add_generation_prompt": bool(number % 2)}
        expected = theirs.apply_chat_template(record["messages"], **asked)["input_ids"]
        assert mine.encode_chat(record["messages"], **asked) == expected


@pytest.mark.parametrize(
    ("case", "tools"), [("two-chat-templates", None), ("two-chat-templates", [WEATHER]), ("named-specials", None)]
)
def test_a_template_is_picked_and_given_its_tokens_as_transformers_does(case, tools):
    messages = [{"role": "user", "content": "Hi", "tool_calls": None}]
    expected = auto(shared_case(case)).apply_chat_template(messages, tools=tools)["input_ids"]
    assert tl.load(shared_case(case)).encode_chat(messages, tools) == expected


def test_a_conversation_that_was_read_brings_its_tools():
    mine = chat_tokenizer("preset")
    assert mine.encode_chat(Conversation(chat("Hi"), [WEATHER])) == mine.encode_chat(chat("Hi"), [WEATHER])
    assert mine.encode_chat(chat("Hi"), [WEATHER]) != mine.encode_chat(chat("Hi"))


@pytest.mark.parametrize(
    ("template", "words"),
    [
        (TAKES_TURNS, "rejects this conversation: Roles must alternate"),
        ("{{ messages.__class__.__mro__ }}", "unsafe"),
        ("{{ messages.append(1) }}", "unsafe"),
        ("{% for one in range(10 ** 9) %}{% endfor %}", "Range too big"),
        ("{% if %}", "rejects this conversation"),
        ([{"name": "rag", "template": "{{ 1 }}"}], "named rag, and none is the default"),
    ],
)
def test_a_template_that_fails_or_reaches_out_gets_a_clear_error(template, words):
    with pytest.raises(tl.TokenizerError, match=words):
        with_template(template).encode_chat([{"role": "assistant", "content": "Hi"}])


@pytest.mark.parametrize("messages", ["Hi", [], [chat("Hi")], [{"content": "Hi"}], None])
def test_only_one_conversation_is_taken(messages):
    with pytest.raises(tl.TokenizerError, match="Expected one conversation"):
        chat_tokenizer("preset").encode_chat(messages)


def test_a_tokenizer_without_a_template_says_how_to_get_one():
    with pytest.raises(tl.TokenizerError, match=r"gpt2 has no chat template.*preset='chat'"):
        pretrained(GPT2).encode_chat(chat("Hi"))


def written(tokenizer, messages, tools=None):
    prompt = PromptWriter(ChatTemplate.of(tokenizer), tokenizer.special_tokens).prompt(
        Conversation(messages, tools), with_authors=True
    )
    return [(part.author, prompt.text[part.start : part.end]) for part in prompt.authored], prompt


def test_a_message_is_not_mistaken_for_the_header_that_spells_it():
    parts, prompt = written(chat_tokenizer("preset"), chat("user", "assistant\n"))
    assert parts == [("user", "user"), ("assistant", "assistant\n")]
    assert prompt.text[: prompt.authored[0].start] == "<|im_start|>user\n"


def test_texts_are_found_where_a_template_trims_them_quotes_them_or_looks_inside():
    assert written(with_template(TAKES_TURNS), chat(" a b\n"))[0] == [("user", "a b")]
    as_json = with_template("{% for m in messages %}{{ m | tojson }}{% endfor %}")
    assert written(as_json, chat('a "b"\nc'))[0] == [("user", r"a \"b\"\nc")]
    parts, _ = written(chat_tokenizer("qwen3"), chat("Q", "<think>old</think>A", "R", "<think>new</think>B"))
    assert [text for _, text in parts] == ["Q", "A", "R", "new", "B"]


def test_what_a_template_does_not_write_is_counted():
    call = {
        "role": "assistant",
        "content": "",
        "tool_calls": [{"function": {"name": "weather", "arguments": {"days": 2}}}],
    }
    parts, prompt = written(chat_tokenizer("qwen3"), [*chat("Hi"), call], [WEATHER])
    assert parts[1:] == [("user", "Hi"), ("assistant", "weather"), ("assistant", '{"days": 2}')]
    assert (parts[0][0], prompt.left_out, prompt.lost) == ("tools", [], None)
    prompt = written(chat_tokenizer("smollm2"), [*chat("Hi"), call], [WEATHER])[1]
    assert prompt.left_out == [("tool_calls", "weather"), ("tools", "weather"), ("tools", "Tomorrow’s weather")]
    assert prompt.lost == "a call"


def test_encode_chat_passes_on_a_templates_own_options():
    mine, theirs = chat_tokenizer("qwen3"), auto(real_file("qwen3"))
    for options in ({"add_generation_prompt": True, "enable_thinking": False}, {"continue_final_message": True}):
        expected = theirs.apply_chat_template(chat("Hi", "So"), **options)["input_ids"]
        assert mine.encode_chat(chat("Hi", "So"), **options) == expected
        assert mine.encode_chat(chat("Hi", "So"), add_generation_prompt="enable_thinking" in options) != expected


@pytest.mark.parametrize(
    "template",
    [
        "{% set r = range(9999) %}{% for a in r %}{% for b in r %}{% for c in r %}{% endfor %}{% endfor %}{% endfor %}",
        "{% macro f(n) %}{% if n %}{{ f(n - 1) }}{{ f(n - 1) }}{% endif %}{% endmacro %}{{ f(60) }}",
        "{% set ns = namespace(s='ab') %}{% for a in range(60) %}{% set ns.s = ns.s ~ ns.s %}{% endfor %}",
        "{% set s = 'a' * 9999999 %}{% for a in range(99999) %}{{ s }}{% endfor %}",
        "{% set s = 'a' * 9999999 %}{% set t %}{% for a in range(99999) %}{{ s }}{% endfor %}{% endset %}",
        "{{ 'a' * 10 ** 11 }}",
        "{{ 9 ** (9 ** 9) }}",
    ],
)
def test_a_template_without_end_is_stopped(template, monkeypatch):
    monkeypatch.setattr("tokenizer_lib.tokenizer.chat.sandbox.MOST_SECONDS", 0.5)
    with pytest.raises(tl.TokenizerError, match=r"The chat template of odd (was still running|writes over|works out)"):
        tl.compare(with_template(template), [chat("Hi")] * 1000)


@pytest.mark.parametrize(
    "reach",
    [
        "messages.__class__.__mro__",
        "messages[0].pop('role')",
        "namespace().__class__.__mro__",
        "namespace(a=1)._Namespace__attrs.a",
    ],
)
def test_the_limited_sandbox_keeps_python_out_of_reach(reach):
    with pytest.raises(tl.TokenizerError, match="unsafe"):
        written(with_template(f"{{{{ {reach} }}}}"), chat("Hi"))


def test_stop_tokens_come_from_the_generation_config_and_outlast_saving(tmp_path):
    folder = chat_tokenizer("preset").save(tmp_path / "model")
    assert ChatTemplate.of(tl.load(folder)).stop_tokens == ("<|im_end|>",)
    ids = [chat_tokenizer("preset").token_to_id(token) for token in ("<|endoftext|>", "<|im_end|>")]
    (folder / "generation_config.json").write_text(f'{{"eos_token_id": {ids}}}')
    copy = tl.load(folder).save(tmp_path / "copy")
    assert ChatTemplate.of(tl.load(copy)).stop_tokens == ("<|endoftext|>", "<|im_end|>")
    assert auto(copy).eos_token == "<|im_end|>"
