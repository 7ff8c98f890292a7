"""A SentencePiece ``.model``, which SentencePiece itself then encodes with."""

import hashlib
from itertools import islice
from typing import Any

from tokenizer_lib.tokenizer import sentencepiece_proto
from tokenizer_lib.tokenizer.loaders import completion
from tokenizer_lib.tokenizer.loaders.config_files import declared_tokens
from tokenizer_lib.tokenizer.provenance import Provenance
from tokenizer_lib.tokenizer.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.transformers_config import GENERIC_CLASS

TEMPLATE_GUESS = "A SentencePiece model holds no template"

# Llama 1 and 2, Mistral up to v7, Gemma 1 and 2, and Gemma 3, by ``_family``. Their makers put BOS before a text.
_OPENING_WITH_BOS = ("462b159b90813397", "14c683ae321c4cf0", "36e94c635e66d122", "51c794867c2230f5")


def open_sentencepiece(model: bytes, config: dict[str, Any]) -> Tokenizer:
    proto = sentencepiece_proto.parse_model(model)
    pieces = {piece.piece for piece in proto.pieces}
    new_tokens = [token for token in declared_tokens(config, pieces) if token.content not in pieces]
    for token in new_tokens:
        types = proto.SentencePiece
        proto.pieces.add(piece=token.content, type=types.CONTROL if token.special else types.USER_DEFINED)
    if new_tokens:
        proto.trainer_spec.vocab_size = len(proto.pieces)
        model = proto.SerializeToString(deterministic=True)
    own_roles = {f"{role}_token": token for role, token in sentencepiece_proto.model_roles(proto).assigned().items()}
    settings = {"tokenizer_class": GENERIC_CLASS} | own_roles | config
    tokenizer = completion.complete(sentencepiece_proto.convert(proto), settings, Provenance(), model)
    tokenizer.backend  # noqa: B018 (a model that SentencePiece itself refuses must fail here)
    if _family(proto) in _OPENING_WITH_BOS:
        config = {"add_bos_token": True} | config
    return _with_template(tokenizer, config)


def _family(proto: Any) -> str:
    """A hash of the first thousand ordinary pieces, which a model keeps when it gains control tokens or is extended."""
    first = islice((piece.piece for piece in proto.pieces if piece.type == piece.NORMAL), 1000)
    return hashlib.sha256("\n".join(first).encode()).hexdigest()[:16]


def _with_template(tokenizer: Tokenizer, config: dict[str, Any]) -> Tokenizer:
    bos, eos = tokenizer.roles.bos, tokenizer.roles.eos
    is_declared = "add_bos_token" in config or "add_eos_token" in config
    opening = bos if config.get("add_bos_token") else None
    closing = eos if config.get("add_eos_token", not is_declared) else None
    if opening or closing:
        completion.set_template(tokenizer.library, " ".join(filter(None, (opening, "A", closing))))
    if is_declared or bos is None or eos is None:
        return tokenizer
    note = (
        f'{TEMPLATE_GUESS}, so "A {eos}" is a guess. For "{bos} A", give a '
        'folder with it as tokenizer.model and {"add_bos_token": true} as tokenizer_config.json. In Python, give load '
        "that template."
    )
    return tokenizer.replace(provenance=Provenance(notes=(note,)))
