import pytest
from tokenizers import Tokenizer, models, pre_tokenizers

from tests.support.needs import BERT, GPT2, T5, pretrained
from tests.support.small import numbered, opened, small
from tokenizer_lib.tokenizer.spelling import readable
from tokenizer_lib.words.byte_alphabet import BYTE_ALPHABET, to_byte_alphabet


def test_the_byte_alphabet_is_the_librarys():
    assert sorted(BYTE_ALPHABET) == sorted(pre_tokenizers.ByteLevel.alphabet())
    text = " é\n語\u00ad"
    [(spelled, _)] = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False).pre_tokenize_str(text)
    assert to_byte_alphabet(text.encode()) == spelled


@pytest.mark.parametrize(
    ("repo", "piece", "text"),
    [
        (GPT2, "Ġcat", " cat"),
        (GPT2, "âĢ", "\\xe2\\x80"),
        (T5, "▁cat", " cat"),
        (BERT, "cat", " cat"),
        (BERT, "##s", "s"),
    ],
)
def test_every_kind_spells_the_same_true_bytes(repo, piece, text):
    assert readable(pretrained(repo).token_bytes(pretrained(repo).token_to_id(piece))) == text


def test_a_byte_piece_is_its_byte_and_a_special_token_is_its_name():
    tokenizer = small("char-bpe")
    assert [tokenizer.token_bytes(tokenizer.token_to_id(piece)) for piece in ("<0xE2>", "</s>")] == [b"\xe2", b"</s>"]


def test_a_word_end_suffix_is_a_space_after_the_word(tmp_path):
    library = Tokenizer(models.BPE(numbered("a", "a</w>"), [], end_of_word_suffix="</w>"))
    library.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = opened(library, tmp_path)
    assert (tokenizer.token_bytes(1), tokenizer.decode(tokenizer.encode("aa a"))) == (b"a ", "aa a")
