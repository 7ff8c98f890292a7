"""The formats by name. To add one, subclass ``Format`` and list it here."""

from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.export.formats.format import Format
from tokenizer_lib.export.formats.model_classes import AlbertClass, BertClass, Gpt2Class, RobertaClass
from tokenizer_lib.export.formats.native import SentencePieceModel, TokenizerJson, TransformersFolder
from tokenizer_lib.export.formats.tiktoken_ranks import TiktokenRanks
from tokenizer_lib.export.formats.vocabulary_files import VocabAndMerges, VocabTxt
from tokenizer_lib.wording import listed

__all__ = ["FORMATS", "Format", "find_format"]

FORMATS: dict[str, Format] = {
    one.name: one
    for one in (
        TransformersFolder(),
        TokenizerJson(),
        SentencePieceModel(),
        TiktokenRanks(),
        VocabTxt(),
        VocabAndMerges(),
        AlbertClass(),
        BertClass(),
        RobertaClass(),
        Gpt2Class(),
    )
}

_OTHER_NAMES = {
    "folder": "transformers",
    "tokenizer.json": "json",
    "model": "sentencepiece",
    "vocab.txt": "vocab",
    "merges.txt": "merges",
    "gpt-2": "gpt2",
}


def find_format(name: str) -> Format:
    key = str(name).strip(". ").lower()
    try:
        return FORMATS[_OTHER_NAMES.get(key, key)]
    except KeyError:
        raise TokenizerError(f"There is no export format {name!r}. Choose {listed(FORMATS, 'or')}.") from None
