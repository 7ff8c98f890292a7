"""Older files such as ``vocab.txt``, which hold a vocabulary but not the pipeline around it."""

from pathlib import Path
from typing import Any

from tokenizers import Tokenizer as LibraryTokenizer
from tokenizers import models, normalizers, pre_tokenizers

from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.files import json_bytes
from tokenizer_lib.hub.tokenizer_files import (
    OLDER_VOCABULARY_FILES,
    PIPELINE_FILE,
    PIPELINE_VERSION,
    SENTENCEPIECE_FILES,
)
from tokenizer_lib.internals import copy_of, from_json
from tokenizer_lib.tokenizer.loaders.completion import complete, set_template
from tokenizer_lib.tokenizer.loaders.config_files import read_json
from tokenizer_lib.tokenizer.model_class import auto_tokenizer
from tokenizer_lib.tokenizer.probes import PROBES
from tokenizer_lib.tokenizer.provenance import Provenance
from tokenizer_lib.tokenizer.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.transformers_config import is_setting
from tokenizer_lib.words.byte_alphabet import BYTE_LETTERS

_NO_PIPELINE = "It has a vocabulary, but nothing says how to split words."
_ADD_CONFIG = "Add the model's config.json or tokenizer_config.json."


def convert_with_transformers(folder: Path, config: dict[str, Any]) -> Tokenizer:
    """The model's class knows the pipeline."""
    names = (*OLDER_VOCABULARY_FILES, "added_tokens.json")
    files = {name: (folder / name).read_bytes() for name in names if (folder / name).is_file()}
    for name in ("config.json", "tokenizer_config.json", "special_tokens_map.json"):
        if settings := {key: value for key, value in read_json(folder / name).items() if is_setting(key)}:
            files[name] = json_bytes(settings)
    converted = auto_tokenizer(files)
    library = getattr(converted, "backend_tokenizer", None)
    if library is None or library.get_vocab_size(with_added_tokens=False) <= len(converted.all_special_tokens):
        raise TokenizerError(
            "It needs Python code of its own, or some of its vocabulary files are missing. "
            "Use a copy that has a tokenizer.json."
        )
    original = next((name for name in SENTENCEPIECE_FILES if name in files), None)
    notes = _conversion_notes(library, original, files[original]) if original else ()
    return complete(copy_of(library), converted.special_tokens_map | config, Provenance(notes=notes))


def open_word_list(path: Path) -> Tokenizer:
    """A ``vocab.txt`` with no config: by the pipeline that our export put beside it, or else by BERT's."""
    lines = path.read_text(encoding="utf-8-sig").rstrip("\n").split("\n")
    vocab = {line.rstrip(): token_id for token_id, line in enumerate(lines)}
    if exported := _with_saved_pipeline(path.parent, {"vocab": vocab}):
        return exported
    if "[UNK]" not in vocab:
        raise TokenizerError(f"{_NO_PIPELINE} {_ADD_CONFIG}")
    uncased = all(piece == piece.lower() for piece in vocab if piece.isalpha() and piece.isascii())
    library = LibraryTokenizer(models.WordPiece(vocab, unk_token="[UNK]"))
    library.normalizer = normalizers.BertNormalizer(lowercase=uncased)
    library.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer = _guessed(library, "uncased BERT" if uncased else "cased BERT")
    if tokenizer.roles.cls and tokenizer.roles.sep:
        set_template(library, f"{tokenizer.roles.cls} A {tokenizer.roles.sep}")
    return tokenizer


def open_merges(folder: Path) -> Tokenizer:
    """``vocab.json`` and ``merges.txt`` with no config: by our export's pipeline, or else by GPT-2's."""
    if not (folder / "vocab.json").is_file() or not (folder / "merges.txt").is_file():
        raise TokenizerError("It is only part of a tokenizer. Give a folder with both vocab.json and merges.txt.")
    vocab = read_json(folder / "vocab.json")
    lines = (folder / "merges.txt").read_text(encoding="utf-8-sig").split("\n")
    merges = [tuple(line.split()) for line in lines if line.strip() and not line.startswith("#version")]
    if exported := _with_saved_pipeline(folder, {"vocab": vocab, "merges": merges}):
        return exported
    if not vocab.keys() >= BYTE_LETTERS or "a</w>" in vocab:
        raise TokenizerError(f"{_NO_PIPELINE} {_ADD_CONFIG}")
    library = LibraryTokenizer(models.BPE(vocab, merges))
    library.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    return _guessed(library, "GPT-2")


def _with_saved_pipeline(folder: Path, tables: dict[str, Any]) -> Tokenizer | None:
    saved = read_json(folder / PIPELINE_FILE)
    if not saved:
        return None
    if (version := saved.get("format_version")) != PIPELINE_VERSION:
        raise TokenizerError(f"Its {PIPELINE_FILE} has format version {version!r}. Upgrade Tokenizer Workbench.")
    saved["tokenizer"]["model"] |= tables
    return complete(from_json(saved["tokenizer"]), saved["config"], Provenance())


def _guessed(library: LibraryTokenizer, model: str) -> Tokenizer:
    note = f"{_NO_PIPELINE} The pipeline of {model} is a guess. {_ADD_CONFIG}"
    return complete(library, {}, Provenance(notes=(note,)))


def _conversion_notes(library: LibraryTokenizer, name: str, model: bytes) -> tuple[str, ...]:
    """Pieces are compared, since some classes number them anew on purpose."""
    from sentencepiece import SentencePieceProcessor

    original = SentencePieceProcessor(model_proto=model)
    for text in sorted(PROBES.values(), key=lambda text: (not text.strip(), len(text))):
        converted = list(map(library.id_to_token, library.encode(text, add_special_tokens=False).ids))
        if converted != list(map(original.id_to_piece, original.encode(text))):
            return (
                f"It was converted as AutoTokenizer does, and splits some texts unlike the original {name}, "
                f"such as {text!r}. For the original's ids, give that file itself.",
            )
    return ()
