"""The ``tokenizer.json`` twin of a SentencePiece model.

It gives the same ids, except that a tie between two splits, as in a run such as ``****``, may be broken the other way.
"""

from collections.abc import Iterable
from typing import Any

from tokenizers import AddedToken, Regex, models, normalizers, pre_tokenizers
from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.recipe import Roles
from tokenizer_lib.recipe.pipeline import SPACE_MARK, space_mark_decoder

# The numbers that SentencePiece's schema gives to models and pieces.
_UNIGRAM, _BPE = 1, 2
NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE = range(1, 7)  # GGUF has the same
UNKNOWN_PENALTY = 10.0
"""How far below its worst piece a Unigram model scores an unknown character, in both libraries."""
_NOT_A_CHARACTER = "\ufdd0"  # Unicode keeps it for uses like this one


def parse_model(model: bytes) -> Any:
    from google.protobuf.message import DecodeError
    from sentencepiece import sentencepiece_model_pb2

    proto = sentencepiece_model_pb2.ModelProto()
    try:
        proto.ParseFromString(model)
    except DecodeError:
        proto.Clear()
    if not any(piece.type == UNKNOWN for piece in proto.pieces):
        raise TokenizerError(_why_not_a_model(model))
    if proto.trainer_spec.model_type not in (_UNIGRAM, _BPE) or proto.trainer_spec.treat_whitespace_as_suffix:
        raise TokenizerError(
            "Only SentencePiece BPE and Unigram models that put a space before its word are supported. "
            "Train it again as one of those."
        )
    return proto


def new_model(
    pieces: Iterable[tuple[str, float, int]], *, bpe: bool, prefix: bool, one_space: bool = False, table: bytes = b""
) -> Any:
    """A model of these pieces, each with its score and type.

    ``prefix`` puts a space before a text, ``one_space`` makes one space of several, and ``table`` normalises.
    """
    from sentencepiece import sentencepiece_model_pb2

    proto = sentencepiece_model_pb2.ModelProto()
    for piece, score, piece_type in pieces:
        proto.pieces.add(piece=piece, score=score, type=piece_type)
    spec, normalizer = proto.trainer_spec, proto.normalizer_spec
    spec.model_type, spec.vocab_size = _BPE if bpe else _UNIGRAM, len(proto.pieces)
    spec.byte_fallback = any(piece.type == BYTE for piece in proto.pieces)
    normalizer.name, normalizer.precompiled_charsmap = "user_defined" if table else "identity", table
    normalizer.add_dummy_prefix, normalizer.remove_extra_whitespaces = prefix, one_space
    return proto


def model_roles(proto: Any) -> Roles:
    spec = proto.trainer_spec
    controls = [piece.piece for piece in proto.pieces if piece.type == CONTROL]
    named = {"pad": spec.pad_piece, "bos": spec.bos_piece, "eos": spec.eos_piece}
    roles = Roles.from_usual_names(controls).assigned() | {
        role: name for role, name in named.items() if name in controls
    }
    return Roles(**roles | {"unk": proto.pieces[_unknown_id(proto)].piece})


def convert(proto: Any) -> LibraryTokenizer:
    library = LibraryTokenizer(_unigram(proto) if proto.trainer_spec.model_type == _UNIGRAM else _bpe(proto))
    library.normalizer = _normalizer(proto.normalizer_spec, user_defined_pieces(proto))
    library.decoder = space_mark_decoder(
        byte_fallback=proto.trainer_spec.byte_fallback, strip_first_space=proto.normalizer_spec.add_dummy_prefix
    )
    specials = [piece.piece for piece in proto.pieces if piece.type in (UNKNOWN, CONTROL)]
    library.add_special_tokens([AddedToken(token, special=True, normalized=False) for token in specials])
    if proto.trainer_spec.model_type == _BPE and (user_defined := user_defined_pieces(proto)):
        # As added tokens they would put a space mark before the text that follows them.
        library.pre_tokenizer = _isolating(user_defined)
        library.model.ignore_merges = True
    return library


def follow_user_defined(twin: LibraryTokenizer, proto: Any) -> None:
    """After user-defined pieces were dropped or renamed, stop the twin from cutting their old names out of a text."""
    if proto.trainer_spec.model_type == _BPE and isinstance(twin.pre_tokenizer, pre_tokenizers.Split):
        twin.pre_tokenizer = _isolating(user_defined_pieces(proto) or [_NOT_A_CHARACTER])


def user_defined_pieces(proto: Any) -> list[str]:
    """Pieces that are always taken whole, and never merged with a neighbour."""
    return [piece.piece for piece in proto.pieces if piece.type == USER_DEFINED]


def matched_scores(proto: Any) -> dict[str, float]:
    """The score of each piece that text can match. A user-defined piece outscores any other way to spell it."""
    scores = {piece.piece: piece.score for piece in proto.pieces if piece.type == NORMAL}
    return scores | {piece: 0.1 * (len(piece) - 1) for piece in user_defined_pieces(proto)}


def _isolating(pieces: list[str]) -> pre_tokenizers.PreTokenizer:
    longest_first = sorted(pieces, key=len, reverse=True)
    pattern = "|".join("".join(f"\\x{{{ord(letter):x}}}" for letter in piece) for piece in longest_first)
    return pre_tokenizers.Split(Regex(pattern), "isolated")


def _unknown_id(proto: Any) -> int:
    return next(token_id for token_id, piece in enumerate(proto.pieces) if piece.type == UNKNOWN)


def _unigram(proto: Any) -> models.Model:
    # SentencePiece never matches a control or byte piece in text. Their score of 0 would make them always win.
    scores = matched_scores(proto)
    never = 16 * min([*scores.values(), -1.0])
    scored = [(piece.piece, scores.get(piece.piece, never)) for piece in proto.pieces]
    return models.Unigram(scored, _unknown_id(proto), proto.trainer_spec.byte_fallback)


def _bpe(proto: Any) -> models.Model:
    """SentencePiece joins any two pieces that spell a third, best score first."""
    vocab = {piece.piece: token_id for token_id, piece in enumerate(proto.pieces)}
    scores = {piece.piece: piece.score for piece in proto.pieces if piece.type == NORMAL}
    merges = [
        (piece[:cut], piece[cut:])
        for piece in sorted(scores, key=lambda piece: -scores[piece])
        for cut in range(len(piece) - 1, 0, -1)
        if piece[:cut] in scores and piece[cut:] in scores
    ]
    unknown = proto.pieces[_unknown_id(proto)].piece
    return models.BPE(vocab, merges, unk_token=unknown, fuse_unk=True, byte_fallback=proto.trainer_spec.byte_fallback)


def _normalizer(spec: Any, user_defined: list[str]) -> normalizers.Normalizer:
    steps = []
    if spec.precompiled_charsmap:
        table = normalizers.Precompiled(spec.precompiled_charsmap)
        # SentencePiece leaves a user-defined piece as it is. Here a stand-in takes its place while the table runs.
        changed = sorted((piece for piece in user_defined if table.normalize_str(piece) != piece), key=len)
        stand_ins = {piece: _NOT_A_CHARACTER + chr(0xF0000 + number) for number, piece in enumerate(reversed(changed))}
        steps += [normalizers.Replace(piece, stand_in) for piece, stand_in in stand_ins.items()]
        steps.append(table)
        steps += [normalizers.Replace(stand_in, piece) for piece, stand_in in stand_ins.items()]
    if spec.remove_extra_whitespaces:
        steps += [normalizers.Replace(Regex(r"\A +| +\z"), ""), normalizers.Replace(Regex(" {2,}"), " ")]
    if spec.add_dummy_prefix:
        steps.append(normalizers.Prepend(SPACE_MARK))
    return normalizers.Sequence([*steps, normalizers.Replace(" ", SPACE_MARK)])


def _why_not_a_model(model: bytes) -> str:
    first_line = model[:100].partition(b"\n")[0].split()
    if len(first_line) == 2 and all(word.isdigit() for word in first_line):
        return (
            "It is a YouTokenToMe model, and that library no longer installs. "
            "Train a sentencepiece-bpe tokenizer of the same size instead."
        )
    if model.startswith(b"version https://git-lfs"):
        return "It is a Git LFS pointer, not the model. Run `git lfs pull` in its repo."
    return "It is not a SentencePiece model or a rank file, or it is cut off. Give a whole one, or a tokenizer.json."
