import pytest
from hypothesis import given, settings

import tokenizer_lib as tl
from tests.support.needs import BERT, GPT2, pretrained
from tests.support.small import KINDS_AND_PRETRAINED, MODERNBERT, awkward_text, foreign_sentencepiece, tokenizer_named
from tokenizer_lib.analysis.inspect.stages import stages


def test_each_of_berts_stages_shows_its_own_work():
    table = stages(pretrained(BERT), "Héllo, [MASK] tokenizers")
    assert table["pieces"].to_dict() == {
        "text": ["Héllo, [MASK] tokenizers"],
        "added tokens": ["Héllo, ", "[MASK]", " tokenizers"],
        "normalizer": ["hello, ", "[MASK]", " tokenizers"],
        "pre-tokenizer": ["hello", ",", "[MASK]", "tokenizers"],
        "model": ["hello", ",", "[MASK]", "token", "##izer", "##s"],
        "template": ["[CLS]", "hello", ",", "[MASK]", "token", "##izer", "##s", "[SEP]"],
        "decoder": ["hello, [MASK] tokenizers"],
    }
    assert table.loc["template", "steps"] == "[CLS] A [SEP]"


def test_byte_level_words_are_readable_and_idle_stages_say_so():
    table = stages(pretrained(GPT2), "a café")
    assert table.loc["pre-tokenizer", ["parts", "pieces"]].tolist() == [["a", " café"], ["a", "ĠcafÃ©"]]
    assert table.index[table["changed"]].tolist() == ["pre-tokenizer"]


def test_sentencepiece_shows_its_own_normalizer(tmp_path):
    table = stages(tl.load(foreign_sentencepiece(tmp_path)), " ﬁx  it</s>")
    assert table.loc["normalizer", ["steps", "pieces"]].tolist() == ["nmt_nfkc, space marks", ["▁fix▁it", "</s>"]]
    assert table.loc["decoder", "changed"]


@pytest.mark.parametrize("name", [*KINDS_AND_PRETRAINED, MODERNBERT])
def test_the_last_stages_are_what_encode_and_decode_give(name):
    tokenizer = tokenizer_named(name)

    @settings(max_examples=15)
    @given(awkward_text)
    def holds(text):
        table = stages(tokenizer, text)
        assert table.loc["template", "ids"] == tokenizer.encode(text)
        assert table.loc["decoder", "changed"] == (tokenizer.decode(table.loc["model", "ids"]) != text)

    holds()
