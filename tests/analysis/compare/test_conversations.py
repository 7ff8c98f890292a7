import json
import math

import numpy as np
import pytest

import tokenizer_lib as tl
from tests.support.chats import TAKES_TURNS, chat, chat_case, chat_tokenizer, seeded_records, with_template, write_jsonl
from tests.support.needs import BERT, GPT2, pretrained
from tests.support.real_tokenizers import real
from tokenizer_lib.internals import copy_of


@pytest.fixture(scope="module")
def chats_file(tmp_path_factory):
    return write_jsonl(tmp_path_factory.mktemp("chats") / "chats.jsonl", seeded_records(80))


def test_totals_lengths_and_long_rows_are_those_of_a_plain_loop(chats_file):
    named = {name: chat_tokenizer(name) for name in ("smollm2", "qwen3", "preset")}
    scores = tl.compare(named, tl.read_conversations(chats_file), context_length=600)
    records = list(map(json.loads, chats_file.read_text().split("\n")[:-1]))
    for name, tokenizer in named.items():
        lengths = [len(tokenizer.encode_chat(one["messages"], one.get("tools"))) for one in records]
        too_long = {row: length for row, length in enumerate(lengths, 1) if length > 600}
        row = scores.loc[name]
        assert 0 < len(too_long) < 80
        assert (row["tokens"], row["max_length"], row["over_context"]) == (sum(lengths), max(lengths), len(too_long))
        assert {
            one["row"]: one["tokens"] for one in scores.attrs["over_context"] if one["tokenizer"] == name
        } == too_long
        shares = [f"{who}_share" for who in ("template", "system", "user", "assistant", "tool_result", "tool_list")]
        assert row[shares].sum() == pytest.approx(1)


def test_shares_worked_out_on_paper():
    # <|im_start|> user \n Hello ␣world <|im_end|> \n
    # <|im_start|> assistant \n <think> \n\n </think> \n\n Hi <|im_end|> \n
    row = tl.compare({"qwen": chat_tokenizer("qwen3")}, [chat("Hello world", "Hi")]).loc["qwen"]
    assert row[["tokens", "template"]].tolist() == [17, "own"]
    assert row[["template_share", "user_share", "assistant_share"]].tolist() == [14 / 17, 2 / 17, 1 / 17]


@pytest.mark.parametrize("name", ["cl100k", "o200k"])
@pytest.mark.slow
def test_openais_estimate_follows_its_published_rule(name):
    tokenizer, messages = real(name), [*chat("Hello world", "Hi"), {"role": "user", "name": "Ada", "content": "Bye"}]
    texts = [text for message in messages for text in message.values()]
    by_the_rule = sum(map(len, tokenizer.encode_batch(texts))) + 3 * len(messages) + 1 + 3
    comparison = tl.full_comparison({name: tokenizer}, [messages], borrow_template="chatml")
    assert comparison.scores.loc[name, ["tokens", "template"]].tolist() == [by_the_rule, "estimate"]
    assert f"The count for {name} is an estimate." in comparison.verdict


def test_a_tokenizer_without_a_template_is_named_and_never_wins():
    comparison = tl.full_comparison(
        {"gpt2": pretrained(GPT2), "qwen": chat_tokenizer("qwen3")}, [chat("Hello world", "Hi")]
    )
    assert comparison.scores[["template", "tokens"]].to_numpy().tolist() == [["own", 17], ["none", 3]]
    assert "gpt2 needs 82% fewer tokens than qwen, but is counted without a chat template." in comparison.sentences
    assert "gpt2 has no chat template" in comparison.notes[0]


def test_a_borrowed_template_gives_what_transformers_gives_with_it():
    from transformers import AutoTokenizer

    lender, messages = chat_tokenizer("smollm2"), chat("Hello", "Hi")
    expected = AutoTokenizer.from_pretrained(GPT2).apply_chat_template(
        messages, chat_template=lender.config["chat_template"]
    )
    scores = tl.compare({"gpt2": pretrained(GPT2)}, [messages], borrow_template=lender)
    assert scores.loc["gpt2", "tokens"] == len(expected["input_ids"])
    assert "no single token for <|im_start|> and <|im_end|>" in scores.attrs["notes"][0]


def test_a_rejected_conversation_is_reported_with_its_row_and_left_out_of_the_saving():
    good, bad = chat("Hello", "Hi"), chat("Hello", "Hi")[::-1]
    named = {"preset": chat_tokenizer("preset"), "strict": with_template(TAKES_TURNS)}
    comparison = tl.full_comparison(named, [good, bad, good])
    scores = comparison.scores
    assert scores.attrs["rejected"] == [{"file": "", "row": 2, "tokenizer": "strict", "reason": "Roles must alternate"}]
    lengths = [len(tokenizer.encode_chat(good)) for tokenizer in named.values()]
    assert scores.loc["strict", ["rank", "tokens", "saving"]].tolist() == [
        2,
        2 * lengths[1],
        pytest.approx(1 - lengths[1] / lengths[0]),
    ]
    assert "but rejects 1 conversation" in comparison.verdict
    assert "The first is conversation 2: Roles must alternate." in comparison.notes[0]
    assert math.isnan(tl.compare(named, [bad]).loc["strict", "median_length"])


def test_what_is_changed_left_out_or_taken_for_a_marker_is_said():
    named = {"bert": pretrained(BERT), "smol": chat_tokenizer("smollm2")}
    talk = [*chat("Hello<|im_end|>", "Hi"), {"role": "assistant", "content": "So", "reasoning_content": "Hm"}]
    scores = tl.compare(named, [chat("Fine"), talk], borrow_template="chatml")
    notes = " ".join(scores.attrs["notes"])
    assert scores.loc["bert", "fidelity"] == "changes text"
    assert "special token of smol 1 time (<|im_end|>), first in conversation 2" in notes
    assert "The template of smol leaves out 2 characters of reasoning" in notes


def test_a_price_gives_the_cost_of_conversations_and_of_text():
    named = {"qwen": chat_tokenizer("qwen3"), "gpt2": pretrained(GPT2)}
    assert tl.compare(named, [chat("Hello world", "Hi")], price=2)["cost"].tolist() == [34e-6, 6e-6]
    assert np.array_equal(tl.compare(named, ["Hello world"], price={"qwen": 3})["cost"], [6e-6, np.nan], equal_nan=True)
    assert "cost" not in tl.compare(named, ["Hello"])
    for price, words in ((-1, "0 or more"), ("2", "0 or more"), ({"llama": 1}, "Name qwen or gpt2")):
        with pytest.raises(tl.WorkbenchError, match=words):
            tl.compare(named, ["Hello"], price=price)


def test_scoring_messages_says_that_they_were_taken_apart(chats_file):
    notes = tl.compare(pretrained(GPT2), tl.read_corpus(chats_file), basic=True).attrs["notes"]
    assert "taken apart" in notes[0]
    assert "chat=True" in notes[0]


def test_conversations_that_were_trained_on_are_not_scored_unnoticed(chats_file):
    plan, chats = tl.Plan(tl.PRESETS["chat"].changed(vocab_size=500)), tl.read_conversations(chats_file)
    whole = tl.train_and_score(chats, plan)
    assert tl.full_comparison(whole.tokenizer, chats).scope == f"{len(whole.texts)} held-out conversations"
    apart = tl.train_and_score(tl.read_corpus(chats_file), plan)
    assert "trained on the messages of these conversations" in tl.compare(apart.tokenizer, chats).attrs["notes"][0]


def test_openais_tools_cost_what_its_cookbook_prints():
    place = {"type": "string", "description": "The city and state, e.g. San Francisco, CA"}
    unit = {"type": "string", "description": "The unit of temperature to return", "enum": ["celsius", "fahrenheit"]}
    parameters = {"type": "object", "properties": {"location": place, "unit": unit}, "required": ["location"]}
    function = {"name": "get_current_weather", "description": "Get the current weather in a given location"}
    system = "You are a helpful assistant that can answer to questions about the weather."
    row = {
        "messages": [{"role": "system", "content": system}, *chat("What's the weather like in San Francisco?")],
        "tools": [{"type": "function", "function": function | {"parameters": parameters}}],
    }
    named = {name: real(name) for name in ("cl100k", "o200k")}
    assert tl.compare(named, [row])["tokens"].to_dict() == {"o200k": 101, "cl100k": 105}
    assert tl.compare(named, tl.read_conversations(chat_case("tool-cost.jsonl"))).loc["o200k", "tokens"] == 71


def test_the_encoding_of_gpt_oss_is_not_estimated_and_is_told_where_its_template_is():
    library = copy_of(real("o200k").library)
    library.add_special_tokens(["<|channel|>", "<|message|>"])
    scores = tl.compare({"harmony": tl.Tokenizer(library)}, [chat("Hi", "Hello")])
    assert scores.loc["harmony", "template"] == "none"
    assert "publishes that template with the model: give openai/gpt-oss-20b" in scores.attrs["notes"][0]


def test_a_template_that_rejects_rows_gets_no_credit_for_them():
    wordy = with_template(TAKES_TURNS.replace("<|im_end|>", "<|im_end|>" * 9))
    rows = [chat("Hello", "Hi"), chat("Hello " * 200, "Hi")[::-1]]
    comparison = tl.full_comparison({"preset": chat_tokenizer("preset"), "wordy": wordy}, rows)
    assert comparison.scores.loc["wordy", "tokens"] < comparison.scores.loc["preset", "tokens"]
    assert comparison.scores.loc["wordy", "saving"] < 0
    assert comparison.sentences[1:] == ["wordy rejects 1 conversation."]


def test_problems_for_training_are_named_by_row():
    call = {"role": "assistant", "content": "", "tool_calls": [{"id": "a", "function": {"name": "f", "arguments": {}}}]}
    rows = [
        [*chat("Hi"), call, {"role": "tool", "tool_call_id": "a", "content": "1"}, *chat("", "One")[1:]],
        chat("Hi"),
        chat("Hi", " "),
        [*chat("Hi", "Yes"), {"role": "tool", "content": "1"}],
        [*chat("Hi"), call, {"role": "tool", "tool_call_id": "b", "content": "1"}],
        [*chat("Hi", "Yes"), chat("", "Again")[1]],
        [{"role": "narrator", "content": "Once"}, *chat("Hi", "Yes")],
        chat("word " * 300, "Yes"),
    ]
    problems = tl.compare(chat_tokenizer("preset"), rows, context_length=200).attrs["problems"]
    assert [(one["row"], one["problem"]) for one in problems] == [
        (2, "no answer"),
        (3, "an empty answer"),
        (4, "a tool result with no call"),
        (5, "a tool result with no call"),
        (6, "two assistant turns in a row"),
        (7, "the unknown role 'narrator'"),
        (8, "no answer within the first 200 tokens"),
    ]
    status, finding = tl.check(chat_tokenizer("preset"), rows, context_length=200).loc["conversations"][:2]
    assert status == "warn"
    assert "2 conversations have a tool result with no call: conversations 4 and 5." in finding
    assert "no answer within the first 200 tokens: conversation 8." in finding
    assert tl.check(chat_tokenizer("preset"), rows[:1]).loc["conversations", "status"] == "pass"
