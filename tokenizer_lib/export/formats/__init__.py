"""The formats by name. To add one, subclass ``Format`` and list it here."""

from pathlib import Path

from tokenizer_lib.errors import Setting, TokenizerError
from tokenizer_lib.export.formats.format import Format
from tokenizer_lib.export.formats.gguf_vocabulary import GgufVocabulary
from tokenizer_lib.export.formats.model_classes import AlbertClass, BertClass, Gpt2Class, RobertaClass
from tokenizer_lib.export.formats.native import SentencePieceModel, TokenizerJson, TransformersFolder
from tokenizer_lib.export.formats.tiktoken_ranks import TiktokenRanks
from tokenizer_lib.export.formats.vocabulary_files import VocabAndMerges, VocabTxt
from tokenizer_lib.wording import listed

__all__ = ["FORMATS", "Format", "find_format", "settle_format"]

FORMATS: dict[str, Format] = {
    one.name: one
    for one in (
        TransformersFolder(),
        TokenizerJson(),
        SentencePieceModel(),
        TiktokenRanks(),
        GgufVocabulary(),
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
_BY_SUFFIX = {".json": "json", ".model": "sentencepiece", ".txt": "vocab", ".tiktoken": "tiktoken", ".gguf": "gguf"}
_OTHER_FILES = (".zip", ".tar", ".gz", ".bin", ".onnx", ".pt", ".pkl", ".safetensors", ".spm", ".vocab", ".bpe")


def settle_format(name: str | None, out: Path) -> Format:
    """The format that was named, or else the one that ``out`` is named like. A folder's name gives ``transformers``."""
    suffix = out.suffix.lower()
    if name is not None or suffix not in (*_BY_SUFFIX, *_OTHER_FILES):
        return find_format("transformers" if name is None else name)
    if suffix in _OTHER_FILES:
        raise TokenizerError(
            f"No export is a {suffix} file. Name a folder, and one of {listed(FORMATS, 'or')} (", Setting("to"), ")."
        )
    form = FORMATS[_BY_SUFFIX[suffix]]
    if len(form.file_names) > 1:
        raise TokenizerError(
            f"A {suffix} file alone holds neither the pattern nor the special tokens, so {form.name} is written as a "
            f"folder with {listed(form.file_names)}. Name a folder, and give ",
            Setting("to", form.name),
            ".",
        )
    return form


def find_format(name: str) -> Format:
    key = str(name).strip(". ").lower()
    try:
        return FORMATS[_OTHER_NAMES.get(key, key)]
    except KeyError:
        raise TokenizerError(f"There is no export format {name!r}. Choose {listed(FORMATS, 'or')}.") from None
