import csv
import re
import shlex

import pytest

from tests.support.chats import TAKES_TURNS, chat, chat_tokenizer, seeded_records, with_template, write_jsonl
from tests.support.training import trained


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_jsonl(tmp_path / "chats.jsonl", seeded_records(40))
    chat_tokenizer("preset").save("mine")
    trained().save("bare")
    with_template(TAKES_TURNS).save("strict")
    return tmp_path


def test_compare_writes_the_long_conversations_by_row(cli, folder):
    asked = ["--corpus", "chats.jsonl", "--chat", "--context-length", 900, "--price", "mine=2.5"]
    done = cli("compare", "mine", "bare", *asked, "--csv", "long.csv", "--table", "over-context", "--report", "r.html")
    lengths = [
        len(chat_tokenizer("preset").encode_chat(one["messages"], one.get("tools"))) for one in seeded_records(40)
    ]
    rows = csv.DictReader((folder / "long.csv").read_text(encoding="utf-8-sig").splitlines())
    found = [(one["file"], int(one["row"]), int(one["tokens"])) for one in rows if one["tokenizer"] == "mine"]
    assert found == [("chats.jsonl", row, length) for row, length in enumerate(lengths, 1) if length > 900] != []
    assert f"On 40 conversations, mine needs {sum(lengths):,} tokens" in done.out
    assert re.search(rf"mine +exact +{sum(lengths):,} +0\.\d+", done.out)
    assert "--borrow-template chatml" in done.err
    assert "Who wrote the tokens" in (folder / "r.html").read_text()


def test_the_command_of_a_comparison_repeats_it(cli, folder):
    first = cli(
        "compare",
        "strict",
        "bare",
        "--corpus",
        "chats.jsonl",
        "--chat",
        "--price",
        3,
        "--borrow-template",
        "mine",
        "--json",
    ).json
    assert cli(*shlex.split(first["command"])[1:], "--json").json == first
    assert first["rejected"][0]["reason"] == "Roles must alternate"
    assert {one["template"] for one in first["scores"]} == {"own", "borrowed from mine"}


def test_show_sets_the_template_apart_and_goes_on_past_a_rejection(cli, folder):
    write_jsonl(folder / "two.jsonl", [{"messages": chat("a")}, {"messages": [{"role": "system", "content": "the"}]}])
    done = cli("show", "mine", "strict", "--conversation", "two.jsonl", "--row", 2)
    assert "↵›\n│t│he│‹<|im_end|>│↵›" in done.out
    assert "The chat template of strict rejects this conversation: Roles must alternate." in done.err
    (row,) = cli("show", "mine", "--conversation", "two.jsonl", "--add-generation-prompt", "--json").json
    assert row["ids"] == chat_tokenizer("preset").encode_chat(chat("a"), add_generation_prompt=True)
    assert [one for one in row["authors"] if one] == ["user"]


def test_show_without_a_template_draws_the_tokens_that_it_counts(cli, folder):
    (row,) = cli("show", "bare", "--conversation", "chats.jsonl", "--json").json
    texts = [message["content"] for message in seeded_records(1)[0]["messages"]]
    assert row["ids"] == [one for ids in trained().encode_batch(texts) for one in ids]
    assert row["tokens"] == len(row["ids"])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("show mine", "Give either --text or --conversation"),
        ("show mine --text a --row 2", "need --conversation"),
        ("show mine --conversation chats.jsonl --row 41", "no conversation in row 41. It has 40"),
        ("compare mine --corpus chats.jsonl --table rejected", "Add --chat"),
        ("compare mine --corpus chats.jsonl --borrow-template chatml", "Read them whole (--chat)"),
        ("compare mine --corpus chats.jsonl --chat --borrow-template bare", "bare has no chat template"),
        ("compare mine --corpus chats.jsonl --price $2,50", "such as 2.50"),
        ("tokenize bare chats.jsonl --chat --out tokens", "(--preset chat)"),
    ],
)
def test_a_mistake_gets_its_fix(cli, folder, words, message):
    done = cli(*words.split())
    assert done.code != 0
    assert message in done.err
