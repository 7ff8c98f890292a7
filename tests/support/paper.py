"""Tokenizers small enough that every score can be worked out on paper."""

from tokenizers import Regex, decoders, models, normalizers, pre_tokenizers
from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.recipe.pipeline import PATTERNS
from tokenizer_lib.tokenizer import Tokenizer


def merging(*merges, letters="abc .", name="merging"):
    """Exact on its letters, and drops any other. A space goes with the word after it. Merges are written "a+b"."""
    pairs = [tuple(merge.split("+")) for merge in merges]
    pieces = [*letters, *map("".join, pairs)]
    library = LibraryTokenizer(models.BPE({piece: place for place, piece in enumerate(pieces)}, pairs))
    library.pre_tokenizer = pre_tokenizers.Split(Regex(PATTERNS["gpt2"]), "isolated")
    library.decoder = decoders.Fuse()
    return Tokenizer(library, name=name)


def bert_like(*pieces, name="bert-like"):
    """Lowercases, drops spacing, and turns a word that it cannot spell into [UNK]."""
    vocabulary = {piece: place for place, piece in enumerate(["[UNK]", *pieces])}
    library = LibraryTokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    library.normalizer = normalizers.BertNormalizer()
    library.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    library.decoder = decoders.WordPiece()
    library.add_special_tokens(["[UNK]"])
    return Tokenizer(library, name=name)
