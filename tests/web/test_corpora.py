import json

import pytest

import tokenizer_lib as tl
from tests.support.chats import chat_tokenizer, seeded_records
from tests.support.stand_in_hub import Repo
from tokenizer_lib.progress import silent
from tokenizer_lib.settings import Limits
from tokenizer_lib.web.state.corpora import CorpusInput, read_and_store


@pytest.mark.parametrize("chat", [False, True])
def test_the_stored_copy_of_a_chat_dataset_scores_as_the_dataset_does(hub, tmp_path, chat):
    hub.repos["datasets/some/chats"] = Repo({"train.jsonl": "\n".join(map(json.dumps, seeded_records(12))).encode()})
    tokenizer = chat_tokenizer("preset")
    expected = tl.compare(tokenizer, tl.read_dataset("some/chats", chat=chat))
    read = read_and_store(CorpusInput(dataset={"name": "some/chats"}), {"chat": chat}, tmp_path, Limits(), None, silent)
    del hub.repos["datasets/some/chats"]
    assert tl.compare(tokenizer, read.ref.open()).equals(expected)
    assert (read.summary.documents == 12) == chat
