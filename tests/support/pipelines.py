"""Small tokenizers that use every stage and model setting between them, and seeded text that tries them hard."""

import functools
import io
import random
from contextlib import contextmanager

import pytest
import sentencepiece
from tokenizers import AddedToken, Regex, decoders, models, normalizers, pre_tokenizers, trainers
from tokenizers import Tokenizer as LibraryTokenizer

import tokenizer_lib as tl
from tests.support.needs import T5, pretrained
from tests.support.small import prose, small
from tokenizer_lib.internals import from_json, json_of
from tokenizer_lib.recipe import KINDS
from tokenizer_lib.recipe.pipeline import build_pipeline, space_mark_decoder
from tokenizer_lib.tokenizer.encoders import corpus_encoder
from tokenizer_lib.tokenizer.loaders.sentencepiece_model import open_sentencepiece
from tokenizer_lib.tokenizer.spelling import BYTE_PIECES

PARTS = [
    *["the", "The", "cat", "a", "do", "not", "n't", "'s", "'LL", "'", ".", "!?", "/", "##s", "12", "3", "****", "*"],
    *["naïve", "ΟΣ", "İ", "ǅ", "ʰ", "ſ", "HTTPServer", "object", "ing", "_", "> </", "aaa", "x" * 101],
    *[" "] * 16,
    *["  ", "     ", "\t", "\n", "\r\n", "\r", "\u00a0", "\u3000", "\u2028", "\x85", "\x1c", "▁", "Ġ"],
    *["\u0301", "\u0323", "\u0344", "\u200b", "\u200d", "\u00ad", "\x00", "\x04", "\x07", "\ufffd", "\u0600", "\u0d4e"],
    *["´", "ﬁ", "²", "…", "ª", "ｶ", "ﾞ", "ﷺ", "語", "한", "\u1112", "\u1161", "\u11ab", "कि", "क़", "्", "ं", "น้ำ"],
    *["🦩", "🇪🇪", "🏽", "\U0001d165", "\U0010ffff", "<0x41>", "<tool_call>", "<b>"],
    *["</s>", "<unk>", "[UNK]", "<|endoftext|>", "<mask>", "<t>", "<T>"],
]
TRAINING = ["the cat's  do not. The 12 naïve!?\n\t a cat  ", "  the the cat 3 a\r\n **** ** aaa"] * 3


def awkward_documents(number, seed=0):
    """Mostly ``PARTS``, with a character from anywhere in Unicode now and then."""
    chance = random.Random(seed)

    def part():
        code = chance.randrange(chance.choice([0x800, 0x3400, 0x20000]))
        return chr(code) if chance.random() < 0.1 and not 0xD800 <= code < 0xE000 else chance.choice(PARTS)

    return ["".join(part() for _ in range(chance.randrange(14))) for _ in range(number)]


def _trained(library, *added, **options):
    alphabet = pre_tokenizers.ByteLevel.alphabet() if "ByteLevel" in library.to_str() else []
    options = {"special_tokens": ["<unk>", "</s>"], "initial_alphabet": alphabet, "show_progress": False, **options}
    library.train_from_iterator(TRAINING, trainers.BpeTrainer(**options))
    library.add_tokens(list(added))
    return tl.Tokenizer(library)


def _from_recipe(*added, **fields):
    return _trained(build_pipeline(tl.Recipe(**fields), models.BPE(unk_token="<unk>", fuse_unk=True)), *added)


def _from_stages(steps, pre_tokenizer, decoder, *added, unk_token="<unk>", **marks):
    library = LibraryTokenizer(models.BPE(unk_token=unk_token, **marks))
    library.normalizer = normalizers.Sequence(steps) if steps else None
    library.pre_tokenizer, library.decoder = pre_tokenizer, decoder
    return _trained(library, *added, **marks)


def with_model(tokenizer, *pieces, **settings):
    saved = json_of(tokenizer.library)
    saved["model"] |= settings
    for piece in pieces:
        saved["model"]["vocab"][piece] = len(saved["model"]["vocab"])
    return tl.Tokenizer(from_json(saved))


def _llama(steps, pre_tokenizer, byte_pieces=BYTE_PIECES):
    """Trained on whole texts, so some of its pieces run into the next word."""
    bare = _from_stages(steps, pre_tokenizer, space_mark_decoder(byte_fallback=True))
    return with_model(bare, *byte_pieces, byte_fallback=True, fuse_unk=True)


def _on_bytes(kind):
    library = LibraryTokenizer(with_model(small(kind), byte_fallback=False).library.model)
    library.pre_tokenizer, library.decoder = pre_tokenizers.ByteLevel(), decoders.ByteLevel()
    return tl.Tokenizer(library)


def _word_level():
    library = LibraryTokenizer(models.WordLevel({"<unk>": 0, "the": 1, "cat": 2, ".": 3, "語": 4}, "<unk>"))
    library.pre_tokenizer = pre_tokenizers.Whitespace()
    return tl.Tokenizer(library)


def from_sentencepiece(**options):
    model = io.BytesIO()
    options = {"vocab_size": 400, "minloglevel": 2, "num_threads": 1, **options}
    texts = iter([*prose()[:100], *TRAINING * 5])
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=texts, model_writer=model, **options)
    return open_sentencepiece(model.getvalue(), {})


_SPACE_TO_MARK = normalizers.Replace(" ", "▁")
_OWN_PIECES = {"user_defined_symbols": ["<t>", "ﬁ", "▁▁", "a a"], "control_symbols": ["²"]}
COMPILED = {
    **{kind: functools.partial(small, kind) for kind in KINDS},
    "superwords with digits and added tokens": lambda: small(
        "superword-bpe", whole_tokens=("<t>", "ing"), split_digits=True, lowercase=True
    ),
    "gpt4 with digits": lambda: _from_recipe(splitting="gpt4", split_digits=True),
    "whitespace with NFKC": lambda: _from_recipe(splitting="whitespace", unicode_form="NFKC"),
    "stripped accents": lambda: _from_recipe(lowercase=True, strip_accents=True),
    "BERT's cleanup": lambda: _from_recipe(bert_cleanup=True, unicode_form="NFC"),
    "metaspace": lambda: _from_recipe("<t>", kind="char-bpe", splitting="metaspace"),
    "a replaced phrase": lambda: _from_recipe(replacements=(("do not", "don't"), ("**", ""))),
    "added tokens": lambda: _from_recipe(
        *["  ", "   ", "the cat", "s>", AddedToken("<T>", lstrip=True), AddedToken("a", single_word=True)],
        AddedToken("ΟΣ", normalized=False),
        lowercase=True,
    ),
    "an added token that eats spaces": lambda: _from_recipe(AddedToken("<t>", lstrip=True, rstrip=True), "<t>a"),
    "prefix space": lambda: _from_stages(
        [normalizers.Strip()], pre_tokenizers.ByteLevel(True), decoders.ByteLevel(), AddedToken("<t>", normalized=False)
    ),
    "collapsed spaces": lambda: _from_stages(
        [pretrained(T5).library.normalizer, normalizers.Strip(False, True), normalizers.Replace(Regex(" {2,}"), "▁")],
        pre_tokenizers.Metaspace(),
        decoders.Metaspace(),
    ),
    "no unknown token": lambda: _from_stages([], pre_tokenizers.BertPreTokenizer(), decoders.Fuse(), unk_token=None),
    "no decoder": lambda: _from_stages([normalizers.Nmt()], pre_tokenizers.Punctuation(), None),
    "no pre-tokenizer": lambda: _from_stages([], None, decoders.Fuse()),
    "marked edges": lambda: _from_stages(
        [],
        pre_tokenizers.Whitespace(),
        decoders.BPEDecoder(),
        continuing_subword_prefix="##",
        end_of_word_suffix="</w>",
    ),
    "bytes with a word's end": lambda: _from_stages(
        [], pre_tokenizers.ByteLevel(), decoders.ByteLevel(), end_of_word_suffix="</w>"
    ),
    "Unigram on bytes": lambda: _on_bytes("unigram"),
    "WordPiece on bytes": lambda: _on_bytes("wordpiece"),
    "whole words": lambda: with_model(_from_recipe(), "Ġobject", ignore_merges=True),
    "word level": _word_level,
    "Llama 2 as JSON": lambda: _llama([normalizers.Prepend("▁"), _SPACE_TO_MARK], None),
    "Mistral as JSON": lambda: _llama([], pre_tokenizers.Metaspace(prepend_scheme="first", split=False)),
    "Gemma as JSON": lambda: _llama([_SPACE_TO_MARK], pre_tokenizers.Split(" ", "merged_with_previous")),
    "some byte pieces": lambda: _llama([_SPACE_TO_MARK], None, BYTE_PIECES[:0xE0]),
    "SentencePiece's default": from_sentencepiece,
    "SentencePiece's default as JSON": lambda: tl.Tokenizer(from_sentencepiece().library),
    "Unigram with own pieces": lambda: from_sentencepiece(byte_fallback=True, vocab_size=600, **_OWN_PIECES),
    "BPE with own pieces": lambda: from_sentencepiece(model_type="bpe", add_dummy_prefix=False, **_OWN_PIECES),
    "BPE across words": lambda: from_sentencepiece(
        model_type="bpe", split_by_whitespace=False, remove_extra_whitespaces=False
    ),
}
LEFT_TO_THE_LIBRARY = {
    "its Split pre-tokenizer": lambda: _from_stages(
        [], pre_tokenizers.Split(Regex(r"\S+ ?"), "isolated"), decoders.Fuse()
    ),
    "its Replace normalizer": lambda: _from_stages(
        [normalizers.Replace(Regex(r"\d+"), "0")], pre_tokenizers.ByteLevel(), decoders.ByteLevel()
    ),
    "its Metaspace pre-tokenizer": lambda: _from_stages(
        [normalizers.Strip()], pre_tokenizers.Metaspace(prepend_scheme="first"), decoders.Metaspace()
    ),
    "added tokens that compete for the same spaces": lambda: _from_recipe(AddedToken("<t>", rstrip=True), "\t"),
}


@contextmanager
def compiled_from(size):
    """Give a tokenizer that has not been used yet its compiled encoder from ``size`` bytes on."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(corpus_encoder, "LEAST_BYTES", size)
        patch.setattr(corpus_encoder, "BYTES_FOR_LOADING", 0)
        patch.setattr(corpus_encoder, "BYTES_FOR_AN_ENTRY", 0)
        yield


@functools.cache
def pipeline(name):
    """Do not change it: tests share it."""
    return (COMPILED | LEFT_TO_THE_LIBRARY)[name]()
