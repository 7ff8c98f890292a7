"""Follow a text through added tokens, normalizer, pre-tokenizer, model, template and decoder."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from tokenizer_lib.analysis.inspect.model_words import Fragment, parts_after
from tokenizer_lib.analysis.result_table import result_table
from tokenizer_lib.internals import stage_steps
from tokenizer_lib.tokenizer import Tokenizer, sentencepiece_proto
from tokenizer_lib.tokenizer.entries import entry_text, spelled_text
from tokenizer_lib.wording import counted


def stages(tokenizer: Tokenizer, text: str) -> pd.DataFrame:
    """One row a stage, with what it is made of (``steps``) and what leaves it.

    ``parts`` is readable, ``pieces`` is the same in the vocabulary's own spelling, and ``ids`` starts at the model.
    """
    library, on_sentencepiece = tokenizer.library, tokenizer.sentencepiece_model is not None
    ids = tokenizer.encode(text, add_special_tokens=False)
    wrapped = tokenizer.layout.ids(ids)
    matched = parts_after(tokenizer, text, "added tokens")
    normalized = parts_after(tokenizer, text, "normalizer")
    words = parts_after(tokenizer, text, "pre-tokenizer")
    byte_level = tokenizer.spelling.byte_level
    model = f"SentencePiece {tokenizer.model_type}" if on_sentencepiece else tokenizer.model_type
    rows = [
        _text_row("text", "", [text]),
        _text_row("added tokens", _added_tokens(tokenizer), [part.text for part in matched]),
        _text_row("normalizer", _normalizer(tokenizer), [part.text for part in normalized]),
        _word_row(tokenizer, "none" if on_sentencepiece else _names(library.pre_tokenizer), words),
        _id_row(tokenizer, "model", f"Byte-level {model}" if byte_level else model, ids),
        _id_row(tokenizer, "template", _template(tokenizer), wrapped),
        _text_row("decoder", _names(library.decoder), [tokenizer.decode(ids)]),
    ]
    table = pd.DataFrame(rows).set_index("stage")
    # The decoder is judged against the text, since its job is to undo all the others.
    before = [[text], ([text] if text else []), *table["pieces"].iloc[1:-2], [text]]
    table["changed"] = [pieces != earlier for pieces, earlier in zip(table["pieces"], before, strict=True)]
    return result_table(table, "stages")


def _text_row(stage: str, steps: str, parts: list[str]) -> dict[str, Any]:
    return {"stage": stage, "steps": steps, "parts": parts, "pieces": parts, "ids": None}


def _word_row(tokenizer: Tokenizer, steps: str, words: Sequence[Fragment]) -> dict[str, Any]:
    parts = [spelled_text(tokenizer, word.text) if word.added_id is None else word.text for word in words]
    return _text_row("pre-tokenizer", steps, [word.text for word in words]) | {"parts": parts}


def _id_row(tokenizer: Tokenizer, stage: str, steps: str, ids: list[int]) -> dict[str, Any]:
    parts = [entry_text(tokenizer, token_id) for token_id in ids]
    return _text_row(stage, steps, list(map(tokenizer.id_to_token, ids))) | {"parts": parts, "ids": ids}


def _added_tokens(tokenizer: Tokenizer) -> str:
    number = len(tokenizer.added_tokens)
    return f"{counted(number, 'token')} matched whole" if number else "none"


def _normalizer(tokenizer: Tokenizer) -> str:
    if tokenizer.sentencepiece_model is None:
        return _names(tokenizer.library.normalizer)
    return f"{sentencepiece_proto.parse_model(tokenizer.sentencepiece_model).normalizer_spec.name}, space marks"


def _names(stage: Any) -> str:
    return ", ".join(step["type"] for step in stage_steps(stage)) or "none"


def _template(tokenizer: Tokenizer) -> str:
    names = ["A" if part.text == 0 else tokenizer.id_to_token(part.token_id) for part in tokenizer.layout.parts]
    return " ".join(names) if tokenizer.layout.special_ids else "none"
