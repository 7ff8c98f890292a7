import ast
import pickle

import pytest

import tokenizer_lib as tl
from tests.test_docs import commands, flags_of
from tests.test_structure import nodes
from tokenizer_lib.errors import Message, Setting
from tokenizer_lib.render.parts.setting_names import with_flags, with_labels


def test_each_door_names_a_setting_in_its_own_words(tmp_path):
    (tmp_path / "--skip-bad.jsonl").write_text('{"text": "a"}\n{broken\n')
    with pytest.raises(tl.CorpusError) as caught:
        list(tl.read_corpus(tmp_path / "--skip-bad.jsonl"))
    error = pickle.loads(pickle.dumps(caught.value))  # as it comes from a worker
    assert error.settings == (Setting("skip_bad", True),)
    for said, name in (
        (str(error), "skip_bad=True"),
        (with_flags(error.message), "--skip-bad"),
        (with_labels(error.message), "“Skip and count what is broken”"),
    ):
        assert said.endswith(f"({name}).")
        assert "--skip-bad.jsonl, line 2" in said


def test_every_setting_that_a_message_names_has_a_real_flag():
    calls = [call for _, call in nodes(ast.Call) if getattr(call.func, "id", "") == "Setting"]
    names = {call.args[0].value for call in calls if isinstance(call.args[0], ast.Constant)} - {"token"}
    flags = {flag for _, command in commands() for flag in flags_of(command)}
    assert len(names) > 15
    assert [name for name in names if with_flags(Message(Setting(name))) not in flags] == []
