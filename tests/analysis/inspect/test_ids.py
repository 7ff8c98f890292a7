import pytest

import tokenizer_lib as tl
from tests.support.needs import GPT2, pretrained
from tokenizer_lib.analysis.inspect.ids import explain_ids, parse_ids


@pytest.mark.parametrize(
    "pasted",
    [
        "15496 995",
        "15496,\n995,",
        "[[15496, 995]]",
        "tensor([[15496,   995]], device='cuda:0')",
        "array([15496,   995], dtype=int32)",
        "[np.int64(15496), np.int64(995)]",
        '{"input_ids": [15496, 995], "attention_mask": [1, 1]}',
        "{'input_ids': tensor([[15496,   995]]), 'attention_mask': tensor([[1, 1]])}",
    ],
)
def test_ids_are_read_as_programs_print_them(pasted):
    assert parse_ids(pasted) == [15496, 995]


@pytest.mark.parametrize(
    ("pasted", "message"),
    [
        ("1 two", "'two' is not an id"),
        ("1.5", "'1.5' is not an id"),
        ("5 -100", "label to ignore"),
        ("tensor([1, ..., 9])", "middle left out"),
        ("[]", "No ids"),
        ("1 50257 2", "has no id 50257"),
    ],
)
def test_nothing_is_skipped_in_silence(pasted, message):
    with pytest.raises(tl.TokenizerError, match=message):
        explain_ids(pretrained(GPT2), pasted)


@pytest.mark.parametrize("ids", [[1.5], [[1, 2]], None])
def test_what_is_not_a_row_of_whole_numbers_is_refused(ids):
    with pytest.raises(tl.TokenizerError, match="one row of whole numbers"):
        explain_ids(pretrained(GPT2), ids)


def test_each_id_is_shown_alone_and_all_of_them_as_text():
    table = explain_ids(pretrained(GPT2), [64, 447, 247, 50256])
    assert table.attrs["text"] == "a’<|endoftext|>"
    assert table["text"].tolist() == ["a", "\\xe2\\x80", "\\x99", "<|endoftext|>"]
    assert table["type"].tolist() == ["word part", "bytes", "bytes", "special"]
