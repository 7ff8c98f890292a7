"""Inputs on which ``add_tokens`` goes wrong, and the real bases at work."""

import json

import pytest

import tokenizer_lib as tl
from tests.support.extension_bases import bare_ids, notes, pieces, total_tokens
from tests.support.needs import BERT, GPT2, ROBERTA, SMOLLM2, T5, XLMR, pretrained, shared_lines


def test_statin_leaves_devastating_whole_under_bert():
    grown = tl.extend(pretrained(BERT), terms=["statin"])
    assert pieces(grown, "Statin devastating") == ["statin", "devastating"]


def test_ibuprofen_keeps_its_spaces_under_t5():
    grown = tl.extend(pretrained(T5), terms=["ibuprofen"])
    assert pieces(grown, "take ibuprofen, now") == ["▁take", "▁ibuprofen", ",", "▁now"]
    assert grown.decode(grown.encode("take ibuprofen, now"), skip_special_tokens=True) == "take ibuprofen, now"


@pytest.mark.parametrize("merges_only", [False, True])
def test_a_term_with_an_umlaut_comes_back_under_gpt2(merges_only):
    grown = tl.extend(pretrained(GPT2), terms=["Müller"], merges_only=merges_only)
    ids = grown.encode("Müller and Müller")
    assert (len(ids), grown.decode(ids)) == (3, "Müller and Müller")


def test_an_entry_of_another_byte_level_vocabulary_matches_under_roberta():
    lender = tl.train(notes(), kind="bpe", vocab_size=400)
    assert "Ġibuprofen" in lender.get_vocab()
    assert pieces(tl.extend(pretrained(ROBERTA), from_tokenizer=lender), "take ibuprofen") == ["take", "Ġibuprofen"]


def test_placeholders_of_the_other_tokenizer_are_not_taken():
    grown = tl.extend(pretrained(T5), from_tokenizer=pretrained(BERT), new_tokens=50)
    assert not [piece for piece in list(grown.get_vocab())[-50:] if "unused" in piece]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("repo", "model_type"),
    [(ROBERTA, "roberta"), (SMOLLM2, "llama"), (BERT, "bert"), (T5, "t5"), (XLMR, "xlm-roberta")],
)
def test_a_real_base_gains_on_its_domain_and_reads_back_beside_the_models_config(repo, model_type, tmp_path):
    from transformers import AutoTokenizer

    base, english = pretrained(repo), shared_lines("flores200/eng_Latn.devtest.txt")
    test = shared_lines("biomedical/test.txt")[:500]
    grown = tl.extend(base, shared_lines("biomedical/train.txt")[:2000], 300)
    assert total_tokens(grown, test) < 0.98 * total_tokens(base, test)
    assert total_tokens(grown, english) <= total_tokens(base, english)
    if base.model_type != "WordPiece":
        assert all(
            len(new) <= len(old) for old, new in zip(bare_ids(base, english), bare_ids(grown, english), strict=True)
        )

    folder = grown.save(tmp_path / "grown")
    (folder / "config.json").write_text(json.dumps({"model_type": model_type}))
    loaded = AutoTokenizer.from_pretrained(folder)
    assert loaded(test)["input_ids"] == grown.encode_batch(test)
    assert loaded.chat_template == base.config.get("chat_template")
    assert bool(loaded.chat_template) == (repo == SMOLLM2)
