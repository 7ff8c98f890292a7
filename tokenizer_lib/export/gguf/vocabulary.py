"""Write a tokenizer as the keys of a GGUF file."""

import re
from typing import Any

from tokenizer_lib.export.gguf.fitting import fit_of
from tokenizer_lib.files import scratch_folder
from tokenizer_lib.internals import json_of
from tokenizer_lib.recipe.pipeline import SPACE_MARK
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.as_sentencepiece import scored_pieces, spare_piece
from tokenizer_lib.tokenizer.gguf_names import KEY, ROLE_KEYS, TEMPLATE_KEY
from tokenizer_lib.tokenizer.sentencepiece_proto import CONTROL, NORMAL, UNKNOWN, USER_DEFINED
from tokenizer_lib.tokenizer.transformers_config import chat_templates


def vocabulary_file(tokenizer: Tokenizer) -> bytes:
    """A file without tensors, which is all that ``llama-tokenize`` needs."""
    from gguf import GGUFWriter

    settings = fit_of(tokenizer).settings
    with scratch_folder() as scratch:
        path = scratch / "vocab.gguf"
        writer = GGUFWriter(path, "llama")  # llama.cpp wants an architecture, and any will do
        add_values(writer, {KEY + name: value for name, value in settings.items()})
        add_values(writer, vocabulary_values(tokenizer, settings["model"], tokenizer.highest_id + 1))
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.close()
        return path.read_bytes()


def vocabulary_values(tokenizer: Tokenizer, model: str, size: int) -> dict[str, Any]:
    """``size`` entries as llama.cpp's ``model`` spells them, with the special tokens and the chat templates."""
    entries = scored_pieces(tokenizer)[:size]
    entries += map(spare_piece, range(len(entries), size))
    values: dict[str, Any] = {
        f"{KEY}tokens": [_spelt(tokenizer, piece, piece_type) for piece, _, piece_type in entries],
        f"{KEY}token_type": [CONTROL if one == UNKNOWN and model == "gpt2" else one for _, _, one in entries],
    }
    if model in ("llama", "t5"):
        values[f"{KEY}scores"] = [score for _, score, _ in entries]
    elif tokenizer.model_type == "BPE":
        # llama.cpp wants the list even of a vocabulary of bytes alone, and the writer refuses an empty one.
        values[f"{KEY}merges"] = list(map(" ".join, json_of(tokenizer.library.model)["merges"])) or ["▁ ▁"]
    return values | _special_ids(tokenizer, model) | _templates(tokenizer)


def add_values(writer: Any, values: dict[str, Any]) -> None:
    """Each in the type that llama.cpp expects. An empty text or list is left out."""
    adders = {
        bool: writer.add_bool,
        int: writer.add_uint32,
        str: writer.add_string,
        list: writer.add_array,
        bytes: writer.add_array,
    }
    for key, value in values.items():
        adders[type(value)](key, value)


def _spelt(tokenizer: Tokenizer, piece: str, piece_type: int) -> str:
    if piece_type == USER_DEFINED and tokenizer.spelling.space_mark:  # llama.cpp looks for these in the raw text
        return piece.replace(SPACE_MARK, " ")
    if piece_type == NORMAL and (prefix := tokenizer.spelling.continuation_prefix):
        return piece.removeprefix(prefix) if piece.startswith(prefix) and piece != prefix else SPACE_MARK + piece
    return piece


def _special_ids(tokenizer: Tokenizer, model: str) -> dict[str, Any]:
    """llama.cpp has no template. It puts BOS before a text and EOS after it, or for BERT the separator."""
    ids = {role: tokenizer.token_to_id(token) for role, token in tokenizer.roles.assigned().items()}
    opening = tokenizer.layout.opening
    closing = tokenizer.layout.special_ids[len(opening) :]
    ids |= {"bos": opening[0]} if opening else {}
    ids |= {"sep" if model == "bert" else "eos": closing[0]} if closing else {}
    values: dict[str, Any] = {key: ids[role] for role, key in ROLE_KEYS.items() if role in ids}
    return values | {f"{KEY}add_bos_token": bool(opening), f"{KEY}add_eos_token": bool(closing) and model != "bert"}


def _templates(tokenizer: Tokenizer) -> dict[str, Any]:
    named = {re.sub("[^A-Za-z0-9]", "_", name): text for name, text in chat_templates(tokenizer.config).items()}
    values: dict[str, Any] = {TEMPLATE_KEY: named.pop("default")} if "default" in named else {}
    values |= {f"{TEMPLATE_KEY}.{name}": text for name, text in named.items()}
    return values | ({f"{TEMPLATE_KEY}s": list(named)} if named else {})
