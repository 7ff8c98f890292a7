import pytest
from tokenizers import Tokenizer as LibraryTokenizer

import tokenizer_lib as tl
from tests.support.extension_bases import BASES, TRAINED_KINDS, bare_ids, new_texts, notes, pieces, prose, small_base
from tests.support.needs import BERT, T5, pretrained
from tests.support.real_tokenizers import real
from tokenizer_lib.tokenizer.loaders.sentencepiece_model import open_sentencepiece
from tokenizer_lib.tokenizer.model_class import auto_tokenizer
from tokenizer_lib.tokenizer.saving import folder_files
from tokenizer_lib.tokenizer.sentencepiece_proto import parse_model

TOOL = "<|tool_call|>"


def assert_is_special(grown, token_id, folder):
    loaded = tl.load(grown.save(folder))
    text = f"the{TOOL}"
    ids = loaded.encode(text, add_special_tokens=False)
    assert (loaded.special_tokens[TOOL], ids[-1]) == (token_id, token_id)
    assert loaded.decode(ids, skip_special_tokens=True) == "the"
    assert token_id not in loaded.encode(text, special_as_text=True)
    assert LibraryTokenizer.from_file(str(folder / "tokenizer.json")).encode(text, add_special_tokens=False).ids == ids


@pytest.mark.parametrize("kind", BASES)
def test_a_special_token_takes_the_next_id_and_changes_no_other_text(kind, tmp_path):
    base = small_base(kind)
    grown = tl.extend(base, special_tokens=[TOOL, TOOL])
    assert grown.vocab_size == base.vocab_size + 1
    assert_is_special(grown, base.vocab_size, tmp_path / "grown")
    assert grown.encode_batch(notes()) == base.encode_batch(notes())
    assert grown.provenance.notes == ()


@pytest.mark.parametrize("kind", TRAINED_KINDS)
def test_a_reserved_token_is_renamed_in_place(kind, tmp_path):
    base = tl.train(prose()[:100], kind=kind, vocab_size=500, reserved=2)
    grown = tl.extend(base, rename={"<|reserved_1|>": TOOL})
    assert (grown.vocab_size, grown.token_to_id("<|reserved_1|>")) == (base.vocab_size, None)
    assert_is_special(grown, base.token_to_id("<|reserved_1|>"), tmp_path / "grown")
    assert grown.encode_batch(notes()) == base.encode_batch(notes())
    assert "has 2 reserved tokens" in tl.extend(base, special_tokens=[TOOL]).provenance.notes[0]


def like_gemma():
    """Its reserved tokens are not special, but pieces that SentencePiece takes whole."""
    proto = parse_model(small_base("sentencepiece-bpe").sentencepiece_model)
    for name in ("<unused7>", "<unused8>"):
        proto.pieces.add(piece=name, type=proto.SentencePiece.USER_DEFINED)
    return open_sentencepiece(proto.SerializeToString(), {})


@pytest.mark.parametrize(
    ("open_base", "old"),
    [
        pytest.param(lambda: real("llama3"), "<|reserved_special_token_3|>", marks=pytest.mark.slow),
        (like_gemma, "<unused7>"),
        (lambda: pretrained(BERT), "[unused7]"),
    ],
)
def test_the_reserved_tokens_of_other_makers_are_renamed_in_place(open_base, old):
    base = open_base()
    grown, text = tl.extend(base, rename={old: TOOL}), f"a{old}b{TOOL}"
    ids = grown.encode(text, add_special_tokens=False)
    assert (grown.vocab_size, grown.special_tokens[TOOL]) == (base.vocab_size, base.token_to_id(old))
    assert ids.index(base.token_to_id(old)) == len(ids) - 1
    assert grown.library.encode(text, add_special_tokens=False).ids == ids


def test_transformers_sees_the_roles_and_the_other_special_tokens():
    grown = tl.extend(small_base("bpe"), special_tokens=[TOOL], roles={"pad": "<|pad|>"})
    loaded = auto_tokenizer(folder_files(grown))
    assert loaded.pad_token_id == grown.pad_token_id == grown.token_to_id("<|pad|>")
    assert {TOOL, "<|pad|>", "<|endoftext|>"} == set(loaded.all_special_tokens)


def test_t5_keeps_its_sentinels_beside_a_new_special_token():
    loaded = auto_tokenizer(folder_files(tl.extend(pretrained(T5), special_tokens=[TOOL])))
    assert (len(loaded.all_special_ids), loaded.convert_tokens_to_ids(TOOL)) == (104, 32_100)


def test_nothing_is_learnt_from_the_name_of_a_new_special_token():
    grown = tl.extend(small_base("bpe"), [f"{TOOL}a warfarin"] * 20, 5, special_tokens=[TOOL], merges_only=False)
    assert new_texts(grown) == [TOOL, " warfarin"]


def test_a_token_that_is_already_there_needs_no_new_id():
    base = small_base("bpe")
    grown = tl.extend(base, special_tokens=["ing"], roles={"pad": "<|endoftext|>"})
    assert (grown.vocab_size, grown.pad_token_id) == (base.vocab_size, base.eos_token_id)
    assert grown.decode(bare_ids(grown, ["sing"])[0], skip_special_tokens=True) == "s"


def test_a_term_that_looks_like_a_special_token_is_sent_the_right_way():
    grown = tl.extend(small_base("bpe"), terms=[TOOL])
    assert len(pieces(grown, TOOL)) > 1
    assert "as a special token, use special_tokens" in grown.provenance.notes[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"special_tokens": TOOL}, "Give a list"),
        ({"special_tokens": ["two words"]}, "without a space"),
        ({"special_tokens": [""]}, "2 to 100"),
        ({"roles": {"tool": TOOL}}, "no role tool"),
        ({"roles": "pad"}, "Give a dict"),
        ({"rename": {"<|endoftext|>": TOOL}}, "uses it"),
        ({"rename": {"a": TOOL}}, "uses it"),
        ({"rename": {"<|reserved_9|>": TOOL}}, "no such token. Its reserved tokens include"),
        ({"rename": {"<|reserved_0|>": "<|endoftext|>"}}, "already has"),
        ({"rename": {"<|reserved_0|>": TOOL, "<|reserved_1|>": TOOL}}, "the same name"),
    ],
)
def test_a_request_that_makes_no_sense_is_refused_with_the_fix(arguments, message):
    with pytest.raises(tl.RecipeError, match=message):
        tl.extend(tl.train(prose()[:20], vocab_size=300, reserved=2), **arguments)
