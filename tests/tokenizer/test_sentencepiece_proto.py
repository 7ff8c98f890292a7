import pytest
from sentencepiece import SentencePieceProcessor

import tokenizer_lib as tl
from tests.support.needs import shared_lines
from tests.support.small import foreign_sentencepiece, prose

OPTIONS = {
    "defaults": {},
    "exact": {"normalization_rule_name": "identity", "remove_extra_whitespaces": False, "byte_fallback": True},
    "no prefix": {"add_dummy_prefix": False},
    "across spaces": {"split_by_whitespace": False},
    "user symbols": {"user_defined_symbols": ["<sep>", "tion", "(", "a.b"]},
}


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("model_type", ["bpe", "unigram"])
def test_the_twin_gives_the_ids_of_sentencepiece_on_real_text(model_type, options, tmp_path):
    lines = [*shared_lines("biomedical/test.txt")[:300], "one<sep>two <sep> a.b axb", "  x² ﬁ  "]
    for language in ("fra_Latn", "rus_Cyrl", "zho_Hans"):
        lines += shared_lines(f"flores200/{language}.dev.txt")[:40]
    path = foreign_sentencepiece(tmp_path, model_type=model_type, vocab_size=600, **OPTIONS[options])
    tokenizer, theirs = tl.load(path), SentencePieceProcessor(model_file=str(path)).encode(lines)
    assert tokenizer.encode_batch(lines, add_special_tokens=False) == theirs
    twin = [encoding.ids for encoding in tokenizer.library.encode_batch(lines, add_special_tokens=False)]
    assert [line for line, one, other in zip(lines, twin, theirs, strict=True) if one != other] == []


def test_a_bare_model_takes_its_roles_from_its_own_settings(tmp_path):
    tokenizer = tl.load(foreign_sentencepiece(tmp_path, pad_id=3, eos_piece="<end>"))
    assert tokenizer.roles == tl.Roles(pad="<pad>", bos="<s>", eos="<end>", unk="<unk>")
    assert tokenizer.encode("the")[-1] == tokenizer.token_to_id("<end>")


def test_a_model_decodes_as_sentencepiece_does(tmp_path):
    path = foreign_sentencepiece(tmp_path, character_coverage=1.0)
    processor = SentencePieceProcessor(model_file=str(path))
    rows = processor.encode(list(prose()[:50]))
    assert tl.load(path).decode_batch(rows) == processor.decode(rows)


def test_a_model_of_whole_words_is_refused(tmp_path):
    with pytest.raises(tl.TokenizerError, match="Only SentencePiece BPE and Unigram"):
        tl.load(foreign_sentencepiece(tmp_path, model_type="word"))
