"""A ``tokenizer.json`` like Llama 2's or T5's as a SentencePiece model, for programs that read only scored pieces."""

import base64
from typing import TYPE_CHECKING, Any

from tokenizer_lib.internals import Json, json_of, stage_steps
from tokenizer_lib.recipe.pipeline import SPACE_MARK
from tokenizer_lib.tokenizer import sentencepiece_proto
from tokenizer_lib.tokenizer.sentencepiece_proto import BYTE, CONTROL, NORMAL, UNKNOWN, UNUSED, USER_DEFINED
from tokenizer_lib.tokenizer.spelling import BYTE_PIECE

if TYPE_CHECKING:
    from tokenizer_lib.tokenizer.tokenizer import Tokenizer


def as_sentencepiece(tokenizer: "Tokenizer") -> Any:
    """Its own model, or else one that gives its ids. None if SentencePiece cannot do what its stages do."""
    if tokenizer.sentencepiece_model is not None:
        return sentencepiece_proto.parse_model(tokenizer.sentencepiece_model)
    if not _fits(tokenizer):
        return None
    proto = sentencepiece_proto.new_model(
        scored_pieces(tokenizer),
        bpe=tokenizer.model_type == "BPE",
        prefix=_spelt(tokenizer, "a").startswith(SPACE_MARK),
        one_space=_spelt(tokenizer, "a  b") == _spelt(tokenizer, "a b"),
        table=_table(tokenizer),
    )
    for role in ("unk", "bos", "eos", "pad"):
        token = getattr(tokenizer.roles, role)
        setattr(proto.trainer_spec, f"{role}_id", -1 if token is None else tokenizer.token_to_id(token))
        if token is not None:
            setattr(proto.trainer_spec, f"{role}_piece", token)
    return proto


def is_like_llama_2(tokenizer: "Tokenizer") -> bool:
    """Whether it is BPE with byte fallback, whose merges a SentencePiece model can make."""
    model = tokenizer.library.model
    return tokenizer.model_type == "BPE" and model.byte_fallback and not model.ignore_merges and _fits(tokenizer)


def scored_pieces(tokenizer: "Tokenizer") -> list[tuple[str, float, int]]:
    """The piece, score and type of every id. Under BPE, the score is minus the rank of the merge that makes it."""
    if tokenizer.sentencepiece_model is not None:
        proto = sentencepiece_proto.parse_model(tokenizer.sentencepiece_model)
        scores = {piece.piece: piece.score for piece in proto.pieces}
        types = {piece.piece: piece.type for piece in proto.pieces if piece.type != NORMAL}
    else:
        scores, types = _scores_and_types(json_of(tokenizer.library.model))
    for token in tokenizer.added_tokens.values():
        types[token.content] = CONTROL if token.special else USER_DEFINED
    if unknown := _unknown(tokenizer):
        types[unknown] = UNKNOWN
    # Some vocabularies skip ids, and a Unigram model may list a piece twice.
    by_id = {token_id: piece for piece, token_id in tokenizer.get_vocab().items()}
    pieces = enumerate(map(by_id.get, range(tokenizer.highest_id + 1)))
    last = min(scores.values(), default=0.0) - 1
    return [
        spare_piece(token_id) if piece is None else (piece, scores.get(piece, last), types.get(piece, NORMAL))
        for token_id, piece in pieces
    ]


def spare_piece(token_id: int) -> tuple[str, float, int]:
    """For an id without an entry, as llama.cpp's converter names it."""
    return f"[PAD{token_id}]", 0.0, UNUSED


def _unknown(tokenizer: "Tokenizer") -> str | None:
    """A model with byte fallback needs no unknown token, so only the role may name one."""
    if tokenizer.unknown_id is not None:
        return tokenizer.id_to_token(tokenizer.unknown_id)
    return tokenizer.roles.unk if tokenizer.spelling.space_mark else None


def _scores_and_types(model: Json) -> tuple[dict[str, float], dict[str, int]]:
    scores: dict[str, float] = dict(model["vocab"]) if model["type"] == "Unigram" else {}
    for rank, (left, right) in enumerate(model.get("merges", ()), 1):
        scores.setdefault(left + right, -float(rank))
    byte_pieces = filter(BYTE_PIECE.fullmatch, dict(model["vocab"])) if model.get("byte_fallback") else ()
    return scores, dict.fromkeys(byte_pieces, BYTE)


def _fits(tokenizer: "Tokenizer") -> bool:
    steps = stage_steps(tokenizer.library.normalizer) + stage_steps(tokenizer.library.pre_tokenizer)
    if {"type": "WhitespaceSplit"} in steps and not _table(tokenizer):  # only that turns tabs into spaces
        return False
    marks_spaces = tokenizer.spelling.space_mark == SPACE_MARK and tokenizer.model_type in ("BPE", "Unigram")
    return marks_spaces and _unknown(tokenizer) is not None and all(map(_has_twin, steps))


def _table(tokenizer: "Tokenizer") -> bytes:
    tables = (step.get("precompiled_charsmap") for step in stage_steps(tokenizer.library.normalizer))
    return base64.b64decode(next(filter(None, tables), ""))


def _has_twin(step: Json) -> bool:
    """Cuts at spaces and around digits need none, because no entry was learnt across them."""
    match step:
        case {"type": "Replace", "pattern": {"String": " "} | {"Regex": " {2,}" | r"\A +| +\z"}, "content": new}:
            return new in ("", " ", SPACE_MARK)
        case {"type": "Prepend", "prepend": mark} | {"type": "Metaspace", "replacement": mark}:
            return bool(mark == SPACE_MARK)
        case {"type": "Split", "pattern": {"String": " "}} | {"type": "Digits", "individual_digits": True}:
            return True
    return step["type"] in ("Precompiled", "Strip", "WhitespaceSplit")


def _spelt(tokenizer: "Tokenizer", text: str) -> str:
    """The text as its model gets it."""
    normalizer, cut = tokenizer.library.normalizer, tokenizer.library.pre_tokenizer
    text = text if normalizer is None else normalizer.normalize_str(text)
    return text if cut is None else "".join(word for word, _ in cut.pre_tokenize_str(text))
