"""Each shape reaches the prompt whole, in the form that the template takes, or is counted as left out."""

import itertools
import json
import random
import re

import pytest

import tokenizer_lib as tl
from tests.support.chats import chat, chat_case, chat_tokenizer, with_template, write_jsonl
from tokenizer_lib.analysis.scores.chat_counts import ChatCounter


def under(template, rows, **options):
    tokenizer = with_template(chat_case(template).read_text()) if template else chat_tokenizer("preset")
    return [tokenizer.decode(tokenizer.encode_chat(one)) for one in tl.read_conversations(chat_case(rows), **options)]


def case_rows(name):
    return [json.loads(line) for line in chat_case(name).read_text().splitlines()]


@pytest.mark.parametrize("rows", ["string-arguments.jsonl", "older-function-call.jsonl"])
@pytest.mark.parametrize("template", ["as-json.jinja", "by-key.jinja", None])
def test_arguments_as_text_give_the_ids_of_the_parsed_ones(template, rows, tmp_path):
    from transformers import AutoTokenizer

    (row,) = case_rows("string-arguments.jsonl")
    row["messages"][1]["tool_calls"][0]["function"]["arguments"] = {"pier": "North Quay", "count": 2}
    tokenizer = with_template(chat_case(template).read_text()) if template else chat_tokenizer("preset")
    theirs = AutoTokenizer.from_pretrained(tokenizer.save(tmp_path / "saved"))
    assert under(template, rows) == [theirs.apply_chat_template(row["messages"], row["tools"], tokenize=False)]


def test_a_template_that_needs_text_gets_text():
    tokenizer = with_template(
        "{% for m in messages %}{{ m.content }}"
        "{% for c in m.tool_calls %}{{ c.function.name + c.function.arguments }}{% endfor %}{% endfor %}"
    )
    first = tl.read_conversations(chat_case("arrow/original.jsonl"))[0]
    assert tokenizer.decode(tokenizer.encode_chat(first)) == 'When is high tide?tides{"harbour": "Oban"}'


@pytest.mark.parametrize("name", ["explicit.parquet", "inner.parquet", "json-feature.parquet", "exported.jsonl"])
def test_rows_that_went_through_arrow_are_the_original_ones(name):
    found = tl.read_conversations(chat_case(f"arrow/{name}"))
    assert [{"tools": one.tools, "messages": one} for one in found] == case_rows("arrow/original.jsonl")


def test_a_null_argument_that_is_meant_stays(tmp_path):
    call = {"type": "function", "function": {"name": "f", "arguments": {"limit": None}}}
    row = {"messages": [*chat("Hi"), {"role": "assistant", "content": None, "tool_calls": [call]}]}
    assert tl.read_conversations(write_jsonl(tmp_path / "c.jsonl", [row]))[0][1]["tool_calls"] == [call]


def test_each_row_has_its_own_template_options():
    first, second = under("row-options.jinja", "row-options.jsonl")
    assert ("Answer at once." in first, "step by step" in second) == (True, True)


@pytest.mark.parametrize("rows", ["preference-messages.json", "preference-texts.jsonl"])
def test_a_preference_gives_either_answer_and_the_verdict_names_the_other(rows):
    assert re.search(r"salty\?.*assistant\nRivers carry", under(None, rows)[0], re.DOTALL)
    assert under(None, rows, column="rejected")[0].endswith("assistant\nBecause of the fish.<|im_end|>\n")
    verdict = tl.full_comparison(chat_tokenizer("preset"), tl.read_conversations(chat_case(rows))).verdict
    assert "loses nothing" not in verdict
    assert re.search(r"The rows also hold \d+ characters of rejected", verdict)


def test_parts_may_hold_their_text_under_value():
    assert (
        "<think>Each has eight, and three eights are 24.</think>They have 24 legs."
        in under(None, "parts-with-value.jsonl")[0]
    )


def test_every_form_of_reasoning_is_the_assistants_text():
    prompts = under("thinking.jinja", "reasoning.jsonl")
    assert prompts == [prompts[0]] * 4
    assert "<think>Each spider" in prompts[0]
    chats = tl.read_conversations(chat_case("reasoning.jsonl"))
    assert all("Each spider" in text for text in chats.corpus)
    assert sum("Each spider" in text for text in tl.read_corpus(chat_case("reasoning.jsonl"))) == 4
    scores = tl.compare(with_template(chat_case("thinking.jinja").read_text()), chats).iloc[0]
    assert (scores["left_out"], scores["assistant_share"] > 0.6) == (0, True)


def test_a_developer_is_the_system_unless_the_template_knows_better():
    (row,) = tl.corpus.conversations_in([[{"role": "developer", "content": "Be kind"}, *chat("Hi")]])
    knows = with_template("{% for m in messages %}{{ 'D:' if m.role == 'developer' }}{{ m.content }}{% endfor %}")
    for name in ("qwen3", "preset"):
        assert "<|im_start|>system\nBe kind" in chat_tokenizer(name).decode(chat_tokenizer(name).encode_chat(row))
    assert knows.decode(knows.encode_chat(row)) == "D:Be kindHi"


def answered(**fields):
    return {"messages": [*chat("Q"), {"role": "assistant", "content": "A", **fields}]}


CALLED = {"tool_calls": [{"type": "function", "function": {"name": "f", "arguments": {"x": 3}}}]}


@pytest.mark.parametrize(
    ("row", "clean"),
    [
        (answered(tool_calls=[{"name": "f", "args": {"x": 3}}]), answered(**CALLED)),
        (answered(tool_calls=[{"function": {"name": "f", "parameters": {"x": 3}}}]), answered(**CALLED)),
        (answered(tool_calls=[{"type": "custom", "custom": {"name": "f", "input": {"x": 3}}}]), answered(**CALLED)),
        (answered(function_call={"name": None}, tool_calls=""), answered()),
        (answered(weight="0"), answered(weight=0)),
        (answered(loss=False), answered(weight=0)),
        (answered(reasoning_content=["Hm"], thinking=False), answered(reasoning_content="Hm")),
        (answered(content={"type": "text", "text": "A"}), answered()),
        (answered(content=None, text="A"), answered()),
        ({"messages": chat("Q"), "output": "A"}, answered()),
        ({"prompt": "Q", "completion": "A", "label": False}, answered(weight=0)),
        ({"instruction": "Square", "input": 7, "output": 49}, {"messages": chat("Square\n\n7", "49")}),
        (
            {
                "conversations": [
                    *chat("Q"),
                    {"from": "gpt", "value": "A", "weight": 0},
                    {"from": "function_call", "value": '{"name": "f", "arguments": {"x": 3}}', "weight": 1},
                ]
            },
            answered(weight=0, **CALLED),
        ),
    ],
)
def test_other_spellings_give_the_same_conversation(row, clean, tmp_path):
    assert tl.read_conversations(write_jsonl(tmp_path / "c.jsonl", [row]))[0] == clean["messages"]


@pytest.mark.parametrize("result", [[], [{"type": "file", "name": "a.txt"}]])
def test_a_tools_own_list_is_no_list_of_parts(result, tmp_path):
    row = {"messages": [*answered(**CALLED)["messages"], {"role": "tool", "content": result}]}
    assert json.loads(tl.read_conversations(write_jsonl(tmp_path / "c.jsonl", [row]))[0][-1]["content"]) == result


def test_a_call_with_no_name_is_a_broken_row(tmp_path):
    with pytest.raises(tl.CorpusError, match="line 1 has a tool call with no name"):
        tl.read_conversations(write_jsonl(tmp_path / "c.jsonl", [answered(tool_calls=[{"arguments": {}}])]))


def shapes(word):
    """Each has a word of its own in every field. "+" marks those that a complete template must write."""

    def said():
        return word("+")

    def function():
        return {"name": said(), "description": said()}

    def schema():
        return {"type": "object", "properties": {"to": {"type": "string", "description": said(), "enum": [said()]}}}

    def message(role, **more):
        return {"role": role, "content": said(), **more}

    def text(kind="text"):
        return {"type": kind, "text": said()}

    def arguments():
        return {"to": said(), "id": said(), "more": [{"type": said()}]}

    def call():
        return {"name": said(), "arguments": json.dumps(arguments())}

    yield {
        "id": word(),
        "meta": {"tags": [word()]},
        "system": word(),
        "tools": [{"type": "function", "function": {**function(), "parameters": schema()}}],
        "chat_template_kwargs": {"style": word()},
        "documents": [{"title": word(), "text": word()}],
        "messages": [
            message("system"),
            message("developer"),
            {"role": "user", "name": word(), "content": [text(), {"type": "image_url", "image_url": {"url": word()}}]},
            message(
                "assistant",
                reasoning=said(),
                note=word(),
                tool_calls=[{"type": "function", "function": call(), "why": word()}],
            ),
            message("tool"),
            {"role": "assistant", "content": None, "refusal": said()},
        ],
    }
    yield {
        "functions": [{**function(), "parameters": schema()}],
        "messages": [message("user"), message("assistant", function_call=call()), message("function")],
    }
    yield {
        "model": word(),
        "system": [text(), text()],
        "tools": [{**function(), "input_schema": schema()}],
        "messages": [
            message("user"),
            {
                "role": "assistant",
                "content": [
                    {"type": "thinking", "thinking": said(), "signature": word()},
                    {"type": "redacted_thinking", "data": word()},
                    {**text(), "citations": [{"cited_text": word()}]},
                    {"type": "tool_use", "id": "a", "name": said(), "input": arguments()},
                ],
            },
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": [text()]}, text()]},
            message("assistant"),
        ],
    }
    yield {
        "instructions": said(),
        "tools": [{"type": "function", **function(), "parameters": schema()}],
        "input": [
            {"type": "message", "role": "user", "content": [text("input_text")]},
            {"type": "reasoning", "summary": [text("summary_text")], "encrypted_content": word()},
            {"type": "function_call", "call_id": "a", **call()},
            {"type": "function_call", "call_id": "b", **call()},
            {"type": "function_call_output", "call_id": "a", "output": said()},
            {"type": "function_call_output", "call_id": "b", "output": said()},
            {"type": "web_search_call", "action": {"query": word()}},
        ],
        "output": [
            {"type": "reasoning", "content": [text("reasoning_text")]},
            {"type": "message", "role": "assistant", "content": [text("output_text")]},
        ],
    }
    yield {"instructions": said(), "input": said(), "output": [message("assistant")]}
    yield {
        "input": {"messages": [message("user")], "tools": [{"type": "function", "function": function()}]},
        "preferred_output": [message("assistant")],
        "non_preferred_output": [{"role": "assistant", "content": word()}],
    }
    yield {
        "system": said(),
        "tools": json.dumps([function()]),
        "conversations": [
            {"from": "human", "value": said(), "lang": word()},
            {"from": "function_call", "value": json.dumps(call()), "note": word()},
            {"from": "observation", "value": said()},
            {"from": "gpt", "value": said()},
        ],
    }
    yield {"instruction": said(), "input": said(), "output": said(), "history": [[said(), said()]], "text": word()}
    yield {"instruction": said(), "context": said(), "response": said(), "history": [word()], "category": word()}
    yield {"prompt": [message("user")], "completion": [message("assistant")], "reasoning": word()}
    yield {"system": said(), "question": said(), "chosen": said(), "rejected": word()}
    yield {
        "custom_id": word(),
        "model": word(),
        "body": {"model": word(), "messages": [message("user"), message("assistant")]},
    }


@pytest.mark.parametrize("name", ["preset", "qwen3", "smollm2"])
def test_a_word_in_any_field_of_any_shape_is_in_the_prompt_or_in_the_count(name, tmp_path):
    draw, numbers, planted = random.Random(0), itertools.count(), {}

    def word(mark=""):
        planted[text := "".join(draw.choices("abcdefgh", k=6)) + f"x{next(numbers)}x"] = mark
        return text

    for row in shapes(word):
        chats = tl.read_conversations(write_jsonl(tmp_path / "c.jsonl", [row]))
        prompt = ChatCounter(chat_tokenizer(name), name).prompt(chats[0])
        left_out = [text for _, text in (*prompt.left_out, *chats[0].unused_texts())]
        for text, mark in planted.items():
            assert (text in prompt.text) != (text in " ".join(left_out)), (text, row)
            assert text in prompt.text or not mark or name != "preset", (text, row)
        table = tl.compare(chat_tokenizer(name), chats, basic=True).attrs["left_out"]
        assert sum(one["characters"] for one in table) == sum(map(len, left_out))
        planted.clear()
