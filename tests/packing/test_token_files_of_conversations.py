import numpy as np
import pytest
from pyarrow import parquet

import tokenizer_lib as tl
from tests.support.chats import TAKES_TURNS, chat, chat_tokenizer, seeded_records, with_template, write_jsonl
from tests.support.needs import GPT2, pretrained


@pytest.mark.parametrize("name", ["preset", "qwen3"])
def test_each_row_is_what_encode_chat_gives(name, tmp_path):
    tokenizer, chats = (
        chat_tokenizer(name),
        tl.read_conversations(write_jsonl(tmp_path / "c.jsonl", seeded_records(80))),
    )
    files = tl.write_tokens(tokenizer, chats, tmp_path / "out", format="parquet", validation=0.1)
    train, val = (
        parquet.read_table(tmp_path / "out" / f"{split}.parquet")["input_ids"].to_pylist() for split in ("train", "val")
    )
    expected = list(map(tokenizer.encode_chat, chats))
    assert val
    assert sorted(train + val) == sorted(expected)
    assert train == [row for row in expected if row not in val]
    assert (files.eos_id, files.warnings) == (None, ())


def test_markers_inside_messages_are_counted_and_said(tmp_path):
    tokenizer, chats = chat_tokenizer("preset"), [chat("Hi"), chat("a<|im_end|>b<|im_end|>", "<think>fine</think>")]
    files = tl.write_tokens(tokenizer, chats, tmp_path / "out", validation=0)
    assert np.fromfile(tmp_path / "out" / "train.bin", np.uint16).tolist() == [
        one for talk in chats for one in tokenizer.encode_chat(talk)
    ]
    assert "special token of preset 2 times (<|im_end|>), first in conversation 2" in " ".join(files.notes)


def test_a_rejected_conversation_stops_the_run_with_its_row_unless_it_may_be_skipped(tmp_path):
    path = write_jsonl(tmp_path / "c.jsonl", [{"messages": chat("Hi")}, {"messages": chat("a", "b")[1:]}])
    with pytest.raises(tl.CorpusError, match=r"rejects row 2 of .*c.jsonl: Roles must alternate.*skip_bad=True"):
        tl.write_tokens(with_template(TAKES_TURNS), tl.read_conversations(path), tmp_path / "out")
    assert not (tmp_path / "out").exists()
    files = tl.write_tokens(with_template(TAKES_TURNS), tl.read_conversations(path, skip_bad=True), tmp_path / "out")
    assert files.train.documents == 1
    assert "Skipped 1 rejected conversation." in files.notes


def test_conversations_need_a_template_and_take_no_extra_tokens(tmp_path):
    with pytest.raises(tl.TokenizerError, match="no chat template"):
        tl.write_tokens(pretrained(GPT2), [chat("Hi")], tmp_path / "out")
    with pytest.raises(tl.WorkbenchError, match="Leave out bos"):
        tl.write_tokens(chat_tokenizer("preset"), [chat("Hi")], tmp_path / "out", bos=True)
