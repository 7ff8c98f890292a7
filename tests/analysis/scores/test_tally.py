"""The compiled encoder must count exactly what the library counts, and both what `split` and `decode` show."""

import functools
import io
import math
from collections import Counter

import numpy as np
import pytest
import sentencepiece

import tokenizer_lib as tl
from tests.support.needs import BERT, GPT2, ROBERTA, SMOLLM2, T5, XLMR, pretrained
from tests.support.pipelines import COMPILED, LEFT_TO_THE_LIBRARY, TRAINING, awkward_documents, compiled_from, pipeline
from tests.support.real_tokenizers import real
from tests.support.small import MODERNBERT
from tokenizer_lib.analysis.scores import tally as tallying
from tokenizer_lib.analysis.scores import word_costs as costing
from tokenizer_lib.analysis.scores.tally import id_counts, tally
from tokenizer_lib.analysis.scores.word_costs import word_costs
from tokenizer_lib.corpus import as_corpus
from tokenizer_lib.progress import silent

TOKENIZERS = {
    **{name: functools.partial(pipeline, name) for name in COMPILED | LEFT_TO_THE_LIBRARY},
    **{repo: functools.partial(pretrained, repo) for repo in (GPT2, BERT, ROBERTA, T5, XLMR, SMOLLM2, MODERNBERT)},
    "llama2": functools.partial(real, "llama2"),
}


def counts(tokenizers, texts, *, compiled=True):
    with compiled_from(0 if compiled else math.inf):
        totals = tally({name: one.replace() for name, one in tokenizers.items()}, as_corpus(texts), silent)
    return +totals.shared_cuts, {
        name: {
            "lengths": own.lengths.tolist(),
            "ids": Counter({token_id: own.id_counts[token_id] for token_id in np.flatnonzero(own.id_counts)}),
            "exact": own.exact_documents,
            "lost": own.lost_characters,
            "specials": own.specials_matched,
            "more": (own.pre_tokens, own.split_words, own.cuts_at_marks, own.changes.kinds),
        }
        for name, own in totals.tokenizers.items()
    }


def obvious_counts(tokenizer, texts):
    rows = tokenizer.encode_batch(texts, add_special_tokens=False, special_as_text=True)
    segments = [segment for row in tokenizer.split_batch(texts, special_as_text=True) for segment in row]
    return {
        "lengths": list(map(len, rows)),
        "ids": Counter(token_id for row in rows for token_id in row),
        "exact": sum(tokenizer.decode(row) == text for row, text in zip(rows, texts, strict=True)),
        "lost": sum(segment.lost_characters for segment in segments),
        "specials": sum(segment.status == "special" for segment in segments),
    }


@pytest.mark.parametrize("name", TOKENIZERS)
@pytest.mark.slow
def test_the_compiled_encoder_counts_what_the_library_counts(name):
    # Beside another, so that their cuts are compared too. SmolLM2 drops some bytes, which would keep it uncompiled.
    tokenizers = {"it": TOKENIZERS[name](), "other": pipeline("its Split pre-tokenizer")}
    texts = [text for text in awkward_documents(400) if name != SMOLLM2 or not {"\x04", "\U0010ffff"} & set(text)]
    found = counts(tokenizers, texts)
    assert found == counts(tokenizers, texts, compiled=False)
    assert obvious_counts(tokenizers["it"], texts).items() <= found[1]["it"].items()


@pytest.mark.parametrize("texts", [awkward_documents(300), ["", "\x04", " "], ["\x04"]], ids=len)
def test_the_costs_of_all_words_add_up_to_the_tokens(texts):
    names = (GPT2, BERT, "metaspace", "no unknown token", "SentencePiece's default")
    tokenizers = [TOKENIZERS[name]().replace() for name in names]
    with compiled_from(0):
        costs = word_costs(tokenizers, as_corpus(texts), silent)
    for place, tokenizer in enumerate(tokenizers):
        expected = obvious_counts(tokenizer, texts)
        for table in costs:
            assert table[f"tokens_{place}"].sum() == sum(expected["lengths"])
            assert table[f"lost_{place}"].sum() == expected["lost"]


def test_blocks_of_any_size_count_the_same(monkeypatch):
    texts = [f"The cat {number} sat,  naïve 🦩 {'x' * 30}" for number in range(900)]
    tokenizers = {name: pipeline(name) for name in ("metaspace", "stripped accents")}
    whole = counts(tokenizers, texts), word_costs(list(tokenizers.values()), as_corpus(texts), silent).runs
    for module in (tallying, costing):
        monkeypatch.setattr(module, "BLOCK_BYTES", 1000)
    assert counts(tokenizers, texts) == whole[0]
    assert word_costs(list(tokenizers.values()), as_corpus(texts), silent).runs.equals(whole[1])


def test_a_sentencepiece_model_is_counted_as_it_encodes_with_a_floor_of_its_words(tmp_path):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TRAINING), model_writer=model, vocab_size=40, hard_vocab_limit=False, minloglevel=2
    )
    (tmp_path / "small.model").write_bytes(model.getvalue())
    tokenizer, texts = tl.load(tmp_path / "small.model"), ["the cat", "", "a 🦩 cat </s>"]
    found = counts({"it": tokenizer}, texts)[1]["it"]
    assert obvious_counts(tokenizer, texts).items() <= found.items()
    assert found["more"][0] == 6


def test_id_counts_has_a_place_for_every_id():
    found = id_counts(pretrained(GPT2), as_corpus(["a the the"]))
    assert (len(found), found[262], found.sum()) == (50257, 2, 3)
