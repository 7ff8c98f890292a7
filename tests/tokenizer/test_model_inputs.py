import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tokenizer_lib as tl
from tests.support.exports import auto_tokenizer, made
from tests.support.needs import BERT, GPT2, ROBERTA, T5, needs_torch, pretrained
from tests.support.small import awkward_text
from tokenizer_lib.recipe.roles import USUAL_NAMES

WORDS = st.lists(st.sampled_from(["the", "object", "is", "Class", "naïve", "12", "."]), max_size=9).map(" ".join)
OPTIONS = st.fixed_dictionaries(
    {"max_length": st.sampled_from([4, 5, 8, 9, 16])},
    optional={
        "add_special_tokens": st.booleans(),
        "padding": st.sampled_from([False, True, "longest", "max_length", "do_not_pad"]),
        "truncation": st.sampled_from([False, True, "longest_first", "only_first", "only_second", "do_not_truncate"]),
        "padding_side": st.sampled_from(["left", "right"]),
        "pad_to_multiple_of": st.just(4),
        "return_token_type_ids": st.booleans(),
        "return_attention_mask": st.booleans(),
        "return_special_tokens_mask": st.booleans(),
    },
)


@pytest.mark.filterwarnings("ignore:`max_length` is ignored")
@pytest.mark.parametrize("name", ["albert", "bert", "domain", "llama", "translation", "char-bpe", ROBERTA, T5])
def test_calling_gives_what_transformers_gives(name, tmp_path):
    ours = pretrained(name) if "/" in name else made(name)
    theirs = auto_tokenizer(ours, tmp_path / "saved")
    text = WORDS if ours.sentencepiece_model else WORDS | awkward_text

    @settings(max_examples=150)
    @given(st.lists(st.tuples(text, text), min_size=1, max_size=3), st.booleans(), OPTIONS, st.booleans())
    def check(rows, paired, options, cut_left):
        texts = [list(column) for column in zip(*rows, strict=True)][: 1 + paired]
        theirs.truncation_side = side = "left" if cut_left else "right"
        try:
            expected = dict(theirs(*texts, **options, verbose=False))
        except Exception:
            with pytest.raises(tl.TokenizerError):
                ours(*texts, **options, truncation_side=side)
        else:
            assert ours(*texts, **options, truncation_side=side) == expected

    check()


@pytest.mark.parametrize("repo", [BERT, GPT2, ROBERTA, T5])
def test_a_pretrained_tokenizer_has_the_roles_and_inputs_of_its_own_class(repo):
    ours = pretrained(repo)
    from transformers import AutoTokenizer

    theirs = AutoTokenizer.from_pretrained(repo)
    for role in USUAL_NAMES:
        assert getattr(ours, f"{role}_token") == getattr(theirs, f"{role}_token")
        assert getattr(ours, f"{role}_token_id") == getattr(theirs, f"{role}_token_id")
    assert ours("Hello there", "How are you?") == dict(theirs("Hello there", "How are you?"))
    assert ours.encode("Hello there", "How are you?") == theirs.encode("Hello there", "How are you?")


def test_the_second_text_of_a_pair_has_type_id_1():
    albert = made("albert")
    first, second = albert.encode_batch(["the object", "is"], add_special_tokens=False)
    inputs = albert("the object", "is")
    assert inputs["input_ids"] == [0, *first, 1, *second, 1] == albert.encode("the object", "is")
    assert inputs["token_type_ids"] == [0] * (len(first) + 2) + [1] * (len(second) + 1)


def test_truncation_counts_the_special_tokens_and_keeps_eos():
    llama = made("llama")
    ids = llama("the object " * 20, truncation=True, max_length=6)["input_ids"]
    assert ids == [*llama.encode("the object " * 20)[:5], llama.eos_token_id]


def test_truncation_without_a_length_uses_the_models_own():
    assert len(pretrained(BERT)("word " * 600, truncation=True)["input_ids"]) == 512


@pytest.mark.parametrize(("side", "mask"), [("right", [1, 0, 0, 0]), ("left", [0, 0, 1, 0])])
def test_the_closing_eos_can_be_masked_on_either_side(side, mask):
    inputs = made("llama")("the", padding="max_length", max_length=4, padding_side=side, mask_eos=True)
    assert inputs["attention_mask"] == mask
    assert inputs["input_ids"][mask.index(1) + 1] == made("llama").eos_token_id


def test_arrays_and_tensors_hold_the_lists_as_int64():
    torch, albert, texts = needs_torch(), made("albert"), ["the object is", "a"]
    lists = albert(texts, padding=True)
    for kind, dtype in (("np", np.int64), ("pt", torch.int64)):
        tensors = albert(texts, padding=True, return_tensors=kind)
        assert {name: tensor.tolist() for name, tensor in tensors.items()} == lists
        assert {tensor.dtype for tensor in tensors.values()} == {tensors["input_ids"].dtype}
        assert tensors["input_ids"].dtype == dtype
    assert albert("the", return_tensors="np")["input_ids"].shape == (1, 3)
    assert albert([], padding=True, return_tensors="np")["input_ids"].shape == (0, 0)


def test_tensors_without_pytorch_name_numpy(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(tl.TokenizerError, match="return_tensors='np'"):
        made("albert")("the", return_tensors="pt")


def test_padding_without_a_pad_token_names_a_fix_that_works():
    bpe = made("bpe")
    with pytest.raises(tl.TokenizerError, match=r"with_roles\(pad='<\|endoftext\|>'\)"):
        bpe(["a", "the object"], padding=True)
    assert bpe.with_roles(pad="<|endoftext|>")(["a", "the object"], padding=True)["input_ids"][0][-1] == 0
    assert bpe.pad_token is None


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda one: one("a", padding="max_length"), "needs a length"),
        (lambda one: one("a", padding="yes"), "'longest'"),
        (lambda one: one("a", max_length=1), "template alone has 2"),
        (lambda one: one("a", max_length=0), "above zero"),
        (lambda one: one("a", stride=2), "no option stride"),
        (lambda one: one("a", return_tensors="tf"), "'np' or 'pt'"),
        (lambda one: one(["a", "the object is"], return_tensors="np"), "padding=True"),
        (lambda one: one(["a", "b"], ["c"]), "2 first texts but 1 second"),
        (lambda one: one(["a"], "b"), "Put it in a list"),
        (lambda one: one("a", add_special_tokens=False, mask_eos=True), "do not close with EOS"),
        (lambda one: one(None), "not NoneType"),
        (lambda one: one([("a", "b")]), "not tuple"),
        (lambda one: one.encode(b"a"), "not bytes"),
        (lambda one: one.encode("a", max_length=3), "call the tokenizer itself"),
        (lambda one: one.with_roles(pad="the"), "not a special token"),
        (lambda one: one.with_roles(padding="<pad>"), "no role padding"),
        (lambda one: setattr(one, "pad_token", "<unk>"), r"with_roles\(pad="),
    ],
)
def test_a_mistake_names_its_fix(mistake, message):
    with pytest.raises(tl.TokenizerError, match=message):
        mistake(made("albert"))


@pytest.mark.parametrize("name", ["albert", "llama"])
def test_threads_with_different_options_do_not_disturb_each_other(name):
    tokenizer = made(name).replace()
    texts = ["the object <unk> is a class " * 3, "a"]
    calls = [
        {"max_length": 4 + number, "padding": "max_length", "truncation": True, "special_as_text": number % 2 == 1}
        for number in range(8)
    ]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda options: tokenizer(texts, **options), calls * 25))
    assert together == [made(name)(texts, **options) for options in calls] * 25
