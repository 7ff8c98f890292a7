"""A small real tokenizer of every kind, and awkward text to try them on."""

import functools
import io
import itertools

from hypothesis import strategies as st

import tokenizer_lib as tl
from tests.support.needs import BERT, GPT2, ROBERTA, T5, XLMR, pretrained
from tokenizer_lib.recipe.kinds import KINDS

MODERNBERT = "answerdotai/ModernBERT-base"
KEEPING_ALL_TEXT = [name for name, kind in KINDS.items() if kind.byte_level or kind.byte_fallback]
KINDS_AND_PRETRAINED = [*KINDS, GPT2, BERT, ROBERTA, XLMR, T5]

_FRAGMENTS = [
    *["the", " the", " object", "ing", " attribute", "Class", "aaa", "****", "'s", "123", "##", ".", ",", "_"],
    *[" ", "  ", "\n", "\t", "\r\n", "\u00a0", "\u3000", "\u200b", "\u00ad", "\ufeff", "\x00", "\x04"],
    *[
        "é",
        "e\u0301",
        "\u0301",
        "İ",
        "ß",
        "ﬁ",
        "²",
        "½",
        "…",
        "語",
        "한",
        "नमस्ते",
        "مرحبا",
        "🦩",
        "👩\u200d👧",
        "▁",
        "Ġ",
    ],
    *["<s>", "</s>", "<unk>", "<mask>", "[UNK]", "[SEP]", "<|endoftext|>", "<0x41>"],
]
awkward_text = st.lists(st.sampled_from(_FRAGMENTS) | st.characters(codec="utf-8"), max_size=12).map("".join)


@functools.cache
def prose():
    """ASCII only, so that everything else is new to the tokenizers."""
    return tuple(itertools.islice((text for text in tl.sample_corpus("manual") if text.isascii()), 300))


@functools.cache
def small(kind, **recipe):
    """Do not change it: tests share it."""
    return tl.train(prose(), kind=kind, **{"vocab_size": 600, **recipe})


def tokenizer_named(name):
    return small(name) if name in KINDS else pretrained(name)


def foreign_sentencepiece(folder, texts=None, **options):
    """A .model file as SentencePiece's own trainer leaves it by default: NFKC, spaces squeezed, no byte fallback."""
    import sentencepiece

    model = io.BytesIO()
    options = {"vocab_size": 400, "minloglevel": 2, "num_threads": 1, **options}
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(texts or prose()), model_writer=model, **options)
    (folder / "foreign.model").write_bytes(model.getvalue())
    return folder / "foreign.model"


def opened(library, folder, name="bare.json"):
    """A tokenizer that the `tokenizers` library built, as ``load`` finds it in a file."""
    library.save(str(folder / name))
    return tl.load(folder / name)


def numbered(*pieces):
    return {piece: token_id for token_id, piece in enumerate(pieces)}
