"""Write new tokens into a copy of the base's model, leaving everything else as it is."""

from collections.abc import Sequence
from typing import Any

from tokenizer_lib.adapting.extension.special_tokens import added_json
from tokenizer_lib.adapting.extension.vocabulary import NewToken
from tokenizer_lib.adapting.lineage import derived
from tokenizer_lib.internals import from_json, json_of
from tokenizer_lib.tokenizer import Provenance, Tokenizer
from tokenizer_lib.tokenizer.sentencepiece_proto import parse_model


def first_new_id(base: Tokenizer) -> int:
    """Not the vocabulary's size: some vocabularies skip ids."""
    return base.highest_id + 1


def build(base: Tokenizer, tokens: Sequence[NewToken], *, name: str, provenance: Provenance) -> Tokenizer:
    content = json_of(base.library)
    grow = _grow_scored if base.model_type == "Unigram" else _grow_numbered
    grow(content["model"], base, tokens)
    new_ids = enumerate(tokens, first_new_id(base))
    content["added_tokens"] += [added_json(token.piece, new_id) for new_id, token in new_ids if token.special]
    return derived(base, from_json(content), _grown_sentencepiece(base, tokens), name=name, provenance=provenance)


def uses_whole_words(base: Tokenizer) -> bool:
    """If so, whatever runs it right already looks a whole word up before merging."""
    return bool(getattr(base.library.model, "ignore_merges", False))


def is_whole_word(base: Tokenizer, token: NewToken) -> bool:
    """Whether only ``ignore_merges`` reaches the token."""
    return base.model_type == "BPE" and token.merge is None and len(token.piece) > 1 and not token.special


def _grow_numbered(model: dict[str, Any], base: Tokenizer, tokens: Sequence[NewToken]) -> None:
    vocab = model["vocab"]
    # An added token that the model lacks is numbered from the model's size on loading, so its id would shift.
    for token_id, added in base.added_tokens.items():
        vocab.setdefault(added.content, token_id)
    first = max(vocab.values()) + 1
    vocab |= {token.piece: token_id for token_id, token in enumerate(tokens, first)}
    if base.model_type == "BPE":
        model["merges"] += [token.merge for token in tokens if token.merge]
        model["ignore_merges"] = model["ignore_merges"] or any(is_whole_word(base, token) for token in tokens)


def _grow_scored(model: dict[str, Any], base: Tokenizer, tokens: Sequence[NewToken]) -> None:
    vocab = model["vocab"]
    lowest = min(score for _, score in vocab)
    past_the_model = [added.content for token_id, added in base.added_tokens.items() if token_id >= len(vocab)]
    vocab += [(content, lowest * (len(content) + 1)) for content in past_the_model]  # below any other spelling
    vocab += [(token.piece, lowest * (len(token.piece) + 1) if token.special else token.score) for token in tokens]


def _grown_sentencepiece(base: Tokenizer, tokens: Sequence[NewToken]) -> Any:
    if base.sentencepiece_model is None:
        return None
    proto = parse_model(base.sentencepiece_model)
    types = proto.SentencePiece
    for token_id, added in base.added_tokens.items():
        if token_id >= len(proto.pieces):
            proto.pieces.add(piece=added.content, type=types.CONTROL if added.special else types.USER_DEFINED)
    # Under BPE a score is a rank. Llama has some at -1e9, where single precision cannot count on, so they stay last.
    last = min((piece.score for piece in proto.pieces if piece.score > -1e7), default=0.0)
    for rank, token in enumerate(tokens, 1):
        if token.special:
            proto.pieces.add(piece=token.piece, type=types.CONTROL)
        else:
            proto.pieces.add(piece=token.piece, score=last - rank if token.score is None else token.score)
    return proto
