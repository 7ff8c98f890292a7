import gzip
import json

import pyarrow as pa
import pytest
from pyarrow import parquet

import tokenizer_lib as tl
from tests.support.chats import WEATHER, chat, seeded_records, write_jsonl
from tests.support.stand_in_hub import Repo
from tokenizer_lib.corpus import read_uploads
from tokenizer_lib.corpus.formats.chat_documents import TAKEN_APART
from tokenizer_lib.settings import Limits

QUESTION, ANSWER = "What is the capital of France?", "It is Paris."
PLAIN = chat(QUESTION, ANSWER)
SHAREGPT = [{"from": "human", "value": QUESTION}, {"from": "gpt", "value": ANSWER}]
SHAPES = {
    "openai": {"messages": PLAIN},
    "with a prompt beside": {"prompt": "What is the capital of France, please?", "messages": PLAIN},
    "with a wordy id": {"id": "conversation-0001", "source": "a data set of helpful conversations", "messages": PLAIN},
    "typed parts": {"messages": [{"role": "user", "content": [{"type": "text", "text": QUESTION}]}, PLAIN[1]]},
    "roles as people type them": {"messages": [{**PLAIN[0], "role": "Human"}, {**PLAIN[1], "role": "Assistant "}]},
    "any field's name": {"dialogue": PLAIN},
    "as JSON text": {"messages": json.dumps(PLAIN)},
    "batch request": {"custom_id": "a", "body": {"model": "some-model", "messages": PLAIN}},
    "sharegpt": {"conversations": SHAREGPT},
    "alpaca": {"instruction": QUESTION, "input": "", "output": ANSWER},
    "dolly": {"instruction": QUESTION, "context": "", "response": ANSWER, "category": "open_qa"},
    "prompt and completion": {"prompt": QUESTION, "completion": ANSWER},
    "prompt and completion as messages": {"prompt": PLAIN[:1], "completion": PLAIN[1:]},
}


def saved(folder, records, form="jsonl"):
    path = folder / f"chats.{form}"
    if form == "parquet":
        parquet.write_table(pa.Table.from_pylist(records), path)
    elif form == "json":
        path.write_text(json.dumps(records, indent=2))
    else:
        write_jsonl(path, records)
    return path


@pytest.mark.parametrize("form", ["jsonl", "json", "parquet"])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_conversations_and_the_same_messages(shape, form, tmp_path):
    record = SHAPES[shape]
    if (shape, form) == ("typed parts", "parquet"):  # a column has one type
        record = {"messages": [{**one, "content": [{"type": "text", "text": one["content"]}]} for one in PLAIN]}
    path = saved(tmp_path, [record] * 3, form)
    chats = tl.read_conversations(path)
    assert list(chats) == [PLAIN] * 3
    assert [(one.row, one.tools) for one in chats] == [(1, None), (2, None), (3, None)]

    corpus = tl.read_corpus(path)
    assert list(corpus) == [QUESTION, ANSWER] * 3
    assert corpus.notes == (TAKEN_APART,)
    assert [text for part in corpus.parts(50) for text in part] == [QUESTION, ANSWER] * 3
    assert list(tl.read_corpus(path, chat=True)) == [f"{QUESTION}\n\n{ANSWER}"] * 3


@pytest.mark.parametrize("content", [PLAIN, [PLAIN], {"messages": PLAIN}, {"data": [{"messages": PLAIN}]}])
@pytest.mark.parametrize("indent", [None, 2])
def test_a_file_can_be_one_conversation(content, indent, tmp_path):
    (tmp_path / "one.json").write_text(json.dumps(content, indent=indent))
    assert list(tl.read_conversations(tmp_path / "one.json")) == [PLAIN]


@pytest.mark.parametrize("column", ["messages.content", "content", "messages"])
def test_naming_the_messages_gives_typed_parts_and_plain_ones(column, tmp_path):
    assert list(tl.read_corpus(saved(tmp_path, [SHAPES["typed parts"]] * 2), column=column)) == [QUESTION, ANSWER] * 2


def test_a_column_that_is_asked_for_or_called_text_is_still_the_text(tmp_path):
    assert list(tl.read_corpus(saved(tmp_path, [SHAPES["alpaca"]] * 2), column="output")) == [ANSWER] * 2
    corpus = tl.read_corpus(saved(tmp_path, [{**SHAPES["alpaca"], "text": "All of it"}] * 2))
    assert (list(corpus), corpus.notes) == (["All of it"] * 2, ())


def test_tools_and_calls_come_through_with_their_numbers(tmp_path):
    records = seeded_records(30)
    chats = tl.read_conversations(saved(tmp_path, records))
    assert list(chats) == [record["messages"] for record in records]
    assert [one.tools for one in chats] == [record.get("tools") for record in records]
    assert (len(chats), chats[-1], chats[1:3]) == (30, records[-1]["messages"], list(chats)[1:3])


def test_parquet_does_not_give_a_tool_the_fields_of_the_others(tmp_path):
    other = {"type": "function", "function": {"name": "clock", "strict": True}}
    path = saved(tmp_path, [{"messages": PLAIN, "tools": [tool]} for tool in (WEATHER, other)], "parquet")
    assert [one.tools for one in tl.read_conversations(path)] == [[WEATHER], [other]]


def test_sharegpt_calls_and_alpaca_history_become_messages(tmp_path):
    call = {"name": "weather", "arguments": {"days": 2}}
    turns = [SHAREGPT[0], {"from": "function_call", "value": json.dumps(call)}, {"from": "observation", "value": "Sun"}]
    record = {"conversations": turns, "system": "Be brief.", "tools": json.dumps([WEATHER])}
    (found,) = tl.read_conversations(saved(tmp_path, [record]))
    assert found.tools == [WEATHER]
    assert found == [
        {"role": "system", "content": "Be brief."},
        PLAIN[0],
        {"role": "assistant", "content": "", "tool_calls": [{"type": "function", "function": call}]},
        {"role": "tool", "content": "Sun"},
    ]
    record = {"instruction": "Translate", "input": "Tere", "output": "Hello", "history": [["Hi", "Yes?"]]}
    assert list(tl.read_conversations(saved(tmp_path, [record]))) == [chat("Hi", "Yes?", "Translate\n\nTere", "Hello")]


@pytest.mark.parametrize("read", [tl.read_conversations, tl.read_corpus])
def test_parts_that_are_not_text_are_counted_and_said(read, tmp_path):
    parts = [
        {"type": "text", "text": "A"},
        {"type": "image_url", "image_url": {"url": "x"}},
        {"type": "text", "text": "B"},
    ]
    found = read(saved(tmp_path, [{"messages": [{"role": "user", "content": parts}]}] * 2))
    assert next(iter(list(found))) in ("A\nB", chat("A\nB"))
    assert "Skipped 2 image_url parts." in found.notes


def test_preference_data_gives_the_chosen_answer_and_says_so(tmp_path):
    path = saved(tmp_path, [{"prompt": QUESTION, "chosen": PLAIN[1:], "rejected": chat(QUESTION, "Lyon")}] * 2)
    chats = tl.read_conversations(path)
    assert chats[0] == PLAIN
    assert "its prompt and its chosen answer. For the other, give column='rejected'." in chats.notes[0]
    assert tl.read_conversations(path, column="rejected")[0] == chat(QUESTION, "Lyon")


def test_other_rows_with_several_conversations_ask_which(tmp_path):
    path = saved(tmp_path, [{"model_a": PLAIN, "model_b": chat(QUESTION, "Lyon")}] * 2)
    with pytest.raises(tl.ColumnError, match=r"several conversations in each row. Choose 'model_a' or 'model_b'"):
        tl.read_conversations(path)


@pytest.mark.parametrize(
    ("broken", "words"),
    [
        ({"messages": []}, "has no list of messages"),
        ({"id": 3}, "has no messages"),
        ({"messages": [PLAIN[0], "Hi"]}, "has 'Hi' where a message with a role should be"),
        ({"messages": [{**PLAIN[0], "tool_calls": "weather"}]}, "has tool calls that are not"),
        ({"messages": PLAIN, "tools": 7}, "has tools that are not a list"),
    ],
)
def test_a_broken_row_is_named_or_skipped_and_the_others_keep_their_rows(broken, words, tmp_path):
    path = saved(tmp_path, [SHAPES["openai"], broken, SHAPES["openai"]])
    with pytest.raises(tl.CorpusError, match=f"chats.jsonl, line 2 {words}"):
        tl.read_conversations(path)
    assert [one.row for one in tl.read_conversations(path, skip_bad=True)] == [1, 3]
    assert list(tl.read_corpus(path))[-2:] == [QUESTION, ANSWER]


def test_duplicates_and_samples_go_by_whole_conversations(tmp_path):
    path = saved(tmp_path, [{"messages": chat("Hi", str(number % 5))} for number in range(20)])
    assert [one.row for one in tl.read_conversations(path, drop_duplicates=True)] == [1, 2, 3, 4, 5]
    sample = list(tl.read_conversations(path, sample_size=4))
    assert [one[1]["content"] for one in sample] == [str((one.row - 1) % 5) for one in sample]
    assert len(sample) == 4


def test_a_folder_may_hold_packed_files_and_a_readme(tmp_path):
    (tmp_path / "README.md").write_text("About these chats")
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(json.dumps(SHAPES["sharegpt"]).encode()))
    chats = tl.read_conversations(tmp_path)
    assert list(chats) == [PLAIN]
    assert "README.md holds no conversations" in " ".join(chats.notes)


def test_a_hub_dataset_gives_its_first_rows_whole(hub, tmp_path):
    content = saved(tmp_path, [SHAPES["sharegpt"]] * 5, "parquet").read_bytes()
    hub.repos["datasets/some/chats"] = Repo({"data/train-00000-of-00001.parquet": content})
    chats = tl.read_conversations(dataset="some/chats", rows=3)
    assert [(one, one.row) for one in chats] == [(PLAIN, 1), (PLAIN, 2), (PLAIN, 3)]
    with pytest.raises(tl.CorpusError, match="either files, or a dataset"):
        tl.read_conversations("chats.jsonl", dataset="some/chats")


def test_text_that_holds_no_conversations_says_so(tmp_path):
    with pytest.raises(tl.CorpusError, match=r"holds no conversations. Give JSON, JSON Lines or Parquet"):
        tl.read_conversations(saved(tmp_path, [{"text": "Hello"}] * 2))
    with pytest.raises(tl.CorpusError, match="read from files and datasets"):
        list(tl.sample_corpus("manual", chat=True))
    with pytest.raises(tl.CorpusError, match="Leave out unit"):
        tl.read_conversations(tmp_path, unit="line")


def test_parquet_conversations_count_against_the_hosted_limit(tmp_path):
    path = saved(tmp_path, [{"messages": chat("a" * 10_000)}] * 300, "parquet")
    with pytest.raises(tl.LimitError):
        list(read_uploads([path], Limits(unpacked_bytes=1_000_000), chat=True))


def test_a_mix_does_not_advise_what_it_cannot_do(tmp_path):
    chats = tl.read_corpus(write_jsonl(tmp_path / "chats.jsonl", [{"messages": chat("Hi", "Hello")}]))
    mixed = tl.mix({"chats": chats, "prose": ["Some prose."]})
    assert mixed.summary().notes == (
        "chats: Each message of these conversations is a document, with no chat template.",
    )
