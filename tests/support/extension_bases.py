"""Small bases of every family, and a small domain to extend them for."""

import functools
import random

from tokenizers import Tokenizer as LibraryTokenizer

import tokenizer_lib as tl

TRAINED_KINDS = ("bpe", "char-bpe", "wordpiece", "unigram", "sentencepiece-bpe", "sentencepiece-unigram")
BASES = (*TRAINED_KINDS, "llama-like")
DRUGS = ("ibuprofen", "warfarin", "selegiline", "hypotension", "nephrotoxicity", "Müller", "β-blocker", "õunapuu")


@functools.cache
def prose():
    return list(tl.sample_corpus("manual"))[:400]


@functools.cache
def notes(lines=400, seed=0):
    """Model-written sentences in which a few unusual words recur."""
    draw = random.Random(seed)
    frames = ("The patient took {} and {} for {} days.", "{} was stopped after {}, on day {}.", "No {} (or {}) in {}.")
    return [draw.choice(frames).format(*draw.sample(DRUGS, 2), draw.randrange(900)) for _ in range(lines)]


@functools.cache
def small_base(kind):
    if kind != "llama-like":
        return tl.train(prose(), kind=kind, vocab_size=800)
    # As Llama's tokenizer.json: byte fallback, single digits, and no pre-tokenizer at all.
    twin = tl.train(prose(), kind="sentencepiece-bpe", vocab_size=800, split_digits=True)
    library = LibraryTokenizer.from_str(twin.library.to_str())
    assert library.pre_tokenizer is None
    return tl.Tokenizer(library, name=kind)


def bare_ids(tokenizer, texts):
    return tokenizer.encode_batch(texts, add_special_tokens=False)


def total_tokens(tokenizer, texts):
    return sum(map(len, bare_ids(tokenizer, texts)))


def pieces(tokenizer, text):
    return [tokenizer.id_to_token(token_id) for token_id in tokenizer.encode(text, add_special_tokens=False)]


def new_texts(tokenizer):
    return [tokenizer.token_bytes(new_id).decode(errors="replace") for new_id in tokenizer.provenance.new_token_parts]
