"""The kinds of tokenizer, and what each does when a recipe does not say."""

from dataclasses import dataclass
from typing import Literal, get_args

Kind = Literal["bpe", "char-bpe", "wordpiece", "unigram", "sentencepiece-bpe", "sentencepiece-unigram"]
Splitting = Literal["gpt2", "gpt4", "whitespace", "bert", "metaspace"]
UnicodeForm = Literal["NFC", "NFD", "NFKC"]

SPLITTINGS: tuple[Splitting, ...] = get_args(Splitting)
UNICODE_FORMS: tuple[UnicodeForm, ...] = get_args(UnicodeForm)
NEAREST_OWN_KIND: dict[Kind, Kind] = {"sentencepiece-bpe": "char-bpe", "sentencepiece-unigram": "unigram"}
"""What to suggest where SentencePiece's trainer cannot do what was asked."""
SENTENCEPIECE_KINDS: tuple[Kind, ...] = tuple(NEAREST_OWN_KIND)


@dataclass(frozen=True)
class KindTraits:
    title: str
    splittings: tuple[Splitting, ...]
    """Those that the kind can undo when decoding, the default first."""
    special_tokens: tuple[str, ...]
    template: str = "A"
    byte_fallback: bool = True
    max_token_length: int = 32


_ANGLED = ("<unk>", "<s>", "</s>", "<pad>")
_ON_CHARACTERS: tuple[Splitting, ...] = ("metaspace", "gpt2", "gpt4", "whitespace")

KINDS: dict[Kind, KindTraits] = {
    "bpe": KindTraits(
        "Byte-level BPE", ("gpt2", "gpt4", "whitespace"), ("<|endoftext|>",), byte_fallback=False, max_token_length=128
    ),
    "char-bpe": KindTraits("Character BPE", _ON_CHARACTERS, _ANGLED),
    "wordpiece": KindTraits(
        "WordPiece",
        ("bert", "whitespace"),
        ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"),
        template="[CLS] A [SEP]",
        byte_fallback=False,
    ),
    "unigram": KindTraits("Unigram", _ON_CHARACTERS, _ANGLED, max_token_length=16),
    "sentencepiece-bpe": KindTraits("SentencePiece BPE", ("metaspace",), _ANGLED, max_token_length=16),
    "sentencepiece-unigram": KindTraits("SentencePiece Unigram", ("metaspace",), _ANGLED, max_token_length=16),
}
