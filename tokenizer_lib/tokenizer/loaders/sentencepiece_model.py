"""A SentencePiece ``.model``."""

from tokenizer_lib.tokenizer import sentencepiece_proto
from tokenizer_lib.tokenizer.loaders import completion
from tokenizer_lib.tokenizer.tokenizer import Tokenizer


def open_sentencepiece(model: bytes) -> Tokenizer:
    proto = sentencepiece_proto.parse_model(model)
    library, roles = sentencepiece_proto.convert(proto), sentencepiece_proto.model_roles(proto)
    if roles.eos is not None:
        completion.set_template(library, f"A {roles.eos}")
    tokenizer = Tokenizer(library, roles=roles, sentencepiece_model=model)
    tokenizer.backend  # noqa: B018 (a model that SentencePiece itself refuses must fail here)
    return tokenizer
