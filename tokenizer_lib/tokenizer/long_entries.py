"""Entries that are long enough to give away a name, a number or a key."""

import re
from itertools import islice

from tokenizer_lib.tokenizer.entries import pieces_by_id
from tokenizer_lib.tokenizer.tokenizer import Tokenizer

MOST_CHARACTERS = 4
# Hangul, kana and Han, in which two characters can be a name.
_DENSE = re.compile(
    "[\u1100-\u11ff\u3005-\u3007\u3041-\u30ff\u3131-\u318e\u31f0-\u31ff\u3400-\u9fff\uac00-\ud7ff"
    "\uf900-\ufaff\uff66-\uffdc\U00020000-\U000323af]"
)


def is_long(entry: bytes) -> bool:
    """Over four characters, or over one in Han, kana or Hangul. A leading space does not count; half a letter does."""
    text = entry.removeprefix(b" ").decode(errors="replace")
    return len(text) > MOST_CHARACTERS or (len(text) > 1 and _DENSE.search(text) is not None)


def rarest_long_entries(tokenizer: Tokenizer, most: int = 40) -> list[str]:
    """Training and extending number their entries from the most needed to the least, so these are the last ones."""
    first = min(tokenizer.provenance.new_token_parts, default=0)
    ids = (at for at in reversed(pieces_by_id(tokenizer)) if at >= first and at not in tokenizer.added_tokens)
    texts = (raw.decode(errors="ignore").strip() for raw in map(tokenizer.token_bytes, ids) if is_long(raw))
    return list(dict.fromkeys(islice(filter(None, texts), most)))
