import pytest

import tokenizer_lib as tl
from tests.support.chats import chat_tokenizer, with_template
from tests.support.training import trained

TURNS = "{% for m in messages %}START{{ m.content }}END\n{% endfor %}"


def chat_checks(tokenizer):
    return tl.check(tokenizer).loc[["chat markers", "end of turn"]]


@pytest.mark.parametrize("name", ["preset", "smollm2"])
def test_a_sound_chat_tokenizer_passes(name):
    assert chat_checks(chat_tokenizer(name))["status"].tolist() == ["pass", "pass"]


def test_a_tokenizer_without_a_template_gets_no_chat_checks():
    assert "chat markers" not in tl.check(trained()).index


@pytest.mark.parametrize("start", ["<|start|>", "[INST]", "<start_of_turn>", "{{ '<|' + m.role + '|>' }}"])
def test_a_marker_that_is_split_gets_a_warning(start):
    markers, end = chat_checks(with_template(TURNS.replace("START", start).replace("END", "<|im_end|>"))).itertuples()
    assert (markers.status, end.status) == ("warn", "pass")
    assert markers.result.count("|") > markers.example.count("|")


@pytest.mark.parametrize(
    ("end", "words"),
    [
        ("<|endoftext|>", "ends in <|endoftext|>, but the EOS token is <|im_end|>"),
        ("", "No special token ends"),
        ("{{ 1 / 0 }}", "rejects"),
    ],
)
def test_a_turn_that_does_not_end_in_the_stop_token_gets_a_warning(end, words):
    found = chat_checks(with_template(TURNS.replace("END", end))).loc["end of turn"]
    assert found["status"] == "warn"
    assert words in found["finding"]
