import numpy as np
import pytest

import tokenizer_lib as tl
from tests.support.exports import made
from tests.support.needs import needs_torch

BOTH_BACK_ENDS = pytest.mark.parametrize("name", ["char-bpe", "llama"])


def dialogue(tokenizer):
    turns = tokenizer.encode_batch(["one", "two", "three"], add_special_tokens=False)
    return [token_id for turn in turns for token_id in (*turn, tokenizer.eos_token_id)]


@BOTH_BACK_ENDS
def test_lists_arrays_and_tensors_decode_alike(name):
    torch, tokenizer = needs_torch(), made(name)
    ids = tokenizer.encode("the object", add_special_tokens=False)
    for row in (ids, iter(ids), np.array(ids, np.int32), torch.tensor(ids), list(torch.tensor(ids))):
        assert tokenizer.decode(row) == "the object"
    for rows in (np.array([ids, ids]), torch.tensor([ids, ids]), [np.array(ids), ids]):
        assert tokenizer.decode_batch(rows) == ["the object"] * 2
    assert tokenizer.decode(np.int64(ids[0])) == tokenizer.decode(ids[:1])


@BOTH_BACK_ENDS
def test_decoding_stops_at_eos_after_letting_some_pass(name):
    tokenizer = made(name)
    ids = dialogue(tokenizer)
    assert tokenizer.decode(ids, stop_at_eos=True) == "one"
    assert tokenizer.decode(ids, max_rounds=1) == "one</s> two"
    assert tokenizer.decode(ids, max_rounds=9, skip_special_tokens=True) == "one two three"
    rows = tokenizer.decode_batch([ids, ids], max_rounds=np.array([2, 0]), skip_special_tokens=True)
    assert rows == ["one two three", "one"]


def test_an_opening_bos_that_is_also_the_eos_does_not_stop_decoding(tmp_path):
    tokenizer = tl.load(made("bpe").save(tmp_path / "bpe"), template="<|endoftext|> A <|endoftext|>")
    assert tokenizer.decode(tokenizer.encode("one") * 2, stop_at_eos=True, skip_special_tokens=True) == "one"


@pytest.mark.parametrize("template", ["A <|endoftext|>", "<|endoftext|> A <|endoftext|>"])
@pytest.mark.parametrize("side", ["left", "right"])
def test_padding_with_the_eos_does_not_stop_decoding_before_the_text(tmp_path, template, side):
    tokenizer = tl.load(made("bpe").save(tmp_path / "bpe"), template=template).with_roles(pad="<|endoftext|>")
    texts = ["one", "one two three", ""]
    rows = tokenizer(texts, padding=True, padding_side=side)["input_ids"]
    assert tokenizer.decode_batch(rows, stop_at_eos=True, skip_special_tokens=True) == texts


@pytest.mark.parametrize("name", ["albert", "llama"])
def test_right_to_left_reverses_inside_the_template_and_decodes_back(name):
    tokenizer, text = made(name), "the naïve object"
    bare = tokenizer.encode(text, add_special_tokens=False)
    assert tokenizer.encode(text, right_to_left=True) == tokenizer.layout.ids(bare[::-1])
    padded = tokenizer(text, right_to_left=True, padding="max_length", max_length=40)["input_ids"]
    assert tokenizer.decode(padded, right_to_left=True, skip_special_tokens=True) == text


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda one: one.decode([[5, 6]]), "decode_batch"),
        (lambda one: one.decode_batch([5, 6]), "list of such rows"),
        (lambda one: one.decode(np.array([5.0])), "whole numbers"),
        (lambda one: one.decode([5, -100]), "no id -100"),
        (lambda one: one.decode([5], max_rounds=-1), "from 0 up"),
        (lambda one: one.decode_batch([[5], [6]], max_rounds=[1]), "1 number for 2 rows"),
        (lambda one: one.with_roles(eos=None).decode([5], stop_at_eos=True), r"with_roles\(eos="),
    ],
)
def test_a_mistake_names_its_fix(mistake, message):
    with pytest.raises(tl.TokenizerError, match=message):
        mistake(made("llama"))
