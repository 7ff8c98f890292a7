"""Encoding each distinct word once must count exactly what encoding whole documents counts."""

import functools
import io
from collections import Counter

import numpy as np
import pytest
import sentencepiece
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import AddedToken, Regex, decoders, models, normalizers, pre_tokenizers, trainers
from tokenizers import Tokenizer as LibraryTokenizer

import tokenizer_lib as tl
from tests.support.needs import BERT, GPT2, ROBERTA, SMOLLM2, T5, XLMR, pretrained
from tests.support.paper import merging
from tokenizer_lib.analysis.scores import stretches
from tokenizer_lib.analysis.scores.safe_cuts import can_cut
from tokenizer_lib.analysis.scores.tally import id_counts, tally
from tokenizer_lib.analysis.scores.word_costs import word_costs
from tokenizer_lib.corpus import as_corpus
from tokenizer_lib.progress import silent
from tokenizer_lib.recipe.pipeline import build_pipeline

PARTS = [
    *["the", "The", "cat", "a", "do", "not", "n't", "'s", "'", ".", "!?", "##s", "12", "3", "naïve", "ΟΣ", "İ"],
    *[" "] * 12,
    *["  ", "\t", "\n", "\r\n", "\u00a0", "\u3000", "\u2028", "\x85", "\x1c", "▁", "Ġ"],
    *["\u0301", "\u200b", "\u200d", "\u00ad", "\x00", "\x07", "\ufffd", "\u0600", "\u0d4e", "´", "ﬁ", "²", "…"],
    *["語", "한", "\u1112\u1161", "कि", "ं", "🦩", "</s>", "<unk>", "[UNK]", "<|endoftext|>", "<mask>", "<t>"],
]
documents = st.lists(st.lists(st.sampled_from(PARTS), max_size=14).map("".join), min_size=1, max_size=8).filter(any)
TRAINING = ["the cat's  do not. The 12 naïve!?\n\t a cat  ", "  the the cat 3 a\r\n"] * 3


def trained(library):
    byte_level = "ByteLevel" in library.to_str()
    alphabet = pre_tokenizers.ByteLevel.alphabet() if byte_level else []
    library.train_from_iterator(
        TRAINING, trainers.BpeTrainer(special_tokens=["<unk>", "</s>"], initial_alphabet=alphabet, show_progress=False)
    )
    return library


def from_recipe(*added, **fields):
    library = trained(build_pipeline(tl.Recipe(**fields), models.BPE(unk_token="<unk>", fuse_unk=True)))
    library.add_tokens(list(added))
    return tl.Tokenizer(library)


def from_stages(normalizer, pre_tokenizer, decoder):
    library = LibraryTokenizer(models.BPE(unk_token="<unk>"))
    library.normalizer, library.pre_tokenizer, library.decoder = normalizer, pre_tokenizer, decoder
    return tl.Tokenizer(trained(library))


SAFE = {
    **{repo: functools.partial(pretrained, repo) for repo in (GPT2, BERT, ROBERTA, T5, XLMR, SMOLLM2)},
    "gpt4 with digits": lambda: from_recipe(splitting="gpt4", split_digits=True),
    "whitespace with NFKC": lambda: from_recipe(splitting="whitespace", unicode_form="NFKC"),
    "stripped accents": lambda: from_recipe(lowercase=True, strip_accents=True),
    "BERT's cleanup": lambda: from_recipe(bert_cleanup=True),
    "metaspace": lambda: from_recipe(kind="char-bpe", splitting="metaspace"),
    "added tokens": lambda: from_recipe("  ", AddedToken("<t>", lstrip=True), unicode_form="NFC"),
    "prefix space": lambda: from_stages(normalizers.Strip(), pre_tokenizers.ByteLevel(True), decoders.ByteLevel()),
    "collapsed spaces": lambda: from_stages(
        normalizers.Sequence([pretrained(T5).library.normalizer, normalizers.Replace(Regex(" {2,}"), "▁")]),
        pre_tokenizers.Metaspace(prepend_scheme="first"),
        decoders.Metaspace(prepend_scheme="first"),
    ),
    "no unknown token": lambda: merging("t+h", "a+t", letters="thecaT 1."),
    "no decoder": lambda: from_stages(None, pre_tokenizers.Whitespace(), None),
}
UNSAFE = {
    "merges across spaces": lambda: from_stages(None, pre_tokenizers.Metaspace(split=False), decoders.Metaspace()),
    "an added phrase": lambda: from_recipe("the cat"),
    "an added token that eats spaces": lambda: from_recipe(AddedToken("<t>", rstrip=True)),
    "a replaced phrase": lambda: from_recipe(replacements=(("do not", "don't"),)),
    "another pattern": lambda: from_stages(None, pre_tokenizers.Split(Regex(r"\S+ ?"), "isolated"), decoders.Fuse()),
    "no pre-tokenizer": lambda: from_stages(None, None, decoders.Fuse()),
}


@functools.cache
def tokenizer_for(name):
    return (SAFE | UNSAFE)[name]()


def counts(tokenizers, texts, **options):
    totals = tally(tokenizers, as_corpus(texts), silent, **options)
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


@pytest.mark.parametrize("name", SAFE | UNSAFE)
def test_only_pipelines_that_cannot_tell_are_cut_into_words(name):
    assert can_cut(tokenizer_for(name)) == (name in SAFE)


@pytest.mark.parametrize("name", SAFE | UNSAFE)
@settings(max_examples=20)
@given(texts=documents)
def test_words_count_what_whole_documents_count(name, texts):
    # Beside one that takes whole documents, so that cuts are compared across the two paths.
    tokenizers = {"it": tokenizer_for(name), "other": tokenizer_for("no pre-tokenizer")}
    fast = counts(tokenizers, texts)
    assert fast == counts(tokenizers, texts, reuse_words=False)
    assert obvious_counts(tokenizers["it"], texts).items() <= fast[1]["it"].items()


@settings(max_examples=30)
@given(texts=documents)
def test_the_costs_of_all_words_add_up_to_the_tokens(texts):
    tokenizers = [tokenizer_for(name) for name in (GPT2, BERT, "metaspace", "no pre-tokenizer")]
    costs = word_costs(tokenizers, as_corpus(texts), silent)
    for place, tokenizer in enumerate(tokenizers):
        expected = obvious_counts(tokenizer, texts)
        for table in costs:
            assert table[f"tokens_{place}"].sum() == sum(expected["lengths"])
            assert table[f"lost_{place}"].sum() == expected["lost"]


def test_blocks_and_portions_of_any_size_count_the_same(monkeypatch):
    texts = [f"The cat {number} sat,  naïve 🦩 {'x' * 300}" for number in range(9000)]
    tokenizers = {name: tokenizer_for(name) for name in ("metaspace", "stripped accents")}
    whole = counts(tokenizers, texts), word_costs(list(tokenizers.values()), as_corpus(texts), silent).runs
    monkeypatch.setattr(stretches, "BLOCK_CHARACTERS", 1)
    monkeypatch.setattr(stretches, "_PORTION_CHARACTERS", 5000)
    assert len(list(stretches.in_blocks(as_corpus(texts).batches()))) > 1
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
