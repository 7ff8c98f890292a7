"""The three ids that a packed row needs: BOS, EOS and a pad that differs from both."""

from typing import NamedTuple

from tokenizers import AddedToken
from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.errors import PackError, Setting
from tokenizer_lib.internals import copy_of
from tokenizer_lib.tokenizer import Tokenizer, sentencepiece_proto
from tokenizer_lib.wording import listed

# The order in which NeMo's legacy tokenizer appends them, so that the ids agree.
USUAL_TOKENS = {"pad": "<pad>", "bos": "<s>", "eos": "</s>"}
_TITLES = {"pad": "pad", "bos": "BOS", "eos": "EOS"}


class RowIds(NamedTuple):
    pad: int
    bos: int
    eos: int


def row_ids(tokenizer: Tokenizer) -> RowIds:
    found = found_ids(tokenizer)
    if missing := missing_roles(tokenizer):
        raise PackError(
            f"{tokenizer.name} has no {listed([_TITLES[role] for role in missing], 'or')} token of its own, "
            "and a packed row needs BOS, EOS and a pad that differs from both. Have what is missing added after its "
            "last id (",
            Setting("add_missing_tokens", True),
            "), or use another tokenizer.",
        )
    return RowIds(**found)


def missing_roles(tokenizer: Tokenizer) -> list[str]:
    found = found_ids(tokenizer)
    return [role for role in USUAL_TOKENS if role not in found]


def with_missing_tokens(tokenizer: Tokenizer) -> Tokenizer:
    """A copy that has all three. Every old id stays."""
    taken = set(found_ids(tokenizer).values())
    added = {}
    for role in missing_roles(tokenizer):
        token = USUAL_TOKENS[role]
        while (token_id := tokenizer.token_to_id(token)) is not None and (
            token_id in taken or token not in tokenizer.special_tokens
        ):
            token = f"<{token}>"  # An ordinary piece of that spelling would turn up inside rows.
        added[role] = token
    library = copy_of(tokenizer.library)
    library.add_special_tokens([AddedToken(token, special=True, normalized=False) for token in added.values()])
    model = tokenizer.sentencepiece_model
    return Tokenizer(
        library,
        name=tokenizer.name,
        roles=tokenizer.roles,
        provenance=tokenizer.provenance,
        sentencepiece_model=model and _with_controls(model, library, added),
        config=tokenizer.config,
    ).with_roles(**added)


def found_ids(tokenizer: Tokenizer) -> dict[str, int]:
    """An encoder's [CLS] and [SEP] stand in for BOS and EOS."""
    bos = tokenizer.cls_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
    eos = tokenizer.sep_token_id if tokenizer.eos_token_id is None else tokenizer.eos_token_id
    pad = None if tokenizer.pad_token_id in (bos, eos, tokenizer.unknown_id) else tokenizer.pad_token_id
    return {role: found for role, found in (("pad", pad), ("bos", bos), ("eos", eos)) if found is not None}


def _with_controls(model: bytes, library: LibraryTokenizer, added: dict[str, str]) -> bytes:
    proto = sentencepiece_proto.parse_model(model)
    for role, token in added.items():
        if library.token_to_id(token) == len(proto.pieces):
            proto.pieces.add(piece=token, score=0.0, type=proto.SentencePiece.CONTROL)
        setattr(proto.trainer_spec, f"{role}_piece", token)
        setattr(proto.trainer_spec, f"{role}_id", library.token_to_id(token))
    proto.trainer_spec.vocab_size = len(proto.pieces)
    return bytes(proto.SerializeToString(deterministic=True))
