"""Why no text encodes to an entry."""

from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.reachability import fits_utf8, unreachable_ids

__all__ = ["unreachable_ids", "why_unreachable"]


def why_unreachable(tokenizer: Tokenizer, token_id: int) -> str:
    """The first stage that keeps an unreachable entry's own text from it."""
    library, piece = tokenizer.library, tokenizer.id_to_token(token_id)
    if tokenizer.token_to_id(piece) != token_id:
        return "another id has the same piece"
    try:
        text = tokenizer.token_bytes(token_id).decode()
    except UnicodeDecodeError:
        return "no merges build it" if fits_utf8(tokenizer.token_bytes(token_id)) else "no text has these bytes"
    if any(token.content in text for token in tokenizer.added_tokens.values()):
        return "an added token is matched first"
    mark = tokenizer.spelling.space_mark or " "
    normalized = library.normalizer.normalize_str(text) if library.normalizer else text
    if normalized.replace(mark, " ").strip() != text.strip():
        return "the normalizer changes it"
    if library.pre_tokenizer:
        continues = tokenizer.spelling.continuation_prefix and not text.startswith(" ")
        if len(library.pre_tokenizer.pre_tokenize_str("a" + normalized if continues else normalized)) != 1:
            return "the pre-tokenizer cuts it"
    reasons = {"BPE": "no merges build it", "Unigram": "smaller pieces score better"}
    return reasons.get(tokenizer.model_type, "the model never picks it")
