"""Read a tokenizer's model into the arrays that the kernels work on."""

from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.internals import saved_json, stage_steps
from tokenizer_lib.kernels.raw_bytes import Bytes, Numbers
from tokenizer_lib.tokenizer.encoders.plan import NoTwinError
from tokenizer_lib.tokenizer.sentencepiece_proto import UNKNOWN_PENALTY
from tokenizer_lib.tokenizer.spelling import BYTE_PIECES
from tokenizer_lib.words.cutter import true_bytes
from tokenizer_lib.words.models.bpe import merge_ids
from tokenizer_lib.words.models.known_phrases import early_merges
from tokenizer_lib.words.models.reading import SavedModel, read_model
from tokenizer_lib.words.models.tables import BPE, ID_BITS, UNIGRAM, WORD_LEVEL, WORDPIECE, ModelTables
from tokenizer_lib.words.table import Spans
from tokenizer_lib.words.trie import NONE, VALUE_BITS, build_map, build_trie, spans_of


class CompiledModel(NamedTuple):
    tables: ModelTables
    plain_pieces: Spans | None = None
    """For a model whose every token is the very text that it covers, wherever its pre-token starts and ends."""
    early: ModelTables | None = None
    """For superwords: the model with only the merges that come before the first phrase."""


def library_model(library: LibraryTokenizer, *, phrases: bool = False) -> CompiledModel:
    byte_level = any(step["type"] == "ByteLevel" for step in stage_steps(library.pre_tokenizer))
    saved = read_model(saved_json(library.model), byte_level=byte_level)
    settings, method = saved.settings, saved.settings["type"]
    if len(saved.numbers) != library.get_vocab_size(with_added_tokens=False):
        raise NoTwinError("pieces that share an id")
    prefix, suffix = settings.get("continuing_subword_prefix") or "", settings.get("end_of_word_suffix") or ""
    tables = ModelTables(
        WORD_LEVEL,
        _trie(saved.pieces, np.arange(len(saved.numbers)) if method == "Unigram" else saved.numbers),
        _id_of(library, settings.get("unk_token")),
        byte_level=byte_level,
        prefix=_spelt(prefix, byte_level),
        suffix=_spelt(suffix, byte_level),
    )
    if settings.get("byte_fallback"):
        if byte_level or prefix or suffix:
            raise NoTwinError("byte fallback on pieces that are not plain text")
        tables = tables._replace(byte_ids=np.array([_id_of(library, piece) for piece in BYTE_PIECES]))
    if method == "BPE":
        return _with_merges(tables, saved, phrases)
    if method == "WordPiece":
        tables = tables._replace(method=WORDPIECE, longest_word=min(settings["max_input_chars_per_word"], 1 << 62))
    elif method == "Unigram":
        if settings["unk_id"] is None and not _has_every_byte(tables, saved.pieces):
            raise NoTwinError("a Unigram model without an unknown token")
        unknown_score = float(saved.numbers.min()) - UNKNOWN_PENALTY
        unknown_id = NONE if settings["unk_id"] is None else settings["unk_id"]
        tables = tables._replace(
            method=UNIGRAM, unknown_id=unknown_id, scores=saved.numbers, unknown_score=unknown_score
        )
    return CompiledModel(tables)


def sentencepiece_model(proto: Any) -> CompiledModel:
    texts, score_list, type_list = zip(*((piece.piece, piece.score, piece.type) for piece in proto.pieces), strict=True)
    scores, types, named = np.array(score_list), np.array(type_list), type(proto.pieces[0])
    if named.UNUSED in types or not proto.normalizer_spec.escape_whitespaces:
        raise NoTwinError("pieces that are switched off, or spaces without a mark")
    by_merging = proto.trainer_spec.model_type == proto.trainer_spec.BPE
    normal, user_defined = types == named.NORMAL, types == named.USER_DEFINED
    matched = normal if by_merging else normal | user_defined
    pieces = spans_of([text.encode() for text in compress(texts, matched.tolist())])
    byte_ids = {texts[token_id]: token_id for token_id in np.flatnonzero(types == named.BYTE)}
    tables = ModelTables(
        BPE if by_merging else UNIGRAM,
        _trie(pieces, np.flatnonzero(matched)),
        int(np.argmax(types == named.UNKNOWN)),
        byte_ids=np.array([byte_ids.get(piece, NONE) for piece in BYTE_PIECES], np.int64),
        sentencepiece=True,
    )
    if by_merging:
        return CompiledModel(tables._replace(ranks=np.unique(-scores, return_inverse=True)[1].astype(np.int64)), pieces)
    unknown_score = float(np.float32(scores[normal].min(initial=np.finfo(np.float32).max) - UNKNOWN_PENALTY))
    scores[user_defined] = [np.float32(0.1 * (len(text.encode()) - 1)) for text in compress(texts, user_defined)]
    largest = max(float(np.abs(scores).max()), abs(unknown_score))
    return CompiledModel(tables._replace(scores=scores, unknown_score=unknown_score, largest_score=largest), pieces)


def _with_merges(tables: ModelTables, saved: SavedModel, phrases: bool) -> CompiledModel:
    settings = saved.settings
    if settings["dropout"]:
        raise NoTwinError("BPE dropout")
    lefts, rights, merged = ids = np.empty((3, len(saved.merges.starts) // 2), np.int64)
    merge_ids(tables.trie, saved.merges, len(tables.prefix), ids)
    if NONE in ids or len(merged) >= (1 << VALUE_BITS) - 1:
        raise NoTwinError("its merges")
    pairs = lefts << ID_BITS | rights
    tables = tables._replace(
        method=BPE,
        ranks=build_map(pairs),
        merged=merged,
        ignores_merges=settings["ignore_merges"],
        fuses_unknown=settings["fuse_unk"],
        drops_unknown=settings["unk_token"] is None,
    )
    if _has_every_byte(tables, saved.pieces) and not len(tables.prefix) and not len(tables.suffix):
        single = saved.pieces.ends - saved.pieces.starts == 1
        tables = tables._replace(first_ids=np.empty(256, np.int64))
        tables.first_ids[saved.pieces.text[saved.pieces.starts[single]]] = saved.numbers[single]
    if phrases and _merges_alone_decide(tables, pairs):
        return CompiledModel(tables, early=tables._replace(ranks=build_map(pairs[: early_merges(saved.merges)])))
    marked = tables.byte_level or tables.ignores_merges or len(tables.prefix) or len(tables.suffix)
    drops = tables.drops_unknown and NONE in tables.byte_ids
    plain = not marked and not drops and not np.isin(ids[:2], [tables.unknown_id, *tables.byte_ids]).any()
    return CompiledModel(tables, saved.pieces if plain else None)


def _merges_alone_decide(tables: ModelTables, pairs: Numbers) -> bool:
    """Whether a text starts as a token for each byte, wherever it is cut, and each pair has one rank."""
    return len(tables.first_ids) > 0 and not tables.ignores_merges and len(np.unique(pairs)) == len(pairs)


def _has_every_byte(tables: ModelTables, pieces: Spans) -> bool:
    single_bytes = pieces.text[pieces.starts[pieces.ends - pieces.starts == 1]]
    return tables.byte_level and len(np.unique(single_bytes)) == 256


def _trie(pieces: Spans, ids: Numbers) -> Numbers:
    if ids.max(initial=0) >= (1 << ID_BITS) - 1:
        raise NoTwinError("ids past a million")
    return build_trie(pieces, ids)


def _id_of(library: LibraryTokenizer, piece: str | None) -> int:
    token_id: int | None = None if piece is None else library.model.token_to_id(piece)
    return NONE if token_id is None else token_id


def _spelt(mark: str, byte_level: bool) -> Bytes:
    return np.frombuffer(true_bytes(mark) if byte_level else mark.encode(), np.uint8)
