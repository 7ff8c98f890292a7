"""Read a tokenizer's model into the arrays that the kernels work on."""

from collections.abc import Iterable, Mapping
from itertools import chain, compress, starmap
from operator import add
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.internals import Json, json_of, stage_steps
from tokenizer_lib.recipe.pipeline import SPACE_MARK
from tokenizer_lib.tokenizer.encoders.plan import NoTwinError
from tokenizer_lib.tokenizer.sentencepiece_proto import user_defined_pieces
from tokenizer_lib.tokenizer.spelling import BYTE_PIECES, Spelling
from tokenizer_lib.words.cutter import true_bytes
from tokenizer_lib.words.cutting import Literal, Stage
from tokenizer_lib.words.models.tables import BPE, ID_BITS, UNIGRAM, WORD_LEVEL, WORDPIECE, ModelTables
from tokenizer_lib.words.table import Bytes, Numbers, Spans
from tokenizer_lib.words.trie import NONE, VALUE_BITS, build_map, build_trie, spans_of

_UNKNOWN_PENALTY = 10.0


class CompiledModel(NamedTuple):
    tables: ModelTables
    stages: list[Stage]
    """These cut a pre-token further where that changes no id, so that its parts can be known words."""


def library_model(library: LibraryTokenizer, *, cuts_words: bool) -> CompiledModel:
    """``cuts_words`` says that the pre-tokenizer leaves nothing to gain by cutting further."""
    model = json_of(library.model)
    byte_level = any(step["type"] == "ByteLevel" for step in stage_steps(library.pre_tokenizer))
    vocab = model["vocab"]
    if len(vocab) != library.get_vocab_size(with_added_tokens=False):
        raise NoTwinError("pieces that share an id")
    if model["type"] == "Unigram":
        vocab = {piece: token_id for token_id, (piece, _) in enumerate(vocab)}
    prefix, suffix = model.get("continuing_subword_prefix") or "", model.get("end_of_word_suffix") or ""
    tables = ModelTables(
        WORD_LEVEL,
        _trie(vocab, byte_level),
        vocab.get(model.get("unk_token"), NONE),
        byte_level=byte_level,
        prefix=_spelt(prefix, byte_level),
        suffix=_spelt(suffix, byte_level),
    )
    if model.get("byte_fallback"):
        if byte_level or prefix or suffix:
            raise NoTwinError("byte fallback on pieces that are not plain text")
        tables = tables._replace(byte_ids=_byte_ids(vocab))
    if model["type"] == "WordPiece":
        tables = tables._replace(method=WORDPIECE, longest_word=min(model["max_input_chars_per_word"], 1 << 62))
    elif model["type"] == "Unigram":
        tables = _with_scores(tables, model)
    elif model["type"] == "BPE":
        tables = _with_merges(tables, model)
        mark = Spelling.of(library).space_mark or " "
        if not cuts_words and mark in vocab and _merges_only_spell(tables, model):
            return CompiledModel(tables, [_cut_before(mark, vocab)])
    return CompiledModel(tables, [])


def sentencepiece_model(proto: Any) -> CompiledModel:
    types, piece_types = np.array([piece.type for piece in proto.pieces]), type(proto.pieces[0])
    if piece_types.UNUSED in types or not proto.normalizer_spec.escape_whitespaces:
        raise NoTwinError("pieces that are switched off, or spaces without a mark")
    ids = {piece.piece: token_id for token_id, piece in enumerate(proto.pieces)}
    scores = np.array([piece.score for piece in proto.pieces])
    is_normal = types == piece_types.NORMAL
    normal = dict(compress(ids.items(), is_normal.tolist()))
    user_defined = {piece: ids[piece] for piece in user_defined_pieces(proto)}
    by_merging = proto.trainer_spec.model_type == proto.trainer_spec.BPE
    tables = ModelTables(
        BPE if by_merging else UNIGRAM,
        _trie(normal if by_merging else normal | user_defined, False),
        int(np.argmax(types == piece_types.UNKNOWN)),
        byte_ids=_byte_ids(ids if proto.trainer_spec.byte_fallback else {}),
        sentencepiece=True,
    )
    if not by_merging:
        # A sum runs over a whole text, and its rounding settles ties, so there is no cut that changes nothing.
        unknown_score = float(np.float32(scores[is_normal].min(initial=np.finfo(np.float32).max) - _UNKNOWN_PENALTY))
        scores[list(user_defined.values())] = [np.float32(0.1 * (len(piece.encode()) - 1)) for piece in user_defined]
        return CompiledModel(tables._replace(scores=scores, unknown_score=unknown_score), [])
    # A user-defined piece never merges, which makes it an added token.
    stages: list[Stage] = [("literals", tuple(starmap(Literal, user_defined.items())))] if user_defined else []
    if SPACE_MARK in normal:
        stages.append(_cut_before(SPACE_MARK, normal))
    return CompiledModel(tables._replace(ranks=np.unique(-scores, return_inverse=True)[1].astype(np.int64)), stages)


def _with_scores(tables: ModelTables, model: Json) -> ModelTables:
    if model["unk_id"] is None:
        raise NoTwinError("a Unigram model without an unknown token")
    scores = np.array([score for _, score in model["vocab"]], np.float64)
    unknown_score = float(scores.min()) - _UNKNOWN_PENALTY
    return tables._replace(method=UNIGRAM, unknown_id=model["unk_id"], scores=scores, unknown_score=unknown_score)


def _with_merges(tables: ModelTables, model: Json) -> ModelTables:
    vocab, merges = model["vocab"], model["merges"]
    if model["dropout"] or len(merges) >= (1 << VALUE_BITS) - 1:
        raise NoTwinError("BPE dropout" if model["dropout"] else "so many merges")
    parts = list(chain.from_iterable(merges))
    pairs = np.fromiter(map(vocab.__getitem__, parts), np.int64, len(parts))
    skipped = len(model["continuing_subword_prefix"] or "")
    rights = [part[skipped:] for part in parts[1::2]] if skipped else parts[1::2]
    return tables._replace(
        method=BPE,
        ranks=build_map(pairs[::2] << ID_BITS | pairs[1::2]),
        merged=np.fromiter(map(vocab.__getitem__, map(add, parts[::2], rights)), np.int64, len(merges)),
        ignores_merges=model["ignore_merges"],
        fuses_unknown=model["fuse_unk"],
        drops_unknown=model["unk_token"] is None,
    )


def _merges_only_spell(tables: ModelTables, model: Json) -> bool:
    """Whether every token is the very text that it covers, wherever its pre-token starts and ends."""
    marked = tables.byte_level or tables.ignores_merges or len(tables.prefix) or len(tables.suffix)
    drops = tables.drops_unknown and NONE in tables.byte_ids
    return (
        not marked and not drops and {model["unk_token"], *BYTE_PIECES}.isdisjoint(chain.from_iterable(model["merges"]))
    )


def _cut_before(mark: str, pieces: Iterable[str]) -> Stage:
    """No merge joins a mark to the character before it, unless some piece has those two side by side."""
    glue = {
        piece[place - 1]
        for piece in pieces
        if piece.find(mark, 1) > 0
        for place in range(1, len(piece))
        if piece[place] == mark
    }
    return ("glued", mark, "".join(sorted(glue)))


def _trie(vocab: Mapping[str, int], byte_level: bool) -> Numbers:
    ids = np.fromiter(vocab.values(), np.int64, len(vocab))
    if ids.max(initial=0) >= (1 << ID_BITS) - 1:
        raise NoTwinError("ids past a million")
    if not byte_level:
        return build_trie(spans_of(list(map(str.encode, vocab))), ids)
    offsets = np.append(0, np.cumsum(np.fromiter(map(len, vocab), np.int64, len(vocab))))
    return build_trie(Spans(true_bytes("".join(vocab)), offsets[:-1], offsets[1:]), ids)


def _spelt(mark: str, byte_level: bool) -> Bytes:
    return np.frombuffer(true_bytes(mark).tobytes() if byte_level else mark.encode(), np.uint8)


def _byte_ids(vocab: Mapping[str, int]) -> Numbers:
    return np.array([vocab.get(piece, NONE) for piece in BYTE_PIECES], np.int64)
