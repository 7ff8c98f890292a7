"""Mistral's ``tekken.json``: ranks, behind a block of special tokens."""

import base64
from typing import Any

from tokenizer_lib.tokenizer.loaders.known_ranks import RankSettings
from tokenizer_lib.tokenizer.loaders.ranks import from_ranks
from tokenizer_lib.tokenizer.provenance import Provenance
from tokenizer_lib.tokenizer.tokenizer import Tokenizer

# The early files do not list these. The tekken converter of transformers opens them only with mistral-common installed.
_EARLY_SPECIAL_TOKENS = (
    *("<unk>", "<s>", "</s>", "[INST]", "[/INST]", "[AVAILABLE_TOOLS]", "[/AVAILABLE_TOOLS]", "[TOOL_RESULTS]"),
    *("[/TOOL_RESULTS]", "[TOOL_CALLS]", "[IMG]", "<pad>", "[IMG_BREAK]", "[IMG_END]", "[PREFIX]", "[MIDDLE]"),
    *("[SUFFIX]", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]", "[TOOL_CONTENT]"),
)


def is_tekken(saved: Any) -> bool:
    return isinstance(saved, dict) and isinstance(saved.get("vocab"), list) and isinstance(saved.get("config"), dict)


def open_tekken(saved: dict[str, Any], config: dict[str, Any]) -> Tokenizer:
    reserved, size = saved["config"]["default_num_special_tokens"], saved["config"]["default_vocab_size"]
    names = {token["rank"]: token["token_str"] for token in saved.get("special_tokens") or ()}
    names = names or dict(enumerate(_EARLY_SPECIAL_TOKENS))
    specials = {names.get(token_id, f"<SPECIAL_{token_id}>"): token_id for token_id in range(reserved)}
    # The file lists more entries than the models use.
    used = saved["vocab"][: size - reserved]
    ranks = {base64.b64decode(entry["token_bytes"]): reserved + entry["rank"] for entry in used}
    return from_ranks(ranks, RankSettings(saved["config"]["pattern"], specials, "<s> A"), config, Provenance())
