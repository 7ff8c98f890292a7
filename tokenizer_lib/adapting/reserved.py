"""Spare tokens, which a model's makers left for others to name."""

import re

from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.transformers_config import chat_templates, named_tokens, token_text

# Llama 3's <|reserved_special_token_0|>, Gemma's <unused0>, BERT's [unused0], Mistral's <SPECIAL_20> and [control_8].
_SPARE_NAME = re.compile(r"[<\[]\|?(?:reserved|unused|placeholder|special|control|dummy)[a-z_]*\d+\|?[>\]]", re.I)


def reserved_tokens(tokenizer: Tokenizer) -> dict[str, int]:
    """Those that are named like a spare one, and have not been given a job."""
    spare = {piece: token_id for piece, token_id in tokenizer.get_vocab().items() if _SPARE_NAME.fullmatch(piece)}
    jobs = jobs_of_tokens(tokenizer) if spare else ""
    return {piece: token_id for piece, token_id in spare.items() if piece not in jobs}


def jobs_of_tokens(tokenizer: Tokenizer) -> str:
    """A text that holds every token which a role, the template or a chat template names."""
    roles = [*tokenizer.roles.assigned().values(), *map(token_text, named_tokens(tokenizer.config).values())]
    wrapping = map(tokenizer.id_to_token, {*tokenizer.layout.special_ids, *tokenizer.pair_layout.special_ids})
    return "\n".join([*roles, *wrapping, *chat_templates(tokenizer.config).values()])
