"""A long document is scored in passages, with the counts of the whole."""

import pytest
from pandas.testing import assert_frame_equal

import tokenizer_lib as tl
from tests.support.needs import shared_lines
from tests.support.small import small
from tokenizer_lib.analysis.scores import passages


@pytest.mark.parametrize("kind", ["bpe", "wordpiece", "sentencepiece-unigram", "superword-bpe"])
@pytest.mark.parametrize("language", ["eng_Latn", "hin_Deva", "zho_Hans"])
def test_passages_give_the_scores_of_the_whole_document(kind, language, monkeypatch):
    tokenizers = {"one": small(kind), "other": small("unigram")}
    line = " ".join(shared_lines(f"flores200/{language}.dev.txt")[:250])
    texts = ["A short one.", "".join(line.split()) if language == "zho_Hans" else line]
    whole, words = tl.compare(tokenizers, texts), tl.costly_words(tokenizers["one"], texts)
    monkeypatch.setattr(passages, "PASSAGE_BYTES", 5000)
    block = "".join(texts[1:]).encode() + b"\xff"
    assert len(list(passages.in_passages([block], []))) > 3
    cut = tl.compare(tokenizers, texts)
    assert cut.loc["one", "tokens"] == sum(map(len, tokenizers["one"].encode_batch(texts, add_special_tokens=False)))
    # Text without spaces is cut inside what counts as one word, which only the agreement notices.
    assert_frame_equal(cut, whole, atol=0.005 if language == "zho_Hans" else 0, rtol=0)
    # An example ends where its passage does.
    assert_frame_equal(*(table.drop(columns="example") for table in (tl.costly_words(tokenizers["one"], texts), words)))
